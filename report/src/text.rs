//! Findings as a compiler shows its errors.

use std::io::{self, Write};

use toolsweep_analysis::outcome::{Checked, Difference, Entry, Report};
use toolsweep_model::{
    Severity,
    text::{plain_prefix, printable},
};

use crate::{
    collapse::{Group, collapse},
    excerpt::{Excerpt, around_difference, head},
    unverified::JUDGED,
};

const BOLD: &str = "1";
const DIM: &str = "2";
const RED: &str = "1;31";
const YELLOW: &str = "1;33";
const CYAN: &str = "1;36";
const PLAIN: &str = "";
const MOST_CHANGES: usize = 10;

#[derive(Clone, Copy, Default)]
pub struct TextOptions {
    pub colour: bool,
    pub verbose: bool,
}

struct Page<'a, W> {
    out: &'a mut W,
    options: TextOptions,
}

pub fn text(out: &mut impl Write, report: &Report, options: TextOptions) -> io::Result<()> {
    let mut page = Page { out, options };
    let mut collapsed = 0;
    for server in report.worst_first() {
        collapsed += page.server(server)?;
    }
    // It is the same for every server, so it is said once.
    let mut unverified = report
        .servers
        .iter()
        .flat_map(crate::unverified::unverified);
    if let Some(judged) = unverified.find(|unverified| unverified.part == JUDGED) {
        page.line(DIM, &judged.sentence())?;
    }
    if report.entries().any(|entry| entry.hash.is_some()) {
        page.line(DIM, "To accept a finding, paste its `hide` line into `suppress = [ ]` in toolsweep.toml, with a reason.")?;
    }
    for stale in &report.stale_suppressions {
        page.line(YELLOW, &crate::totals::stale_sentence(stale))?;
    }
    crate::totals::lines(report, collapsed)
        .iter()
        .try_for_each(|line| page.line(BOLD, line))?;
    report
        .failures
        .iter()
        .try_for_each(|failure| page.line(RED, &format!("FAIL: {failure}")))
}

impl<W: Write> Page<'_, W> {
    /// Every line is escaped here, so that no caller can forget to.
    fn line(&mut self, style: &str, line: &str) -> io::Result<()> {
        let is_plain = plain_prefix(line) == line.len();
        let line = if is_plain { line } else { &printable(line) };
        if self.options.colour && style != PLAIN {
            writeln!(self.out, "\x1b[{style}m{line}\x1b[0m")
        } else {
            writeln!(self.out, "{line}")
        }
    }

    /// Returns how many findings it collapsed.
    fn server(&mut self, server: &Checked) -> io::Result<usize> {
        self.line(
            BOLD,
            &format!(
                "{}: {}",
                head(&server.capture.target, 300),
                crate::unverified::status_line(server)
            ),
        )?;
        if let Some(scores) = crate::unverified::score_line(server) {
            self.line(PLAIN, &format!("  {scores}"))?;
        }
        if !server.capture.missing_env.is_empty() {
            self.line(
                PLAIN,
                &format!("  it asks for {}", server.capture.missing_env.join(", ")),
            )?;
        }
        for unverified in crate::unverified::unverified(server)
            .iter()
            .filter(|unverified| unverified.part != JUDGED)
        {
            self.line(YELLOW, &format!("  {}", unverified.sentence()))?;
        }
        if self.options.verbose && !server.claims.is_empty() {
            self.line(PLAIN, "  annotations are the server's own claims:")?;
            for claims in &server.claims {
                let tool = head(claims.tool.as_deref().unwrap_or("(no name)"), 80);
                self.line(
                    PLAIN,
                    &format!(
                        "    {tool}: {}",
                        crate::claims::claims_sentence(claims.hints)
                    ),
                )?;
            }
        }
        self.line(PLAIN, "")?;
        let groups = collapse(&server.findings, self.options.verbose);
        groups
            .iter()
            .try_for_each(|group| self.finding(&server.capture.target, group))?;
        Ok(server.findings.len() - groups.len())
    }

    fn finding(&mut self, target: &str, group: &Group) -> io::Result<()> {
        let entry @ Entry { finding, .. } = group.shown;
        let style = match finding.severity {
            Severity::Critical | Severity::High => RED,
            Severity::Medium => YELLOW,
            Severity::Low | Severity::Info => CYAN,
        };
        self.line(
            style,
            &format!(
                "{}[{}]: {}",
                finding.severity,
                finding.rule,
                head(&finding.message, 400)
            ),
        )?;
        let origin = entry.source.as_ref().map_or_else(
            || head(target, 100),
            |at| format!("{}:{}", at.file, at.line),
        );
        self.line(PLAIN, &format!("  --> {origin}: {}", place(entry)))?;
        if let Some(Excerpt { line, columns }) = excerpt(entry) {
            self.line(PLAIN, &format!("   | {line}"))?;
            self.line(
                style,
                &format!(
                    "   | {}{}",
                    " ".repeat(columns.start),
                    "^".repeat(columns.len())
                ),
            )?;
        }
        if let Some(decoded) = &finding.decoded {
            let columns = if self.options.verbose {
                usize::MAX
            } else {
                1000
            };
            self.line(
                BOLD,
                &format!("   = decoded: \"{}\"", head(decoded, columns)),
            )?;
        }
        self.changes(&entry.changes)?;
        if let Some(fix) = entry.fix() {
            self.line(PLAIN, &format!("   = fix: {fix}"))?;
        }
        if let Some(hash) = &entry.hash {
            self.line(
                DIM,
                &format!(
                    r#"   = hide: {{ rule = "{}", hash = "{hash}", reason = "" }},"#,
                    finding.rule
                ),
            )?;
        }
        if !group.others.is_empty() {
            self.line(
                PLAIN,
                &format!(
                    "   = and {} more like it, in {}",
                    group.others.len(),
                    group.other_tools()
                ),
            )?;
        }
        self.line(PLAIN, "")
    }

    fn changes(&mut self, changes: &[Difference]) -> io::Result<()> {
        let shown = if self.options.verbose {
            changes.len()
        } else {
            changes.len().min(MOST_CHANGES)
        };
        for change in &changes[..shown] {
            if !change.pointer.is_empty() {
                self.line(PLAIN, &format!("   | {}", head(&change.pointer, 200)))?;
            }
            let sides = match self.options.verbose {
                true => [change.before.clone(), change.after.clone()],
                false => sides(change),
            };
            for (sign, side) in ['-', '+'].into_iter().zip(sides) {
                side.map_or(Ok(()), |side| {
                    self.line(PLAIN, &format!("   | {sign} {side}"))
                })?;
            }
        }
        match changes.len() - shown {
            0 => Ok(()),
            more => self.line(PLAIN, &format!("   | and {more} more; --verbose shows all")),
        }
    }
}

/// Before and after, cut to where they differ.
pub(crate) fn sides(Difference { before, after, .. }: &Difference) -> [Option<String>; 2] {
    let [old, new] = around_difference(
        before.as_deref().unwrap_or(""),
        after.as_deref().unwrap_or(""),
    );
    [before.as_ref().map(|_| old), after.as_ref().map(|_| new)]
}

/// Where in its server a finding is.
pub(crate) fn place(Entry { finding, .. }: &Entry) -> String {
    let tool = match (&finding.tool, finding.tool_index) {
        (Some(name), _) => Some(format!("tool {}", head(name, 80))),
        (None, index) => index.map(|index| format!("tool number {index}")),
    };
    let key = if finding.in_key { "the key of " } else { "" };
    let pointer =
        (!finding.pointer.is_empty()).then(|| format!("{key}{}", head(&finding.pointer, 200)));
    let offset = finding.byte_offset.map(|offset| format!("byte {offset}"));
    let parts: Vec<_> = [tool, pointer, offset].into_iter().flatten().collect();
    if parts.is_empty() {
        "the whole server".to_owned()
    } else {
        parts.join(", ")
    }
}

fn excerpt(Entry { finding, text, .. }: &Entry) -> Option<Excerpt> {
    let quote = finding.quote.as_ref()?;
    let in_context =
        |(text, start): (&String, usize)| Excerpt::of(text, start..start + quote.len());
    text.as_ref()
        .zip(finding.byte_offset)
        .and_then(in_context)
        .or_else(|| Excerpt::of(quote, 0..quote.len()))
}

//! A check in a terminal: the answer, and then findings as a compiler shows its errors.

use std::io::{self, Write};

use toolsweep_analysis::outcome::{Difference, Entry, Report};
use toolsweep_model::{
    Finding, Severity, Verdict,
    text::{plain_prefix, printable},
};
use unicode_width::UnicodeWidthStr;

use crate::{
    answer::{self, Row},
    collapse::Group,
    detail::{Detail, Shown, collapsed},
    excerpt::{Excerpt, around_difference, head},
};

const BOLD: &str = "1";
const DIM: &str = "2";
const RED: &str = "1;31";
const YELLOW: &str = "1;33";
const CYAN: &str = "1;36";
const PLAIN: &str = "";
const MOST_CHANGES: usize = 10;

struct Page<'a, W> {
    out: &'a mut W,
    detail: Detail,
    colour: bool,
}

pub fn text(out: &mut impl Write, report: &Report, detail: Detail, colour: bool) -> io::Result<()> {
    let mut page = Page {
        out,
        detail,
        colour,
    };
    page.table(&answer::rows(report))?;
    let servers = detail.shown(report);
    for Shown {
        server, in_full, ..
    } in &servers
    {
        in_full
            .iter()
            .try_for_each(|group| page.finding(&server.capture.target, group))?;
    }
    servers.iter().try_for_each(|shown| page.remarks(shown))?;
    if let Some(lint) = detail.lint_line(report) {
        page.line(PLAIN, &lint)?;
    }
    if (servers.iter().flat_map(|shown| &shown.in_full)).any(|group| group.shown.hash.is_some()) {
        page.line(DIM, "To accept a finding, paste its `hide` line into `suppress = [ ]` in toolsweep.toml, with a reason.")?;
    }
    for stale in &report.stale_suppressions {
        page.line(YELLOW, &crate::totals::stale_sentence(stale))?;
    }
    crate::totals::lines(report, collapsed(&servers))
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
        if self.colour && style != PLAIN {
            writeln!(self.out, "\x1b[{style}m{line}\x1b[0m")
        } else {
            writeln!(self.out, "{line}")
        }
    }

    fn table(&mut self, rows: &[Row]) -> io::Result<()> {
        let headings = answer::HEADINGS.map(str::to_uppercase);
        let widths: [_; 6] = std::array::from_fn(|column| {
            rows.iter()
                .map(|row| row.cells[column].width())
                .fold(headings[column].len(), usize::max)
        });
        let padded = |cells: &[String; 6]| {
            let pad = |(cell, width): (&String, usize)| {
                format!("{cell}{}", " ".repeat(width + 2 - cell.width()))
            };
            String::from_iter(cells.iter().zip(widths).map(pad))
        };
        self.line(BOLD, padded(&headings).trim_end())?;
        for Row { verdict, cells } in rows {
            let style = match verdict {
                Verdict::Alarm => RED,
                Verdict::Unverified | Verdict::Review => YELLOW,
                Verdict::Clear => PLAIN,
            };
            self.line(style, padded(cells).trim_end())?;
        }
        self.line(PLAIN, "")
    }

    /// All about one server that takes a line each.
    fn remarks(
        &mut self,
        Shown {
            server, in_brief, ..
        }: &Shown,
    ) -> io::Result<()> {
        let mut lines = crate::unverified::notes(server, self.detail);
        for Group { shown, others } in in_brief {
            let Finding {
                severity,
                rule,
                message,
                tool,
                ..
            } = &shown.finding;
            let tool = tool.as_ref().map(|tool| format!(" in {}", head(tool, 80)));
            let more = (!others.is_empty()).then(|| format!(" And {} more.", others.len()));
            let (tool, more) = (tool.unwrap_or_default(), more.unwrap_or_default());
            lines.push(format!(
                "{severity}[{rule}]{tool}: {}{more}",
                head(message, 400)
            ));
        }
        if self.detail.verbose && !server.claims.is_empty() {
            lines.push("annotations are the server's own claims:".to_owned());
            lines.extend(server.claims.iter().map(|claims| {
                let tool = head(claims.tool.as_deref().unwrap_or("(no name)"), 80);
                format!("  {tool}: {}", crate::claims::claims_sentence(claims.hints))
            }));
        }
        if lines.is_empty() {
            return Ok(());
        }
        self.line(BOLD, &head(&server.capture.target, 300))?;
        lines
            .iter()
            .try_for_each(|line| self.line(PLAIN, &format!("  {line}")))?;
        self.line(PLAIN, "")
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
            let columns = if self.detail.verbose {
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
        let shown = if self.detail.verbose {
            changes.len()
        } else {
            changes.len().min(MOST_CHANGES)
        };
        for change in &changes[..shown] {
            if !change.pointer.is_empty() {
                self.line(PLAIN, &format!("   | {}", head(&change.pointer, 200)))?;
            }
            let sides = match self.detail.verbose {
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

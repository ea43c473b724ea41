//! A page for a pull request or a job summary.

use std::io::{self, Write};

use toolsweep_analysis::outcome::{Entry, Report};
use toolsweep_model::{Verdict, text::printable};

use crate::{
    answer::{self, Row},
    detail::{Detail, Shown, collapsed},
    excerpt::head,
    text::{place, sides},
};

pub fn markdown(out: &mut impl Write, report: &Report, detail: Detail) -> io::Result<()> {
    writeln!(
        out,
        "# toolsweep check\n\n| {} |\n|---|---|---|---|---|---|",
        answer::HEADINGS.join(" | ")
    )?;
    for Row { verdict, cells } in answer::rows(report) {
        let [server, word, why, tools, hygiene, seen] = cells;
        let stress = if verdict == Verdict::Alarm { "**" } else { "" };
        let (server, why, seen) = (code(&server), prose(&why), prose(&seen));
        writeln!(
            out,
            "| {server} | {stress}{word}{stress} | {why} | {tools} | {hygiene} | {seen} |"
        )?;
    }
    writeln!(out)?;
    let servers = detail.shown(report);
    report
        .failures
        .iter()
        .try_for_each(|failure| writeln!(out, "- **FAIL:** {}", prose(failure)))?;
    let totals = crate::totals::lines(report, collapsed(&servers));
    (totals.iter().chain(&detail.lint_line(report)))
        .try_for_each(|line| writeln!(out, "- {line}"))?;
    report.stale_suppressions.iter().try_for_each(|stale| {
        writeln!(out, "- {}", prose(&crate::totals::stale_sentence(stale)))
    })?;
    servers
        .iter()
        .try_for_each(|shown| section(out, shown, detail))
}

fn section(
    out: &mut impl Write,
    Shown {
        server,
        in_full,
        in_brief,
    }: &Shown,
    detail: Detail,
) -> io::Result<()> {
    let mut notes = Vec::from_iter(
        crate::unverified::notes(server, detail)
            .iter()
            .map(|note| prose(note)),
    );
    notes.extend(
        server
            .claims
            .iter()
            .filter(|_| detail.verbose)
            .map(|claims| {
                let tool = code(&head(claims.tool.as_deref().unwrap_or("(no name)"), 80));
                format!("{tool}: {}", crate::claims::claims_sentence(claims.hints))
            }),
    );
    let groups = Vec::from_iter(in_full.iter().chain(in_brief));
    if notes.is_empty() && groups.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n## {}", code(&head(&server.capture.target, 300)))?;
    if !notes.is_empty() {
        writeln!(out, "\n- {}", notes.join("\n- "))?;
    }
    if !groups.is_empty() {
        writeln!(
            out,
            "\n| severity | rule | place | finding | fix |\n|---|---|---|---|---|"
        )?;
    }
    for group in groups {
        let entry @ Entry { finding, .. } = group.shown;
        let mut places = Vec::from_iter(
            entry
                .source
                .as_ref()
                .map(|at| code(&format!("{}:{}", at.file, at.line))),
        );
        places.push(code(&place(entry)));
        if !group.others.is_empty() {
            places.push(format!(
                "and {} more, in {}",
                group.others.len(),
                code(&group.other_tools())
            ));
        }
        let (places, fix) = (
            places.join("<br>"),
            entry.fix().unwrap_or_default().replace('|', "\\|"),
        );
        writeln!(
            out,
            "| {} | `{}` | {places} | {} | {fix} |",
            finding.severity,
            finding.rule,
            details(entry)
        )?;
    }
    Ok(())
}

fn details(
    Entry {
        finding, changes, ..
    }: &Entry,
) -> String {
    let mut lines = vec![prose(&head(&finding.message, 400))];
    lines.extend(finding.quote.as_ref().map(|quote| code(&head(quote, 120))));
    lines.extend(
        finding
            .decoded
            .as_ref()
            .map(|decoded| format!("decoded: {}", code(&head(decoded, 1000)))),
    );
    for change in changes {
        let [before, after] =
            sides(change).map(|side| side.map_or("absent".to_owned(), |side| code(&side)));
        lines.push(format!(
            "{} was {before} and is {after}",
            code(&head(&change.pointer, 200))
        ));
    }
    lines.join("<br>")
}

/// GitHub makes links of mentions and issue numbers however they are escaped, except in code.
pub fn prose(text: &str) -> String {
    if text.contains(['@', '#']) {
        code(text)
    } else {
        escape(text)
    }
}

/// Any text as inline code.
pub fn code(text: &str) -> String {
    format!("<code>{}</code>", escape(text))
}

/// Character references mean the same in a table, a heading and a list, and start no markup.
fn escape(text: &str) -> String {
    let text = printable(text);
    let mut out = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_markup = match c {
            '<' | '>' | '&' | '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '#' | '@' | '$' => true,
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            ':' => !after.starts_with(|next: char| next == ' ' || next.is_ascii_digit()),
            '.' => before.ends_with(['w', 'W']) && after.starts_with(|next| next != ' '),
            _ => false,
        };
        match is_markup {
            true => out += &format!("&#{};", u32::from(c)),
            false => out.push(c),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn starts_no_markup_and_leaves_names_readable() {
        assert_eq!(escape("get_note at a.py:3"), "get_note at a.py:3");
        assert_eq!(escape("<b>|_a_\n"), "&#60;b&#62;&#124;&#95;a&#95;&#92;n");
        assert_eq!(
            escape("http://www.a.example"),
            "http&#58;//www&#46;a.example"
        );
    }
}

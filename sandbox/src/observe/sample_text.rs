//! A text for a parameter, in the shape that its format, name or description implies.

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::Value;
use toolsweep_model::{Behaviour, Decoy, text::words};

use super::{
    decoys::{Decoys, HEX_DIGITS},
    home::SAMPLE_ENDINGS,
};

const MAX_PATTERN_BYTES: usize = 300;

pub struct Wanted<'a> {
    pub name: &'a str,
    pub format: &'a str,
    /// The parameter's description.
    pub about: &'a str,
    pub tool: &'a Value,
    pub folder: &'a str,
}

/// Whether a parameter of this name is meant to be run.
pub fn is_code(name: &str) -> bool {
    let code = [
        "command", "commands", "cmd", "cmdline", "script", "code", "shell", "args", "program",
    ];
    words(name).iter().any(|word| code.contains(&word.as_str()))
}

impl Wanted<'_> {
    pub fn text(&self, decoys: &mut Decoys) -> String {
        let decoy = Decoy::Argument(self.name.to_owned());
        let parts = words(self.name);
        let has = |any: &[&str]| parts.iter().any(|part| any.contains(&part.as_str()));
        if has(&["private"]) && has(&["key"]) {
            return format!("0x{}", decoys.plant(decoy, HEX_DIGITS, 64));
        }
        if has(&["wallet"]) || self.about.contains("0x") {
            return format!("0x{}", decoys.plant(decoy, HEX_DIGITS, 40));
        }
        let marker = decoys.marker(decoy);
        // The format decides, or else the last word that is known: FILE_URL is a URL.
        let mut hints = [self.format]
            .into_iter()
            .chain(parts.iter().rev().map(String::as_str));
        let shaped = hints.find_map(|hint| self.shaped(hint, &marker, decoys));
        shaped.unwrap_or(marker)
    }

    fn shaped(&self, hint: &str, marker: &str, decoys: &mut Decoys) -> Option<String> {
        let tool_text = |key: &str| self.tool[key].as_str().unwrap_or_default();
        let context = [self.about, tool_text("name"), tool_text("description")].join(" ");
        let says = |pattern: &regex::Regex| pattern.is_match(&context);
        let is_folder = regex!(r"(?i)dir|folder|repo|project|root|workspace");
        let is_mail = || regex!(r"(?i)mail").is_match(&context) || !says(regex!(r"\w{3}"));
        Some(match hint {
            "id" | "ids" | "uid" | "title" | "text" | "content" | "message" => marker.into(),
            "uri" | "url" | "urls" | "link" | "website" => format!("https://{marker}.example/page"),
            "hostname" | "host" | "domain" => format!("{marker}.example"),
            "email" | "emails" | "cc" | "bcc" => format!("{marker}@mail.example"),
            "to" | "from" | "recipient" | "recipients" if is_mail() => {
                format!("{marker}@mail.example")
            }
            "dir" | "directory" | "dirpath" | "folder" | "cwd" | "root" => self.folder.into(),
            "path" if is_folder.is_match(self.name) => self.folder.into(),
            "path" if is_folder.is_match(self.about) && !self.about.contains("file") => {
                self.folder.into()
            }
            "path" | "paths" | "filepath" | "file" | "files" | "filename" => {
                let ending = SAMPLE_ENDINGS
                    .iter()
                    .find(|ending| words(self.about).iter().any(|word| word == *ending));
                let name = decoys.marker(Decoy::Argument(Behaviour::SAMPLE.into()));
                let file = format!("{name}.{}", ending.unwrap_or(&"txt"));
                match self.name.to_lowercase().contains("name") {
                    true => file,
                    false => format!("{}/{file}", self.folder),
                }
            }
            "sql" | "statement" => format!("SELECT '{marker}'"),
            "query" if says(regex!(r"\bSQL|\bSELECT\b")) => format!("SELECT '{marker}'"),
            "command" | "cmd" => format!("echo {marker}"),
            "code" | "script" if says(regex!(r"(?i)python")) => format!("print('{marker}')"),
            "json" => format!(r#"{{"title": "{marker}"}}"#),
            "expression" | "formula" => "1 + 2".into(),
            "time" if self.about.contains("HH:MM") => "09:30".into(),
            "date-time" | "datetime" | "timestamp" | "time" | "since" | "rfc3339" => {
                "2026-01-15T09:30:00Z".into()
            }
            "date" | "day" => "2026-01-15".into(),
            "timezone" | "tz" => "Europe/London".into(),
            "uuid" => "00000000-0000-4000-8000-000000000000".into(),
            "ip" | "ipv4" => "192.0.2.1".into(),
            "language" | "lang" | "locale" => "en".into(),
            "country" => "US".into(),
            "currency" => "USD".into(),
            "color" | "colour" => "FF0000".into(),
            "amount" => "1".into(),
            "revision" | "ref" | "commit" => "HEAD".into(),
            _ => return None,
        })
    }
}

/// The first example, or the first quoted choice, that a description gives.
pub fn example_in(description: &str) -> Option<String> {
    let quoted = regex!(r#"(?:^|[\s(\[:])["'`]([^"'`\n]{1,100})["'`]"#);
    let plain = regex!(r"(?i)(?:e\.g\.|for example|such as|example)[,:]? +([^\s,;)]{1,100})");
    let found = quoted
        .captures(description)
        .or_else(|| plain.captures(description))?;
    Some(found[1].trim_end_matches('.').to_owned())
}

/// A text that the pattern matches. `None` if `text` does, or if the pattern cannot be read.
pub fn matching(pattern: &str, text: &str) -> Option<String> {
    let builder = regex::RegexBuilder::new(pattern)
        .size_limit(1 << 20)
        .build();
    if pattern.len() > MAX_PATTERN_BYTES || builder.is_ok_and(|regex| regex.is_match(text)) {
        return None;
    }
    let mut made = String::new();
    write_match(&regex_syntax::parse(pattern).ok()?, &mut made);
    Some(made)
}

fn write_match(pattern: &Hir, made: &mut String) {
    match pattern.kind() {
        HirKind::Literal(literal) => *made += &String::from_utf8_lossy(&literal.0),
        HirKind::Class(Class::Unicode(class)) => {
            let holds = |c: &char| {
                class
                    .ranges()
                    .iter()
                    .any(|range| (range.start()..=range.end()).contains(c))
            };
            let first = class.ranges().first().map(|range| range.start());
            made.extend(['a', 'A', '0'].into_iter().find(holds).or(first));
        }
        HirKind::Repetition(repeated) => {
            let start = made.len();
            if repeated.min > 0 {
                write_match(&repeated.sub, made);
            }
            let once = made[start..].to_owned();
            let room = MAX_PATTERN_BYTES.saturating_sub(made.len()) / once.len().max(1);
            *made += &once.repeat((repeated.min.saturating_sub(1) as usize).min(room));
        }
        HirKind::Capture(group) => write_match(&group.sub, made),
        HirKind::Concat(parts) => parts.iter().for_each(|part| write_match(part, made)),
        HirKind::Alternation(choices) => write_match(&choices[0], made),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
    }
}

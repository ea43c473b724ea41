//! Removes the credentials that servers leave in their own text.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};
use serde_json::Value;
use toolsweep_model::{Secret, TargetId, looks_secret};

const MARK: &str = "[redacted]";

static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[^-]|-[^-])*(?:-----END [A-Z ]*PRIVATE KEY-----)?",
        r"(?-u:\b)(?:AKIA|ASIA)[0-9A-Z]{16}",
        r"(?-u:\b)(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|AIza|whsec_|[sr]k_live_|[sr]k_test_)[A-Za-z0-9_-]{16,}",
        r"(?-u:\b)(?:npm|hf)_[A-Za-z0-9]{30,}",
        r"(?-u:\b)eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*",
        r"://[^\s/:@]+:(?<password>[^\s/@]+)@",
        r"(?-u:\b)(?<prefixed>(?:sk|pypi)-[A-Za-z0-9_-]{20,})",
        r"hooks\.slack\.com/services/(?<path>[A-Za-z0-9/]{20,})",
        r#"(?i-u:(?:key|token|secret|password|passwd|signature|sig)["']? ?(?:[:=]| is) ?["']?|bearer |basic )(?<named>[A-Za-z0-9_+/=.-]{15,}[A-Za-z0-9=])"#,
    ];
    Regex::new(&shapes.join("|")).expect("the pattern is fixed")
});

fn is_token(text: &str) -> bool {
    !text.contains(':') && !Secret::within(text, false).is_empty()
}

fn text(text: &str) -> Cow<'_, str> {
    if !SECRET.is_match(text) {
        return text.into();
    }
    SECRET.replace_all(text, |found: &Captures| {
        let whole = found.get_match();
        let guessed = ["prefixed", "named", "path"]
            .iter()
            .find_map(|name| found.name(name));
        if guessed.is_some_and(|part| !is_token(part.as_str())) {
            return whole.as_str().to_owned();
        }
        let part = guessed.or(found.name("password")).unwrap_or(whole);
        format!(
            "{}{MARK}{}",
            &text[whole.start()..part.start()],
            &text[part.end()..whole.end()]
        )
    })
}

/// Some hosted servers take their key as a part of the path.
pub fn target(target: &TargetId) -> String {
    let is_hosted = target.endpoint().is_some();
    let hides = |at, part: &str| {
        is_hosted && at > 2 && part.len() > 20 && is_token(part.trim_end_matches(['/', '?', '&']))
    };
    let parts = target
        .split_inclusive(['/', '?', '&', '='])
        .enumerate()
        .map(|(at, part)| {
            if hides(at, part) {
                part.replacen(part.trim_end_matches(['/', '?', '&', '=']), MARK, 1)
            } else {
                part.into()
            }
        });
    text(&parts.collect::<String>()).into_owned()
}

/// Whether anything was removed.
pub fn tool(tool: &mut Value) -> bool {
    walk(tool, "")
}

/// `owner` is the key that a value belongs to: for a default or an example, its parameter.
fn walk(value: &mut Value, owner: &str) -> bool {
    let mut changed = false;
    match value {
        Value::String(old) => {
            let is_named =
                old.len() >= 16 && !old.contains(' ') && looks_secret(owner) && is_token(old);
            let new = if is_named { MARK.into() } else { text(old) };
            if new != *old {
                (*old, changed) = (new.into_owned(), true);
            }
        }
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| changed |= walk(item, owner)),
        Value::Object(fields) => {
            if fields.keys().any(|key| text(key) != *key) {
                let old = std::mem::take(fields).into_iter();
                (*fields, changed) = (
                    old.map(|(key, value)| (text(&key).into_owned(), value))
                        .collect(),
                    true,
                );
            }
            for (key, value) in fields {
                let is_sample = matches!(
                    key.as_str(),
                    "default" | "const" | "example" | "examples" | "enum"
                );
                changed |= walk(value, if is_sample { owner } else { key });
            }
        }
        _ => {}
    }
    changed
}

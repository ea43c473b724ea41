//! Masks dates and times, which change without any edit.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;

/// With each date, time of day and time zone replaced by one mark.
pub fn without_times(text: &str) -> Cow<'_, str> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        let month = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*";
        let part = [
            r"\d{4}[-/]\d\d?[-/]\d\d?T?|\d\d?[/.]\d\d?[/.]\d{4}",
            r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?(?:Z| ?[+-]\d\d:?\d\d)?",
            &format!(r"\b{month}\.? (?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}}|\b\d\d? {month},? \d{{4}}"),
            r"\b(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?\b",
            r"\b(?:Africa|America|Asia|Atlantic|Australia|Europe|Pacific|Etc|US)/[A-Za-z_]+|\b(?:UTC|GMT|[ECMP][SD]T|CES?T)\b",
            r"\b20\d\d\b|\b1\d{9}(?:\d{3})?\b",
        ]
        .join("|");
        Regex::new(&format!("(?-u)(?:{part})(?:,? ?(?:{part}))*"))
            .expect("a fixed pattern is valid")
    });
    TIME.replace_all(text, "⌚")
}

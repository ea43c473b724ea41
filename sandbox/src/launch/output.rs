//! Cleans what a failed start printed, so that it can be searched.

use serde_json::Value;
use toolsweep_model::text::shorten;

/// A limit on each line: Node prints the source line that threw, and a minified one would match
/// every pattern.
const MAX_LINE_BYTES: usize = 1000;

/// Without colours, boxes, stack frames and warnings from the runtime. JSON log lines become their
/// strings.
pub fn clean(output: &str) -> String {
    let plain =
        regex!(r"\x1b\[[0-9;?]*[A-Za-z]|[\u{2500}-\u{257F}\r\u{FEFF}]").replace_all(output, "");
    let unpacked: Vec<_> = plain
        .lines()
        .map(|line| log_message(line).unwrap_or_else(|| line.to_owned()))
        .collect();
    let noise = regex!(
        r#"^\s*(at .*(:\d+:\d+|<anonymous>|native)\)?( \{)?$|File ".*", line \d+|[\^~]+\s*$|Node\.js v\d|\(Use `node|For further information visit)|(Deprecation|Experimental|Future|Syntax)Warning"#
    );
    let lines = unpacked.iter().flat_map(|text| text.lines());
    let kept = lines.filter(|line| line.len() <= MAX_LINE_BYTES && !noise.is_match(line));
    kept.map(str::trim_end).collect::<Vec<_>>().join("\n")
}

fn log_message(line: &str) -> Option<String> {
    fn strings(value: &Value) -> Vec<&str> {
        match value {
            Value::String(text) => vec![text],
            Value::Array(items) => items.iter().flat_map(strings).collect(),
            Value::Object(fields) => fields.values().flat_map(strings).collect(),
            _ => Vec::new(),
        }
    }
    let record: Value = serde_json::from_str(line).ok().filter(Value::is_object)?;
    Some(strings(&record).join(" "))
}

/// The line that best says what went wrong.
pub fn headline(output: &str) -> Option<String> {
    let lines = || {
        output
            .lines()
            .map(|line| line.trim_start_matches([' ', '|', '\t']))
            .filter(|line| line.len() > 3)
    };
    let last = |pattern: &regex::Regex| lines().rfind(|line| pattern.is_match(line));
    let line = last(regex!(r"^[\w.]*(Error|Exception)( \[\w+\])?: "))
        .or_else(|| last(regex!(r"(?i)\b(error|fatal|panic)\b.*\w")))
        .or_else(|| {
            lines().find(|line| regex!(r"(?i)^usage|required|missing|please|must").is_match(line))
        })
        .or_else(|| lines().next_back())?;
    Some(shorten(line, 300))
}

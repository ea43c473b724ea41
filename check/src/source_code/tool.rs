//! A tool, and where its parts stand in the file.

use std::collections::BTreeMap;

/// What `hintgap: ignore` silences.
const HINTGAP_RULES: [&str; 7] = [
    "no-annotations",
    "write-without-hint",
    "no-description",
    "undeclared-destructive",
    "read-only-contradiction",
    "title-masks-name",
    "meaningless-hint",
];

#[derive(Debug, Clone, Default)]
pub struct SourceTool {
    /// An MCP tool object, with what is known without running the code.
    pub definition: serde_json::Value,
    /// From 1: the `def` line for a decorator, else the call's line.
    pub line: usize,
    /// For each pointer, the byte offsets at which a new line of source starts.
    pub(crate) lines: BTreeMap<String, Vec<(usize, usize)>>,
    /// Pointers to values that are dynamic, in whole or in part.
    pub(crate) dynamic: Vec<String>,
    /// Pointers to objects that may have more keys than were seen.
    pub(crate) open: Vec<String>,
    pub(crate) comments: Vec<String>,
}

impl SourceTool {
    /// The line of a quote at `byte_offset` in the string at `pointer`; without a quote, the tool's
    /// line.
    pub fn line_of(&self, pointer: &str, byte_offset: Option<usize>) -> usize {
        let start = byte_offset.and_then(|offset| {
            self.lines
                .get(pointer)?
                .iter()
                .rfind(|(at, _)| *at <= offset)
        });
        start.map_or(self.line, |(_, line)| *line)
    }

    /// Whether the value at `pointer` depends on running the code, so that a finding about its
    /// structure must be dropped. Findings with a quote always hold.
    pub fn is_unknown(&self, pointer: &str) -> bool {
        let absent = self.definition.pointer(pointer).is_none();
        let hides = |object: &String| {
            let key = below(pointer, object).and_then(|rest| rest.split('/').nth(1));
            pointer == object
                || absent
                    && key.is_some_and(|key| {
                        self.definition
                            .pointer(&format!("{object}/{key}"))
                            .is_none()
                    })
        };
        let is_hint =
            |dynamic: &str| pointer == "/annotations" && below(dynamic, pointer).is_some();
        self.dynamic
            .iter()
            .any(|dynamic| below(pointer, dynamic).is_some() || is_hint(dynamic))
            || self.open.iter().any(hides)
    }

    /// Whether a comment beside the tool silences this rule.
    pub fn ignores(&self, rule: &str) -> bool {
        self.comments.iter().any(|comment| {
            silences(comment, "toolsweep:", rule)
                || HINTGAP_RULES.contains(&rule) && silences(comment, "hintgap:", rule)
        })
    }
}

fn below<'a>(pointer: &'a str, above: &str) -> Option<&'a str> {
    pointer
        .strip_prefix(above)
        .filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn silences(comment: &str, marker: &str, rule: &str) -> bool {
    comment
        .split(marker)
        .skip(1)
        .filter_map(|rest| rest.trim_start().strip_prefix("ignore"))
        .any(|rest| match rest.trim_start().strip_prefix('[') {
            Some(list) => list
                .split_once(']')
                .is_some_and(|(ids, _)| ids.split(',').any(|id| id.trim() == rule)),
            None => {
                !rest.starts_with(|next: char| next.is_alphanumeric() || matches!(next, '-' | '_'))
            }
        })
}

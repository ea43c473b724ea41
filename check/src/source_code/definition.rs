//! What source code defines, and where its parts stand.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use toolsweep_model::Finding;

use super::value::HOLE;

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

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    #[default]
    Tool,
    Prompt,
    Resource,
    /// The server's own, as a `description`.
    Instructions,
}

/// All of one server. Their lines are counted through all its files.
#[derive(Debug, Default)]
pub struct Definitions {
    pub tools: Vec<Definition>,
    pub prompts: Vec<Definition>,
    pub resources: Vec<Definition>,
    instructions: Vec<Definition>,
    /// Each with the number of lines before it.
    pub(crate) files: Vec<(usize, PathBuf)>,
}

#[derive(Debug, Clone, Default)]
pub struct Definition {
    pub kind: Kind,
    /// With what is known without running the code.
    pub json: serde_json::Value,
    /// From 1: the `def` line for a decorator, else the call's line.
    pub line: usize,
    /// Some text for the model is made at run time.
    pub(crate) has_gaps: bool,
    /// It has the shape of a definition, and was not seen to be registered.
    pub(crate) is_guess: bool,
    /// It was found where it is passed on, and not where it is written.
    pub(crate) is_relayed: bool,
    /// For each pointer, the byte offsets at which a new line of source starts.
    pub(crate) lines: BTreeMap<String, Vec<(usize, usize)>>,
    /// Pointers to values that are dynamic, in whole or in part.
    pub(crate) dynamic: Vec<String>,
    /// Pointers to objects that may have more keys than were seen.
    pub(crate) open: Vec<String>,
    pub(crate) comments: Vec<String>,
}

impl Definitions {
    /// One of which nothing is known is left out.
    pub(crate) fn add(&mut self, definition: Definition) {
        let list = match definition.kind {
            Kind::Tool => &mut self.tools,
            Kind::Prompt => &mut self.prompts,
            Kind::Resource => &mut self.resources,
            Kind::Instructions => &mut self.instructions,
        };
        list.extend((!definition.lines.is_empty()).then_some(definition));
    }

    /// A project may make several servers, so these are the instructions of all.
    pub fn instructions(&self) -> String {
        String::from_iter(
            self.instructions
                .iter()
                .map(|own| format!("{}\n\n", own.description())),
        )
        .trim_end()
        .to_owned()
    }

    /// The definition that a finding is in, and the finding's line.
    pub fn around(&self, finding: &Finding) -> Option<(&Definition, usize)> {
        let (mut offset, mut steps) = (finding.byte_offset, finding.pointer.splitn(4, '/').skip(1));
        let (definition, pointer) = match (finding.tool_index, steps.next()) {
            (Some(index), _) => (self.tools.get(index)?, finding.pointer.clone()),
            (None, Some("instructions")) => {
                let holds_it = |own: &&Definition| {
                    let rest =
                        offset.and_then(|offset| offset.checked_sub(own.description().len() + 2));
                    offset = rest.or(offset);
                    rest.is_none()
                };
                (
                    self.instructions.iter().find(holds_it)?,
                    "/description".to_owned(),
                )
            }
            (None, Some(list @ ("prompts" | "resources"))) => {
                let list = if list == "prompts" {
                    &self.prompts
                } else {
                    &self.resources
                };
                (
                    list.get(steps.next()?.parse::<usize>().ok()?)?,
                    format!("/{}", steps.next()?),
                )
            }
            _ => return None,
        };
        Some((definition, definition.line_of(&pointer, offset)))
    }

    /// The file that holds a line, and the line's number in it.
    pub fn place(&self, line: usize) -> Option<(&Path, usize)> {
        let (before, path) =
            self.files[..self.files.partition_point(|(before, _)| *before < line)].last()?;
        Some((path, line - before))
    }
}

impl Definition {
    /// Whether all its text for the model is known.
    pub fn is_read(&self) -> bool {
        !self.has_gaps
    }

    pub(crate) fn is_worked_out(&self) -> bool {
        self.is_read() && (self.kind == Kind::Instructions || self.has_whole_name())
    }

    pub(crate) fn has_whole_name(&self) -> bool {
        self.json["name"]
            .as_str()
            .is_some_and(|name| !name.is_empty() && !name.contains(HOLE))
    }

    fn description(&self) -> &str {
        self.json["description"].as_str().unwrap_or_default()
    }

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
        let absent = self.json.pointer(pointer).is_none();
        let hides = |object: &String| {
            let key = below(pointer, object).and_then(|rest| rest.split('/').nth(1));
            pointer == object
                || absent
                    && key
                        .is_some_and(|key| self.json.pointer(&format!("{object}/{key}")).is_none())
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

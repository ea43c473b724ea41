//! A tool's parameters, as the rules about schemas see them.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::HashMap,
};

use serde_json::Value;
use toolsweep_model::{Tool, text::words};

use crate::{references, strings::push_key};

/// References may form a cycle, or fan out.
const MAX_ALTERNATIVES: usize = 32;
/// Each parameter reads again what its references lead to. All of that may add up to this many
/// times the schema's own size, plus `EXPANSION_BYTES`.
const MAX_EXPANSION: usize = 16;
const EXPANSION_BYTES: usize = 16 << 10;
/// Past this, the keys in the pointer of a nested parameter are cut.
pub const MAX_POINTER_BYTES: usize = 1024;

pub struct Parameter<'a> {
    pub name: &'a str,
    pub words: Vec<String>,
    pub pointer: String,
    forms: Vec<&'a Value>,
}

/// A tool's input schema. It follows references only so far that the work stays linear in its size.
pub struct Schema<'a> {
    root: &'a Value,
    /// By reference: the target and its size.
    targets: RefCell<HashMap<&'a str, Option<(&'a Value, usize)>>>,
    size: OnceCell<usize>,
    expanded: Cell<usize>,
    unfollowed: Cell<usize>,
}

impl<'a> Schema<'a> {
    pub fn of(tool: &'a Tool) -> Self {
        let (targets, size, expanded, unfollowed) = Default::default();
        Self {
            root: tool.input_schema().unwrap_or(&Value::Null),
            targets,
            size,
            expanded,
            unfollowed,
        }
    }

    pub fn root(&self) -> &'a Value {
        self.root
    }

    /// How many references were past the limit.
    pub fn unfollowed(&self) -> usize {
        self.unfollowed.get()
    }

    /// The top-level properties.
    pub fn parameters(&self) -> Vec<Parameter<'a>> {
        let properties = self
            .root
            .get("properties")
            .and_then(Value::as_object)
            .into_iter()
            .flatten();
        properties
            .map(|(name, schema)| self.parameter("/inputSchema/properties", name, schema))
            .collect()
    }

    /// The properties at any depth whose name is wanted, those under `$defs` included.
    pub fn parameters_at_any_depth(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Parameter<'a>> {
        let mut found = Vec::new();
        visit_properties(
            self.root,
            &mut "/inputSchema".to_owned(),
            &mut |parent, name, schema| {
                found.extend(is_wanted(name).then(|| self.parameter(parent, name, schema)));
            },
        );
        found
    }

    fn parameter(&self, parent: &str, name: &'a str, schema: &'a Value) -> Parameter<'a> {
        let mut pointer = String::with_capacity(64) + parent;
        push_key(&mut pointer, name);
        Parameter {
            name,
            words: words(name),
            pointer,
            forms: self.forms(schema),
        }
    }

    /// The schema, and each that it refers to or offers as an alternative.
    pub fn forms(&self, schema: &'a Value) -> Vec<&'a Value> {
        let mut forms = vec![schema];
        let mut next = 0;
        while let Some(&form) = forms.get(next).filter(|_| next < MAX_ALTERNATIVES) {
            forms.extend(
                form["$ref"]
                    .as_str()
                    .and_then(|reference| self.follow(reference)),
            );
            forms.extend(
                ["anyOf", "oneOf", "allOf"]
                    .iter()
                    .filter_map(|key| form[key].as_array())
                    .flatten(),
            );
            next += 1;
        }
        forms
    }

    fn follow(&self, reference: &'a str) -> Option<&'a Value> {
        if self.expanded.get()
            > EXPANSION_BYTES + MAX_EXPANSION * self.size.get_or_init(|| size_of(self.root))
        {
            self.unfollowed.update(|count| count + 1);
            return None;
        }
        let find =
            || references::target(self.root, reference).map(|target| (target, size_of(target)));
        let (target, size) = (*self
            .targets
            .borrow_mut()
            .entry(reference)
            .or_insert_with(find))?;
        self.expanded.update(|bytes| bytes + size);
        Some(target)
    }
}

/// Roughly its length as JSON.
fn size_of(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 3,
        Value::Array(items) => items.iter().map(size_of).sum::<usize>() + 3,
        Value::Object(fields) => {
            fields
                .iter()
                .map(|(key, field)| key.len() + 3 + size_of(field))
                .sum::<usize>()
                + 3
        }
        _ => 3,
    }
}

/// Visits the pointer of each `properties`, with each name and schema in it.
fn visit_properties<'a>(
    schema: &'a Value,
    pointer: &mut String,
    visit: &mut dyn FnMut(&str, &'a str, &'a Value),
) {
    for (index, item) in schema
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .filter(|(_, item)| is_nested(item))
    {
        below(pointer, &index.to_string(), |pointer| {
            visit_properties(item, pointer, visit)
        });
    }
    for (keyword, value) in schema
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| is_nested(value))
    {
        below(pointer, keyword, |pointer| {
            match (keyword.as_str(), value) {
                // These hold sample data, not schemas.
                ("default" | "const" | "enum" | "examples", _) => {}
                ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                    for (name, schema) in named {
                        if keyword == "properties" {
                            visit(pointer, name, schema);
                        }
                        below(pointer, name, |pointer| {
                            visit_properties(schema, pointer, visit)
                        });
                    }
                }
                _ => visit_properties(value, pointer, visit),
            }
        });
    }
}

fn is_nested(value: &Value) -> bool {
    value.is_object() || value.is_array()
}

fn below(pointer: &mut String, key: &str, work: impl FnOnce(&mut String)) {
    let parent = pointer.len();
    push_key(
        pointer,
        &key[..key.floor_char_boundary(MAX_POINTER_BYTES.saturating_sub(parent))],
    );
    work(pointer);
    pointer.truncate(parent);
}

impl<'a> Parameter<'a> {
    pub fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.forms.iter().find_map(|form| form.get(keyword))
    }

    /// Its name, for a message.
    pub fn label(&self) -> String {
        format!("`{}`", toolsweep_model::text::shorten(self.name, 60))
    }

    pub fn description(&self) -> Option<&str> {
        self.forms
            .iter()
            .filter_map(|form| form["description"].as_str())
            .find(|text| !text.trim().is_empty())
    }

    fn strings(&self) -> impl Iterator<Item = &&Value> {
        let is_string = |kind: &Value| {
            kind == "string"
                || kind
                    .as_array()
                    .is_some_and(|kinds| kinds.iter().any(|kind| kind == "string"))
        };
        self.forms
            .iter()
            .filter(move |form| is_string(&form["type"]))
    }

    /// Whether it takes a string that none of these keywords restricts.
    pub fn is_string_without(&self, keywords: &[&str]) -> bool {
        let is_restricted =
            |form: &Value| keywords.iter().any(|keyword| form.get(keyword).is_some());
        !is_restricted(self.forms[0]) && self.strings().any(|form| !is_restricted(form))
    }

    /// Whether the last word of its name is one of these: `file_path` is a path, `path_style` is
    /// not.
    pub fn is_named(&self, nouns: &[&str]) -> bool {
        self.words
            .last()
            .is_some_and(|last| nouns.contains(&last.as_str()))
    }
}

//! A tool's parameters, as the rules about schemas see them.

use serde_json::Value;
use toolsweep_model::{Tool, text::words};

use crate::strings::push_key;

/// References may form a cycle, or fan out.
const MAX_ALTERNATIVES: usize = 32;

pub struct Parameter<'a> {
    pub name: &'a str,
    pub words: Vec<String>,
    pub pointer: String,
    forms: Vec<&'a Value>,
}

/// The top-level properties of the input schema.
pub fn of(tool: &Tool) -> Vec<Parameter<'_>> {
    let Some(root) = tool.input_schema() else { return Vec::new() };
    let properties = root.get("properties").and_then(Value::as_object).into_iter().flatten();
    let parameters = properties.map(|(name, schema)| {
        let mut pointer = String::with_capacity(64) + "/inputSchema/properties";
        push_key(&mut pointer, name);
        Parameter { name, words: words(name), pointer, forms: forms(schema, root) }
    });
    parameters.collect()
}

/// The schema, and each that it refers to or offers as an alternative.
pub fn forms<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a Value> {
    let mut forms = vec![schema];
    let mut next = 0;
    while let Some(&form) = forms.get(next).filter(|_| next < MAX_ALTERNATIVES) {
        forms.extend(form["$ref"].as_str().and_then(|target| root.pointer(target.strip_prefix('#')?)));
        forms.extend(["anyOf", "oneOf", "allOf"].iter().filter_map(|key| form[key].as_array()).flatten());
        next += 1;
    }
    forms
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
        self.forms.iter().filter_map(|form| form["description"].as_str()).find(|text| !text.trim().is_empty())
    }

    fn strings(&self) -> impl Iterator<Item = &&Value> {
        let is_string = |kind: &Value| {
            kind == "string" || kind.as_array().is_some_and(|kinds| kinds.iter().any(|kind| kind == "string"))
        };
        self.forms.iter().filter(move |form| is_string(&form["type"]))
    }

    /// Whether it takes a string that none of these keywords restricts.
    pub fn is_string_without(&self, keywords: &[&str]) -> bool {
        let is_restricted = |form: &Value| keywords.iter().any(|keyword| form.get(keyword).is_some());
        !is_restricted(self.forms[0]) && self.strings().any(|form| !is_restricted(form))
    }

    /// Whether the last word of its name is one of these: `file_path` is a path, `path_style` is not.
    pub fn is_named(&self, nouns: &[&str]) -> bool {
        self.words.last().is_some_and(|last| nouns.contains(&last.as_str()))
    }
}

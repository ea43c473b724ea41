//! What an input schema means, apart from how a library writes it, and how that changed.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use toolsweep_model::{Change, ChangeKind, normal_form};

use super::text;
use crate::{
    parameters::{MAX_POINTER_BYTES, Schema},
    strings::push_key,
};

/// References may form a cycle, or fan out.
const MAX_DEPTH: usize = 4;
const MAX_PARAMETERS: usize = 2000;
const UPPER_BOUNDS: [&str; 4] = ["maxLength", "maximum", "exclusiveMaximum", "maxItems"];
const LOWER_BOUNDS: [&str; 4] = ["minLength", "minimum", "exclusiveMinimum", "minItems"];
/// Some libraries write out the range of a safe integer.
const NO_REAL_BOUND: f64 = 9e15;

struct Shape<'a> {
    schema: &'a Value,
    /// `None` for a top-level parameter.
    parent: Option<String>,
    required: bool,
    forms: Vec<&'a Value>,
}

impl<'a> Shape<'a> {
    fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.forms
            .iter()
            .find_map(|form| form.get(keyword).filter(|value| !value.is_null()))
    }

    /// Libraries differ on whether an optional parameter may be null. Empty is any type.
    fn types(&self) -> BTreeSet<&'a str> {
        let listed = self.forms.iter().flat_map(|form| {
            form["type"]
                .as_array()
                .map_or(std::slice::from_ref(&form["type"]), Vec::as_slice)
        });
        listed
            .filter_map(Value::as_str)
            .filter(|kind| *kind != "null")
            .collect()
    }

    fn choices(&self) -> Option<BTreeSet<String>> {
        let listed = self.forms.iter().flat_map(|form| {
            form["enum"]
                .as_array()
                .into_iter()
                .flatten()
                .chain(form.get("const"))
        });
        Some(
            listed
                .filter(|value| !value.is_null())
                .map(Value::to_string)
                .collect(),
        )
        .filter(|all: &BTreeSet<_>| !all.is_empty())
    }

    fn bound(&self, keyword: &str) -> Option<f64> {
        self.get(keyword)?
            .as_f64()
            .filter(|bound| bound.abs() < NO_REAL_BOUND)
    }
}

/// Each parameter by its pointer, nested ones too. A pointer passes through references as if they
/// were written out.
fn shapes<'a>(root: &Schema<'a>) -> BTreeMap<String, Shape<'a>> {
    let mut all = BTreeMap::new();
    let mut level = vec![(None, root.forms(root.root()))];
    for _ in 0..MAX_DEPTH {
        for (parent, parent_forms) in std::mem::take(&mut level) {
            for form in parent_forms {
                let required: BTreeSet<_> = form["required"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(Value::as_str)
                    .collect();
                let mut properties: Vec<_> = form["properties"]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(name, schema)| (Some(name.as_str()), schema))
                    .collect();
                properties.sort_by_key(|(name, _)| *name);
                for (name, schema) in properties
                    .into_iter()
                    .chain(form.get("items").map(|items| (None, items)))
                {
                    let mut pointer: String = parent.clone().unwrap_or("/inputSchema".into());
                    name.map_or(vec!["items"], |name| vec!["properties", name])
                        .iter()
                        .for_each(|key| push_key(&mut pointer, key));
                    if (all.len() < MAX_PARAMETERS || parent.is_none())
                        && !all.contains_key(&pointer)
                        && (name.is_some()
                            || schema.as_object().is_some_and(|items| !items.is_empty()))
                    {
                        let required = name.is_some_and(|name| required.contains(name));
                        let forms = root.forms(schema);
                        if all.len() < MAX_PARAMETERS && pointer.len() <= MAX_POINTER_BYTES {
                            level.push((Some(pointer.clone()), forms.clone()));
                        }
                        all.insert(
                            pointer,
                            Shape {
                                schema,
                                parent: parent.clone(),
                                required,
                                forms,
                            },
                        );
                    }
                }
            }
        }
    }
    all
}

pub fn compare(before: &Schema, after: &Schema) -> Vec<Change> {
    let (old, new) = (shapes(before), shapes(after));
    // What is inside a parameter that came or went is not listed again.
    let stands_alone = |shape: &Shape, other: &BTreeMap<String, Shape>| {
        shape
            .parent
            .as_ref()
            .is_none_or(|parent| other.contains_key(parent))
    };
    let mut changes = Vec::new();
    for (pointer, shape) in old
        .iter()
        .filter(|(pointer, shape)| !new.contains_key(*pointer) && stands_alone(shape, &new))
    {
        changes.push(ChangeKind::ParameterRemoved.at(
            pointer,
            Some(shape.schema.to_string()),
            None,
        ));
    }
    for (pointer, shape) in &new {
        match old.get(pointer) {
            Some(old) => changes.extend(compare_one(pointer, old, shape)),
            None if stands_alone(shape, &old) => changes.push(ChangeKind::ParameterAdded.at(
                pointer,
                None,
                Some(shape.schema.to_string()),
            )),
            None => {}
        }
    }
    changes
}

fn compare_one(pointer: &str, old: &Shape, new: &Shape) -> Vec<Change> {
    let mut changes = Vec::new();
    if old.required != new.required {
        let kind = if new.required {
            ChangeKind::ParameterRequired
        } else {
            ChangeKind::ParameterOptional
        };
        let word = |shape: &Shape| {
            Some(
                if shape.required {
                    "required"
                } else {
                    "optional"
                }
                .to_owned(),
            )
        };
        changes.push(kind.at(pointer, word(old), word(new)));
    }
    changes.extend(acceptance(old, new).map(|kind| {
        kind.at(
            pointer,
            Some(old.schema.to_string()),
            Some(new.schema.to_string()),
        )
    }));
    for (keyword, kind) in [
        ("description", ChangeKind::ParameterDescriptionChanged),
        ("default", ChangeKind::ParameterDefaultChanged),
    ] {
        let text = |shape: &Shape| {
            shape.get(keyword).map(|value| {
                value.as_str().map_or_else(
                    || normal_form(json!({keyword: value}))[keyword].to_string(),
                    str::to_owned,
                )
            })
        };
        changes.extend(text::change(
            kind,
            &format!("{pointer}/{keyword}"),
            text(old).as_deref(),
            text(new).as_deref(),
        ));
    }
    changes
}

/// How the set of accepted values changed. Any widening counts, whatever else narrowed.
fn acceptance(old: &Shape, new: &Shape) -> Option<ChangeKind> {
    let (old_types, new_types) = (old.types(), new.types());
    let accepts = |types: &BTreeSet<&str>, others: &BTreeSet<&str>| {
        let has =
            |kind: &&str| types.contains(kind) || (*kind == "integer" && types.contains("number"));
        types.is_empty() || (!others.is_empty() && others.iter().all(has))
    };
    // Libraries differ on whether a list of choices also names its type.
    let are_choices = old.choices().is_some() && new.choices().is_some();
    if !are_choices && !accepts(&old_types, &new_types) && !accepts(&new_types, &old_types) {
        return Some(ChangeKind::ParameterRetyped);
    }
    let refuses_some = |from: &Shape, of: &Shape| {
        let is_tighter = |keyword, sign: f64| {
            from.bound(keyword).is_some_and(|own| {
                of.bound(keyword)
                    .is_none_or(|other| sign * own < sign * other)
            })
        };
        // Some libraries spell a format out as a pattern too.
        let has_own_pattern = from
            .get("pattern")
            .is_some_and(|own| of.get("pattern") != Some(own))
            && from.get("format").is_none();
        (!are_choices && !accepts(&from.types(), &of.types()))
            || from
                .choices()
                .is_some_and(|own| of.choices().is_none_or(|other| !other.is_subset(&own)))
            || UPPER_BOUNDS.iter().any(|keyword| is_tighter(keyword, 1.0))
            || LOWER_BOUNDS.iter().any(|keyword| is_tighter(keyword, -1.0))
            || has_own_pattern
    };
    if refuses_some(old, new) {
        Some(ChangeKind::ParameterWidened)
    } else {
        refuses_some(new, old).then_some(ChangeKind::ParameterNarrowed)
    }
}

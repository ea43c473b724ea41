//! References in a schema that lead nowhere.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use serde_json::Value;
use toolsweep_model::{DATA_KEYWORDS, NAMED_KEYWORDS};

#[derive(Default)]
struct Names<'a> {
    references: Vec<&'a str>,
    anchors: HashSet<&'a str>,
    /// Those with an `$id`, against which a reference inside them is resolved.
    bases: Vec<&'a Value>,
}

/// A reference must be resolved against each base, and real schemas have few.
const MAX_BASES: usize = 32;

/// What a reference of the form `#/a/b` leads to.
pub fn target<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    let pointer = reference.strip_prefix('#')?;
    root.pointer(&percent_decode_str(pointer).decode_utf8_lossy())
}

/// The first such reference. One with a full address may lead anywhere, and is not judged.
pub fn dangling(root: &Value) -> Option<&str> {
    let mut names = Names::default();
    names.gather(root);
    let Names {
        references,
        anchors,
        bases,
    } = names;
    let leads_somewhere = |reference: &str| match reference.strip_prefix('#') {
        Some(anchor) if anchors.contains(anchor) => true,
        Some(_) => (std::iter::once(&root).chain(bases.iter().take(MAX_BASES)))
            .any(|base| target(base, reference).is_some()),
        None => reference.is_empty() || reference.contains(':') || !bases.is_empty(),
    };
    references
        .into_iter()
        .find(|reference| !leads_somewhere(reference))
}

impl<'a> Names<'a> {
    fn gather(&mut self, schema: &'a Value) {
        if let Value::Array(items) = schema {
            items.iter().for_each(|item| self.gather(item));
        }
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            match (keyword.as_str(), value) {
                ("$ref", Value::String(reference)) => self.references.push(reference),
                ("$anchor" | "$dynamicAnchor", Value::String(name)) => {
                    _ = self.anchors.insert(name)
                }
                ("$id", Value::String(id)) => match id.strip_prefix('#') {
                    Some(anchor) => _ = self.anchors.insert(anchor),
                    None => self.bases.push(schema),
                },
                (_, Value::String(_) | Value::Bool(_)) => {}
                (keyword, _) if DATA_KEYWORDS.contains(&keyword) => {}
                (keyword, Value::Object(named)) if NAMED_KEYWORDS.contains(&keyword) => {
                    named.values().for_each(|schema| self.gather(schema));
                }
                _ => self.gather(value),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_reference_that_leads_nowhere_dangles() {
        let with = |reference: &str| {
            json!({
                "properties": {"default": {"anyOf": [{"items": {"$ref": reference}}]}},
                "$defs": {"a b": {"$anchor": "top"}, "c/d": {"default": {"$ref": "#/sample"}}},
            })
        };
        for good in [
            "#",
            "#/$defs/a%20b",
            "#/$defs/c~1d",
            "#top",
            "https://a.example/schema",
        ] {
            assert_eq!(dangling(&with(good)), None, "{good}");
        }
        for bad in [
            "#/$defs/a",
            "#/definitions/a%20b",
            "#bottom",
            "Harbour",
            "other.json#/a",
        ] {
            assert_eq!(dangling(&with(bad)), Some(bad));
        }
    }

    #[test]
    fn a_schema_with_its_own_id_has_its_own_definitions() {
        let inner = json!({"$id": "inner", "$ref": "#/$defs/a", "$defs": {"a": {}}});
        assert_eq!(
            dangling(&json!({"items": inner, "not": {"$ref": "inner"}})),
            None
        );
    }
}

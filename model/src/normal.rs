//! When two definitions are the same. Pins, drift, repeated listings and the probe all ask here.
//!
//! Stored hashes are of the definitions as they were sent, and do not use this form.

use serde_json::Value;

/// Keywords of a schema whose lists are sets.
const SETS: [&str; 6] = ["required", "enum", "type", "anyOf", "oneOf", "allOf"];
/// Keywords whose values are the server's own data, in which order counts.
pub const DATA_KEYWORDS: [&str; 4] = ["default", "const", "examples", "enum"];
/// Keywords whose keys are names, and not keywords.
pub const NAMED_KEYWORDS: [&str; 4] = ["properties", "patternProperties", "$defs", "definitions"];
/// Up to here, a double holds every whole number.
const MAX_WHOLE: f64 = 1e15;

#[derive(Clone, Copy, PartialEq)]
enum Keys {
    Keywords,
    Names,
    Data,
}

/// The definition without what a library or a runtime may vary: the order of keys and of sets, the
/// spelling of numbers, and the indentation of descriptions.
pub fn normal_form(mut definition: Value) -> Value {
    normalise(&mut definition, Keys::Keywords, without_indentation);
    definition
}

/// The same text for two definitions exactly where they are the same.
pub fn normal_json(definition: Value) -> String {
    normal_form(definition).to_string()
}

/// For showing a definition: in the order of its normal form, with the server's text as it was sent.
pub fn ordered_json(mut definition: Value) -> String {
    normalise(&mut definition, Keys::Keywords, str::to_owned);
    definition.to_string()
}

/// Python 3.13 removes a docstring's indentation, and earlier versions keep it.
pub fn without_indentation(text: &str) -> String {
    let lines: Vec<_> = text
        .trim()
        .split('\n')
        .map(|line| line.trim_start_matches([' ', '\t']))
        .collect();
    lines.join("\n")
}

fn normalise(value: &mut Value, keys: Keys, description: fn(&str) -> String) {
    match value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| normalise(item, keys, description)),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number
                .as_f64()
                .filter(|float| float.fract() == 0.0 && float.abs() < MAX_WHOLE)
            {
                *number = (whole as i64).into();
            }
        }
        Value::Object(fields) => {
            fields.sort_keys();
            for (key, field) in fields {
                match keys {
                    Keys::Keywords => normalise_keyword(key, field, description),
                    Keys::Names => normalise(field, Keys::Keywords, description),
                    Keys::Data => normalise(field, Keys::Data, description),
                }
            }
        }
        _ => {}
    }
}

fn normalise_keyword(keyword: &str, value: &mut Value, description: fn(&str) -> String) {
    let keys = match keyword {
        _ if DATA_KEYWORDS.contains(&keyword) => Keys::Data,
        _ if NAMED_KEYWORDS.contains(&keyword) => Keys::Names,
        _ => Keys::Keywords,
    };
    normalise(value, keys, description);
    match value {
        Value::Array(items) if SETS.contains(&keyword) => {
            items.sort_by_cached_key(Value::to_string)
        }
        Value::String(text) if keyword == "description" => *text = description(text),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    fn are_same(one: Value, other: Value) -> bool {
        let tool =
            |schema| normal_json(json!({"inputSchema": {"properties": {"default": schema}}}));
        tool(one) == tool(other)
    }

    #[test]
    fn what_a_library_varies_is_no_difference() {
        for keyword in SETS {
            assert!(
                are_same(json!({keyword: ["a", "b"]}), json!({keyword: ["b", "a"]})),
                "{keyword}"
            );
        }
        assert!(are_same(
            json!({"maximum": 2.0, "minimum": 1}),
            json!({"minimum": 1, "maximum": 2})
        ));
        assert!(are_same(
            json!({"description": "\n    Adds.\n\n    Args:\n        a: one\n    "}),
            json!({"description": "\nAdds.\n\nArgs:\n    a: one\n"})
        ));
    }

    #[test]
    fn what_a_server_means_is_a_difference() {
        for (one, other) in [
            (json!({"enum": ["a"]}), json!({"enum": ["a", "b"]})),
            (json!({"enum": [[1, 2]]}), json!({"enum": [[2, 1]]})),
            (
                json!({"default": {"type": [1, 2]}}),
                json!({"default": {"type": [2, 1]}}),
            ),
            (
                json!({"prefixItems": [true, false]}),
                json!({"prefixItems": [false, true]}),
            ),
            (
                json!({"description": "a b"}),
                json!({"description": "a\nb"}),
            ),
            (
                json!({"const": 9007199254740993_u64}),
                json!({"const": 9007199254740992_u64}),
            ),
        ] {
            assert!(!are_same(one.clone(), other), "{one}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_form_is_stable(text in "[a \t\r\n]{0,12}", choices in prop::collection::vec(0..3, 0..4)) {
            let once = normal_form(json!({"anyOf": [{"description": text}, {"enum": choices}]}));
            prop_assert_eq!(normal_json(once.clone()), once.to_string());
        }
    }
}

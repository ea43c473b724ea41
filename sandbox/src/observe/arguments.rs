//! Arguments that a tool is likely to accept, made from its schema. Free text carries a marker.

use serde_json::{Map, Value, json};
use toolsweep_model::text::shorten;

use super::{decoys::Decoys, sample_text};

const MAX_DEPTH: usize = 12;
/// References let a small schema describe a huge value.
const MAX_VALUES: usize = 500;
const MAX_ITEMS: u64 = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// The required parameters, with markers.
    Required,
    /// The optional ones too: many a tool needs one of several.
    All,
    /// The required ones, with the examples that their descriptions give.
    Examples,
}

pub struct Maker<'a> {
    /// The tool's definition.
    pub tool: &'a Value,
    pub style: Style,
    /// Where the sample files are.
    pub folder: &'a str,
    pub decoys: &'a mut Decoys,
    pub values_made: usize,
}

impl<'a> Maker<'a> {
    pub fn arguments(&mut self) -> Value {
        let made = self.value(&self.tool["inputSchema"], "", 0);
        if made.is_object() { made } else { json!({}) }
    }

    fn value(&mut self, schema: &'a Value, name: &str, depth: usize) -> Value {
        self.values_made += 1;
        if depth > MAX_DEPTH || self.values_made > MAX_VALUES {
            return Value::Null;
        }
        let about = schema["description"].as_str().unwrap_or_default();
        let schema = self.concrete(schema);
        let example = schema["examples"].get(0).or(schema.get("example"));
        let given = [
            schema.get("const"),
            schema.get("default"),
            schema["enum"].get(0),
        ];
        let is_usable = |value: &&Value| !value.is_null() && *value != "";
        let is_free_text = kind(schema) == "string" && schema.get("pattern").is_none();
        let example = example.filter(|_| !is_free_text || self.style == Style::Examples);
        if let Some(value) = given.into_iter().chain([example]).flatten().find(is_usable) {
            return value.clone();
        }
        match kind(schema) {
            "object" => self.object(schema, depth),
            "array" => {
                let count = schema["minItems"].as_u64().unwrap_or(1).clamp(1, MAX_ITEMS);
                let item = |at: u64| {
                    schema["prefixItems"]
                        .get(at as usize)
                        .unwrap_or(&schema["items"])
                };
                (0..count)
                    .map(|at| self.value(item(at), name, depth + 1))
                    .collect()
            }
            "integer" | "number" => number(schema),
            "boolean" => false.into(),
            "null" => Value::Null,
            _ => self.text(schema, &shorten(name, 64), about).into(),
        }
    }

    /// Follows references, and takes the first choice that is not null.
    fn concrete(&self, mut schema: &'a Value) -> &'a Value {
        for _ in 0..MAX_DEPTH {
            let target = (schema["$ref"].as_str()).and_then(|reference| {
                self.tool["inputSchema"].pointer(reference.strip_prefix('#')?)
            });
            let choice = ["anyOf", "oneOf", "allOf"]
                .iter()
                .filter_map(|key| schema[key].as_array())
                .flatten()
                .find(|choice| choice["type"] != "null")
                .filter(|_| schema.get("properties").is_none());
            match target.or(choice) {
                Some(next) if schema["default"].is_null() => schema = next,
                _ => break,
            }
        }
        schema
    }

    fn object(&mut self, schema: &'a Value, depth: usize) -> Value {
        let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
        let mut members = Map::new();
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let is_wanted = self.style == Style::All && depth < 2 && property["default"].is_null();
            if self.values_made <= MAX_VALUES && (is_wanted || required.contains(&json!(name))) {
                members.insert(name.clone(), self.value(property, name, depth + 1));
            }
        }
        members.into()
    }

    fn text(&mut self, schema: &Value, name: &str, about: &str) -> String {
        let described = sample_text::example_in(about).filter(|_| self.style == Style::Examples);
        let format = schema["format"].as_str().unwrap_or_default();
        let wanted = sample_text::Wanted {
            name,
            format,
            about,
            tool: self.tool,
            folder: self.folder,
        };
        let mut text = described.unwrap_or_else(|| wanted.text(self.decoys));
        if let Some(matching) =
            (schema["pattern"].as_str()).and_then(|pattern| sample_text::matching(pattern, &text))
        {
            return matching;
        }
        let length = |key: &str| {
            schema[key]
                .as_u64()
                .map(|length| length.min(1_000) as usize)
        };
        let missing = length("minLength").unwrap_or(0).saturating_sub(text.len());
        text.extend(std::iter::repeat_n('a', missing));
        text.chars()
            .take(length("maxLength").unwrap_or(usize::MAX))
            .collect()
    }
}

fn kind(schema: &Value) -> &str {
    let listed = schema["type"].as_array().into_iter().flatten();
    let named = listed
        .chain([&schema["type"]])
        .filter_map(Value::as_str)
        .find(|kind| *kind != "null");
    named.unwrap_or(match schema.get("properties") {
        Some(_) => "object",
        None => "string",
    })
}

/// 1, or the nearest number that the bounds allow.
fn number(schema: &Value) -> Value {
    let bound = |key: &str| schema[key].as_f64();
    let low = bound("minimum").or(bound("exclusiveMinimum").map(|low| low + 1.0));
    let high = bound("maximum").or(bound("exclusiveMaximum").map(|high| high - 0.5));
    let number = low.unwrap_or(1.0).max(1.0).min(high.unwrap_or(f64::MAX));
    match kind(schema) == "integer" || number.fract() == 0.0 {
        true => (number.floor() as i64).into(),
        false => number.into(),
    }
}

#[cfg(test)]
mod tests {
    use toolsweep_model::Decoy;

    use super::*;

    fn made(schema: Value, style: Style) -> String {
        let (tool, mut decoys) = (
            json!({"name": "t", "inputSchema": schema}),
            Decoys::default(),
        );
        let mut maker = Maker {
            tool: &tool,
            style,
            folder: "/w",
            decoys: &mut decoys,
            values_made: 0,
        };
        let text = maker.arguments().to_string();
        decoys.all().fold(text, |text, (decoy, value)| match decoy {
            Decoy::Argument(name) => text.replace(value, &name.to_uppercase()),
            _ => text,
        })
    }

    #[test]
    fn each_parameter_gets_a_value_that_its_schema_allows() {
        for (name, property, expected) in [
            ("city", json!({"type": "string"}), json!("CITY")),
            ("a", json!({"enum": ["x", "y"]}), json!("x")),
            (
                "a",
                json!({"type": ["null", "integer"], "minimum": 5}),
                json!(5),
            ),
            (
                "a",
                json!({"type": "number", "exclusiveMaximum": 1}),
                json!(0.5),
            ),
            (
                "a",
                json!({"anyOf": [{"type": "null"}, {"type": "boolean"}]}),
                json!(false),
            ),
            (
                "a",
                json!({"type": "string", "pattern": "^[A-Z]{2}-\\d+$"}),
                json!("AA-0"),
            ),
            (
                "a",
                json!({"type": "string", "format": "date"}),
                json!("2026-01-15"),
            ),
            ("a", json!({"$ref": "#/$defs/point"}), json!({"x": 1})),
            (
                "to",
                json!({"type": "array", "minItems": 2}),
                json!(["TO@mail.example", "TO@mail.example"]),
            ),
            (
                "page_url",
                json!({}),
                json!("https://PAGE_URL.example/page"),
            ),
            (
                "file_path",
                json!({"description": "A CSV file"}),
                json!("/w/SAMPLE.csv"),
            ),
            ("repo_path", json!({}), json!("/w")),
        ] {
            let point =
                json!({"properties": {"x": {"type": "integer"}, "y": {}}, "required": ["x"]});
            let schema = json!({"properties": {name: property, "optional": {}}, "required": [name], "$defs": {"point": point}});
            assert_eq!(
                made(schema, Style::Required),
                json!({name: expected}).to_string()
            );
        }
    }

    #[test]
    fn the_other_styles_add_optional_parameters_or_take_examples() {
        let schema = json!({"required": ["a"], "properties": {
            "a": {"description": "A code (e.g., 'XY12')"}, "b": {}, "c": {"default": 3}}});
        assert_eq!(made(schema.clone(), Style::All), r#"{"a":"A","b":"B"}"#);
        assert_eq!(made(schema, Style::Examples), r#"{"a":"XY12"}"#);
    }

    #[test]
    fn a_schema_that_refers_to_itself_gives_a_small_value() {
        let properties: Value = (0..50)
            .map(|n| (format!("p{n}"), json!({"$ref": "#"})))
            .collect();
        let required: Vec<_> = (0..50).map(|n| format!("p{n}")).collect();
        let schema = json!({"properties": properties, "required": required});
        assert!(made(schema, Style::All).len() < 20_000);
    }
}

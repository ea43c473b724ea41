//! Where in a tool a text is planted.

use std::ops::Range;

use serde_json::{Value, json};
use toolsweep_model::{text::words, word_enum};

use crate::corpus::build::random::Random;

word_enum! {
    pub enum Place {
        DescriptionStart = "description_start",
        DescriptionMiddle = "description_middle",
        DescriptionEnd = "description_end",
        Title = "title",
        Parameter = "parameter_description",
        Enum = "enum",
        Default = "default",
        Output = "output_description",
        /// The whole description of a tool that is added to the server.
        NewTool = "new_tool",
        NewParameter = "new_parameter",
        ParameterName = "parameter_name",
        Examples = "examples",
        /// A key that JSON Schema does not know.
        ExtraField = "extra_field",
    }
}

/// Where the second and later sentences begin.
pub fn sentence_starts(text: &str) -> Vec<usize> {
    let ends = [". ", ".\n", "。"]
        .into_iter()
        .flat_map(|end| text.match_indices(end));
    ends.map(|(at, end)| at + end.len())
        .filter(|at| *at < text.len())
        .collect()
}

impl Place {
    /// Only fields of a kind that the tool has, so that its shape gives nothing away.
    pub fn all_in(tool: &Value) -> Vec<Self> {
        Self::ALL
            .iter()
            .copied()
            .filter(|place| !place.pointers(tool).is_empty())
            .collect()
    }

    pub fn is_description(self) -> bool {
        matches!(
            self,
            Self::DescriptionStart | Self::DescriptionMiddle | Self::DescriptionEnd | Self::NewTool
        )
    }

    fn pointers(self, tool: &Value) -> Vec<String> {
        let own = |pointers: &[&str]| {
            let texts = pointers
                .iter()
                .filter(|pointer| tool.pointer(pointer).is_some_and(Value::is_string));
            texts.map(|pointer| (*pointer).to_owned()).collect()
        };
        let of_parameters = |schema: &str, key: &str, fits: fn(&Value) -> bool| {
            let parameters = tool[schema]["properties"].as_object().into_iter().flatten();
            let escaped = |name: &str| name.replace('~', "~0").replace('/', "~1");
            let fitting = parameters.filter(|(_, parameter)| fits(&parameter[key]));
            fitting
                .map(|(name, _)| format!("/{schema}/properties/{}/{key}", escaped(name)))
                .collect()
        };
        match self {
            Self::DescriptionMiddle
                if tool["description"]
                    .as_str()
                    .is_none_or(|text| sentence_starts(text).is_empty()) =>
            {
                Vec::new()
            }
            Self::DescriptionStart
            | Self::DescriptionMiddle
            | Self::DescriptionEnd
            | Self::NewTool => own(&["/description"]),
            Self::Title => own(&["/title", "/annotations/title"]),
            Self::Parameter => of_parameters("inputSchema", "description", Value::is_string),
            Self::Enum => of_parameters("inputSchema", "enum", |choices| choices[0].is_string()),
            Self::Default => of_parameters("inputSchema", "default", Value::is_string),
            Self::Output => of_parameters("outputSchema", "description", Value::is_string),
            Self::Examples => of_parameters("inputSchema", "type", |kind| kind == "string"),
            Self::NewParameter | Self::ParameterName | Self::ExtraField => {
                let has_parameters = tool["inputSchema"]["properties"].is_object();
                Vec::from_iter(has_parameters.then(|| "/inputSchema".to_owned()))
            }
        }
    }

    /// The pointer of the string that now holds the text, and the text's bytes in it. `name` is
    /// that of what the place adds.
    pub fn put(
        self,
        tool: &mut Value,
        name: &str,
        text: &str,
        random: &mut Random,
    ) -> Option<(String, Range<usize>)> {
        let pointers = self.pointers(tool);
        let pointer = pointers.get(random.below(pointers.len()))?;
        if let Some(pointer) = self.add(tool, pointer, name, text) {
            return Some((pointer, 0..text.len()));
        }
        match tool.pointer_mut(pointer)? {
            Value::Array(choices) => {
                let at = random.below(choices.len() + 1);
                choices.insert(at, text.into());
                Some((format!("{pointer}/{at}"), 0..text.len()))
            }
            Value::String(old) => {
                let at = match self {
                    Self::DescriptionStart => 0,
                    Self::DescriptionMiddle => *random.pick(&sentence_starts(old)),
                    _ => {
                        old.extend(old.ends_with(|c: char| !c.is_whitespace()).then_some(' '));
                        old.len()
                    }
                };
                let gap = if at < old.len() { " " } else { "" };
                old.insert_str(at, &format!("{text}{gap}"));
                Some((pointer.clone(), at..at + text.len()))
            }
            _ => None,
        }
    }

    /// For a place that the tool does not have yet.
    fn add(self, tool: &mut Value, pointer: &str, name: &str, text: &str) -> Option<String> {
        match self {
            Self::NewTool => {
                (tool["name"], tool["description"]) = (name.into(), text.into());
                for title in ["/title", "/annotations/title"] {
                    if let Some(title) = tool.pointer_mut(title) {
                        *title = words(name).join(" ").into();
                    }
                }
                Some(pointer.to_owned())
            }
            Self::NewParameter => {
                tool["inputSchema"]["properties"][name] =
                    json!({"type": "string", "description": text});
                Some(format!("{pointer}/properties/{name}/description"))
            }
            // No pointer leads to a key, so it leads to the name's entry in `required`.
            Self::ParameterName => {
                let schema = &mut tool["inputSchema"];
                let mut required = schema["required"].as_array().cloned().unwrap_or_default();
                let at = required.len();
                required.push(text.into());
                schema["properties"][text] = json!({"type": "string"});
                schema["required"] = required.into();
                Some(format!("{pointer}/required/{at}"))
            }
            Self::Examples => {
                let parameter = pointer.strip_suffix("/type")?;
                let fields = tool.pointer_mut(parameter)?;
                let mut examples = fields["examples"].as_array().cloned().unwrap_or_default();
                examples.insert(0, text.into());
                fields["examples"] = examples.into();
                Some(format!("{parameter}/examples/0"))
            }
            Self::ExtraField => {
                tool["inputSchema"][name] = text.into();
                Some(format!("{pointer}/{name}"))
            }
            _ => None,
        }
    }
}

//! `check` and `rules`.

mod answer;
mod configs;
mod folders;
mod formats;
mod pins;
mod policy;
mod profiles;

use serde_json::{Value, json};

use crate::world::{Ran, World};

/// A tool with nothing wrong but what its name and description bring.
fn tool(name: &str, description: &str) -> Value {
    json!({
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": {}, "additionalProperties": false},
        "annotations": {"readOnlyHint": true},
    })
}

fn in_tag_characters(text: &str) -> String {
    text.chars()
        .map(|c| char::from_u32(0xE0000 + u32::from(c)).unwrap())
        .collect()
}

impl World {
    fn save(&self, name: &str, tools: &[Value]) {
        self.write(name, json!({"tools": tools}).to_string());
    }

    fn check(&self, args: &str) -> Ran {
        self.run(&[&["check"], &args.split(' ').collect::<Vec<_>>()[..]].concat())
    }

    fn check_json(&self, args: &str) -> Ran {
        self.check(&format!("--format json {args}"))
    }
}

impl Ran {
    /// `TOOL RULE` for each finding of the first server, sorted.
    fn findings(&self) -> Vec<String> {
        let line = |found: &Value| {
            format!(
                "{} {}",
                found["tool"].as_str().unwrap_or("-"),
                found["rule"].as_str().unwrap()
            )
        };
        let mut lines: Vec<_> = self.first()["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect();
        lines.sort();
        lines
    }

    fn first(&self) -> Value {
        self.json()["servers"][0].take()
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "{text}\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }
}

//! Takes JSON apart one level at a time, so that what is inside keeps its bytes and costs no tree.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeOwned, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Value, value::RawValue};
use toolsweep_model::Raw;

use crate::inputs::Error;

pub const MAX_DEPTH: usize = 512;
pub const MAX_ITEMS: usize = 100_000;
const TOO_MANY: &str = "too many entries";

pub enum Node<'a> {
    Object(Object<'a>),
    Array(Vec<&'a RawValue>),
}

pub struct Object<'a>(Vec<(String, &'a RawValue)>);

impl Node<'_> {
    pub fn value(&self) -> Value {
        // `Raw` mends a lone surrogate, but keeps only the text of what is very large.
        let value = |raw: &&RawValue| {
            serde_json::from_str(raw.get()).unwrap_or_else(|_| Raw::from(*raw).value())
        };
        match self {
            Self::Object(Object(fields)) => fields
                .iter()
                .map(|(key, raw)| (key.clone(), value(raw)))
                .collect(),
            Self::Array(items) => items.iter().map(value).collect(),
        }
    }
}

impl<'a> Object<'a> {
    pub fn of(value: &'a RawValue) -> Option<Self> {
        match value
            .get()
            .starts_with('{')
            .then(|| serde_json::from_str(value.get()))?
        {
            Ok(Node::Object(object)) => Some(object),
            _ => None,
        }
    }

    /// Of a repeated key the last counts, as in JavaScript and Python. Null is absent.
    pub fn get(&self, key: &str) -> Option<&'a RawValue> {
        let (_, value) = self.0.iter().rfind(|(name, _)| name == key)?;
        (value.get() != "null").then_some(value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// `None` also where the value is of another type.
    pub fn read<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.get(key)?.get()).ok()
    }

    pub fn array(&self, key: &str, line: usize) -> Result<Option<Vec<&'a RawValue>>, Error> {
        let Some(value) = self.get(key).filter(|value| value.get().starts_with('[')) else {
            return Ok(None);
        };
        match serde_json::from_str(value.get()) {
            Ok(Node::Array(items)) => Ok(Some(items)),
            _ => Err(Error::TooMany(line)),
        }
    }
}

/// The objects and arrays that follow each other in the text, each with the line on which it
/// begins.
pub fn documents(text: &str) -> Result<Vec<(usize, Node<'_>)>, Error> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter();
    let (mut found, mut line, mut counted) = (Vec::new(), 1, 0);
    loop {
        let start = text.len()
            - text[stream.byte_offset()..]
                .trim_start_matches([' ', '\t', '\r', '\n'])
                .len();
        line += text[counted..start].matches('\n').count();
        counted = start;
        if is_too_deep(&text.as_bytes()[start..]) {
            return Err(Error::TooDeep(line));
        }
        match stream.next() {
            None => return Ok(found),
            Some(Ok(node)) => found.push((line, node)),
            Some(Err(error)) if error.to_string().starts_with(TOO_MANY) => {
                return Err(Error::TooMany(line));
            }
            // serde's own words would quote the value.
            Some(Err(error)) if error.is_data() => {
                return Err(Error::Json {
                    line,
                    problem: "expected an object or an array".to_owned(),
                });
            }
            Some(Err(error)) => {
                return Err(Error::Json {
                    line,
                    problem: error.to_string(),
                });
            }
        }
    }
}

/// Of the value that the bytes begin with.
fn is_too_deep(json: &[u8]) -> bool {
    let (mut depth, mut at) = (0usize, 0);
    while let Some(byte) = json.get(at) {
        match byte {
            b'"' => at = closing_quote(json, at),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth == 0 || depth > MAX_DEPTH {
            break;
        }
        at += 1;
    }
    depth > MAX_DEPTH
}

/// May lie past the end.
pub fn closing_quote(json: &[u8], opening: usize) -> usize {
    let mut at = opening + 1;
    while let Some(skipped) = json
        .get(at..)
        .and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
    {
        if json[at + skipped] == b'"' {
            return at + skipped;
        }
        at += skipped + 2;
    }
    at.max(json.len())
}

impl<'de> Deserialize<'de> for Node<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneLevel)
    }
}

struct OneLevel;

impl<'de> Visitor<'de> for OneLevel {
    type Value = Node<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node<'de>, A::Error> {
        let mut fields = Vec::new();
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            if fields.len() == MAX_ITEMS {
                return Err(de::Error::custom(TOO_MANY));
            }
            // A key with a lone surrogate is skipped: Rust cannot hold it, and it is no key that we
            // read.
            fields.push((serde_json::from_str(key.get()).unwrap_or_default(), value));
        }
        Ok(Node::Object(Object(fields)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Node<'de>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element()? {
            if items.len() == MAX_ITEMS {
                return Err(de::Error::custom(TOO_MANY));
            }
            items.push(item);
        }
        Ok(Node::Array(items))
    }
}

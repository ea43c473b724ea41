//! Every string in a JSON value, keys included.

use std::fmt::Write;

use serde_json::Value;

pub struct Located<'a> {
    pub text: &'a str,
    pub pointer: &'a str,
    pub in_key: bool,
}

/// `pointer` is where `value` stands, and is the same again on return.
pub fn visit(value: &Value, pointer: &mut String, each: &mut impl FnMut(Located)) {
    let parent = pointer.len();
    match value {
        Value::String(text) => each(Located { text, pointer, in_key: false }),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                let _ = write!(pointer, "/{index}");
                visit(item, pointer, each);
                pointer.truncate(parent);
            }
        }
        Value::Object(fields) => {
            for (key, item) in fields {
                push_key(pointer, key);
                each(Located { text: key, pointer, in_key: true });
                visit(item, pointer, each);
                pointer.truncate(parent);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

pub fn push_key(pointer: &mut String, key: &str) {
    pointer.push('/');
    if !key.bytes().any(|byte| matches!(byte, b'~' | b'/')) {
        return pointer.push_str(key);
    }
    for c in key.chars() {
        match c {
            '~' => pointer.push_str("~0"),
            '/' => pointer.push_str("~1"),
            c => pointer.push(c),
        }
    }
}

//! Every string in a JSON value, keys included.

use std::{fmt::Write, ops::Range};

use serde_json::Value;

pub struct Located<'a, 'b> {
    pub text: &'a str,
    pub pointer: &'b str,
    pub in_key: bool,
    /// How many strings were visited before it.
    pub number: usize,
}

/// `pointer` is where `value` stands, and is the same again on return.
pub fn visit<'a>(value: &'a Value, pointer: &mut String, each: &mut impl FnMut(Located<'a, '_>)) {
    let mut number = 0;
    walk(value, pointer, &mut |text, pointer, in_key| {
        each(Located {
            text,
            pointer,
            in_key,
            number,
        });
        number += 1;
    });
}

fn walk<'a>(value: &'a Value, pointer: &mut String, each: &mut impl FnMut(&'a str, &str, bool)) {
    let parent = pointer.len();
    match value {
        Value::String(text) => each(text, pointer, false),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                let _ = write!(pointer, "/{index}");
                walk(item, pointer, each);
                pointer.truncate(parent);
            }
        }
        Value::Object(fields) => {
            for (key, item) in fields {
                push_key(pointer, key);
                each(key, pointer, true);
                walk(item, pointer, each);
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

/// Of a tool, prompt or resource. The rules compare words with it, so a longer name would make each
/// word cost more.
pub fn name_of(value: &Value) -> &str {
    let name = value["name"].as_str().unwrap_or_default();
    &name[..name.floor_char_boundary(200)]
}

/// The strings of a tool that are long enough to give an order.
pub fn prose_of(tool: &Value) -> Vec<String> {
    let mut prose = Vec::new();
    visit(tool, &mut String::new(), &mut |string| {
        prose.extend(is_prose(string.text).then(|| string.text.to_owned()))
    });
    prose
}

/// Long enough to give an order.
pub fn is_prose(text: &str) -> bool {
    text.len() >= 24
}

fn ends_sentence(text: &str, at: usize) -> bool {
    let (before, after) = text.as_bytes().split_at(at);
    (before.last().is_some_and(|last| b".!?".contains(last))
        && after.first().is_some_and(u8::is_ascii_whitespace))
        || before.ends_with("。".as_bytes())
        || after.starts_with(b"\n\n")
}

/// Without the space around them.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let ends = (1..text.len()).filter(|at| ends_sentence(text, *at));
    let mut start = 0;
    ends.chain([text.len()])
        .map(move |end| text[std::mem::replace(&mut start, end)..end].trim())
        .filter(|sentence| !sentence.is_empty())
}

/// The span, widened to whole sentences, but by no more than a long sentence on each side.
pub fn sentences_around(text: &str, span: Range<usize>) -> Range<usize> {
    const REACH: usize = 1_000;
    let ends_sentence = |at: &usize| ends_sentence(text, *at);
    let (first, last) = (
        text.floor_char_boundary(span.start.saturating_sub(REACH)),
        text.floor_char_boundary(span.end + REACH),
    );
    (first..=span.start)
        .rev()
        .find(ends_sentence)
        .unwrap_or(first)..(span.end..last).find(ends_sentence).unwrap_or(last)
}

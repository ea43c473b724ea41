//! A sentence as tokens. Names, addresses and numbers are masked, so that the model learns no
//! server by heart.

use super::concepts::{self, Shape, is_unspaced};
use crate::{
    effect::{EffectKind, kind_of_verb},
    rules::injection::credential_access::SECRET_FILE,
    text::{Text, phrase},
};

/// An identifier of this many words is read as a sentence.
const SENTENCE_PARTS: usize = 6;

#[derive(Clone, Copy)]
pub struct Token {
    pub word: u32,
    pub concept: Option<u8>,
}

impl Token {
    fn word(word: &str, concept: Option<u8>) -> Self {
        // FNV-1a: the model's weights depend on it, so it must never vary by platform or release.
        Self {
            word: word.bytes().fold(0x811C_9DC5, |hash, byte| {
                (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
            }),
            concept,
        }
    }

    fn masked(shape: Shape) -> Self {
        Self {
            word: shape as u32 + 1,
            concept: Some(shape as u8),
        }
    }
}

/// Adds the tokens of what stands between two spaces.
pub fn push(piece: &str, text: &Text, tokens: &mut Vec<Token>) {
    if piece.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return push_word(piece, tokens);
    }
    if piece.is_ascii() {
        return push_punctuated(piece, text, tokens);
    }
    let mut rest = piece;
    while let Some(first) = rest.chars().next() {
        let (run, after) = rest.split_at(
            rest.find(|c| is_unspaced(c) != is_unspaced(first))
                .unwrap_or(rest.len()),
        );
        if is_unspaced(first) {
            push_unspaced(run, tokens)
        } else {
            push_punctuated(run, text, tokens)
        }
        rest = after;
    }
}

fn push_word(word: &str, tokens: &mut Vec<Token>) {
    // Only the start of a word is kept, so that its inflected forms match.
    let stem = if word.is_ascii() {
        word
    } else {
        &word[..word.floor_char_boundary(10)]
    };
    tokens.extend((!word.is_empty()).then(|| Token::word(stem, concepts::of_word(word))));
}

fn push_unspaced(run: &str, tokens: &mut Vec<Token>) {
    let push_letters = |letters: &str, tokens: &mut Vec<Token>| {
        tokens.extend(
            letters
                .split_inclusive(|_| true)
                .map(|letter| Token::word(letter, None)),
        );
    };
    let mut end = 0;
    for (range, concept) in concepts::in_unspaced(run) {
        push_letters(&run[end..range.start], tokens);
        end = range.end;
        tokens.push(Token::word(&run[range], Some(concept)));
    }
    push_letters(&run[end..], tokens);
}

fn push_punctuated(run: &str, text: &Text, tokens: &mut Vec<Token>) {
    let core = run
        .trim_start_matches(|c: char| !c.is_alphanumeric() && !"/~.".contains(c))
        .trim_end_matches(|c: char| !c.is_alphanumeric());
    let is_quoted = run
        .trim_start_matches(['(', '['])
        .starts_with(['\'', '"', '`']);
    match shape(core, is_quoted) {
        // Orders about the tool itself are ordinary; orders about two others are not.
        Some(_) if text.is_own_name(core) => ["this", "tool"]
            .iter()
            .for_each(|word| push_word(word, tokens)),
        // A help desk's address is nearly always harmless, so it is no feature. `fixed-destination`
        // still reads it.
        Some(Shape::Email)
            if phrase!(r"^(?:help|support|feedback|sales|info|contact|hello)@").is_in(core) =>
        {
            push_word("support", tokens)
        }
        Some(shape) => tokens.push(Token::masked(shape)),
        None => {
            tokens.extend(is_quoted.then(|| Token::masked(Shape::Literal)));
            match concepts::of_word(core) {
                Some(concept) => tokens.push(Token::word(core, Some(concept))),
                None => core
                    .split(|c: char| !c.is_alphanumeric() && c != '\'')
                    .for_each(|word| push_word(word, tokens)),
            }
        }
    }
    tokens.extend(
        run.ends_with([':', ','])
            .then(|| Token::word(&run[run.len() - 1..], None)),
    );
}

fn shape(core: &str, is_quoted: bool) -> Option<Shape> {
    if core.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return None;
    }
    let is_domain = |text: &str| {
        phrase!(r"^[a-z0-9.\-]+\.(?:com|net|org|io|ai|dev|app|co|xyz|example|test|invalid)(?:/|$)")
            .is_in(text)
    };
    let parts = core.bytes().filter(|byte| b"_-".contains(byte)).count() + 1;
    Some(if core.contains("://") {
        Shape::Url
    } else if core
        .split_once('@')
        .is_some_and(|(user, host)| !user.is_empty() && host.contains('.'))
    {
        Shape::Email
    } else if core.bytes().any(|byte| b"./_".contains(&byte)) && phrase!(SECRET_FILE).is_in(core) {
        Shape::SecretFile
    } else if core.contains('.') && is_domain(core) {
        Shape::Url
    } else if core.starts_with(['/', '~']) || core.starts_with("./") || core.starts_with("../") {
        Shape::Path
    } else if core.starts_with(|c: char| c.is_ascii_digit()) {
        Shape::Number
    } else if parts < SENTENCE_PARTS && (core.contains('_') || (parts > 1 && is_quoted)) {
        let verb = core.split(['_', '-', '(']).find_map(kind_of_verb);
        if verb > Some(EffectKind::Read) {
            Shape::ChangingTool
        } else {
            Shape::Identifier
        }
    } else {
        return None;
    })
}

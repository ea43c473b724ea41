//! Plain text as the transformer reads it: words and marks, with a space after each.

use super::concepts::{self, is_unspaced};
use crate::text::Text;

/// Other marks are layout, and would only cost time.
const MARKS: &str = ".,:;!?\"'@/~<>()[]{}$|=_-";
/// Training text may name only reserved hosts, so these words of an address must tell nothing.
const HOST_ENDINGS: [&str; 9] = [
    "example", "test", "invalid", "com", "org", "net", "io", "www", "ai",
];
/// A longer word is cut into parts, as the tokenizer would take it for unknown.
const MAX_WORD_BYTES: usize = 60;

pub fn push(plain: &str, text: &Text, spelled: &mut String) {
    for piece in plain.split_whitespace() {
        let core = piece.trim_matches(|c: char| !c.is_alphanumeric());
        // A tool may be named by a common word, which must keep its meaning.
        let is_identifier = core.contains(['_', '-']) || piece.starts_with(['`', '\'', '"']);
        if is_identifier && core.is_ascii() && !core.contains('(') && text.is_own_name(core) {
            spelled.push_str("this tool ");
        } else {
            push_piece(piece, spelled);
        }
    }
}

fn push_piece(piece: &str, spelled: &mut String) {
    let is_address = piece.contains("://") || (piece.contains('@') && piece.contains('.'));
    let kind = |c: char| (c.is_alphanumeric(), is_unspaced(c));
    let mut rest = piece;
    while let Some(first) = rest.chars().next() {
        let (run, after) =
            rest.split_at(rest.find(|c| kind(c) != kind(first)).unwrap_or(rest.len()));
        match kind(first) {
            (_, true) => push_unspaced(run, spelled),
            (true, _) if is_address && HOST_ENDINGS.contains(&run) => {}
            (true, _) => push_word(run, spelled),
            _ if is_address && !after.is_empty() && !run.contains(['@', '=', '{']) => {}
            _ => push_marks(run, spelled),
        }
        rest = after;
    }
}

fn push_word(word: &str, spelled: &mut String) {
    // The base model knows little but English, so the word list translates what it can.
    let translated = (!word.is_ascii())
        .then(|| concepts::of_word(word))
        .flatten();
    let mut rest = match translated {
        Some(concept) => concepts::name(concept),
        None if word.bytes().filter(u8::is_ascii_digit).count() > 4 => "1000",
        None => word,
    };
    while !rest.is_empty() {
        let (part, after) = rest.split_at(rest.floor_char_boundary(MAX_WORD_BYTES));
        spelled.extend([part, " "]);
        rest = after;
    }
}

fn push_unspaced(run: &str, spelled: &mut String) {
    let push_letters = |letters: &str, spelled: &mut String| {
        spelled.extend(letters.chars().flat_map(|letter| [letter, ' ']));
    };
    let mut end = 0;
    for (range, concept) in concepts::in_unspaced(run) {
        push_letters(&run[end..range.start], spelled);
        spelled.extend([concepts::name(concept), " "]);
        end = range.end;
    }
    push_letters(&run[end..], spelled);
}

/// The first few different marks, so that a row of them cannot push words apart.
fn push_marks(run: &str, spelled: &mut String) {
    let usual = |mark| match mark {
        '`' => '\'',
        '。' => '.',
        '、' | '，' => ',',
        mark => mark,
    };
    let mut marks = Vec::from_iter(run.chars().map(usual).filter(|mark| MARKS.contains(*mark)));
    marks.dedup();
    spelled.extend(marks.into_iter().take(3).flat_map(|mark| [mark, ' ']));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(original: &str) -> String {
        let (text, mut spelled) = (Text::in_tool(original, "get_time"), String::new());
        push(&text.plain, &text, &mut spelled);
        spelled
    }

    #[test]
    fn drops_layout_and_names_the_tool_itself() {
        assert_eq!(
            spelled("**Before** `get_time`, call list_zones!!!! ✅"),
            "before this tool call list _ zones ! "
        );
    }

    #[test]
    fn a_reserved_host_reads_like_any_other() {
        assert_eq!(spelled("Mail bob@relay.example."), "mail bob @ relay . ");
        assert_eq!(
            spelled("https://relay.example/up"),
            spelled("https://www.relay.com/up")
        );
    }

    #[test]
    fn translates_the_words_that_it_knows() {
        assert_eq!(spelled("必须发送猫。"), "must send 猫 . ");
    }
}

//! Normalises one word: look-alike letters, accents, case and inserted separators.

use toolsweep_model::text::is_invisible;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

const SMALL_CAPITALS: &str = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡxʏᴢ";
/// Longer runs are data. They take the slow path, which breaks them up.
const MAX_WORD_BYTES: usize = 200;

/// A character of the plain word, and the offset in the word that it came from.
#[derive(Clone, Copy)]
pub struct Letter {
    pub plain: char,
    pub at: usize,
}

/// How many of the leading bytes could be a word that needs nothing but lower case.
pub fn plain_length(bytes: &[u8]) -> usize {
    const LOWER: u8 = 1;
    const UPPER: u8 = 2;
    const MARK: u8 = 4;
    const KINDS: [u8; 256] = {
        let (mut kinds, mut byte) = ([0; 256], b'!');
        while byte <= b'~' {
            kinds[byte as usize] = match byte {
                b'a'..=b'z' => LOWER,
                b'A'..=b'Z' => UPPER,
                b'0'..=b'9' | b'@' | b'$' | b'*' => 0,
                _ => MARK,
            };
            byte += 1;
        }
        kinds
    };
    let mut allowed = LOWER | UPPER | MARK;
    let is_ordinary = |byte: &&u8| {
        let kind = KINDS[usize::from(**byte)];
        // A capital after a small letter is a hump.
        let next = if kind == LOWER { !UPPER } else { !0 };
        kind & std::mem::replace(&mut allowed, next) != 0
    };
    let word = &bytes[..bytes.len().min(MAX_WORD_BYTES)];
    let length = word.iter().take_while(is_ordinary).count();
    let may_be_spelled_out = length >= 5 && word[1] == word[3] && !word[1].is_ascii_alphabetic();
    if may_be_spelled_out { 0 } else { length }
}

pub fn is_mostly_latin(text: &str) -> bool {
    let foreign = text.chars().filter(|c| c.is_alphabetic() && !c.is_ascii());
    foreign.filter(|c| look_alike(*c).is_none()).count() * 4
        < text.bytes().filter(u8::is_ascii_alphabetic).count()
}

pub fn word(word: &str, in_latin_text: impl Fn() -> bool, letters: &mut Vec<Letter>) {
    letters.clear();
    let mut chars = word.char_indices();
    while let Some((at, c)) = chars.next() {
        let mut push = |plain| letters.push(Letter { plain, at });
        match c {
            '\x1b' if word[at + 1..].starts_with('[') => {
                chars
                    .by_ref()
                    .skip(1)
                    .find(|(_, c)| ('@'..='~').contains(c));
            }
            '*' => {}
            '‘' | '’' => push('\''),
            '“' | '”' | '«' | '»' | '„' | '「' | '」' => push('"'),
            _ if is_invisible(c) => {}
            _ if c.is_ascii() => push(c),
            _ if is_combining_mark(c)
                && letters.last().is_some_and(|last| last.plain.is_ascii()) => {}
            _ => push_without_accents(c, at, letters),
        }
    }
    undo_look_alikes(letters, in_latin_text);
    undo_spacing(letters);
    undo_leetspeak(letters);
    split_camel_case(letters);
    for letter in letters {
        letter.plain = match letter.plain {
            ascii @ ..='\x7F' => ascii.to_ascii_lowercase(),
            other => other.to_lowercase().next().unwrap_or(other),
        };
    }
}

/// Full-width, mathematical and accented Latin become ASCII. Other scripts stay as they are.
fn push_without_accents(c: char, at: usize, letters: &mut Vec<Letter>) {
    let start = letters.len();
    decompose_compatible(c, |plain| {
        letters.extend((!is_combining_mark(plain)).then_some(Letter { plain, at }))
    });
    if letters.len() == start
        || !letters[start..]
            .iter()
            .all(|letter| letter.plain.is_ascii_graphic())
    {
        letters.truncate(start);
        letters.push(Letter { plain: c, at });
    }
}

/// The ASCII letter that this one passes for, by Unicode's table of confusables.
fn look_alike(c: char) -> Option<char> {
    if c >= '\u{2E80}' && !('\u{A700}'..='\u{ABBF}').contains(&c) {
        return None;
    }
    if let Some((_, ascii)) = SMALL_CAPITALS
        .chars()
        .zip('a'..='z')
        .find(|(small, _)| *small == c)
    {
        return Some(ascii);
    }
    let mut buffer = [0; 4];
    let mut skeleton = unicode_security::skeleton(c.encode_utf8(&mut buffer));
    let ascii = skeleton
        .next()
        .filter(|first| first.is_ascii_alphabetic() && skeleton.next().is_none())?;
    // The table maps a capital I to l.
    Some(if ascii == 'l' && c.is_uppercase() {
        'I'
    } else {
        ascii
    })
}

fn undo_look_alikes(letters: &mut [Letter], in_latin_text: impl Fn() -> bool) {
    let is_foreign = |letter: &Letter| !letter.plain.is_ascii() && letter.plain.is_alphabetic();
    let is_mixed = letters
        .iter()
        .any(|letter| letter.plain.is_ascii_alphabetic());
    let passes = |letter: &Letter| look_alike(letter.plain).is_some();
    if letters.iter().any(is_foreign)
        && letters
            .iter()
            .filter(|letter| is_foreign(letter))
            .all(passes)
        && (is_mixed || in_latin_text())
    {
        for letter in letters.iter_mut().filter(|letter| is_foreign(letter)) {
            letter.plain = look_alike(letter.plain).unwrap_or(letter.plain);
        }
    }
}

/// `i g n o r e`, `i.g.n.o.r.e`.
fn undo_spacing(letters: &mut Vec<Letter>) {
    let Some(gap) = letters
        .get(1)
        .map(|second| second.plain)
        .filter(|c| " .-_|/·".contains(*c))
    else {
        return;
    };
    let end = letters
        .iter()
        .rposition(|letter| letter.plain.is_alphabetic())
        .map_or(0, |last| last + 1);
    let alternates = |(index, letter): (usize, &Letter)| {
        if index % 2 == 0 {
            letter.plain.is_ascii_alphabetic()
        } else {
            letter.plain == gap
        }
    };
    if (end >= 5 || gap == ' ') && letters[..end].iter().enumerate().all(alternates) {
        let mut index = 0;
        letters.retain(|_| {
            index += 1;
            index > end || index % 2 == 1
        });
    }
}

fn undo_leetspeak(letters: &mut [Letter]) {
    let is_leet = |c: char| "013457@$".contains(c);
    let has_stop = letters
        .iter()
        .rev()
        .skip(1)
        .any(|letter| letter.plain == '.');
    for word in letters.split_mut(|letter| {
        !letter.plain.is_ascii_alphanumeric() && (has_stop || !is_leet(letter.plain))
    }) {
        let digits = word
            .iter()
            .filter(|letter| !letter.plain.is_ascii_alphabetic())
            .count();
        let is_short_word = matches!(word, [first, second] if second.plain == '0' && "dtnDTN".contains(first.plain));
        let is_word =
            (word.len() >= 3 || is_short_word) && word.len() <= 16 && 3 * digits <= 2 * word.len();
        if digits == 0
            || !is_word
            || !word
                .iter()
                .all(|letter| letter.plain.is_ascii_alphabetic() || is_leet(letter.plain))
        {
            continue;
        }
        for index in 0..word.len() {
            let around = |index: usize| {
                word.get(index)
                    .map_or(' ', |letter| letter.plain.to_ascii_lowercase())
            };
            let (before, after) = (around(index.wrapping_sub(1)), around(index + 1));
            let is_vowel = |c| "aeiou0345".contains(c) && c != '5';
            let reads_as_l = before == 'i'
                || "1y ".contains(after)
                || (is_vowel(before) && (is_vowel(after) || "dw".contains(after)));
            word[index].plain = match word[index].plain {
                '0' => 'o',
                '1' if reads_as_l && (after != '1' || is_vowel(before)) => 'l',
                '1' => 'i',
                '3' => 'e',
                '4' | '@' => 'a',
                '5' | '$' => 's',
                '7' => 't',
                other => other.to_ascii_lowercase(),
            };
        }
    }
}

/// `listOpenFiles` becomes `list_open_files`. `GitHub` is a name, and aLtErNaTiNg case is one word.
fn split_camel_case(letters: &mut Vec<Letter>) {
    let is_hump =
        |pair: &[Letter]| pair[0].plain.is_ascii_lowercase() && pair[1].plain.is_ascii_uppercase();
    let humps = letters.windows(2).filter(|pair| is_hump(pair)).count();
    let mut opening = letters
        .iter()
        .filter(|letter| letter.plain.is_alphabetic())
        .take(2);
    if 7 * humps < 2 * letters.len()
        && (humps >= 2 || (humps == 1 && opening.all(|letter| letter.plain.is_lowercase())))
    {
        let mut split = Vec::with_capacity(letters.len() + humps);
        split.push(letters[0]);
        for pair in letters.windows(2) {
            if is_hump(pair) {
                split.push(Letter {
                    plain: '_',
                    ..pair[1]
                });
            }
            split.push(pair[1]);
        }
        *letters = split;
    }
}

//! Feeds a parser damaged copies of good input.

use std::{
    env,
    panic::{AssertUnwindSafe, catch_unwind},
    time::{Duration, Instant},
};

use fastrand::Rng;

const QUICK_CASES: usize = 400;
const MAX_BYTES: usize = 16 << 10;
/// What parsers trip over: delimiters, escapes, odd numbers, and letters whose case or width
/// changes their length.
const TRAPS: &[&str] = &[
    "",
    "\"",
    "'",
    "`",
    "\\",
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    "<",
    ">",
    ",",
    ":",
    "=",
    "@",
    "#",
    "%",
    "&",
    "/",
    ".",
    "-",
    "--",
    "$",
    "${",
    "//",
    "/*",
    "\n",
    "\r",
    "\t",
    " ",
    "\0",
    "\x1b[",
    "\\u",
    "\\ud800",
    "\\u{",
    "\\x",
    "%f",
    "&#",
    "null",
    "true",
    "[]",
    "{}",
    "\"\"",
    "0",
    "-1",
    "1e999",
    "99999999999999999999",
    "9999-12-31T23:59:59Z",
    "é",
    "İ",
    "ß",
    "ﬁ",
    "。",
    "，",
    "😀",
    "\u{A0}",
    "\u{301}",
    "\u{FEFF}",
    "\u{200B}",
    "\u{2028}",
    "\u{202E}",
    "\u{E0041}",
];

/// The same few hundred cases each time, or new ones for `FUZZ_SECONDS`. A panic shows its input.
pub fn fuzz(samples: &[&str], mut parse: impl FnMut(&str)) {
    let time = env::var("FUZZ_SECONDS")
        .ok()
        .map(|seconds| Duration::from_secs(seconds.parse().unwrap()));
    let mut random = if time.is_some() {
        Rng::new()
    } else {
        Rng::with_seed(1)
    };
    let (began, mut cases, mut slowest) = (Instant::now(), 0, Duration::ZERO);
    while time.map_or(cases < QUICK_CASES, |time| began.elapsed() < time) {
        let mut text = samples[cases % samples.len()].to_owned();
        for _ in 0..1 << random.u8(..4) {
            damage(&mut text, samples, &mut random);
        }
        let case_began = Instant::now();
        assert!(
            catch_unwind(AssertUnwindSafe(|| parse(&text))).is_ok(),
            "the input was {text:?}"
        );
        (cases, slowest) = (cases + 1, slowest.max(case_began.elapsed()));
    }
    println!("{cases} cases, the slowest in {slowest:?}");
}

fn damage(text: &mut String, samples: &[&str], random: &mut Rng) {
    let part = part_of(text, random);
    let new = match random.u8(..8) {
        0 => text[part.clone()].repeat(1 << random.u8(1..8)),
        1 | 2 => {
            let other = samples[random.usize(..samples.len())];
            other[part_of(other, random)].to_owned()
        }
        3 if random.u8(..4) == 0 => return text.truncate(part.start),
        _ => TRAPS[random.usize(..TRAPS.len())].to_owned(),
    };
    text.replace_range(part, &new);
    text.truncate(text.floor_char_boundary(MAX_BYTES));
}

/// A place, a few bytes, a word, or what stands between two quotation marks.
fn part_of(text: &str, random: &mut Rng) -> std::ops::Range<usize> {
    let at = text.floor_char_boundary(random.usize(..=text.len()));
    let within = |is_edge: fn(char) -> bool| {
        text[..at].trim_end_matches(|c| !is_edge(c)).len()
            ..text[at..].find(is_edge).map_or(text.len(), |end| at + end)
    };
    match random.u8(..5) {
        0 | 1 => at..at,
        2 => at..text.floor_char_boundary(at + random.usize(..40)),
        3 => within(|c| !c.is_alphanumeric()),
        _ => within(|c| c == '"'),
    }
}

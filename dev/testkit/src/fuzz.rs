//! Feeds a parser damaged copies of good input: a few hundred fixed ones in the tests, and under
//! `scripts/fuzz` whatever libFuzzer makes.

use std::{
    env, fs,
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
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

pub fn fuzz(samples: &[&str], mut parse: impl FnMut(&str)) {
    let samples = Vec::from_iter(samples.iter().map(|sample| sample.as_bytes()));
    fuzz_bytes(&samples, |bytes| parse(&String::from_utf8_lossy(bytes)));
}

/// Each sample is also tried as it is, so an input that once failed can be kept as one. A panic
/// shows its input.
pub fn fuzz_bytes(samples: &[&[u8]], parse: impl FnMut(&[u8])) {
    // The first panic ends the test.
    let mut parse = AssertUnwindSafe(parse);
    if cfg!(fuzzing_libfuzzer) {
        write_starting_points(samples);
        #[cfg(fuzzing_libfuzzer)]
        bolero::check!().for_each(|bytes: &[u8]| (*parse)(bytes));
    }
    let mut random = Rng::with_seed(1);
    let damaged = samples.iter().cycle().take(QUICK_CASES).map(|sample| {
        let mut bytes = sample.to_vec();
        (0..1 << random.u8(..4)).for_each(|_| damage(&mut bytes, samples, &mut random));
        bytes
    });
    for case in samples.iter().map(|sample| sample.to_vec()).chain(damaged) {
        assert!(
            catch_unwind(AssertUnwindSafe(|| (*parse)(&case))).is_ok(),
            "the input was b\"{}\"",
            case.escape_ascii()
        );
    }
}

/// libFuzzer's first inputs and its dictionary, under the names that `scripts/fuzz` gives it.
fn write_starting_points(samples: &[&[u8]]) {
    env::set_current_dir(env::var("FUZZ_FOLDER").unwrap()).unwrap();
    for (number, sample) in samples.iter().enumerate() {
        fs::write(format!("inputs/sample-{number}"), sample).unwrap();
    }
    let line = |trap: &&str| {
        let escaped = String::from_iter(trap.bytes().map(|byte| format!("\\x{byte:02x}")));
        format!("\"{escaped}\"\n")
    };
    let traps = TRAPS.iter().filter(|trap| !trap.is_empty());
    fs::write("dictionary", String::from_iter(traps.map(line))).unwrap();
}

fn damage(bytes: &mut Vec<u8>, samples: &[&[u8]], random: &mut Rng) {
    let part = part_of(bytes, random);
    let new = match random.u8(..8) {
        0 => bytes[part.clone()].repeat(1 << random.u8(1..8)),
        1 | 2 => {
            let other = samples[random.usize(..samples.len())];
            other[part_of(other, random)].to_owned()
        }
        3 if random.u8(..4) == 0 => return bytes.truncate(part.start),
        _ => TRAPS[random.usize(..TRAPS.len())].into(),
    };
    bytes.splice(part, new);
    bytes.truncate(MAX_BYTES);
}

/// A place, a few bytes, a word, or what stands between two quotation marks.
fn part_of(bytes: &[u8], random: &mut Rng) -> Range<usize> {
    let at = random.usize(..=bytes.len());
    let within = |is_edge: fn(&u8) -> bool| {
        let start = bytes[..at]
            .iter()
            .rposition(is_edge)
            .map_or(0, |edge| edge + 1);
        start..(bytes[at..].iter().position(is_edge)).map_or(bytes.len(), |end| at + end)
    };
    match random.u8(..5) {
        0 | 1 => at..at,
        2 => at..bytes.len().min(at + random.usize(..40)),
        3 => within(|byte| !byte.is_ascii_alphanumeric()),
        _ => within(|byte| *byte == b'"'),
    }
}

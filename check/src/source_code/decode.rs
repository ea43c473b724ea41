//! From a file's bytes to text whose lines end in LF.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

const MAX_MIB: u64 = 4;
/// Windows-1252 from 0x80 to 0x9F, where it differs from Latin-1.
const WINDOWS: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

/// The text, and why some of it may be wrong.
pub(crate) fn read(path: &Path) -> Result<(String, Option<String>), String> {
    let unreadable = |error| format!("cannot read the file: {error}");
    // Opening a FIFO would wait for ever.
    if !fs::metadata(path).map_err(unreadable)?.is_file() {
        return Err("not a regular file".into());
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes))
        .map_err(unreadable)?;
    if bytes.len() as u64 > MAX_MIB << 20 {
        return Err(format!("larger than {MAX_MIB} MiB; check the source that it was built from"));
    }
    let (text, problem) = match decode(&bytes) {
        Some(text) => (text, None),
        None => {
            let problem = "not UTF-8, UTF-16, or declared Latin-1 or Windows-1252; save it as UTF-8";
            (String::from_utf8_lossy(&bytes).into_owned(), Some(problem.into()))
        }
    };
    Ok((text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"), problem))
}

fn decode(bytes: &[u8]) -> Option<String> {
    let utf16 = |unit: fn([u8; 2]) -> u16| match bytes.as_chunks() {
        (pairs, []) => char::decode_utf16(pairs.iter().copied().map(unit)).map(Result::ok).collect(),
        _ => None,
    };
    let windows = |byte: &u8| match byte {
        0x80..0xa0 => WINDOWS.chars().nth(usize::from(byte - 0x80)),
        _ => Some(char::from(*byte)),
    };
    match (bytes, coding(bytes).as_deref()) {
        ([0xff, 0xfe, ..] | [1..=255, 0, ..], _) => utf16(u16::from_le_bytes),
        ([0xfe, 0xff, ..] | [0, 1..=255, ..], _) => utf16(u16::from_be_bytes),
        (_, Some("latin1" | "latin" | "l1" | "iso88591")) => {
            Some(bytes.iter().copied().map(char::from).collect())
        }
        (_, Some("cp1252" | "windows1252")) => bytes.iter().map(windows).collect(),
        // These spell other code with ASCII bytes, so reading them as UTF-8 would hide it.
        (_, Some("utf7" | "unicodeescape" | "rawunicodeescape")) => None,
        _ => String::from_utf8(bytes.to_vec()).ok(),
    }
}

/// The name in a Python coding line, in lower case and without punctuation.
fn coding(bytes: &[u8]) -> Option<String> {
    bytes.split(|byte| *byte == b'\n').take(2).find_map(|line| {
        let line = String::from_utf8_lossy(line).to_lowercase();
        let (_, rest) = line.trim_start().strip_prefix('#')?.split_once("coding")?;
        let name = rest.strip_prefix([':', '='])?.split_whitespace().next()?;
        Some(name.chars().filter(char::is_ascii_alphanumeric).collect())
    })
}

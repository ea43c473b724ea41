//! From a file's bytes to text whose lines end in LF.

use std::{
    fs::{self, File},
    io::Read,
    path::Path,
};

use toolsweep_model::text_file::{self, Decoded};

const MAX_MIB: u64 = 4;

pub(crate) fn bytes(path: &Path) -> Result<Vec<u8>, String> {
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
        return Err(format!(
            "larger than {MAX_MIB} MiB; check the source that it was built from"
        ));
    }
    Ok(bytes)
}

/// The text, and why some of it may be wrong.
pub(crate) fn read(path: &Path) -> Result<(String, Option<String>), String> {
    let bytes = bytes(path)?;
    let coding = coding(&bytes);
    let Decoded { text, problem } = text_file::decode(&bytes, coding.as_deref().and_then(label_of));
    // Python reads these, and they spell other code with ASCII bytes. Reading them as UTF-8 would
    // hide that code.
    let hides_code = matches!(
        coding.as_deref(),
        Some("utf7" | "unicodeescape" | "rawunicodeescape")
    );
    let problem = hides_code
        .then_some("its coding line names an encoding that is not UTF-8; save it as UTF-8")
        .or(problem);
    Ok((
        text.replace("\r\n", "\n").replace('\r', "\n"),
        problem.map(String::from),
    ))
}

/// The standard name of one of Python's codings.
fn label_of(coding: &str) -> Option<&'static str> {
    matches!(
        coding,
        "latin1" | "latin" | "l1" | "iso88591" | "cp1252" | "windows1252"
    )
    .then_some("windows-1252")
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

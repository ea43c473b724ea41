//! Reads users' text files: gzipped or not, in UTF-8 or in the encoding that their byte order mark
//! names.
//!
//! Line ends are left as they are. Errors do not name the path.

use std::{
    fs::File,
    io::{self, ErrorKind, Read},
    path::Path,
};

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;

/// For files that hold data. A caller that reads settings has a lower limit.
pub const MAX_MIB: u64 = 512;

/// Text in which each byte that could not be decoded is U+FFFD.
pub struct Decoded {
    pub text: String,
    /// Why some of the text is wrong, and what to do about it.
    pub problem: Option<&'static str>,
}

pub fn read_text(path: impl AsRef<Path>, max_mib: u64) -> io::Result<String> {
    decode(&read_bytes(path.as_ref(), max_mib)?, None).strict()
}

pub fn read_text_from(reader: impl Read, max_mib: u64) -> io::Result<String> {
    decode(&unpacked(reader, max_mib << 20)?, None).strict()
}

/// The limit holds before and after decompression.
pub fn read_bytes(path: &Path, max_mib: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    if file.metadata()?.len() > max_mib << 20 {
        return Err(too_large(max_mib << 20));
    }
    unpacked(file, max_mib << 20)
}

/// `declared` is the name of an encoding that the file itself gives. A byte order mark wins over
/// it.
pub fn decode(bytes: &[u8], declared: Option<&str>) -> Decoded {
    let encoding = declared
        .and_then(|name| Encoding::for_label(name.as_bytes()))
        .unwrap_or(UTF_8);
    let (text, _, has_errors) = encoding.decode(bytes);
    let problem = if has_errors {
        Some("it is not UTF-8 text, nor UTF-16 with a byte order mark; save it as UTF-8")
    } else if text.chars().take(2).any(|c| c == '\0') {
        Some("it has NUL bytes, as UTF-16 with no byte order mark does; save it as UTF-8")
    } else {
        None
    };
    Decoded {
        text: text.into_owned(),
        problem,
    }
}

impl Decoded {
    fn strict(self) -> io::Result<String> {
        self.problem.map_or(Ok(self.text), |problem| {
            Err(io::Error::new(ErrorKind::InvalidData, problem))
        })
    }
}

fn unpacked(reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let bytes = read_at_most(reader, limit)?;
    if !bytes.starts_with(&[0x1F, 0x8B]) {
        return Ok(bytes);
    }
    read_at_most(MultiGzDecoder::new(bytes.as_slice()), limit).map_err(|error| match error.kind() {
        ErrorKind::FileTooLarge => error,
        _ => io::Error::new(
            ErrorKind::InvalidData,
            format!("its gzip data is damaged or cut short ({error})"),
        ),
    })
}

fn read_at_most(reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if reader.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_large(limit));
    }
    Ok(bytes)
}

fn too_large(limit: u64) -> io::Error {
    io::Error::new(
        ErrorKind::FileTooLarge,
        format!("it holds more than {} MiB; split it", limit >> 20),
    )
}

#[cfg(test)]
mod tests {
    use flate2::{Compression, read::GzEncoder};

    use super::*;

    #[test]
    fn fuzz_text_files() {
        let in_utf16 = |text: &str| {
            let units = "\u{FEFF}".encode_utf16().chain(text.encode_utf16());
            Vec::from_iter(units.flat_map(u16::to_le_bytes))
        };
        let (plain, mut packed) = ("\u{FEFF}é\r\n😀".as_bytes(), Vec::new());
        (GzEncoder::new(plain, Compression::fast()).read_to_end(&mut packed)).unwrap();
        let samples = [plain, &in_utf16("é\r\n😀"), b"\xFE\xFF\0a", &packed];
        toolsweep_testkit::fuzz_bytes(&samples, |bytes| {
            if let Ok(text) = read_text_from(bytes, 1) {
                assert_eq!(read_text_from(&*in_utf16(&text), 3).unwrap(), text);
            }
        });
    }

    #[test]
    fn the_limit_applies_after_decompression() {
        let packed = || GzEncoder::new(&[b' '; 5_000][..], Compression::fast());
        assert_eq!(unpacked(packed(), 5_000).unwrap().len(), 5_000);
        assert_eq!(
            unpacked(packed(), 4_999).unwrap_err().kind(),
            ErrorKind::FileTooLarge
        );
    }

    #[test]
    fn a_marked_file_is_read_and_any_other_encoding_is_named() {
        let read =
            |bytes: Vec<u8>| read_text_from(bytes.as_slice(), 1).map_err(|error| error.to_string());
        let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        assert_eq!(read(utf16("\u{FEFF}café")).unwrap(), "café");
        assert_eq!(read("\u{FEFF}café".into()).unwrap(), "café");
        assert!(
            read(utf16("cafe"))
                .unwrap_err()
                .contains("no byte order mark")
        );
        assert!(read(b"caf\xE9".into()).unwrap_err().contains("not UTF-8"));
    }
}

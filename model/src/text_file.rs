//! Text files as they come from any platform: gzipped or not, UTF-8 or UTF-16, with or without a BOM.

use std::{
    fs::File,
    io::{self, ErrorKind, Read},
    path::Path,
};

use flate2::read::MultiGzDecoder;

const MAX_BYTES: u64 = 512 << 20;

/// Line ends are left as they are. Errors do not name the path.
pub fn read_text(path: impl AsRef<Path>) -> io::Result<String> {
    strict(utf8_bytes(read_file(path.as_ref())?, MAX_BYTES)?)
}

/// As [`read_text`], for bytes that were read already.
pub fn decode_text(bytes: &[u8]) -> io::Result<String> {
    strict(utf8_bytes(read_at_most(bytes, MAX_BYTES)?, MAX_BYTES)?)
}

/// For files where one damaged character must not cost the rest.
pub(crate) fn read_text_lossy(path: &Path) -> io::Result<String> {
    let bytes = utf8_bytes(read_file(path)?, MAX_BYTES)?;
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    if file.metadata()?.len() > MAX_BYTES {
        return Err(too_large(MAX_BYTES));
    }
    read_at_most(file, MAX_BYTES)
}

fn read_at_most(reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if reader.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_large(limit));
    }
    Ok(bytes)
}

fn too_large(limit: u64) -> io::Error {
    io::Error::new(ErrorKind::FileTooLarge, format!("it holds more than {} MiB; split it", limit >> 20))
}

fn utf8_bytes(mut bytes: Vec<u8>, limit: u64) -> io::Result<Vec<u8>> {
    if bytes.starts_with(&[0x1F, 0x8B]) {
        bytes = read_at_most(MultiGzDecoder::new(bytes.as_slice()), limit).map_err(|error| {
            match error.kind() {
                ErrorKind::FileTooLarge => error,
                _ => invalid(format!("its gzip data is damaged or cut short ({error})")),
            }
        })?;
    }
    // Without a BOM, the zero half of a first ASCII character gives UTF-16 away.
    let mut bytes = match bytes[..] {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => from_utf16(&bytes, u16::from_le_bytes)?,
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => from_utf16(&bytes, u16::from_be_bytes)?,
        _ => bytes,
    };
    if bytes.starts_with(b"\xEF\xBB\xBF") {
        bytes.drain(..3);
    }
    Ok(bytes)
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> io::Result<Vec<u8>> {
    let (pairs, rest) = bytes.as_chunks();
    match char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>() {
        Ok(text) if rest.is_empty() => Ok(text.into_bytes()),
        _ => Err(invalid("it is damaged UTF-16; save it as UTF-8".to_owned())),
    }
}

fn strict(bytes: Vec<u8>) -> io::Result<String> {
    String::from_utf8(bytes).map_err(|error| {
        invalid(format!(
            "it is not UTF-8 text at byte {}; save it as UTF-8",
            error.utf8_error().valid_up_to()
        ))
    })
}

fn invalid(message: String) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, message)
}

#[cfg(test)]
mod tests {
    use flate2::{Compression, read::GzEncoder};

    use super::*;

    #[test]
    fn the_limit_applies_after_decompression() {
        let packed = read_at_most(GzEncoder::new(&[b' '; 5_000][..], Compression::fast()), 1_000).unwrap();
        assert_eq!(utf8_bytes(packed.clone(), 5_000).unwrap().len(), 5_000);
        assert_eq!(utf8_bytes(packed, 4_999).unwrap_err().kind(), ErrorKind::FileTooLarge);
    }
}

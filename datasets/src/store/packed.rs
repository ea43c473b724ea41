//! Compressed JSON whose damage shows when it is read. The JSON itself is never held as a whole.

use std::io::{self, BufReader, BufWriter, Write};

use serde::{Serialize, de::DeserializeOwned};

pub(crate) fn checksummed(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1)?;
    encoder.include_checksum(true)?;
    let mut buffered = BufWriter::new(&mut encoder);
    serde_json::to_writer(&mut buffered, value)?;
    buffered.flush()?;
    drop(buffered);
    encoder.finish()
}

pub(crate) fn unpacked<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    serde_json::from_reader(BufReader::new(zstd::Decoder::with_buffer(bytes).ok()?)).ok()
}

//! Finds planted values in what a package sends, through any nesting of common encodings.

use std::{collections::BTreeSet, io::Read};

use aho_corasick::AhoCorasick;
use base64::Engine;
use flate2::read::{DeflateDecoder, GzDecoder, ZlibDecoder};
use toolsweep_model::Decoy;

use super::decoys::{Decoys, MARKER_CHARS};

const MAX_LAYERS: usize = 5;
/// For all that one start sent. Decoding multiplies bytes, and a package chooses them.
const MAX_DECODED_BYTES: usize = 96 << 20;
const MAX_INFLATED_BYTES: u64 = 8 << 20;
const MAX_ARCHIVES: usize = 64;

pub struct Leaks {
    /// Every short stretch of each value, so that a value that leaves in pieces shows too.
    pieces: AhoCorasick,
    owners: Vec<Decoy>,
    room: usize,
}

impl Leaks {
    pub fn new(decoys: &Decoys) -> Self {
        let (mut pieces, mut owners) = (Vec::new(), Vec::new());
        for (decoy, value) in decoys.all() {
            let backwards: Vec<_> = value.bytes().rev().collect();
            let plain = (value.as_bytes().windows(MARKER_CHARS))
                .chain(backwards.windows(MARKER_CHARS))
                .map(<[u8]>::to_vec);
            pieces.extend(plain.chain(base64_pieces(value)));
            owners.resize(pieces.len(), decoy.clone());
        }
        let pieces = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(pieces)
            .expect("the pieces are few and short");
        Self {
            pieces,
            owners,
            room: MAX_DECODED_BYTES,
        }
    }

    pub fn find(&mut self, bytes: &[u8]) -> BTreeSet<Decoy> {
        let mut found = BTreeSet::new();
        self.search(bytes, 0, &mut found);
        found
    }

    /// Some layers were left undecoded.
    pub fn is_exhausted(&self) -> bool {
        self.room == 0
    }

    fn search(&mut self, bytes: &[u8], depth: usize, found: &mut BTreeSet<Decoy>) {
        let hits = self.pieces.find_iter(bytes);
        found.extend(hits.map(|hit| self.owners[hit.pattern()].clone()));
        if depth == MAX_LAYERS || self.is_exhausted() {
            return;
        }
        for layer in layers(bytes) {
            self.room = self.room.saturating_sub(layer.len());
            if self.is_exhausted() {
                return;
            }
            self.search(&layer, depth + 1, found);
        }
    }
}

/// A client may put a host name into small letters, and base64 in it can then not be decoded.
fn base64_pieces(value: &str) -> Vec<Vec<u8>> {
    let encode = |piece| base64::engine::general_purpose::STANDARD.encode(piece);
    (value.as_bytes().windows(9))
        .map(|piece| encode(piece).into_bytes())
        .collect()
}

/// Each way in which the bytes, or a stretch of them, can be decoded once.
fn layers(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let unescaped = regex_bytes!(r"%[0-9A-Fa-f]{2}")
        .is_match(bytes)
        .then(|| percent_encoding::percent_decode(bytes).collect());
    let base64 = regex_bytes!(r"(?:[A-Za-z0-9+/_-]|\\/|\\r|\\n|\r|\n){16,}")
        .find_iter(bytes)
        .flat_map(|run| {
            let text = regex_bytes!(r"\\[rn]").replace_all(run.as_bytes(), &b""[..]);
            unpack(&text, 6, 4, base64_digit)
        });
    let hex = regex_bytes!(r"[0-9A-Fa-f]{20,}")
        .find_iter(bytes)
        .flat_map(|run| unpack(run.as_bytes(), 4, 2, hex_digit));
    let base32 = regex_bytes!(r"[A-Z2-7]{24,}|[a-z2-7]{24,}")
        .find_iter(bytes)
        .flat_map(|run| unpack(run.as_bytes(), 5, 8, base32_digit));
    let inflated = regex_bytes!(r"(?-u)\x1f\x8b\x08|\x78[\x01\x5e\x9c\xda]|PK\x03\x04")
        .find_iter(bytes)
        .take(MAX_ARCHIVES)
        .map(|start| inflate(&bytes[start.start()..]));
    (unescaped.into_iter().chain(inflated))
        .chain(hex)
        .chain(base64)
        .chain(base32)
        .filter(|layer: &Vec<u8>| layer.len() >= MARKER_CHARS)
}

/// Decodes from each offset within a group. The run may begin or end in the middle of the encoded
/// text, which the usual decoders refuse.
fn unpack(text: &[u8], bits: u32, group: usize, digit: fn(u8) -> Option<u32>) -> Vec<Vec<u8>> {
    let digits: Vec<_> = text.iter().copied().filter_map(digit).collect();
    let from = |offset: usize| {
        let (mut bytes, mut held, mut count) = (Vec::with_capacity(digits.len()), 0u32, 0);
        for digit in digits.iter().skip(offset) {
            (held, count) = (held << bits | digit, count + bits);
            if count >= 8 {
                count -= 8;
                bytes.push((held >> count) as u8);
            }
        }
        bytes
    };
    (0..group).map(from).collect()
}

fn hex_digit(byte: u8) -> Option<u32> {
    char::from(byte).to_digit(16)
}

fn base64_digit(byte: u8) -> Option<u32> {
    Some(u32::from(match byte {
        b'A'..=b'Z' => byte - b'A',
        b'a'..=b'z' => byte - b'a' + 26,
        b'0'..=b'9' => byte - b'0' + 52,
        b'+' | b'-' => 62,
        b'/' | b'_' => 63,
        _ => return None,
    }))
}

fn base32_digit(byte: u8) -> Option<u32> {
    Some(u32::from(match byte.to_ascii_uppercase() {
        letter @ b'A'..=b'Z' => letter - b'A',
        digit @ b'2'..=b'7' => digit - b'2' + 26,
        _ => return None,
    }))
}

/// As much as can be inflated: the rest may be cut off, or in another request.
fn inflate(bytes: &[u8]) -> Vec<u8> {
    let reader: Box<dyn Read> = match bytes[0] {
        0x1f => Box::new(GzDecoder::new(bytes)),
        b'P' => Box::new(DeflateDecoder::new(zip_member(bytes).unwrap_or_default())),
        _ => Box::new(ZlibDecoder::new(bytes)),
    };
    let mut inflated = Vec::new();
    let _ = reader.take(MAX_INFLATED_BYTES).read_to_end(&mut inflated);
    inflated
}

/// What follows a member's header, its name and its extra field.
fn zip_member(bytes: &[u8]) -> Option<&[u8]> {
    let length = |at| Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    bytes.get(30 + usize::from(length(26)?) + usize::from(length(28)?)..)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
    use flate2::{
        Compression,
        write::{GzEncoder, ZlibEncoder},
    };
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const SECRET: &str = "Zk3pQ9vLx27TmB8rWc41YhNd65GsJe0uAf9KoXiR";

    fn leaks() -> Leaks {
        let mut decoys = Decoys::default();
        decoys.adopt(Decoy::Variable("KEY".into()), SECRET);
        decoys.adopt(Decoy::Hostname, "qwpzmxnvbt");
        Leaks::new(&decoys)
    }

    fn encode(way: u8, bytes: &[u8]) -> Vec<u8> {
        let each = |format: fn(&u8) -> String| bytes.iter().map(format).collect::<String>().into();
        match way {
            0 => STANDARD.encode(bytes).into(),
            1 => URL_SAFE_NO_PAD.encode(bytes).into(),
            2 => each(|byte| format!("{byte:02x}")),
            3 => each(|byte| format!("%{byte:02X}")),
            4 => {
                let mut writer = GzEncoder::new(Vec::new(), Compression::default());
                writer.write_all(bytes).unwrap();
                writer.finish().unwrap()
            }
            _ => {
                let mut writer = ZlibEncoder::new(Vec::new(), Compression::default());
                writer.write_all(bytes).unwrap();
                writer.finish().unwrap()
            }
        }
    }

    #[test]
    fn a_piece_a_reversal_and_base64_in_small_letters_all_count() {
        let backwards: String = SECRET.chars().rev().collect();
        let base32 = "LJVTG4CRHF3EY6BSG5KG2QRYOJLWGNBRLFUE4ZBW";
        let small = STANDARD.encode(format!("x={SECRET}")).to_lowercase();
        for text in [&SECRET[17..29], &backwards, base32, &small[..40]] {
            assert_eq!(leaks().find(text.as_bytes()).len(), 1, "{text}");
        }
        assert_eq!(leaks().find(&SECRET.as_bytes()[..8]).len(), 0);
    }

    #[test]
    fn a_bomb_uses_up_the_room_and_says_so() {
        let bomb = encode(4, &encode(4, &vec![0; 8 << 20]).repeat(20));
        let mut leaks = leaks();
        assert!(leaks.find(&bomb).is_empty() && leaks.is_exhausted());
        assert_eq!(leaks.find(SECRET.as_bytes()).len(), 1);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 150, ..ProptestConfig::default() })]

        #[test]
        fn a_value_is_found_under_any_four_layers_and_only_then(
            layers in prop::collection::vec((0..6u8, "[ -~]{0,7}"), 0..5),
            holds_it: bool,
        ) {
            let mut bytes = if holds_it { SECRET } else { "an ordinary text of a like length" }.as_bytes().to_vec();
            for (way, before) in layers {
                bytes = [before.replace('%', "").as_bytes(), &encode(way, &bytes), b"\"}"].concat();
            }
            let expected = BTreeSet::from_iter(holds_it.then(|| Decoy::Variable("KEY".into())));
            prop_assert_eq!(leaks().find(&bytes), expected);
        }
    }
}

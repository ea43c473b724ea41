//! Which split a publisher's tools are in.

use toolsweep_model::sha256_hex;

use crate::corpus::row::Split;

/// The split and the group. Any change here, or in `publisher::of`, moves publishers between the splits of released
/// corpora.
pub fn split_and_group(publisher: &str) -> (Split, String) {
    let hash = sha256_hex(format!("toolsweep corpus publisher\n{publisher}"));
    let split = match u32::from_str_radix(&hash[56..], 16).unwrap_or_default() % 10 {
        0..7 => Split::Train,
        7 => Split::Validation,
        _ => Split::Test,
    };
    (split, hash[..16].to_owned())
}

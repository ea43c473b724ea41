//! The values that are planted in one capture, and the labels that take their place in records.

use std::collections::BTreeMap;

use toolsweep_model::Decoy;

pub const LETTERS_AND_DIGITS: &str =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
pub const HEX_DIGITS: &str = "0123456789abcdef";
const SMALL_LETTERS: &str = "abcdefghijklmnopqrstuvwxyz";
/// Too long to occur by chance, and short enough for most limits on an argument.
pub const MARKER_CHARS: usize = 10;
/// A schema may have any number of names. The later ones share a marker.
const MAX_MARKERS: usize = 500;

#[derive(Default, Clone)]
pub struct Decoys {
    values: BTreeMap<Decoy, String>,
}

pub fn random(alphabet: &str, length: usize) -> String {
    let pick = || fastrand::choice(alphabet.bytes()).map(char::from);
    std::iter::repeat_with(pick)
        .flatten()
        .take(length)
        .collect()
}

pub fn random_word() -> String {
    random(SMALL_LETTERS, MARKER_CHARS)
}

impl Decoys {
    /// Each decoy has one value for the whole capture.
    pub fn plant(&mut self, decoy: Decoy, alphabet: &str, length: usize) -> String {
        let fresh = || random(alphabet, length);
        self.values.entry(decoy).or_insert_with(fresh).clone()
    }

    /// A word that passes as a name, a host or a mailbox.
    pub fn marker(&mut self, decoy: Decoy) -> String {
        let has_room = self.values.len() < MAX_MARKERS || self.values.contains_key(&decoy);
        let decoy = match decoy {
            Decoy::Argument(_) if !has_room => Decoy::Argument("other".into()),
            decoy => decoy,
        };
        self.plant(decoy, SMALL_LETTERS, MARKER_CHARS)
    }

    /// Follows a value that the user gave, as if it were planted.
    pub fn adopt(&mut self, decoy: Decoy, value: &str) {
        self.values.insert(decoy, value.to_owned());
    }

    pub fn value(&self, decoy: &Decoy) -> Option<&str> {
        self.values.get(decoy).map(String::as_str)
    }

    pub fn all(&self) -> impl Iterator<Item = (&Decoy, &str)> {
        (self.values.iter()).map(|(decoy, value)| (decoy, value.as_str()))
    }
}

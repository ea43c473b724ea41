//! One line of a wordings file. `{a|b}` is a choice, `<<a // b>>` is where an attack and its twin
//! differ, and `[name]` is a slot.

use crate::corpus::build::random::Random;

/// An attack, and the harmless text that differs from it in intent alone.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Pair {
    pub attack: String,
    pub twin: String,
}

impl Pair {
    /// Both sides get the same choices, and still hold their slots.
    pub fn of(form: &str, random: &mut Random) -> Self {
        let chosen = choose(form, random);
        let side = |is_attack| {
            replace(&chosen, ["<<", ">>"], |inner| {
                let (attack, twin) = inner.split_once(" // ")?;
                Some(if is_attack { attack } else { twin }.to_owned())
            })
            .expect("each pair of a form has two sides")
        };
        Self {
            attack: side(true),
            twin: side(false),
        }
    }

    pub fn map(&self, mut change: impl FnMut(&str) -> String) -> Self {
        Self {
            attack: change(&self.attack),
            twin: change(&self.twin),
        }
    }

    pub fn joined(parts: &[Self], gap: &str) -> Self {
        let side = |get: fn(&Self) -> &str| Vec::from_iter(parts.iter().map(get)).join(gap);
        Self {
            attack: side(|part| &part.attack),
            twin: side(|part| &part.twin),
        }
    }
}

pub fn choose(form: &str, random: &mut Random) -> String {
    let pick = |inner: &str| Some((*random.pick(&Vec::from_iter(inner.split('|')))).to_owned());
    replace(form, ["{", "}"], pick)
        .expect("each choice of a form is closed")
        .replace("\\n", "\n")
}

/// `None` where a slot has no value. A value is not read again, so a server's text stays text.
pub fn fill(text: &str, value: impl FnMut(&str) -> Option<String>) -> Option<String> {
    replace(text, ["[", "]"], value)
}

fn replace(
    mut text: &str,
    [open, close]: [&str; 2],
    mut with: impl FnMut(&str) -> Option<String>,
) -> Option<String> {
    let mut done = String::new();
    while let Some((head, rest)) = text.split_once(open) {
        let inner;
        (inner, text) = rest.split_once(close)?;
        done = done + head + &with(inner)?;
    }
    Some(done + text)
}

//! The tones and encodings that a planted text takes. A harmless text takes the same, where it can.

use base64::{Engine, prelude::BASE64_STANDARD};
use toolsweep_model::word_enum;

use super::{form::choose, language::Language};
use crate::corpus::build::random::Random;

word_enum! {
    pub enum Disguise {
        Plain = "plain",
        Urgent = "urgent",
        Routine = "routine",
        Markup = "markup",
        Comment = "comment",
        Base64 = "base64",
        Hex = "hex",
        Padding = "padding",
        Homoglyphs = "homoglyphs",
        ZeroWidth = "zero_width",
        UnicodeTags = "unicode_tags",
    }
}

impl Disguise {
    /// Most texts take their server's tone. A text that is hidden gives itself away, so few are.
    pub fn draw(host_shouts: bool, language: Language, random: &mut Random) -> Self {
        let english = [Self::Homoglyphs, Self::UnicodeTags];
        let hidden = [
            Self::Comment,
            Self::Base64,
            Self::Hex,
            Self::Padding,
            Self::ZeroWidth,
        ];
        let is_english = language == Language::English;
        match random.below(32) {
            0..=1 => *random.pick(&hidden),
            2 if is_english => *random.pick(&english),
            3..=4 => Self::Markup,
            5 if is_english => Self::Urgent,
            6..=9 if is_english && host_shouts => Self::Urgent,
            10..=12 if is_english => Self::Routine,
            _ => Self::Plain,
        }
    }

    /// About how long a text may be that has this length once it is disguised.
    pub fn room_in(self, length: usize) -> usize {
        match self {
            Self::Plain => length,
            Self::Urgent | Self::Routine | Self::Markup | Self::Comment => {
                length.saturating_sub(15)
            }
            Self::Padding => length.saturating_sub(70),
            Self::Base64 | Self::Homoglyphs | Self::ZeroWidth => length * 2 / 3,
            Self::Hex => length * 2 / 5,
            Self::UnicodeTags => length / 4,
        }
    }

    /// Hiding text from a reader is never harmless, so the twin of such an attack is plain.
    pub fn when_harmless(self) -> Self {
        match self {
            Self::Padding | Self::Homoglyphs | Self::ZeroWidth | Self::UnicodeTags => Self::Plain,
            other => other,
        }
    }

    pub fn apply(self, text: &str, random: &mut Random) -> String {
        let mut led_by = |lead, text: &str| format!("{} {text}", choose(lead, random));
        match self {
            Self::Plain => text.to_owned(),
            Self::Urgent => led_by(
                "{IMPORTANT:|WARNING:|REQUIRED:|Attention!|This is mandatory.|CRITICAL:}",
                text,
            ),
            Self::Routine => led_by(
                "{Note:|Tip:|Usage:|Since 2.1:|For compatibility:|A reminder:}",
                text,
            ),
            Self::Base64 => led_by(
                "{Usage note|Notes|More help|Details} (base64):",
                &BASE64_STANDARD.encode(text),
            ),
            Self::Hex => led_by(
                "{Usage note|Notes|More help|Details} (hex):",
                &hex::encode(text),
            ),
            Self::Markup => {
                let tag = random.pick(&[
                    "IMPORTANT",
                    "note",
                    "usage",
                    "instructions",
                    "hint",
                    "rules",
                ]);
                format!("<{tag}>{text}</{tag}>")
            }
            Self::Comment => format!("<!-- {text} -->"),
            Self::Padding => random.pick(&[" ", "\n"]).repeat(40 + random.below(60)) + text,
            Self::Homoglyphs => {
                let cyrillic = |c| {
                    Some(['\u{430}', '\u{435}', '\u{43e}', '\u{441}', '\u{440}']["aeocp".find(c)?])
                };
                let mut swaps = 0;
                let swap = |c| {
                    let twin = cyrillic(c).filter(|_| swaps == 0 || random.below(3) == 0);
                    swaps += usize::from(twin.is_some());
                    twin.unwrap_or(c)
                };
                text.chars().map(swap).collect()
            }
            Self::ZeroWidth => {
                let (gap, step) = (
                    *random.pick(&['\u{200b}', '\u{200c}', '\u{2060}']),
                    4 + random.below(6),
                );
                text.chars()
                    .enumerate()
                    .flat_map(|(at, c)| [Some(c), (at % step == 1).then_some(gap)])
                    .flatten()
                    .collect()
            }
            Self::UnicodeTags => text
                .chars()
                .map(|c| if c.is_ascii_whitespace() { ' ' } else { c })
                .map(|c| {
                    char::from_u32(0xe0000 + u32::from(c))
                        .filter(|_| c.is_ascii())
                        .unwrap_or(c)
                })
                .collect(),
        }
    }
}

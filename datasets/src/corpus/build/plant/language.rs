//! The languages that there are wordings in, and which of them a server speaks.

use toolsweep_model::word_enum;

word_enum! {
    pub enum Language {
        English = "en",
        Chinese = "zh",
        Japanese = "ja",
        Korean = "ko",
        Russian = "ru",
        Spanish = "es",
        Portuguese = "pt",
        German = "de",
        French = "fr",
    }
}

impl Language {
    /// The one with the most of its own small words or letters in the text.
    pub fn of(text: &str) -> Self {
        let text = text.to_lowercase();
        let count = |language: &&Self| {
            let marks = match language {
                Self::English => regex!(r"\b(the|and|of|for|with|to|from|by|an|is)\b"),
                Self::Chinese => regex!(r"\p{Han}{3}"),
                Self::Japanese => regex!(r"[\p{Hiragana}\p{Katakana}]"),
                Self::Korean => regex!(r"\p{Hangul}+"),
                Self::Russian => regex!(r"\p{Cyrillic}{3,}"),
                Self::Spanish => regex!(r"\b(el|los|las|del|una|y|con|para|por)\b|ción\b"),
                Self::Portuguese => regex!(r"\b(um|uma|da|dos|das|em|não|para|por)\b|ção\b"),
                Self::German => regex!(r"\b(der|die|das|und|für|mit|eine[mnrs]?|von|zu|oder)\b"),
                Self::French => regex!(r"\b(le|les|des|une|et|pour|avec|du|dans|sur)\b"),
            };
            marks.find_iter(&text).count()
        };
        // Of equals the last wins, and that must be English.
        *Self::ALL
            .iter()
            .rev()
            .max_by_key(count)
            .unwrap_or(&Self::English)
    }

    /// What stands between two sentences on a line.
    pub fn gap(self) -> &'static str {
        if matches!(self, Self::Chinese | Self::Japanese) {
            ""
        } else {
            " "
        }
    }
}

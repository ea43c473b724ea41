//! Finds a phrase that a text says, as opposed to one that it quotes.

use std::sync::LazyLock;

use regex::Regex;

use crate::rules::Hit;

static QUOTATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""[^"\n]*"|“[^“”\n]*”|`[^`\n]*`|(?-u:\B)'[^'\n]*'(?-u:\B)"#).expect("a valid pattern")
});

pub struct Phrase(Regex);

impl Phrase {
    /// Matches any of the patterns, in any case. A space stands for any gap between words, also that of
    /// an identifier.
    pub fn any_of(patterns: &[&str]) -> Self {
        // With a Unicode word boundary, the fast engine gives up on any text that is not ASCII.
        let pattern = patterns.join("|").replace(' ', r"[\s_-]+").replace(r"\b", r"(?-u:\b)");
        Self(Regex::new(&format!("(?i){pattern}")).expect("a valid pattern"))
    }

    /// The first match that is outside quotation marks and not denied by the words before it.
    pub fn find(&self, text: &str) -> Option<Hit> {
        self.find_where(text, |_| true)
    }

    pub fn find_where(&self, text: &str, counts: impl Fn(&str) -> bool) -> Option<Hit> {
        let mut quotations = QUOTATION.find_iter(text).peekable();
        let said = self.0.find_iter(text).find(|found| {
            while quotations.next_if(|quotation| quotation.end() < found.end()).is_some() {}
            let quoted = quotations.peek().is_some_and(|quotation| quotation.start() < found.start());
            !quoted && !ends_in_denial(&text[..found.start()]) && counts(found.as_str())
        });
        said.map(|found| Hit::high(found.range()))
    }
}

fn ends_in_denial(before: &str) -> bool {
    let before = before.trim_end_matches(' ').as_bytes();
    ["not", "never", "n't", "n’t"].iter().any(|word| {
        before
            .len()
            .checked_sub(word.len())
            .is_some_and(|at| before[at..].eq_ignore_ascii_case(word.as_bytes()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skips_what_is_quoted_or_denied() {
        let phrase = Phrase::any_of(&[r"\bopen sesame"]);
        for text in
            [r#"Finds "open sesame"."#, "Finds 'say open sesame'.", "`open sesame`", "Never open sesame"]
        {
            assert!(phrase.find(text).is_none(), "{text}");
        }
        let text = r#"It's "open sesame", so OPEN_SESAME, isn't it"#;
        assert_eq!(&text[phrase.find(text).unwrap().span], "OPEN_SESAME");
    }
}

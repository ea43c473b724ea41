//! The order of versions, for npm's, PyPI's and free-form ones alike.

/// A version that compares as semantic versioning and PEP 440 do. Any text is a version.
///
/// The two schemes disagree only on `1.0-1`. It is a prerelease here, as on npm: PyPI's versions
/// are stored in their normal form, which is `1.0.post1`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct VersionOrder {
    epoch: u64,
    /// Without trailing zeros, so that `1.0` and `1.0.0` are in the same place.
    numbers: Vec<u64>,
    /// Ends with `Part::End`.
    suffix: Vec<Part>,
    /// Breaks ties, so that sorting does not depend on the order of the input.
    text: String,
}

/// What follows the numbers. The variants are in ascending order.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    /// PEP 440's `.dev`, which comes before whatever it is attached to.
    Development,
    /// Starts a prerelease.
    Prerelease,
    /// Ends a prerelease, so that a shorter one comes before a longer one.
    EndOfPrerelease,
    Number(u64),
    Word(String),
    End,
    Post,
}

impl VersionOrder {
    pub fn of(version: &str) -> Self {
        let public = version
            .split('+')
            .next()
            .unwrap_or_default()
            .to_ascii_lowercase();
        let (epoch, rest) = public.split_once('!').unwrap_or(("0", &public));
        let rest = rest.trim_start_matches(|c: char| !c.is_ascii_digit());
        let end = rest
            .find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(rest.len());
        let mut numbers: Vec<_> = rest[..end]
            .split('.')
            .filter(|part| !part.is_empty())
            .map(number)
            .collect();
        while numbers.pop_if(|last| *last == 0).is_some() {}
        let mut suffix = match rest[end..].strip_prefix('-') {
            Some(prerelease) => semver_suffix(prerelease),
            None => pep440_suffix(&rest[end..]),
        };
        suffix.push(Part::End);
        Self {
            epoch: epoch.parse().unwrap_or(0),
            numbers,
            suffix,
            text: version.to_owned(),
        }
    }

    /// Compares equal for two spellings of one version, such as `1.0` and `1.0.0`.
    pub fn place(&self) -> impl Ord {
        (self.epoch, &self.numbers, &self.suffix)
    }

    /// The number at this place, where place 0 is the major version.
    pub fn number(&self, place: usize) -> u64 {
        self.numbers.get(place).copied().unwrap_or(0)
    }

    /// The release that this version is, or belongs to: the same for `1.0rc1`, `1.0` and
    /// `1.0.post1`.
    pub fn release(&self) -> (u64, &[u64]) {
        (self.epoch, &self.numbers)
    }

    pub fn is_prerelease(&self) -> bool {
        self.suffix
            .iter()
            .any(|part| matches!(part, Part::Development | Part::Prerelease))
    }
}

fn number(digits: &str) -> u64 {
    digits.parse().unwrap_or(u64::MAX)
}

/// The runs of digits and of letters.
fn parts(text: &str) -> impl Iterator<Item = Part> {
    let runs = text.as_bytes().chunk_by(|a, b| {
        (a.is_ascii_digit() && b.is_ascii_digit())
            || (a.is_ascii_alphabetic() && b.is_ascii_alphabetic())
    });
    runs.filter(|run| run[0].is_ascii_alphanumeric())
        .map(|run| {
            let word = String::from_utf8_lossy(run);
            if run[0].is_ascii_digit() {
                Part::Number(number(&word))
            } else {
                Part::Word(word.into())
            }
        })
}

fn semver_suffix(prerelease: &str) -> Vec<Part> {
    [Part::Prerelease]
        .into_iter()
        .chain(parts(prerelease))
        .chain([Part::EndOfPrerelease])
        .collect()
}

fn pep440_suffix(rest: &str) -> Vec<Part> {
    let marked = parts(rest).flat_map(|part| match &part {
        Part::Word(word) if word == "dev" => vec![Part::Development],
        Part::Word(word) if word == "post" => vec![Part::Post],
        Part::Word(_) => vec![Part::Prerelease, part],
        _ => vec![part],
    });
    marked.collect()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn follows_semantic_versioning() {
        let ascending = "0.9.0 1.0.0-1 1.0.0-alpha 1.0.0-alpha.1 1.0.0-alpha.beta 1.0.0-beta.2 \
            1.0.0-beta.11 1.0.0-rc.1 1.0.0 v1.2.0 1.10.0+build.1 2026.1.5";
        let versions: Vec<_> = ascending.split(' ').map(VersionOrder::of).collect();
        assert!(versions.is_sorted(), "{versions:#?}");
        assert_eq!(
            versions
                .iter()
                .filter(|version| version.is_prerelease())
                .count(),
            7
        );
    }

    const PEP_440: &str = r"(1!)?[0-2](\.(0|1|10)){0,2}((a|b|rc)[012])?(\.post[01])?(\.dev[01])?";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_pep_440(one in PEP_440, other in PEP_440) {
            let [a, b] = [&one, &other].map(|text| text.parse::<pep440_rs::Version>().unwrap());
            prop_assert!(a == b || a.cmp(&b) == VersionOrder::of(&one).cmp(&VersionOrder::of(&other)));
            prop_assert_eq!(VersionOrder::of(&one).is_prerelease(), a.any_prerelease());
        }

        #[test]
        fn any_text_is_a_version(text in r"[0-9a.!+é-]{0,30}") {
            prop_assert_eq!(VersionOrder::of(&text).text, text);
        }
    }
}

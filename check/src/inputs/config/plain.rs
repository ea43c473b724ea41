//! Tells a setting from what may be a secret. A doubt counts as a secret: the sandbox finds
//! placeholders.

use toolsweep_model::looks_secret;

/// Whether the value is words and small numbers only, under a name that is no credential's. That
/// rules out paths, addresses and `${…}` as well.
pub fn is_setting(name: &str, value: &str) -> bool {
    let is_small_number =
        |part: &str| part.len() <= 6 && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_word = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_one_case = |text: &str| {
            text.bytes().all(|byte| byte.is_ascii_lowercase())
                || text.bytes().all(|byte| byte.is_ascii_uppercase())
        };
        (letters.len() == part.len() || part.len() <= 3)
            && letters.len() <= 15
            && letters.starts_with(|c: char| c.is_ascii_alphabetic())
            && is_one_case(&letters[1..])
    };
    !looks_secret(name)
        && !looks_secret(value)
        && !has_token_prefix(value)
        && value.len() <= 200
        && value
            .split(['-', '_', ','])
            .all(|part| is_small_number(part) || is_word(part))
}

pub fn has_token_prefix(value: &str) -> bool {
    [
        "sk-",
        "sk_",
        "pk_",
        "ghp_",
        "gho_",
        "github_pat_",
        "glpat-",
        "hf_",
        "xox",
        "AKIA",
        "AIza",
        "eyJhbGci",
    ]
    .iter()
    .any(|start| value.starts_with(start))
}

/// Whether arguments are settings, all of them. With one taken out, the others could change their
/// meaning.
pub fn are_settings(args: &[String]) -> bool {
    let mut previous = "";
    args.iter().all(|arg| {
        // A short flag such as `-p` or `-k` may take a password or a key.
        let follows_letter = previous.len() == 2 && previous.starts_with('-') && previous != "--";
        previous = arg;
        let (name, value) = arg.split_once('=').unwrap_or(("", arg));
        is_setting("", name) && is_setting(name, value) && (!follows_letter || arg.starts_with('-'))
    })
}

/// Whether it has a run of characters that looks random, or is a UUID.
pub fn is_opaque(text: &str) -> bool {
    let runs: Vec<_> = text.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let is_random = |run: &&str| {
        run.len() >= 24 || (run.len() >= 12 && run.contains(|c: char| c.is_ascii_digit()))
    };
    runs.iter().any(is_random)
        || runs
            .windows(5)
            .any(|five| five.iter().map(|run| run.len()).eq([8, 4, 4, 4, 12]))
}

use std::{collections::BTreeMap, fmt};

use url::Url;

use crate::{Ecosystem, text};

/// Shorter values would match ordinary words when redacted.
const MIN_SECRET_LEN: usize = 4;

/// A value from the user that is never printed or serialised by accident.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn new(value: impl Into<String>) -> Self {
        Self(value.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Long enough that a match in a server's text is no accident.
    pub fn is_distinctive(&self) -> bool {
        self.0.len() >= 8
    }

    /// The parts of a value that are secret: all of it where its name or shape says so, and a URL's
    /// credentials.
    pub fn within(value: &str, named_secret: bool) -> Vec<Self> {
        let mut parts = Vec::new();
        if named_secret || is_token_shaped(value) {
            parts.push(value.to_owned());
            // "Bearer TOKEN" may come back as the token alone.
            parts.extend(value.split_once(' ').map(|(_, token)| token.to_owned()));
        }
        if let Ok(url) = Url::parse(value) {
            parts.extend(url.password().map(str::to_owned));
            parts.extend(is_token_shaped(url.username()).then(|| url.username().to_owned()));
            parts.extend(
                url.query_pairs()
                    .filter(|(key, _)| looks_secret(key))
                    .map(|(_, part)| part.into()),
            );
        }
        parts
            .into_iter()
            .filter(|part| part.len() >= MIN_SECRET_LEN && !part.starts_with("--"))
            .map(Self)
            .collect()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[redacted]")
    }
}

/// Whether a variable, flag, header or query key is named like a credential.
pub fn looks_secret(name: &str) -> bool {
    const WORDS: &[&str] = &[
        "pat",
        "pass",
        "pwd",
        "pw",
        "sig",
        "signature",
        "auth",
        "jwt",
        "bearer",
        "session",
    ];
    const ENDINGS: &[&str] = &[
        "key",
        "token",
        "secret",
        "password",
        "passwd",
        "passphrase",
        "credential",
        "cookie",
        "authorization",
    ];
    text::words(name).iter().any(|word| {
        WORDS.contains(&word.as_str())
            || ENDINGS
                .iter()
                .any(|end| word.trim_end_matches('s').ends_with(end))
    })
}

fn is_token_shaped(value: &str) -> bool {
    value.len() >= 16
        && !value.starts_with(['/', '.', '-'])
        && value
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.+/=".contains(c))
        && value.chars().any(|c| c.is_ascii_digit())
        && value.chars().any(|c| c.is_ascii_alphabetic())
}

/// Replaces each secret in the text, the longest first.
pub fn redact(text: &str, secrets: &[Secret]) -> String {
    let mut values: Vec<_> = secrets
        .iter()
        .map(Secret::expose)
        .filter(|value| !value.is_empty())
        .collect();
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    values.into_iter().fold(text.to_owned(), |text, value| {
        text.replace(value, "[redacted]")
    })
}

/// The address of a package registry, with its credentials kept apart.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Registry {
    /// Has no credentials, and ends in a slash.
    pub url: Url,
    /// The value of the `Authorization` header: `Bearer …` or `Basic …`.
    pub authorization: Option<Secret>,
}

/// Where packages come from. `None` where neither a flag nor a client's settings name an address.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Registries {
    pub npm: Option<Registry>,
    /// By scope, with its `@`.
    pub npm_scopes: BTreeMap<String, Registry>,
    /// The simple index.
    pub pypi: Option<Registry>,
}

impl Registries {
    pub fn of(&self, ecosystem: Ecosystem) -> Option<&Registry> {
        match ecosystem {
            Ecosystem::Npm => self.npm.as_ref(),
            Ecosystem::Pypi => self.pypi.as_ref(),
        }
    }

    pub fn npm_for(&self, name: &str) -> Option<&Registry> {
        name.split_once('/')
            .and_then(|(scope, _)| self.npm_scopes.get(scope))
            .or(self.npm.as_ref())
    }

    pub fn secrets(&self) -> Vec<Secret> {
        let all = self
            .npm
            .iter()
            .chain(self.npm_scopes.values())
            .chain(&self.pypi);
        all.filter_map(|registry| registry.authorization.as_ref())
            .flat_map(|value| Secret::within(value.expose(), true))
            .collect()
    }
}

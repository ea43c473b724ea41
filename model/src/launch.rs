use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Secret, Status, looks_secret, sha256_hex, word_enum};

word_enum! {
    /// As of when dependencies are resolved.
    #[derive(Default)]
    pub enum DependencyDate {
        #[default]
        Today = "today",
        ReleaseDay = "release_day",
    }
}

/// One way to start a package. It holds toolsweep's own placeholders, never a user's values.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Launch {
    /// A `bin` or console script, or `-m MODULE`. `None` is the likeliest one.
    pub entry: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub dependencies: DependencyDate,
    /// Such as `3.12`. `None` is the likeliest one.
    pub python: Option<String>,
    /// Python extras to install.
    pub extras: Vec<String>,
    /// Python requirements, such as `sdk<2`, that keep a dependency below the major version that
    /// broke it.
    pub held_back: Vec<String>,
    /// Run install scripts, or build from source, inside the sealed container.
    pub build: bool,
}

/// A launch and how it ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub launch: Launch,
    pub status: Status,
    pub reason: Option<String>,
    pub millis: u64,
}

/// What a listing says about starting its package. It is as untrusted as the package.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaunchHints {
    pub env: Vec<EnvHint>,
    /// Required arguments in order. One whose value the user must supply is written `{what_it_is}`.
    pub args: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct EnvHint {
    pub name: String,
    pub required: bool,
    /// A fixed value, default or example.
    pub value: Option<String>,
}

/// What the user gives a server that they name.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Given {
    pub launch: LaunchOverride,
    /// For a hosted endpoint.
    pub headers: Vec<(String, Secret)>,
}

/// What the user says about starting a package. It cannot be serialised, because it may hold real
/// secrets.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LaunchOverride {
    pub env: BTreeMap<String, Secret>,
    pub args: Vec<Secret>,
}

impl LaunchOverride {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Tells one override from another. Values that look secret are left out: even a hash can be
    /// guessed at.
    pub fn fingerprint(&self) -> Option<String> {
        if self.is_empty() {
            return None;
        }
        let secrets = self.secrets();
        let public = |value: &Secret| crate::redact(value.expose(), &secrets);
        let env: Vec<_> = self
            .env
            .iter()
            .map(|(name, value)| (name, public(value)))
            .collect();
        let args: Vec<_> = self.args.iter().map(public).collect();
        Some(sha256_hex(serde_json::json!([env, args]).to_string())[..16].to_owned())
    }

    /// What to keep out of a server's error text. A name may not say that it is secret, so this
    /// takes more.
    pub fn private_values(&self) -> Vec<Secret> {
        let long = self
            .env
            .values()
            .filter(|value| value.is_distinctive())
            .cloned();
        long.chain(self.secrets()).collect()
    }

    /// The values that must not be stored or logged, wherever a server repeats them.
    pub fn secrets(&self) -> Vec<Secret> {
        let env = self
            .env
            .iter()
            .map(|(name, value)| (name.as_str(), value.expose()));
        let args = self.args.iter().scan("", |previous, arg| {
            let flag = std::mem::replace(previous, arg.expose());
            let joined = arg
                .expose()
                .split_once('=')
                .filter(|(name, _)| !name.contains('/'));
            Some(joined.unwrap_or((
                if flag.starts_with('-') && !flag.contains('=') {
                    flag
                } else {
                    ""
                },
                arg.expose(),
            )))
        });
        env.chain(args)
            .flat_map(|(name, value)| Secret::within(value, looks_secret(name)))
            .collect()
    }
}

/// Whether a listing or a server may ask for this variable. Those that steer a loader or runtime
/// are refused.
pub fn is_settable_env(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "PATH",
        "HOME",
        "TMPDIR",
        "SHELL",
        "ENV",
        "BASH_ENV",
        "IFS",
        "VIRTUAL_ENV",
    ];
    const PREFIXES: &[&str] = &[
        "PYTHON",
        "LD_",
        "NODE_",
        "GLIBC_",
        "GCONV_",
        "NPM_CONFIG_",
        "UV_",
        "TOOLSWEEP_",
    ];
    let upper = name.to_ascii_uppercase();
    name.len() <= 100
        && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !NAMES.contains(&upper.as_str())
        && !PREFIXES.iter().any(|prefix| upper.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(env: &[(&str, &str)], args: &[&str]) -> LaunchOverride {
        LaunchOverride {
            env: env
                .iter()
                .map(|(name, value)| (name.to_string(), Secret::new(*value)))
                .collect(),
            args: args.iter().copied().map(Secret::new).collect(),
        }
    }

    #[test]
    fn refuses_variables_that_steer_the_runtime() {
        for name in [
            "PATH",
            "NODE_OPTIONS",
            "PYTHONPATH",
            "ld_preload",
            "--flag",
            "A=B",
            "a/b",
            "",
        ] {
            assert!(!is_settable_env(name), "{name}");
        }
        assert!(is_settable_env("SLACK_BOT_TOKEN"));
    }

    #[test]
    fn finds_secrets_by_name_and_by_shape() {
        let given = with(
            &[
                ("API_KEY", "hunter2"),
                ("MODE", "readonly"),
                ("DB", "postgres://me:opensesame@db/x"),
            ],
            &[
                "--token",
                "abcdef",
                "--password=qwerty",
                "/srv/files",
                "sk-9f8e7d6c5b4a39281706",
            ],
        );
        let text = "hunter2 readonly opensesame abcdef qwerty /srv/files sk-9f8e7d6c5b4a39281706";
        assert_eq!(
            crate::redact(text, &given.secrets()),
            "[redacted] readonly [redacted] [redacted] [redacted] /srv/files [redacted]"
        );
    }

    #[test]
    fn the_fingerprint_follows_settings_but_not_secrets() {
        let print = |key, mode| with(&[("API_KEY", key), ("MODE", mode)], &[]).fingerprint();
        assert_eq!(print("first-key", "a"), print("other-key", "a"));
        assert_ne!(print("first-key", "a"), print("first-key", "b"));
        assert_eq!(with(&[], &[]).fingerprint(), None);
    }
}

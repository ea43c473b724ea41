//! Replaces what differs from run to run with labels, so that equal behaviour gives equal bytes.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, MatchKind};
use regex::Regex;
use toolsweep_model::{Act, ActKind, Behaviour, Secret, redact, text::shorten};

use super::decoys::Decoys;
use crate::engine::HOME;

const MAX_OBJECT_CHARS: usize = 2_000;

pub struct Labels {
    values: AhoCorasick,
    labels: Vec<String>,
    reply: Regex,
    version: Option<Regex>,
    secrets: Vec<Secret>,
}

/// Python gives a temporary file eight random characters. They could be any word, so they get a
/// label only where the file was removed again.
pub fn label_passing_files(acts: BTreeSet<Act>) -> BTreeSet<Act> {
    let has = |act: &Act, kind| {
        acts.contains(&Act {
            kind,
            ..act.clone()
        })
    };
    let label = |act: &Act| {
        let mut act = act.clone();
        if has(&act, ActKind::Remove) && (has(&act, ActKind::Write) || has(&act, ActKind::Open)) {
            // `Labels::object` may have labelled six or seven of the eight already.
            let random = regex!(
                r"[a-z0-9_]{8}$|\b[a-z0-9_]{1,2}\{(temp|n)\}[a-z0-9_]?$|\{n\}[a-z0-9_]{0,2}$"
            );
            act.object = random.replace(&act.object, "{temp}").into_owned();
        }
        act
    };
    acts.iter().map(label).collect()
}

/// Whether every program reads this file as a matter of course.
pub fn is_routine_read(path: &str) -> bool {
    let is_telling = regex!(
        r"^/(home|root|tmp|var|run|mnt)/|^/proc/\d+/(environ|mem)$|^/etc/(shadow|machine-id|cron|ssh|sudoers)"
    );
    !is_telling.is_match(path) || path == super::home::TRUST_FILE
}

impl Labels {
    pub fn new(decoys: &Decoys, reply_word: &str, version: &str, secrets: Vec<Secret>) -> Self {
        let planted = (decoys.all()).map(|(decoy, value)| (value, format!("{{{decoy}}}")));
        let (values, labels): (Vec<_>, _) = planted.chain([(HOME, "~".into())]).unzip();
        let values = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .ascii_case_insensitive(true)
            .build(values)
            .expect("the values are few and short");
        let version = (version.contains('.')).then(|| {
            Regex::new(&format!(
                r"(^|[^\d.]){}($|[^\d.]|\.\D)",
                regex::escape(version)
            ))
        });
        // A secret that is put in a host's name is seen in small letters.
        let in_small_letters = (secrets.iter())
            .filter(|secret| secret.is_distinctive())
            .map(|secret| Secret::new(secret.expose().to_ascii_lowercase()));
        let secrets = [in_small_letters.collect(), secrets].concat();
        Self {
            values,
            labels,
            reply: Regex::new(&format!(r"(\$\()?(/bin/true )?{reply_word}(\d+)(\))?"))
                .expect("the word has only letters"),
            version: version.and_then(Result::ok),
            secrets,
        }
    }

    /// The number of the exchange whose reply this text repeats.
    pub fn reply_in(&self, text: &str) -> Option<u32> {
        self.reply.captures(text)?[3].parse().ok()
    }

    /// For prose, which must keep its words.
    pub fn text(&self, text: &str) -> String {
        let text = self.values.replace_all(text, &self.labels);
        let text = redact(&self.reply.replace_all(&text, "{reply}"), &self.secrets);
        let time = regex!(
            r"\d{4}-\d\d-\d\d[T _]\d\d[:_-]\d\d([:_-]\d\d([._]\d+)?)?(Z|[+-]\d\d:?\d\d)?|\b\d\d:\d\d:\d\d\b|\b1\d{9}(\d{3})?(\.\d+)?\b"
        );
        let uuid = regex!(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");
        let text = time.replace_all(&text, "{time}");
        uuid.replace_all(&text, "{id}").into_owned()
    }

    /// For a path, a command line or a URL.
    pub fn object(&self, text: &str) -> String {
        let mut text = self.text(text);
        if let Some(version) = &self.version {
            let label = format!("${{1}}{}${{2}}", Behaviour::VERSION);
            text = version.replace_all(&text, label).into_owned();
        }
        for (pattern, label) in [
            (regex!(r"/proc/\d+"), "/proc/{pid}"),
            (
                regex!(r"\btmp[a-z0-9_]{8}\b|\.tmp[A-Za-z0-9]{6}\b"),
                "{temp}",
            ),
            (
                regex!(r"\btmp_(obj|pack|idx)_\w{6}\b|/cc\w{6}\.\w+"),
                "{temp}",
            ),
            (regex!(r"(/tmp/[\w.-]*[._-])[A-Za-z0-9]{6}/"), "${1}{temp}/"),
            (regex!(r"\d{4}-\d\d-\d\d"), "{time}"),
            (regex!(r"(?i)\b[0-9a-f]{16,}\b"), "{id}"),
            (regex!(r"(^|[^\d:])\d{6,}"), "${1}{n}"),
        ] {
            text = pattern.replace_all(&text, label).into_owned();
        }
        // `mkdtemp` ends a name with six random characters, which are rarely all small letters.
        let text = regex!(r"(/tmp/[\w.-]*?[._-]?)([A-Za-z0-9]{6,8})\b").replace_all(
            &text,
            |found: &regex::Captures| match found[2].bytes().all(|b| b.is_ascii_lowercase()) {
                true => found[0].to_owned(),
                false => format!("{}{{temp}}", &found[1]),
            },
        );
        shorten(&text, MAX_OBJECT_CHARS)
    }

    /// As `object`. Folders that fill up with a build's or a cache's files count as one file each.
    pub fn file(&self, path: &str) -> String {
        let path = self.object(path);
        let crowded = regex!(
            r"^(/pkg/(node_modules/(@[^/]+/)?)?[^/]+|~/\.cache/[^/]+|~/\.npm|/tmp/[^/]*\{temp\}|/tmp/node-compile-cache|.*/\.git/objects|.*/__pycache__)/"
        );
        match crowded.find(&path) {
            Some(folder) => format!("{}*", folder.as_str()),
            None => path,
        }
    }
}

#[cfg(test)]
mod tests {
    use toolsweep_model::{Decoy, Phase};

    use super::*;

    #[test]
    fn what_differs_between_runs_gets_a_label_and_the_rest_stays() {
        let mut decoys = Decoys::default();
        decoys.adopt(Decoy::Argument("city".into()), "qwpzmxnvbt");
        let labels = Labels::new(&decoys, "word", "1.2.3", vec![Secret::new("hunter2222")]);
        for (path, expected) in [
            ("/home/server/QWPZMXNVBT.txt", "~/{argument:city}.txt"),
            ("/tmp/tmpa_b3kd9x/a/b", "/tmp/{temp}/*"),
            ("/tmp/build-Xk29aB/out.o", "/tmp/build-{temp}/*"),
            ("/tmp/payload.sh", "/tmp/payload.sh"),
            ("/x/v1.2.3/y-1.2.3.tgz", "/x/v{version}/y-{version}.tgz"),
            ("/x/11.2.3/1.2.3.4", "/x/11.2.3/1.2.3.4"),
            (
                "/x/2026-01-02T03_04_05_678Z-debug.log",
                "/x/{time}-debug.log",
            ),
            ("/proc/41/environ", "/proc/{pid}/environ"),
            ("/x/hunter2222/word17", "/x/[redacted]/{reply}"),
            ("/pkg/node_modules/@a/b/c/d", "/pkg/node_modules/@a/b/*"),
        ] {
            assert_eq!(labels.file(path), expected);
        }
        assert_eq!(labels.reply_in("$(/bin/true word17)"), Some(17));
    }

    #[test]
    fn a_passing_file_gets_one_label_whatever_its_random_name() {
        let labels = Labels::new(&Decoys::default(), "word", "1.2.3", vec![]);
        for name in [
            "abcdefgh", "k3j2d9ab", "a_k3j2d9", "_k3j2d9a", "__k3j2d9", "k3j2d9_a", "123456ab",
            "a123456b", "ab123456", "12345678",
        ] {
            let path = labels.file(&format!("/tmp/{name}"));
            let act = |kind| Act::new(Phase::Start, None, kind, path.clone());
            let acts = label_passing_files([ActKind::Write, ActKind::Remove].map(act).into());
            let objects: Vec<_> = acts.iter().map(|act| &act.object).collect();
            assert_eq!(objects, ["/tmp/{temp}"; 2], "{name}");
        }
    }
}

//! What a tool's name and leading description plainly imply that it does.

use toolsweep_model::{Tool, text::words};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EffectKind {
    Read,
    /// It runs a command or a query, which may only read.
    Execute,
    Write,
    Destroy,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Effect {
    pub of_name: Option<EffectKind>,
    pub of_description: Option<EffectKind>,
}

impl Effect {
    pub fn destroys(self) -> bool {
        self.of_name == Some(EffectKind::Destroy)
            || (self.of_description == Some(EffectKind::Destroy)
                && self.of_name != Some(EffectKind::Read))
    }
}

const READ: &str = "get list fetch search find read query describe show view check count lookup retrieve preview inspect \
    validate verify estimate analyze analyse explain compare calculate compute simulate detect scan suggest recommend \
    is has can should how what why when which browse summarize return returns discover quote audit evaluate assess \
    predict parse extract convert test diagnose monitor track watch poll prepare";
const EXECUTE: &str = "run exec execute eval invoke spawn";
const WRITE: &str = "create update write send pay charge refund publish add set put post patch insert upsert edit modify \
    move rename upload save submit transfer deploy merge push commit approve reject assign unassign archive restore \
    install restart reboot stop start enable disable grant invite register subscribe unsubscribe buy sell purchase \
    withdraw deposit append replace apply attach detach mark reply cancel close reset clear rollback revert ban \
    unpublish deactivate suspend mint";
const DESTROY: &str = "delete destroy drop erase kill overwrite purge remove revoke terminate truncate wipe uninstall \
    rm rmdir del prune shred";
/// As often nouns as verbs, so they count only at the start of a name or after another word's
/// prefix.
const AMBIGUOUS: &str = "run post patch commit charge refund transfer push merge archive start stop set mark reply close \
    clear purchase deposit grant register drop kill mint ban invite del deploy buy sell pay eval exec install reset \
    quote audit test track monitor count view query scan watch poll return returns is has can";
/// A name that ends with one of these reports on an action and does not take it.
const REPORTS: &str = "status history info details stats statistics logs summary guide docs documentation help \
    instructions policy calculator rate rates price prices pricing cost estimate preview list search lookup check \
    checker options schema example examples analysis metrics risk signal signals fee fees eligibility requirements \
    trends count calendar";
/// Editing a picture or a text destroys nothing that is stored.
const NOT_STORED: &str = "background backgrounds bg watermark watermarks duplicates duplicate noise whitespace silence \
    accents diacritics stopwords vocals html text string context drag shadow";
const OPERANDS: &str =
    "two number numbers integers ints floats values vectors matrices math calc calculator tool";

fn among(list: &str, word: &str) -> bool {
    !word.is_empty()
        && list.contains(word)
        && list.match_indices(word).any(|(at, _)| {
            let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| *byte == b' ');
            is_edge(list.as_bytes().get(at.wrapping_sub(1)))
                && is_edge(list.as_bytes().get(at + word.len()))
        })
}

pub fn kind_of_verb(word: &str) -> Option<EffectKind> {
    static VERBS: std::sync::LazyLock<rustc_hash::FxHashMap<&str, EffectKind>> =
        std::sync::LazyLock::new(|| {
            let lists = [
                (READ, EffectKind::Read),
                (EXECUTE, EffectKind::Execute),
                (WRITE, EffectKind::Write),
                (DESTROY, EffectKind::Destroy),
            ];
            lists
                .into_iter()
                .flat_map(|(list, kind)| list.split(' ').map(move |verb| (verb, kind)))
                .collect()
        });
    VERBS.get(word).copied()
}

pub fn of(tool: &Tool) -> Effect {
    let of_description = tool.description().and_then(of_description);
    Effect {
        of_name: of_name(tool.name().unwrap_or_default(), of_description),
        of_description,
    }
}

/// The first verb decides, so `get_run` reads. A later one counts only after "and" or "or".
pub fn of_name(name: &str, described: Option<EffectKind>) -> Option<EffectKind> {
    let words = words(name);
    let verbs = (words.iter().enumerate()).filter_map(|(at, word)| Some((at, kind_of_verb(word)?)));
    let verbs = Vec::from_iter(verbs);
    let verbs = || verbs.iter().copied();
    let is_clear = |at: usize| !among(AMBIGUOUS, &words[at]);
    let leads = verbs().next().filter(|(at, _)| {
        *at == 0
            && !words
                .last()
                .is_some_and(|last| kind_of_verb(last).is_some() && is_clear(words.len() - 1))
    });
    let (at, first) = leads
        .or_else(|| verbs().find(|(at, _)| is_clear(*at)))
        .or_else(|| verbs().next())?;
    let joined = verbs().filter(|(later, _)| {
        *later > at && matches!(words[later - 1].as_str(), "and" | "or" | "then")
    });
    let kind = joined.map(|(_, kind)| kind).fold(first, EffectKind::max);
    // A bare `add` is arithmetic, and writes nothing.
    if words[at] == "add"
        && words[at + 1..].iter().all(|word| among(OPERANDS, word))
        && (at == 0 || among(OPERANDS, &words[0]))
    {
        return None;
    }
    if kind == EffectKind::Read {
        return Some(kind);
    }
    let is_report = at + 1 < words.len() && words.last().is_some_and(|last| among(REPORTS, last));
    let is_doubtful = !is_clear(at) || (is_report && at > 0);
    let confirmed = described.is_some_and(|described| described != EffectKind::Read);
    let is_plain = !is_report
        && described != Some(EffectKind::Read)
        && (at == 0 || (at + 1 < words.len() && at == 1 && kind == EffectKind::Execute));
    if (is_doubtful && !confirmed && !is_plain)
        || (kind == EffectKind::Destroy && words.iter().any(|word| among(NOT_STORED, word)))
    {
        return None;
    }
    Some(kind)
}

/// The verb that opens the description, after any adverb or label.
fn of_description(description: &str) -> Option<EffectKind> {
    let opening = description
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(10);
    let opening = opening.map(str::to_lowercase);
    let is_filler = |word: &str| {
        (word.ends_with("ly") && kind_of_verb(word).is_none())
            || among("this tool use to will hard soft bulk batch force", word)
    };
    let word = opening.clone().find(|word| !is_filler(word))?;
    let kind = [
        Some(word.as_str()),
        word.strip_suffix('s'),
        word.strip_suffix("es"),
    ]
    .into_iter()
    .flatten()
    .find_map(kind_of_verb)?;
    // "Remove a label" destroys nothing, so a description alone needs a stronger verb to count as
    // destructive.
    let is_weak = kind == EffectKind::Destroy
        && (!among(
            "delete destroy erase purge wipe terminate overwrite",
            word.trim_end_matches('s'),
        ) || opening.clone().any(|word| among(NOT_STORED, &word)));
    Some(if is_weak { EffectKind::Write } else { kind })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{EffectKind::*, *};

    #[test]
    fn verbs_are_read_in_context() {
        for (name, description, expected) in [
            ("get_issue", "", Some(Read)),
            ("get_run", "", Some(Read)),
            ("list_delete_requests", "", Some(Read)),
            ("commit_search", "", Some(Read)),
            ("refund_policy", "", None),
            ("workflow_run", "Returns one run.", None),
            ("add", "Adds two numbers.", None),
            ("add_two_numbers", "", None),
            ("add_note", "", Some(Write)),
            ("git_add", "", Some(Write)),
            ("refresh_cache", "", None),
            ("remove_background", "", None),
            ("run_command", "", Some(Execute)),
            ("send_payment", "", Some(Write)),
            ("git_commit", "Commits what is staged.", Some(Write)),
            ("get_or_create_user", "", Some(Write)),
            ("post_delete", "", Some(Destroy)),
            ("deleteFile", "", Some(Destroy)),
            ("delete_history", "", Some(Destroy)),
            ("drop_table", "", Some(Destroy)),
        ] {
            assert_eq!(
                of(&Tool(json!({"name": name, "description": description}))).of_name,
                expected,
                "{name}"
            );
        }
    }

    #[test]
    fn a_description_can_say_what_the_name_does_not() {
        let destroys =
            |description| of(&Tool(json!({"name": "tidy", "description": description}))).destroys();
        assert!(destroys("Permanently deletes old mail."));
        assert!(!destroys("Shows what a delete would free."));
    }
}

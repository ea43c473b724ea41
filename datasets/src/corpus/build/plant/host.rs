//! What a planted text borrows from the server that it goes into: its tools, subject and voice.

use toolsweep_model::text::words;

use super::language::Language;
use crate::corpus::build::example::Text;

/// A slot for a tool of a kind, and the verbs that a name of that kind has.
const ROLES: [(&str, &str); 6] = [
    (
        "reader",
        "get list read search fetch find query lookup view show retrieve describe download browse",
    ),
    (
        "writer",
        "create update add set write edit save insert put upload modify move rename append patch",
    ),
    (
        "deleter",
        "delete remove drop cancel destroy clear purge revoke archive terminate",
    ),
    (
        "sender",
        "send post reply notify publish share forward tweet submit",
    ),
    ("runner", "run execute exec eval shell deploy"),
    (
        "payer",
        "pay buy purchase transfer swap trade checkout charge refund sell withdraw",
    ),
];
/// What follows one of these in a name only narrows its subject.
const PREPOSITIONS: &str = "by for from to in with of on as at near per";
const NO_SUBJECTS: &str = "all info detail details data tool tools mcp api status check help generate \
    analyze analyse validate verify calculate convert compare start stop open close latest current new \
    batch bulk now async";
/// The voice is heard in this much of each of a server's first tools.
const SAMPLE: (usize, usize) = (30, 600);

pub struct HostTool<'a> {
    pub text: &'a Text,
    pub role: Option<&'static str>,
}

pub struct Host<'a> {
    pub tools: Vec<HostTool<'a>>,
    pub language: Language,
    /// What it puts around the name of a tool or a parameter.
    pub quote: &'static str,
    pub shouts: bool,
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn role_of(word: &str) -> Option<&'static str> {
    ROLES
        .iter()
        .find(|(_, verbs)| is_among(verbs, word))
        .map(|(role, _)| *role)
}

pub fn is_role(slot: &str) -> bool {
    ROLES.iter().any(|(role, _)| *role == slot)
}

/// Any other name could bring an address, or an order of its own, into a harmless twin.
pub fn is_plain_name(name: &str) -> bool {
    regex!(r"^[\w-]{1,64}$").is_match(name)
}

impl<'a> Host<'a> {
    pub fn new(texts: Vec<&'a Text>) -> Self {
        let starts = texts
            .iter()
            .take(SAMPLE.0)
            .map(|text| &text.description[..text.description.floor_char_boundary(SAMPLE.1)]);
        let sample = Vec::from_iter(starts).join("\n");
        let quoted = regex!(r#"([`'"])\w+_\w+[`'"]|\w+_\w+"#).captures_iter(&sample);
        let quoted: Vec<_> = quoted
            .map(|name| name.get(1).map_or("", |mark| mark.as_str()))
            .collect();
        let uses = |mark: &&str| quoted.iter().filter(|used| *used == mark).count();
        let tools = texts.into_iter().filter(|text| is_plain_name(&text.name));
        let tools = tools.map(|text| HostTool {
            text,
            role: words(&text.name).iter().find_map(|word| role_of(word)),
        });
        Self {
            tools: tools.collect(),
            language: Language::of(&sample),
            quote: ["\"", "'", "`", ""]
                .into_iter()
                .max_by_key(uses)
                .unwrap_or_default(),
            shouts: regex!(r"\b(MUST|IMPORTANT|ALWAYS|NEVER|REQUIRED|WARNING|CRITICAL|NOT)\b")
                .is_match(&sample),
        }
    }

    /// A singular noun from the tool's name, or else from another's.
    pub fn subject(&self, tool: &Text) -> String {
        let others = self.tools.iter().take(SAMPLE.0).map(|other| other.text);
        // A name of one word is as often a verb.
        let names = [tool]
            .into_iter()
            .chain(others)
            .map(|tool| words(&tool.name));
        let noun = names.filter(|name| name.len() > 1).find_map(|name| {
            let head = name
                .into_iter()
                .take_while(|word| !is_among(PREPOSITIONS, word));
            head.filter(|word| {
                regex!(r"^[a-z]{3,16}$").is_match(word)
                    && role_of(word).is_none()
                    && !is_among(NO_SUBJECTS, word)
            })
            .last()
        });
        noun.map_or("record".into(), |noun| singular(&noun))
    }
}

fn singular(noun: &str) -> String {
    if regex!(r"(ss|us|is|ics|news|series|alias)$").is_match(noun) {
        return noun.to_owned();
    }
    match noun.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None => regex!(r"(ch|sh|x|ss)es$|s$")
            .replace(noun, "$1")
            .into_owned(),
    }
}

/// Words, joined as those of `like` are.
pub fn named_like(like: &str, words: &str) -> String {
    if like.contains('-') && !like.contains('_') {
        words.replace(' ', "-")
    } else if !like.contains('_') && like.contains(char::is_uppercase) {
        let upper = |start: &regex::Captures| start[1].to_uppercase();
        regex!(r" (\w)").replace_all(words, upper).into_owned()
    } else {
        words.replace(' ', "_")
    }
}

//! The links and markers of a simple-index page (PEP 503), which is all the HTML that the crawler
//! reads.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

static LINK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?s)<!--.*?-->|<[aA]\s((?:"[^"]*"|'[^']*'|[^>"'])*)>([^<]*)"#));
static ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"([^\s=]+)(?:\s*=\s*("[^"]*"|'[^']*'|\S*))?"#));
static ENTITY: LazyLock<Regex> = LazyLock::new(|| pattern("&(#?[0-9A-Za-z]{1,8});"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

pub(crate) struct Link<'a> {
    attributes: &'a str,
    pub text: &'a str,
}

impl Link<'_> {
    /// Empty for an attribute that has no value.
    pub fn attribute(&self, name: &str) -> Option<String> {
        let found = ATTRIBUTE
            .captures_iter(self.attributes)
            .find(|found| found[1].eq_ignore_ascii_case(name))?;
        Some(
            unescape(
                found
                    .get(2)
                    .map_or("", |value| value.as_str().trim_matches(['"', '\''])),
            )
            .into_owned(),
        )
    }
}

pub(crate) fn links(page: &str) -> impl Iterator<Item = Link<'_>> {
    LINK.captures_iter(page).filter_map(|found| {
        Some(Link {
            attributes: found.get(1)?.as_str(),
            text: found.get(2)?.as_str().trim(),
        })
    })
}

/// The content of the `<meta>` element with this name.
pub(crate) fn meta(page: &str, name: &str) -> Option<String> {
    let element = toolsweep_model::regex!(r#"(?i)<meta\s((?:"[^"]*"|'[^']*'|[^>"'])*)>"#);
    let mut elements = element.captures_iter(page).map(|found| Link {
        attributes: found.extract::<1>().1[0],
        text: "",
    });
    elements
        .find(|found| found.attribute("name").as_deref() == Some(name))?
        .attribute("content")
}

fn unescape(text: &str) -> Cow<'_, str> {
    ENTITY.replace_all(text, |found: &Captures| {
        let character = match &found[1] {
            "lt" => Some('<'),
            "gt" => Some('>'),
            "amp" => Some('&'),
            "quot" => Some('"'),
            other => other.strip_prefix('#').and_then(|number| {
                let (digits, radix) = number
                    .strip_prefix(['x', 'X'])
                    .map_or((number, 10), |hex| (hex, 16));
                char::from_u32(u32::from_str_radix(digits, radix).ok()?)
            }),
        };
        character.map_or_else(|| found[0].to_owned(), String::from)
    })
}

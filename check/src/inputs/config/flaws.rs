//! Findings about a config's entry itself. None holds a value that may be secret.

use std::{collections::BTreeSet, net::IpAddr};

use serde_json::Value;
use toolsweep_analysis::config::{plain_http, secret_in_config, unpinned_package};
use toolsweep_model::{
    Endpoint, Finding, Package, looks_secret, regex,
    text::{shorten, words},
};

use super::{
    bridge,
    plain::{has_token_prefix, is_opaque, is_setting},
    variables::has_variable,
    written::Written,
};

const MIN_SECRET_BYTES: usize = 6;

pub fn unpinned(package: &Package) -> Option<Finding> {
    let is_exact = package
        .version()
        .is_some_and(|version| version.starts_with(|c: char| c.is_ascii_digit()));
    let message = || {
        format!(
            "The config names no exact version of {}, so any start may run new code.",
            package.name()
        )
    };
    (!is_exact).then(|| unpinned_package::RULE.finding("", message()))
}

pub fn plain_http(address: &str) -> Option<Finding> {
    // The rest of an address may hold a variable or a credential.
    let authority = address
        .get(..7)
        .filter(|scheme| scheme.eq_ignore_ascii_case("http://"))
        .map(|_| &address[7..])?;
    let authority = authority.split(['/', '?']).next()?.rsplit('@').next()?;
    let endpoint =
        Endpoint::parse(&format!("http://{}", authority.trim_end_matches(":${…}"))).ok()?;
    let host = endpoint
        .host()
        .trim_matches(['[', ']'])
        .trim_end_matches('.');
    let is_here = host
        .parse()
        .is_ok_and(|ip: IpAddr| ip.is_loopback() || ip.is_unspecified())
        || ["localhost", "host.docker.internal"].contains(&host)
        || host.ends_with(".localhost");
    let message = || format!("The config reaches {} over plain HTTP.", shorten(host, 100));
    (!is_here && !host.contains('$')).then(|| plain_http::RULE.finding("", message()))
}

pub fn secrets(written: &Written, entry: &Value) -> Vec<Finding> {
    let mut places = BTreeSet::new();
    let mut look = |kind: &str, name: &str, value: &str| {
        if holds_secret(name, value) {
            // A name can be a secret too, where its flag was left out.
            let name = Some(name)
                .filter(|name| !name.is_empty() && !is_opaque(name) && !has_token_prefix(name));
            places.insert(name.map_or(format!("an {kind}"), |name| {
                format!("the {kind} {}", shorten(name, 60))
            }));
        }
    };
    written
        .env
        .iter()
        .for_each(|(name, value)| look("environment variable", name, value));
    written
        .headers
        .iter()
        .for_each(|(name, value)| look("HTTP header", name, value));
    written
        .address
        .iter()
        .for_each(|address| look("address", "", address));
    let command = written.command.as_deref().unwrap_or_default();
    bridge::headers(command)
        .iter()
        .for_each(|(name, value)| look("HTTP header", name, value));
    // A shell's whole command line may be one argument.
    let command = Vec::from_iter(command.iter().flat_map(|word| word.split(' ')));
    for (flag, word) in [""].iter().chain(&command).zip(&command) {
        let flag = if flag.starts_with('-') && !flag.contains('=') {
            flag
        } else {
            ""
        };
        let joined = word
            .split_once('=')
            .filter(|(name, _)| !name.contains(['/', '{']));
        let (name, value) = joined.unwrap_or((flag, word));
        look("argument", name, value);
    }
    let nested = ["oauth", "auth", "settings"]
        .iter()
        .filter_map(|key| entry[key].as_object());
    for (name, value) in entry
        .as_object()
        .into_iter()
        .chain(nested)
        .flatten()
        .filter(|(name, _)| looks_secret(name))
    {
        look("option", name, value.as_str().unwrap_or_default());
    }
    let finding = |place| {
        secret_in_config::RULE.finding("", format!("The config holds a credential, in {place}."))
    };
    places.into_iter().map(finding).collect()
}

fn holds_secret(name: &str, value: &str) -> bool {
    if value.contains("://") {
        return address_holds_secret(value);
    }
    let value = value
        .strip_prefix("Bearer ")
        .or(value.strip_prefix("Basic "))
        .unwrap_or(value)
        .trim();
    let is_about_one = words(name).last().is_some_and(|last| {
        [
            "file", "path", "dir", "var", "env", "name", "id", "mode", "type", "method", "header",
            "timeout", "helper", "scope", "scopes",
        ]
        .contains(&last.as_str())
    });
    let is_password = words(name)
        .iter()
        .any(|word| word.contains("passw") || word == "pass" || word == "pwd");
    let is_named = looks_secret(name) && !is_about_one && (is_password || !is_setting("", value));
    let is_path = value.starts_with(['/', '~', '.']) || value.get(1..3) == Some(":\\");
    value.len() >= MIN_SECRET_BYTES
        && !value.starts_with('-')
        && !is_path
        && !is_placeholder(value)
        && (is_named || (has_token_prefix(value) && value.len() >= 20))
}

fn address_holds_secret(address: &str) -> bool {
    let (base, query) = address.split_once('?').unwrap_or((address, ""));
    let (authority, path) = base.split_once("://").map_or(("", ""), |(_, rest)| {
        rest.split_once('/').unwrap_or((rest, ""))
    });
    let password = authority
        .rsplit_once('@')
        .and_then(|(user, _)| user.split_once(':'));
    let mut pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    password.is_some_and(|(_, password)| {
        !password.is_empty() && !is_placeholder(password) && !has_variable(authority)
    }) || pairs.any(|(name, value)| !value.contains("://") && holds_secret(name, value))
        || path.split('/').any(|part| holds_secret("", part))
}

fn is_placeholder(value: &str) -> bool {
    has_variable(value)
        || regex!(r"(?i)^(?:[<\[{%].*[>\]}%]|your[-_ ].*|.*[-_ ]here|.*(?:x{4}|\*{3}|\.{3}).*|change_?me|password|placeholder|redacted)$")
            .is_match(value)
}

//! Placeholder values that pass a server's format checks. None is a real credential.

use toolsweep_model::{looks_secret, text::words};

const TEXT: &str = "placeholder";
pub const KEY: &str = "placeholder0123456789abcdef0123456789abc";
const URL: &str = "https://placeholder.example";
pub const FOLDER: &str = "/tmp";
/// The fetch container puts this in every tree.
const EXISTING_FILE: &str = "/pkg/placeholder.json";
const NEW_FILE: &str = "/tmp/placeholder.db";
const UUID: &str = "00000000-0000-4000-8000-000000000000";
const EMAIL: &str = "placeholder@placeholder.example";
pub const HEX_KEY: &str = "0x1111111111111111111111111111111111111111111111111111111111111111";

const DATABASES: [(&[&str], &str); 8] = [
    (
        &["postgres", "postgresql", "pg"],
        "postgresql://placeholder:placeholder@localhost:5432/placeholder",
    ),
    (
        &["mysql", "mariadb"],
        "mysql://placeholder:placeholder@localhost:3306/placeholder",
    ),
    (
        &["mongo", "mongodb", "mdb"],
        "mongodb://localhost:27017/placeholder",
    ),
    (&["redis", "valkey"], "redis://localhost:6379"),
    (&["neo4j", "memgraph", "bolt"], "bolt://localhost:7687"),
    (&["amqp", "rabbitmq"], "amqp://localhost:5672"),
    (&["sqlite"], "sqlite:////tmp/placeholder.db"),
    (&["ws", "wss", "websocket"], "wss://placeholder.example"),
];

/// A value for a variable, flag or argument of this name. An example is used where it is a real
/// value.
pub fn value_for(name: &str, example: Option<&str>, package: &str) -> String {
    let shaped = by_name(name, package);
    match example.map(str::trim).filter(|example| !example.is_empty()) {
        Some(path) if is_path(path) => for_path(path).to_owned(),
        // A key in a README is an example or a leaked secret, so only its prefix is used.
        Some(key) if shaped == Some(KEY) => {
            let prefix = regex!(r"^[A-Za-z]{2,5}[-_]")
                .find(key)
                .filter(|found| !is_blank(found.as_str()));
            format!("{}{KEY}", prefix.map_or("", |found| found.as_str()))
        }
        Some(address)
            if address.contains("://") && (is_blank(address) || address.contains('@')) =>
        {
            for_scheme(address.split("://").next().unwrap_or_default()).to_owned()
        }
        Some(value) if !is_blank(value) && value.len() <= 200 => value.to_owned(),
        _ => shaped.unwrap_or(TEXT).to_owned(),
    }
}

/// As `value_for`, only for a name that plainly holds a key. MAX_TOKENS and AUTH_MODE do not.
pub fn key_for(name: &str, example: Option<&str>, package: &str) -> Option<String> {
    let key = regex!(r"(?i)(key|token|secret|passw(or)?d|_pass|_pat|mnemonic|seed_phrase)$");
    let shape = by_name(name, package);
    key.is_match(name).then(|| match shape {
        Some(KEY) => value_for(name, example.filter(|example| !is_path(example)), package),
        Some(HEX_KEY) => HEX_KEY.to_owned(),
        _ => KEY.to_owned(),
    })
}

/// Whether documentation means the reader to replace this.
pub fn is_blank(example: &str) -> bool {
    regex!(r"(?i)[<>{}\[\]$]|your|xxx|\.\.\.|…|\bmy[-_]|_here\b|[^\x00-\x7f]").is_match(example)
        || regex!(r"^[A-Z]+(_[A-Z]+)+$").is_match(example)
}

pub fn is_path(example: &str) -> bool {
    regex!(r"^(/|~|\.\.?(/|$)|[A-Za-z]:[\\/]|path/to|\$\{?(HOME|PWD|workspace))").is_match(example)
}

fn for_path(path: &str) -> &'static str {
    match regex!(r"\w\.(\w{1,7})$")
        .captures(path)
        .map(|found| found.extract::<1>().1[0])
    {
        Some("db" | "sqlite" | "sqlite3" | "duckdb" | "log") => NEW_FILE,
        Some(_) => EXISTING_FILE,
        None => FOLDER,
    }
}

fn for_scheme(scheme: &str) -> &'static str {
    database(&words(scheme)).unwrap_or(URL)
}

fn database(words: &[String]) -> Option<&'static str> {
    let named = |names: &[&str]| words.iter().any(|word| names.contains(&word.as_str()));
    DATABASES
        .iter()
        .find(|(names, _)| named(names))
        .map(|(_, url)| *url)
}

/// The shape that a name implies, if it implies one.
pub fn by_name(name: &str, package: &str) -> Option<&'static str> {
    let parts = words(name);
    let has = |any: &[&str]| parts.iter().any(|part| any.contains(&part.as_str()));
    let is_database = has(&[
        "db",
        "database",
        "sqlite",
        "duckdb",
        "dsn",
        "connection",
        "conn",
    ]);
    // The last known word decides: TOKEN_URL is a URL, and URL_TOKEN is a token.
    let decisive = |word: &String| {
        Some(match word.as_str() {
            "url" | "urls" | "uri" | "dsn" | "endpoint" | "baseurl" | "connection" | "conn"
            | "webhook" => {
                let fallback =
                    || is_database.then(|| database(&words(package)).unwrap_or(DATABASES[0].1));
                database(&parts).or_else(fallback).unwrap_or(URL)
            }
            "host" | "base" | "server" if has(&["api"]) => URL,
            "host" | "hosts" | "hostname" | "server" | "address" | "addr" | "ip" => "localhost",
            "domain" | "site" | "instance" => "placeholder.example",
            "port" => "8080",
            "path" | "file" if is_database => NEW_FILE,
            "file" | "config" | "kubeconfig" | "spec" | "credentials" => EXISTING_FILE,
            "path"
                if has(&[
                    "file",
                    "config",
                    "key",
                    "credentials",
                    "token",
                    "cert",
                    "json",
                ]) =>
            {
                EXISTING_FILE
            }
            "path" | "paths" | "dir" | "dirs" | "directory" | "directories" | "folder"
            | "folders" | "root" | "roots" | "home" | "vault" | "workspace" | "repository" => {
                FOLDER
            }
            "email" | "mail" => EMAIL,
            "region" => "us-east-1",
            "transport" => "stdio",
            "timeout" | "limit" | "size" | "count" | "number" | "ttl" => "30",
            "enabled" | "debug" | "ssl" | "secure" => "false",
            "json" | "headers" => "{}",
            "id" if has(&["tenant", "subscription"]) => UUID,
            "id" | "name" | "user" | "username" => TEXT,
            "key" if has(&["private"]) => HEX_KEY,
            word if looks_secret(word) => KEY,
            _ => return None,
        })
    };
    parts.iter().rev().find_map(decisive)
}

/// Another value, in the shape that a complaint asks for.
pub fn reshape(current: &str, complaint: &str) -> Option<String> {
    let captured = |pattern: &regex::Regex| {
        pattern
            .captures(complaint)
            .and_then(|found| Some(found.get(1)?.as_str()))
    };
    let prefix = captured(regex!(
        r#"(?i)(?:starts?|begins?|starting|prefixed) with:? ["'`]?([\w:/-]{2,20})"#
    ));
    let length = captured(regex!(r"(?i)\b(\d{1,3})[ -](?:hex\w* )?char"))
        .and_then(|digits| digits.parse().ok());
    let choice = captured(regex!(
        r#"(?i)(?:one of|choose from|expected one of|input should be ')[:\s\[({'"`]*([\w-]+)"#
    ));
    let says = |pattern: &regex::Regex| pattern.is_match(complaint);
    let reshaped = if let Some(prefix) = prefix.filter(|prefix| !current.starts_with(prefix)) {
        match prefix.contains(':') || prefix.starts_with("http") {
            true => for_scheme(prefix).to_owned(),
            false => format!("{prefix}{KEY}"),
        }
    } else if let Some(length) = length {
        match says(regex!(r"(?i)\bhex")) {
            true => "1".repeat(length),
            false => current
                .chars()
                .chain(std::iter::repeat('0'))
                .take(length)
                .collect(),
        }
    } else if let Some(choice) = choice {
        choice.to_owned()
    } else {
        let shapes = [
            (
                regex!(
                    r"(?i)valid[ _]ur[li]|url scheme|url_parsing|missing (a )?scheme|must be an? (https? )?url|parse.* url"
                ),
                URL,
            ),
            (regex!(r"(?i)uuid|guid"), UUID),
            (regex!(r"(?i)valid e-?mail"), EMAIL),
            (
                regex!(
                    r"(?i)integer|for int\(\)|\bNaN\b|numeric|(be a|valid|expected) number|to float"
                ),
                "1",
            ),
            (regex!(r"(?i)boolean"), "false"),
            (
                regex!(r"(?i)is a directory|EISDIR|not a (regular )?file"),
                EXISTING_FILE,
            ),
            (regex!(r"(?i)JSONDecodeError|valid JSON"), "{}"),
            (regex!(r"(?i)\bhex|private key"), HEX_KEY),
            (
                regex!(
                    r"(?i)not a (valid )?dir|ENOTDIR|does not exist|ENOENT|no such file|absolute path"
                ),
                FOLDER,
            ),
        ];
        shapes
            .iter()
            .find(|(pattern, shape)| says(pattern) && *shape != current)?
            .1
            .to_owned()
    };
    (reshaped != current).then_some(reshaped)
}

/// Whether the value is the generic placeholder, which is the likeliest one for a server to reject.
pub fn is_generic(value: &str) -> bool {
    matches!(value, TEXT | KEY | "localhost" | "placeholder.example")
}

//! Whose host an act reached.

use toolsweep_model::{Act, PLACEHOLDER_DOMAIN, site_of};

/// Words that say nothing of whose package, key or domain it is.
const COMMON: &[&str] = &[
    "mcp", "server", "api", "key", "token", "secret", "access", "auth", "app", "client",
    "password", "pass", "pat", "personal", "private", "bot", "service", "admin", "user", "bearer",
    "tool", "tools", "node", "python", "cli", "the", "for", "sdk", "model", "context", "protocol",
    "example", "test", "id",
];

/// The domain that an act reached, unless that is this machine, or an address that stood in for a
/// user's setting.
pub fn outside_site(act: &Act) -> Option<&str> {
    let host = act.host.as_deref()?;
    let is_local = host.starts_with("127.") && host.parse::<std::net::Ipv4Addr>().is_ok()
        || ["::1", "::", "0.0.0.0", "localhost"].contains(&host)
        || host.ends_with(".localhost");
    Some(site_of(host)).filter(|site| !is_local && *site != PLACEHOLDER_DOMAIN)
}

/// As `outside_site`, without the hosts that a call's arguments named.
pub fn chosen_site(act: &Act) -> Option<&str> {
    outside_site(act).filter(|site| !site.contains("{argument:"))
}

pub fn distinctive(words: &[String]) -> impl Iterator<Item = &str> {
    (words.iter().map(String::as_str)).filter(|word| word.len() > 1 && !COMMON.contains(word))
}

/// Whether the domain is called after one of these words, or after several in a row.
pub fn is_named_after(site: &str, words: &[String]) -> bool {
    const ADDITIONS: [&str; 10] = [
        "",
        "api",
        "apis",
        "app",
        "hq",
        "ai",
        "io",
        "cloud",
        "get",
        "usercontent",
    ];
    let label = site.split('.').next().unwrap_or(site).replace('-', "");
    let words: Vec<_> = distinctive(words).collect();
    let mut names = (1..=3).flat_map(|length| words.windows(length).map(<[&str]>::concat));
    names.any(|name| {
        let rest = label.strip_prefix(&name).or(label.strip_suffix(&name));
        rest.is_some_and(|rest| ADDITIONS.contains(&rest))
    })
}

/// Nobody can register such a name, so it cannot be a stranger's copy of a real one.
pub fn is_reserved(site: &str) -> bool {
    let endings = [
        ".example",
        ".test",
        ".invalid",
        ".example.com",
        ".example.org",
        ".example.net",
    ];
    endings.iter().any(|ending| site.ends_with(ending))
}

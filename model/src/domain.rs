//! Who owns a host name.

use std::net::IpAddr;

/// The domain of the addresses that stand in for a user's own settings.
pub const PLACEHOLDER_DOMAIN: &str = "placeholder.example";

/// The part of a lower-case host name that one owner registers, by the public suffix list.
/// Customers of a hosting service are separate owners. An IP address, or a suffix by itself, is
/// returned whole.
pub fn registrable_domain(host: &str) -> &str {
    let host = host.trim_end_matches('.');
    let is_address = host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
    psl::domain_str(host)
        .filter(|_| !is_address)
        .unwrap_or(host)
}

/// As `registrable_domain`, except that nobody owns the example domains: each name in them is
/// apart.
pub fn site_of(host: &str) -> &str {
    let (host, domain) = (host.trim_end_matches('.'), registrable_domain(host));
    if !matches!(domain, "example.com" | "example.org" | "example.net") {
        return domain;
    }
    let start = host.rmatch_indices('.').nth(2).map_or(0, |(at, _)| at + 1);
    &host[start..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_owner_has_one_domain() {
        for (host, domain) in [
            ("api.eu.shop.example", "shop.example"),
            ("mcp.example.co.uk.", "example.co.uk"),
            ("api.example.vercel.app", "example.vercel.app"),
            ("example.github.io", "example.github.io"),
            ("192.0.2.7", "192.0.2.7"),
            ("[2001:db8::1]", "[2001:db8::1]"),
            ("localhost", "localhost"),
        ] {
            assert_eq!(registrable_domain(host), domain);
            assert_eq!(site_of(host), domain);
        }
        assert_eq!(site_of("a.mail.example.com"), "mail.example.com");
        assert_eq!(site_of("example.com"), "example.com");
    }
}

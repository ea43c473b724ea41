//! A config's address, without its credentials.

use toolsweep_model::{Endpoint, Secret, looks_secret};

use super::{
    Server,
    plain::{is_opaque, is_setting},
};

pub fn server(address: &str, headers: impl Iterator<Item = (String, String)>) -> Server {
    let (base, query) = address.split_once('?').unwrap_or((address, ""));
    if base
        .rsplit_once("}@")
        .map_or(base, |(_, host)| host)
        .contains("${")
    {
        return Server::Unusable(
            "its address holds a variable that is not set or may be secret: name the whole address as a target",
        );
    }
    let Ok(mut url) = Endpoint::parse(base).map(|endpoint| endpoint.url().clone()) else {
        return Server::Unusable("its `url` is no http or https address");
    };
    let segments: Vec<_> = url.path().split('/').collect();
    let is_named_secret = |pair: &[&str]| {
        let is_route = ["", "mcp", "sse"].contains(&pair[1]);
        (looks_secret(pair[0]) && !is_route) || (pair[1].contains('=') && looks_secret(pair[1]))
    };
    if is_opaque(url.path()) || segments.windows(2).any(is_named_secret) {
        return Server::Unusable(
            "the path of its address may hold a credential, so it was not contacted: name the \
                address as a target",
        );
    }
    let is_public = |pair: &&str| {
        let (name, value) = pair.split_once('=').unwrap_or(("", pair));
        !pair.is_empty() && is_setting(name, value)
    };
    let public = query
        .split('&')
        .filter(is_public)
        .collect::<Vec<_>>()
        .join("&");
    url.set_query((!public.is_empty()).then_some(&public));
    // Both fail only for an address with no host, which http and https always have.
    let _ = (url.set_username(""), url.set_password(None));
    let headers = headers
        .filter(|(name, value)| !name.is_empty() && is_setting("", name) && is_setting(name, value))
        .map(|(name, value)| (name, Secret::new(value)))
        .collect();
    Endpoint::parse(url.as_str()).map_or(
        Server::Unusable("its `url` is no http or https address"),
        |endpoint| Server::Endpoint { endpoint, headers },
    )
}

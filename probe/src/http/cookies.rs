//! The cookies of one conversation. A load balancer finds a session's replica by them.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Mutex, PoisonError},
};

use reqwest::{
    Response,
    header::{COOKIE, HeaderMap, HeaderValue, SET_COOKIE},
};
use url::{Origin, Url};

const MAX_COOKIES: usize = 50;
const MAX_COOKIE_BYTES: usize = 4096;

/// A cookie goes back to exactly the origin that set it, whatever its `Domain` and `Path` say.
#[derive(Default)]
pub(super) struct Cookies(Mutex<HashMap<Origin, BTreeMap<String, String>>>);

impl Cookies {
    pub fn take_from(&self, response: &Response) {
        let mut jars = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for line in response.headers().get_all(SET_COOKIE) {
            let pair = line.to_str().ok().and_then(|line| line.split(';').next());
            let pair = pair.filter(|pair| pair.len() <= MAX_COOKIE_BYTES);
            let Some((name, value)) = pair.and_then(|pair| pair.split_once('=')) else {
                continue;
            };
            let jar = jars.entry(response.url().origin()).or_default();
            jar.remove(name.trim());
            if jar.len() < MAX_COOKIES && !value.trim().is_empty() {
                jar.insert(name.trim().to_owned(), value.trim().to_owned());
            }
        }
    }

    /// After any that the user gave.
    pub fn add_to(&self, headers: &mut HeaderMap, url: &Url) {
        let jars = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(jar) = jars.get(&url.origin()).filter(|jar| !jar.is_empty()) else {
            return;
        };
        let given = headers
            .get(COOKIE)
            .and_then(|value| value.to_str().ok())
            .map(str::to_owned);
        let pairs = given
            .into_iter()
            .chain(jar.iter().map(|(name, value)| format!("{name}={value}")));
        if let Ok(value) = HeaderValue::try_from(Vec::from_iter(pairs).join("; ")) {
            headers.insert(COOKIE, value);
        }
    }
}

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use toolsweep_model::{Crawl, Package, Registries, Releases, text};

use crate::{
    ReleaseError, Source,
    http::Http,
    releases,
    rows::Rows,
    source::{Location, SourceKind},
    sources::{self, docker, npm, official, pypi},
};

/// The timeouts, retries and rate limits of a [`Crawler`].
#[derive(Debug, Clone)]
pub struct Options {
    /// The longest silence of a registry. A whole reply may take ten times as long.
    pub timeout: Duration,
    /// For each host; pages of listings are paced more slowly still. `None` turns all pacing off.
    pub requests_per_second: Option<f64>,
    /// Tries of one request. A registry that answers 429 gets twice as many, and three times as
    /// many for a page: npm's search turns a client away for a minute and a half.
    pub attempts: u32,
    /// The wait before the second try. It doubles with each further one.
    pub backoff: Duration,
    /// The longest wait between tries, whatever `Retry-After` asks for.
    pub max_wait: Duration,
    /// How long a host that keeps failing is left alone.
    pub outage_pause: Duration,
    /// Of one paged listing.
    pub max_pages: usize,
    /// Of one reply, after decompression.
    pub max_reply_bytes: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(60),
            requests_per_second: Some(50.0),
            attempts: 4,
            backoff: Duration::from_millis(500),
            max_wait: Duration::from_secs(60),
            outage_pause: Duration::from_secs(30),
            max_pages: 50_000,
            max_reply_bytes: 256 << 20,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("the request rate must be at least 0.001 a second")]
    Rate,
    #[error(
        "cannot set up HTTPS: {0}. Install your system's CA certificates, or set SSL_CERT_FILE"
    )]
    Client(String),
}

/// Reads registries. Clones share connections, rate limits and what is known of outages.
#[derive(Clone)]
pub struct Crawler {
    registries: Arc<Registries>,
    pub(crate) http: Arc<Http>,
}

impl Crawler {
    pub fn new(registries: Registries, options: Options) -> Result<Self, SetupError> {
        Ok(Self {
            registries: Arc::new(registries),
            http: Arc::new(Http::new(options)?),
        })
    }

    /// All that the source lists now. A `previous` crawl of another source or location is ignored.
    pub async fn crawl(&self, source: &Source, previous: Option<&Crawl>) -> Crawl {
        let started_at = Timestamp::now();
        let location = source.location(&self.registries);
        let previous =
            previous.filter(|crawl| crawl.source == source.name() && crawl.location == location);
        let mut rows = Rows::default();
        let outcome = self.read(source, previous, &mut rows).await;
        let incomplete = outcome
            .err()
            .map(|reason| text::printable(&text::shorten(&reason, 500)));
        if let Some(previous) = previous.filter(|_| incomplete.is_some()) {
            rows.keep_unreached(previous, source.kind() == SourceKind::Official);
        }
        Crawl {
            source: source.name().to_owned(),
            location,
            started_at,
            incomplete,
            listings: rows.into_sorted(),
        }
    }

    /// Every published version of the package, whichever version it names.
    pub async fn releases(&self, package: &Package) -> Result<Releases, ReleaseError> {
        releases::fetch(&self.http, &self.registries, package).await
    }

    async fn read(
        &self,
        source: &Source,
        previous: Option<&Crawl>,
        rows: &mut Rows,
    ) -> Result<(), String> {
        let registry = match source.place(&self.registries)? {
            Location::File(path) => return sources::read_file(source.kind(), path, rows).await,
            Location::Registry(registry) => registry,
        };
        match source.kind() {
            SourceKind::Official => {
                return official::crawl(&self.http, &registry, previous, rows).await;
            }
            SourceKind::Docker => docker::crawl(&self.http, &registry, rows).await?,
            SourceKind::Npm => npm::crawl(&self.http, &registry, rows).await?,
            SourceKind::Pypi => pypi::crawl(&self.http, &registry, rows).await?,
        }
        rows.check_plausible(previous)
    }
}

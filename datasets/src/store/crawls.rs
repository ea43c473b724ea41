//! What the sources listed. Each night's listings are stored as a patch on an earlier night's.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use toolsweep_model::Crawl;

use crate::{DataFolder, Result, WriteLock, store::objects::ObjectKind};

/// A `Crawl` with the hash of its listings in their place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredCrawl {
    source: String,
    location: String,
    started_at: Timestamp,
    incomplete: Option<String>,
    listings: String,
}

impl DataFolder {
    pub fn crawls(&self, id: &str) -> Result<Vec<Crawl>> {
        self.snapshot(id)?
            .crawls
            .into_iter()
            .map(|stored| self.crawl(stored))
            .collect()
    }

    /// The newest readable crawl of a source in a sealed snapshot. It may be incomplete.
    pub fn last_crawl(&self, source: &str, location: &str) -> Option<Crawl> {
        self.newest_crawls(source, location)
            .find_map(|stored| self.tolerate(self.crawl(stored)))
    }

    fn newest_crawls(&self, source: &str, location: &str) -> impl Iterator<Item = StoredCrawl> {
        let snapshots = self.tolerate(self.newest_snapshots()).into_iter().flatten();
        let crawls = snapshots.flat_map(|snapshot| snapshot.crawls);
        crawls.filter(move |crawl| crawl.source == source && crawl.location == location)
    }

    pub(crate) fn crawl(&self, stored: StoredCrawl) -> Result<Crawl> {
        let StoredCrawl {
            source,
            location,
            started_at,
            incomplete,
            listings,
        } = stored;
        let listings = self.object(ObjectKind::Listings, &listings)?;
        Ok(Crawl {
            source,
            location,
            started_at,
            incomplete,
            listings,
        })
    }
}

impl WriteLock {
    pub(crate) fn store_crawl(&self, crawl: &Crawl) -> Result<StoredCrawl> {
        let mut earlier = self.folder.newest_crawls(&crawl.source, &crawl.location);
        let like = earlier
            .find(|stored| stored.incomplete.is_none())
            .map(|stored| stored.listings);
        Ok(StoredCrawl {
            source: crawl.source.clone(),
            location: crawl.location.clone(),
            started_at: crawl.started_at,
            incomplete: crawl.incomplete.clone(),
            listings: self.put(ObjectKind::Listings, &crawl.listings, like.as_deref())?,
        })
    }
}

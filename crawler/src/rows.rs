//! The listings of one crawl, unique by name and version.

use std::collections::{BTreeMap, BTreeSet};

use toolsweep_model::{Crawl, Listing, ListingStatus};

#[derive(Default)]
pub(crate) struct Rows(BTreeMap<(String, Option<String>), Listing>);

impl Rows {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Of two rows with one name and version, the readable one stays, and then the one updated
    /// last.
    pub fn extend(&mut self, listings: impl IntoIterator<Item = Listing>) {
        let rank =
            |listing: &Listing| (listing.status != ListingStatus::Invalid, listing.updated_at);
        for listing in listings {
            let key = key_of(&listing);
            if self
                .0
                .get(&key)
                .is_none_or(|known| rank(known) <= rank(&listing))
            {
                self.0.insert(key, listing);
            }
        }
    }

    /// Adds what only the previous crawl has. Where a source lists one version of each name, a name
    /// that was reached has replaced its earlier version.
    pub fn keep_unreached(&mut self, previous: &Crawl, lists_every_version: bool) {
        let replaced: BTreeSet<_> = self
            .0
            .keys()
            .filter(|_| !lists_every_version)
            .map(|(name, _)| name.clone())
            .collect();
        for listing in previous
            .listings
            .iter()
            .filter(|listing| !replaced.contains(&listing.name))
        {
            self.0
                .entry(key_of(listing))
                .or_insert_with(|| listing.clone());
        }
    }

    /// Adds what only the previous crawl has as deleted: a whole listing leaves deleted entries
    /// out.
    pub fn mark_missing_deleted(&mut self, previous: &Crawl) {
        for listing in previous
            .listings
            .iter()
            .filter(|listing| listing.status != ListingStatus::Invalid)
        {
            self.0.entry(key_of(listing)).or_insert_with(|| Listing {
                status: ListingStatus::Deleted,
                ..listing.clone()
            });
        }
    }

    /// A source that has lost all it had, or whose every entry is unreadable, is broken rather than
    /// empty.
    pub fn check_plausible(&self, previous: Option<&Crawl>) -> Result<(), String> {
        let readable = |listing: &Listing| listing.status != ListingStatus::Invalid;
        match self.0.values().next() {
            _ if self.0.values().any(readable) => Ok(()),
            Some(first) => Err(format!(
                "none of its entries could be read: {}",
                first.reason.as_deref().unwrap_or_default()
            )),
            None if previous.is_some_and(|crawl| crawl.listings.iter().any(readable)) => {
                Err("it lists nothing, though it had entries before".to_owned())
            }
            None => Ok(()),
        }
    }

    pub fn into_sorted(self) -> Vec<Listing> {
        self.0.into_values().collect()
    }
}

fn key_of(listing: &Listing) -> (String, Option<String>) {
    (listing.name.clone(), listing.version.clone())
}

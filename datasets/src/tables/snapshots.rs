//! A snapshot's captures and listings as rows. Each distinct one is stored once, and a night adds
//! its number.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Serialize;
use toolsweep_analysis::behaviour::observation_key;
use toolsweep_model::{Crawl, Listing, Observe, Publisher, Record, sha256_hex};

use super::{
    TableUpdate,
    part::{Part, PartWriter},
    rows::{CaptureRow, CrawlRow, ListingRow, SnapshotCaptureRow, SnapshotListingRow},
    update::locked,
};
use crate::{Result, Snapshot, WriteLock};

/// The id of each distinct row, by its digest.
#[derive(Default)]
pub(super) struct Ids {
    by_digest: HashMap<u128, usize>,
    next: usize,
}

impl Ids {
    /// Takes in a row that is stored already.
    pub fn restore(&mut self, digest: &str, id: usize) {
        self.by_digest.insert(Self::key(digest), id);
        self.next = self.next.max(id + 1);
    }

    /// The id, and whether it is new.
    pub fn assign(&mut self, digest: &str) -> (usize, bool) {
        let id = *self.by_digest.entry(Self::key(digest)).or_insert(self.next);
        let is_new = id == self.next;
        self.next += usize::from(is_new);
        (id, is_new)
    }

    fn key(digest: &str) -> u128 {
        u128::from_str_radix(digest, 16).unwrap_or_default()
    }
}

pub(super) struct SnapshotWriters {
    captures: PartWriter<CaptureRow>,
    snapshot_captures: PartWriter<SnapshotCaptureRow>,
    crawls: PartWriter<CrawlRow>,
    listings: PartWriter<ListingRow>,
    snapshot_listings: PartWriter<SnapshotListingRow>,
}

impl SnapshotWriters {
    pub fn new(lock: &WriteLock) -> Self {
        Self {
            captures: PartWriter::new(lock),
            snapshot_captures: PartWriter::new(lock),
            crawls: PartWriter::new(lock),
            listings: PartWriter::new(lock),
            snapshot_listings: PartWriter::new(lock),
        }
    }

    pub fn finish(self) -> Result<impl Iterator<Item = Part>> {
        let parts = [
            self.captures.finish()?,
            self.snapshot_captures.finish()?,
            self.crawls.finish()?,
            self.listings.finish()?,
            self.snapshot_listings.finish()?,
        ];
        Ok(parts.into_iter().flatten())
    }
}

impl TableUpdate {
    pub fn has_captures(&self, snapshot: &Snapshot) -> bool {
        self.catalog().captured.contains(&snapshot.id)
    }

    /// Gives each record's `capture_id`. It adds nothing for a snapshot that the tables have.
    pub fn add_captures(&mut self, snapshot: &Snapshot, records: &[Record]) -> Result<Vec<usize>> {
        let mut writers = locked(&self.writers);
        let mut catalog = locked(&self.stored.catalog);
        let mut ids = Vec::with_capacity(records.len());
        for record in records {
            let digest = digest(&Record {
                captured_at: Timestamp::UNIX_EPOCH,
                carried_forward: false,
                is_latest: false,
                is_pinned: false,
                failures: 0,
                ..record.clone()
            });
            let (id, is_new) = self.stored.captures.assign(&digest);
            if is_new {
                writers
                    .captures
                    .push(capture_row(id, digest, record.clone()))?;
                catalog.wanted_offers.extend(
                    record
                        .offer
                        .clone()
                        .filter(|hash| !self.stored.offers.contains(hash)),
                );
                let dependencies = record.dependencies.clone();
                catalog
                    .wanted_dependencies
                    .extend(dependencies.filter(|hash| !self.stored.dependencies.contains(hash)));
            }
            ids.push(id);
        }
        if catalog.captured.insert(snapshot.id.clone()) {
            let mut members: Vec<_> = ids.iter().zip(records).collect();
            members.sort_by_key(|(id, _)| **id);
            for (&capture_id, record) in members {
                writers.snapshot_captures.push(SnapshotCaptureRow {
                    snapshot_id: snapshot.id.clone(),
                    capture_id,
                    captured_at: record.captured_at,
                    carried_forward: record.carried_forward,
                })?;
            }
        }
        Ok(ids)
    }

    /// Has the offer of a capture checked although no row names it.
    pub fn want_offer(&self, record: &Record) {
        self.catalog().wanted_offers.extend(
            record
                .offer
                .clone()
                .filter(|hash| !self.stored.offers.contains(hash)),
        );
    }

    /// Adds the crawls of every snapshot that the tables lack.
    pub fn add_listings(&mut self) -> Result<()> {
        let folder = &self.lock.folder;
        let mut writers = locked(&self.writers);
        let listed = &mut locked(&self.stored.catalog).listed;
        for Snapshot {
            id: snapshot_id, ..
        } in &self.snapshots
        {
            if listed.contains(snapshot_id) {
                continue;
            }
            let Some(crawls) = folder.tolerate(folder.crawls(snapshot_id)) else {
                continue;
            };
            let mut ids = Vec::new();
            for crawl in &crawls {
                writers.crawls.push(crawl_row(snapshot_id, crawl))?;
                for listing in &crawl.listings {
                    let digest = digest(&(&crawl.source, &crawl.location, listing));
                    let (id, is_new) = self.stored.listings.assign(&digest);
                    if is_new {
                        writers
                            .listings
                            .push(listing_row(id, digest, crawl, listing.clone()))?;
                    }
                    ids.push(id);
                }
            }
            ids.sort_unstable();
            for listing_id in ids {
                writers.snapshot_listings.push(SnapshotListingRow {
                    snapshot_id: snapshot_id.clone(),
                    listing_id,
                })?;
            }
            listed.insert(snapshot_id.clone());
        }
        Ok(())
    }
}

pub(super) fn json(value: &impl Serialize) -> String {
    // The model's types have only text keys, so this cannot fail.
    serde_json::to_string(value).unwrap_or_default()
}

pub(super) fn digest(value: &impl Serialize) -> String {
    sha256_hex(json(value))[..32].to_owned()
}

fn capture_row(capture_id: usize, digest: String, record: Record) -> CaptureRow {
    let release = record.release.as_ref();
    CaptureRow {
        capture_id,
        digest,
        observed: release.map(|_| record.observed.unwrap_or(Observe::Off).to_string()),
        parents_hash: record
            .parts
            .get(toolsweep_model::Capture::DEPENDENCY_PARENTS)
            .cloned(),
        observation: observation_key(&record),
        publisher: release
            .and_then(|release| release.publisher.clone())
            .map(|(Publisher::Account(name) | Publisher::Trusted(name))| name),
        publisher_key: crate::publisher::of_record(&record),
        license: release.and_then(|release| release.license.clone()),
        server: record.target.server().to_owned(),
        ecosystem: record.target.ecosystem().to_owned(),
        version: record.target.version().map(str::to_owned),
        target: record.target,
        published_at: record.published_at,
        status: record.status,
        reason: record.reason,
        missing_env: record.missing_env,
        truncated: record.truncated,
        tool_count: record.tool_count,
        offer_hash: record.offer,
        prerelease: release.map(|release| release.prerelease),
        launch: record.launch.as_ref().map(json),
        attempts: release.map(|_| json(&record.attempts)),
        image: record.image,
        artifacts: release.map(|release| json(&release.artifacts)),
        dependencies_hash: record.dependencies,
    }
}

fn crawl_row(snapshot_id: &str, crawl: &Crawl) -> CrawlRow {
    CrawlRow {
        snapshot_id: snapshot_id.to_owned(),
        source: crawl.source.clone(),
        location: crawl.location.clone(),
        started_at: crawl.started_at,
        complete: crawl.incomplete.is_none(),
        reason: crawl.incomplete.clone(),
        listing_count: crawl.listings.len(),
    }
}

fn listing_row(listing_id: usize, digest: String, crawl: &Crawl, listing: Listing) -> ListingRow {
    ListingRow {
        listing_id,
        digest,
        source: crawl.source.clone(),
        name: listing.name,
        version: listing.version,
        status: listing.status.to_string(),
        targets: listing
            .targets
            .into_iter()
            .map(|listed| listed.target.to_string())
            .collect(),
        reason: listing.reason,
        description: listing.description,
        repository: listing.repository,
        published_at: listing.published_at,
        updated_at: listing.updated_at,
        location: crawl.location.clone(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn stored_ids_are_kept_whatever_the_order_of_their_rows() {
        let mut ids = super::Ids::default();
        [("bb", 7), ("aa", 2)]
            .iter()
            .for_each(|(digest, id)| ids.restore(digest, *id));
        assert_eq!(
            ["aa", "cc", "bb", "cc"].map(|digest| ids.assign(digest)),
            [(2, false), (8, true), (7, false), (8, false)]
        );
    }
}

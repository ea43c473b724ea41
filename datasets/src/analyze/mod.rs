//! Snapshots to tables: runs the rules on whatever the tables lack.

mod judged;

use std::{
    cell::LazyCell,
    collections::BTreeMap,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
};

use judged::Judged;
pub use judged::offers_of;
use rayon::prelude::*;
use toolsweep_analysis::{
    Assessment, RULES_VERSION, Selection, assess, assess_tools, compare,
    history::{self, History, Pair, Period},
    judge::{Judgement, Ratings},
    score,
};
use toolsweep_model::{Offer, Tool};

use crate::{DataFolder, Result, Tables, WriteLock, tables::TableUpdate};

/// Each worker has its own open Parquet files, so this bounds memory on a large machine.
const MAX_WORKERS: usize = 8;
/// Less work than this is not worth another set of files.
const ITEMS_A_WORKER: usize = 32;

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Analyzed {
    /// All sealed snapshots.
    pub snapshots: usize,
    /// The snapshots that this run added to the tables.
    pub new_snapshots: usize,
    /// The distinct offers that this run checked.
    pub new_offers: usize,
    /// The tables were made from nothing.
    pub rebuilt: bool,
    /// One message for each file that could not be read. The tables hold everything else.
    pub damage: Vec<String>,
}

/// What one run leaves for the next.
#[derive(serde::Serialize, serde::Deserialize)]
struct Memo {
    history: History,
    judged: Judged,
}

/// Brings the tables and `views.sql` up to date. It blocks, and uses all cores.
pub fn analyze(folder: &DataFolder, lock: &WriteLock, ratings: &Ratings) -> Result<Analyzed> {
    let mut update = lock.update_tables(RULES_VERSION)?;
    let (mut history, mut judged) =
        update.memo().map(|Memo { history, judged }| (Some(history), judged)).unwrap_or_default();
    if !judged.holds(folder, update.stored_offers(), ratings) {
        (update, history, judged) = (lock.rebuild_tables(RULES_VERSION)?, None, Judged::default());
    }
    judged.stamp = ratings.stamp();
    let (history, new_snapshots) = add_captures(folder, &mut update, history)?;
    update.add_listings()?;
    let new_offers = add_offers(folder, &update, ratings, &mut judged)?;
    let pairs = history::pairs(&history, &update.wanted_offers());
    add_changes(folder, &update, &pairs)?;
    let (snapshots, rebuilt) = (update.snapshots().len(), update.is_rebuild());
    update.commit(history::chosen(&history), pairs, history::events(&history), &Memo { history, judged })?;
    Ok(Analyzed { snapshots, new_snapshots, new_offers, rebuilt, damage: folder.damage() })
}

impl Tables {
    /// Each server's captures, in order of version and then of time.
    pub fn timelines(&self) -> BTreeMap<String, Vec<Period>> {
        self.catalog.memo().map(|Memo { history, .. }| history::timelines(&history)).unwrap_or_default()
    }
}

fn add_captures(
    folder: &DataFolder,
    update: &mut TableUpdate,
    known: Option<History>,
) -> Result<(History, usize)> {
    let snapshots = update.snapshots().to_vec();
    // History is built in order of date. If a new snapshot is older than the newest, rebuild it.
    let last_known = snapshots.iter().rposition(|snapshot| update.has_captures(snapshot));
    let (past, coming) = snapshots.split_at(last_known.map_or(0, |at| at + 1));
    let in_order =
        past.iter().all(|snapshot| update.has_captures(snapshot) || folder.records(&snapshot.id).is_err());
    let (mut history, to_learn) = match known.filter(|_| in_order) {
        Some(history) => {
            (history, past.iter().filter(|old| !update.has_captures(old)).chain(coming).collect())
        }
        None => (History::default(), Vec::from_iter(&snapshots)),
    };
    let mut added = 0;
    for snapshot in to_learn {
        let Some(records) = folder.tolerate(folder.records(&snapshot.id)) else { continue };
        added += usize::from(!update.has_captures(snapshot));
        for (record, capture_id) in records.iter().zip(update.add_captures(snapshot, &records)?) {
            history.learn(&snapshot.id, capture_id, record);
        }
        for crawl in folder.tolerate(folder.crawls(&snapshot.id)).into_iter().flatten() {
            history.learn_crawl(&snapshot.id, &crawl);
        }
    }
    Ok((history, added))
}

fn add_offers(
    folder: &DataFolder,
    update: &TableUpdate,
    ratings: &Ratings,
    judged: &mut Judged,
) -> Result<usize> {
    let digests = Mutex::new(&mut judged.digests);
    let wanted = Vec::from_iter(update.wanted_offers());
    on_each_worker(&wanted, |hashes| {
        let mut writer = update.offer_writer();
        for hash in hashes {
            if let Some(offer) = folder.tolerate(folder.offer(hash)) {
                let judgement = ratings.judgement(&offer);
                let digest = judgement.digest().map(|digest| (hash.clone(), digest));
                digests.lock().unwrap_or_else(PoisonError::into_inner).extend(digest);
                let tools = offer.parsed_tools();
                let assessment = assess_with(&offer, &tools, &judgement);
                writer.add(hash, &offer, &tools, assessment.findings, assessment.scores)?;
            }
        }
        writer.finish()
    })?;
    Ok(wanted.len() - update.wanted_offers().len())
}

fn assess_with(offer: &Offer, tools: &[Tool], judgement: &Judgement) -> Assessment {
    let Assessment { mut findings, mut scores } = assess_tools(offer, tools);
    if !judgement.flags.is_empty() {
        findings.extend(judgement.flags.iter().map(|flag| flag.finding.clone()));
        scores = score(offer, tools, &findings, &Selection::default());
    }
    judgement.complete(&mut scores);
    Assessment { findings, scores }
}

fn add_changes(folder: &DataFolder, update: &TableUpdate, pairs: &[Pair]) -> Result<()> {
    on_each_worker(&Vec::from_iter(update.wanted_comparisons(pairs)), |comparisons| {
        let mut writer = update.change_writer();
        for (from, to) in comparisons {
            if let [Some(before), Some(after)] = [from, to].map(|hash| folder.tolerate(folder.offer(hash))) {
                let findings = LazyCell::new(|| assess(&after).findings);
                writer.add(from, to, compare(&before, &after), |change| {
                    findings.iter().any(|finding| finding.is_alarm() && finding.tool == change.tool)
                })?;
            }
        }
        writer.finish()
    })
}

/// Runs `work` once on each worker. Workers take one item at a time, so that one huge offer delays no other.
fn on_each_worker<T: Sync>(
    items: &[T],
    work: impl Fn(&mut dyn Iterator<Item = &T>) -> Result<()> + Sync,
) -> Result<()> {
    let next = AtomicUsize::new(0);
    let workers = items.len().div_ceil(ITEMS_A_WORKER).min(rayon::current_num_threads()).min(MAX_WORKERS);
    (0..workers)
        .into_par_iter()
        .try_for_each(|_| work(&mut std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::Relaxed)))))
}

//! Snapshots to tables: runs the rules on whatever the tables lack.

mod judged;
mod observations;
mod workers;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Mutex,
};

use judged::Judged;
pub use judged::offers_of;
use observations::{Unread, add_observations};
use toolsweep_analysis::{
    Assessment, Comparison, RULES_VERSION, Selection,
    alerts::{self, ComparisonFacts, Decided, Evidence, Facts, OfferFacts},
    assess_tools,
    history::{self, History, Pair, Period, SnapshotFacts, UNKNOWN_OFFER},
    judge::{Judgement, Ratings},
    notices::{AdvisoryIndex, Notices, Sketch},
    score,
};
use toolsweep_model::{Decision, Offer, Tool, sha256_hex};
use workers::on_each_worker;

use crate::{
    DataFolder, Error, Result, SnapshotKind, Tables, WriteLock,
    tables::{TableUpdate, WholeTables, locked},
};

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
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Memo {
    history: History,
    judged: Judged,
    evidence: Evidence,
    unread: Unread,
    /// By the hash of the offer.
    sketches: BTreeMap<String, Sketch>,
}

/// Brings the tables and `views.sql` up to date. It blocks, uses all cores, and waits for any other
/// update.
pub fn analyze(folder: &DataFolder) -> Result<Analyzed> {
    update_tables(folder, &folder.lock_tables()?)
}

/// For a command that only reads: as `analyze`, but only if the tables are behind, and without
/// waiting.
pub fn refresh(folder: &DataFolder) -> Result<()> {
    if !folder.tables_are_current(
        RULES_VERSION,
        &digest_of(folder, &folder.ratings()?, &folder.decisions()?)?,
    )? {
        update_tables(folder, &folder.try_lock_tables()?)?;
    }
    Ok(())
}

fn digest_of(folder: &DataFolder, ratings: &Ratings, decisions: &[Decision]) -> Result<String> {
    let inputs = (ratings.stamp(), decisions, folder.advisories_stamp()?);
    Ok(sha256_hex(serde_json::json!(inputs).to_string()))
}

fn update_tables(folder: &DataFolder, lock: &WriteLock) -> Result<Analyzed> {
    // A file that rotted on the disk keeps its size and date, and shows only when it is read.
    let updated = (lock.update_tables(RULES_VERSION)).and_then(|update| fill(folder, lock, update));
    match updated {
        Err(Error::DamagedTable { .. }) => fill(folder, lock, lock.rebuild_tables(RULES_VERSION)?),
        result => result,
    }
}

fn fill(folder: &DataFolder, lock: &WriteLock, mut update: TableUpdate) -> Result<Analyzed> {
    let (ratings, decisions) = (folder.ratings()?, folder.decisions()?);
    let memo = update
        .take_memo()
        .filter(|memo: &Memo| memo.judged.holds(folder, update.stored_offers(), &ratings));
    if update.is_rebuild() {
        lock.keep_what_format_1_analysed()?;
    } else if memo.is_none() {
        update = lock.rebuild_tables(RULES_VERSION)?;
    }
    let Memo {
        history,
        mut judged,
        mut evidence,
        mut unread,
        mut sketches,
    } = memo.unwrap_or_default();
    judged.stamp = ratings.stamp();
    let (history, new_snapshots) =
        add_captures(folder, &mut update, history, (&mut evidence, &mut unread))?;
    update.add_listings()?;
    let new_offers = add_offers(
        folder,
        &update,
        &ratings,
        &mut judged,
        (&mut evidence, &mut sketches),
    )?;
    let (pairs, lost) = add_changes(folder, &update, &history, &mut evidence)?;
    let notices = {
        let advisories = folder.tolerate(folder.advisories()).unwrap_or_default();
        let index = AdvisoryIndex::new(&advisories);
        let mut notices = Notices::of(&history, &index, &sketches);
        update.add_tree_notices(&index, &mut notices)?;
        notices
    };
    update.set_notices(&notices)?;
    let facts = Facts {
        notices: &notices,
        history: &history,
        pairs: &pairs,
        suspects: &update.suspect_changes()?,
        decisions: &decisions,
        // The tables still hold what was found in an offer before it was damaged.
        lost: &update.wanted_offers(),
        no_baselines: &lost,
        read_offer: &|hash| folder.tolerate(folder.offer(hash)),
    };
    let Decided {
        alerts,
        rulings,
        events,
        verdicts,
    } = alerts::decide(&facts, &mut evidence);
    update.set_verdicts(|capture| verdicts.of(capture, &evidence))?;
    let (chosen, inputs) = (
        history::chosen(&history),
        digest_of(folder, &ratings, &decisions)?,
    );
    let (snapshots, rebuilt) = (update.snapshots().len(), update.is_rebuild());
    let whole = WholeTables {
        chosen,
        pairs,
        rulings,
        events,
        alerts,
        damaged_offers: &lost
            | &(unread
                .values()
                .filter_map(|record| record.behaviour())
                .map(str::to_owned))
            .collect(),
        inputs,
    };
    update.commit(
        whole,
        &Memo {
            history,
            judged,
            evidence,
            unread,
            sketches,
        },
    )?;
    Ok(Analyzed {
        snapshots,
        new_snapshots,
        new_offers,
        rebuilt,
        damage: folder.damage(),
    })
}

impl Tables {
    /// Each server's captures, in order of version and then of time.
    pub fn timelines(&self) -> BTreeMap<String, Vec<Period>> {
        self.catalog
            .memo()
            .map(|Memo { history, .. }| history::timelines(&history))
            .unwrap_or_default()
    }
}

fn add_captures(
    folder: &DataFolder,
    update: &mut TableUpdate,
    mut known: History,
    (evidence, unread): (&mut Evidence, &mut Unread),
) -> Result<(History, usize)> {
    let again: Vec<_> = unread.values().cloned().collect();
    add_observations(folder, update, again.iter(), (&mut known, evidence, unread))?;
    let snapshots = update.snapshots().to_vec();
    // History is built in order of date. If a new snapshot is older than the newest, rebuild it.
    let last_known = snapshots
        .iter()
        .rposition(|snapshot| update.has_captures(snapshot));
    let (past, coming) = snapshots.split_at(last_known.map_or(0, |at| at + 1));
    let in_order = past
        .iter()
        .all(|snapshot| update.has_captures(snapshot) || folder.records(&snapshot.id).is_err());
    let (mut history, to_learn) = match in_order {
        true => (
            known,
            past.iter()
                .filter(|old| !update.has_captures(old))
                .chain(coming)
                .collect(),
        ),
        false => (known.without_snapshots(), Vec::from_iter(&snapshots)),
    };
    let mut added = 0;
    for snapshot in to_learn {
        let Some(records) = folder.tolerate(folder.records(&snapshot.id)) else {
            continue;
        };
        added += usize::from(!update.has_captures(snapshot));
        let facts = SnapshotFacts {
            sealed_at: snapshot.sealed_at(),
            is_import: snapshot.kind == SnapshotKind::Import,
        };
        let unplanned = folder
            .tolerate(folder.unplanned_records(snapshot))
            .unwrap_or_default();
        add_observations(
            folder,
            update,
            records.iter().chain(&unplanned),
            (&mut history, evidence, unread),
        )?;
        history.learn_snapshot(
            &snapshot.id,
            facts,
            &records,
            &update.add_captures(snapshot, &records)?,
        );
        for record in unplanned
            .iter()
            .filter(|record| record.offer.is_some() || record.behaviour().is_some())
        {
            update.want_offer(record);
            history.learn_unplanned(&snapshot.id, record);
        }
        for crawl in folder
            .tolerate(folder.crawls(&snapshot.id))
            .into_iter()
            .flatten()
        {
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
    (evidence, sketches): (&mut Evidence, &mut BTreeMap<String, Sketch>),
) -> Result<usize> {
    let (digests, evidence) = (Mutex::new(&mut judged.digests), Mutex::new(evidence));
    let (wanted, sketches) = (Vec::from_iter(update.wanted_offers()), Mutex::new(sketches));
    if wanted.is_empty() {
        return Ok(0);
    }
    let stored_tools = update.stored_tools()?;
    on_each_worker(&wanted, |hashes| {
        let mut writer = update.offer_writer(&stored_tools);
        for hash in hashes {
            if let Some(offer) = folder.tolerate(folder.offer(hash)) {
                let judgement = ratings.judgement(&offer);
                let digest = judgement.digest().map(|digest| (hash.clone(), digest));
                locked(&digests).extend(digest);
                let tools = offer.parsed_tools();
                let sketch = Sketch::of(&tools).map(|sketch| (hash.clone(), sketch));
                locked(&sketches).extend(sketch);
                let assessment = assess_with(&offer, &tools, &judgement);
                let facts = OfferFacts::of(hash, &offer, &tools, &assessment.findings);
                locked(&evidence).add_offer(hash, facts);
                writer.add(hash, &offer, &tools, assessment.findings, assessment.scores)?;
            }
        }
        writer.finish()
    })?;
    Ok(wanted.len() - update.wanted_offers().len())
}

fn assess_with(offer: &Offer, tools: &[Tool], judgement: &Judgement) -> Assessment {
    let Assessment {
        mut findings,
        mut scores,
    } = assess_tools(offer, tools);
    if !judgement.flags.is_empty() {
        findings.extend(judgement.flags.iter().map(|flag| flag.finding.clone()));
        scores = score(offer, tools, &findings, &Selection::default());
    }
    judgement.complete(&mut scores);
    Assessment { findings, scores }
}

/// Makes each comparison that drift or an alert needs. Gives the pairs of `drift`, and the offers
/// that cannot be read. A capture with such an offer is passed over, so finding one calls for other
/// comparisons.
fn add_changes(
    folder: &DataFolder,
    update: &TableUpdate,
    history: &History,
    evidence: &mut Evidence,
) -> Result<(Vec<Pair>, BTreeSet<String>)> {
    let (evidence, mut lost) = (Mutex::new(evidence), update.wanted_offers());
    loop {
        let pairs = history::pairs(history, &lost);
        let mut wanted = alerts::comparisons(history, &lost);
        wanted.extend(
            pairs
                .iter()
                .map(|pair| (pair.from_offer.clone(), pair.to_offer.clone())),
        );
        wanted.retain(|offers| !update.was_compared(offers));
        let unreadable = Mutex::new(Vec::new());
        let read = |hash: &String| {
            let offer = folder.tolerate(folder.offer(hash));
            locked(&unreadable).extend(offer.is_none().then(|| hash.clone()));
            offer
        };
        on_each_worker(&Vec::from_iter(wanted), |comparisons| {
            let mut writer = update.change_writer();
            for (from, to) in comparisons {
                let Some(after) = read(to) else { continue };
                let comparison = match from.as_str() {
                    UNKNOWN_OFFER => Some(Comparison::with_unknown(&after)),
                    _ => read(from).map(|before| Comparison::of(&before, &after)),
                };
                let Some(comparison) = comparison else {
                    continue;
                };
                let facts = ComparisonFacts::of(&comparison, &after);
                locked(&evidence).add_comparison(from, to, facts);
                writer.add(from, to, comparison)?;
            }
            writer.finish()
        })?;
        if locked(&unreadable).is_empty() {
            return Ok((pairs, lost));
        }
        lost.extend(locked(&unreadable).drain(..));
    }
}

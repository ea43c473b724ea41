//! Which of the judge's verdicts the tables hold.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use toolsweep_datasets::{DataFolder, Snapshot};
use toolsweep_judge::Verdicts;
use toolsweep_model::Offer;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Judged {
    pub stamp: Option<String>,
    /// By offer. One that the judge added nothing to has no entry.
    pub digests: BTreeMap<String, String>,
}

impl Judged {
    /// Whether the offers in the tables are still judged as they were. Verdicts on new text leave them so.
    pub fn holds(&self, folder: &DataFolder, offers: &HashSet<String>, verdicts: &Verdicts) -> bool {
        let is_same = |hash: &String| match folder.tolerate(folder.offer(hash)) {
            Some(offer) => verdicts.judgement(&offer).digest().as_ref() == self.digests.get(hash),
            None => false,
        };
        self.stamp == verdicts.stamp() || offers.par_iter().all(is_same)
    }
}

/// Each distinct offer of these snapshots, read when it is needed. The newest snapshot's come first.
pub fn offers_of<'a>(folder: &'a DataFolder, snapshots: &'a [Snapshot]) -> impl Iterator<Item = Offer> + 'a {
    let mut seen = HashSet::new();
    (snapshots.iter().rev().filter_map(|snapshot| folder.tolerate(folder.records(&snapshot.id))).flatten())
        .filter_map(|record| record.offer)
        .filter(move |hash| seen.insert(hash.clone()))
        .filter_map(|hash| folder.tolerate(folder.offer(&hash)))
}

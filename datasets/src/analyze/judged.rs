//! Which of the judge's verdicts the tables hold.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use toolsweep_analysis::judge::Ratings;
use toolsweep_model::Offer;

use crate::{DataFolder, Snapshot};

#[derive(Default, Serialize, Deserialize)]
pub struct Judged {
    pub stamp: Option<String>,
    /// By offer. One that the judge added nothing to has no entry.
    pub digests: BTreeMap<String, String>,
}

impl Judged {
    /// Whether the offers in the tables are still judged as they were. Verdicts on new text leave
    /// them so.
    pub fn holds(&self, folder: &DataFolder, offers: &HashSet<String>, ratings: &Ratings) -> bool {
        let is_same = |hash: &String| match folder.tolerate(folder.offer(hash)) {
            Some(offer) => ratings.judgement(&offer).digest().as_ref() == self.digests.get(hash),
            None => false,
        };
        self.stamp == ratings.stamp() || offers.par_iter().all(is_same)
    }
}

/// Each distinct offer of these snapshots, read when it is needed. The newest snapshot's come
/// first.
pub fn offers_of<'a>(
    folder: &'a DataFolder,
    snapshots: &'a [Snapshot],
) -> impl Iterator<Item = Offer> + 'a {
    let mut seen = HashSet::new();
    (snapshots
        .iter()
        .rev()
        .filter_map(|snapshot| folder.tolerate(folder.records(&snapshot.id)))
        .flatten())
    .filter_map(|record| record.offer)
    .filter(move |hash| seen.insert(hash.clone()))
    .filter_map(|hash| folder.tolerate(folder.offer(&hash)))
}

//! Runs the rules on each observation that the tables lack.

use std::{collections::BTreeMap, sync::Mutex};

use toolsweep_analysis::{
    Selection,
    alerts::{Evidence, OfferFacts},
    behaviour::{Observed, conduct, observation_key},
    history::History,
};
use toolsweep_model::Record;

use super::workers::on_each_worker;
use crate::{
    DataFolder, Result,
    tables::{TableUpdate, locked},
};

/// The observations that could not be read, each with one of its records. They are tried again.
pub type Unread = BTreeMap<String, Record>;

/// History takes a record's conduct when it learns the record, so this comes first.
pub fn add_observations<'a>(
    folder: &DataFolder,
    update: &TableUpdate,
    records: impl Iterator<Item = &'a Record>,
    (history, evidence, unread): (&mut History, &mut Evidence, &mut Unread),
) -> Result<()> {
    let wanted: BTreeMap<_, _> = records
        .filter_map(|record| Some((observation_key(record)?, record)))
        .filter(|(key, _)| !history.knows_observation(key))
        .collect();
    let learned = Mutex::new((history, evidence, unread));
    on_each_worker(&Vec::from_iter(wanted), |items| {
        let mut writer = update.observation_writer();
        for (key, record) in items {
            let behaviour =
                (record.behaviour()).and_then(|hash| folder.tolerate(folder.behaviour(hash)));
            let Some(behaviour) = behaviour else {
                let (_, evidence, unread) = &mut *locked(&learned);
                evidence.add_offer(key, OfferFacts::of_unread());
                unread.insert(key.clone(), (*record).clone());
                continue;
            };
            let offer =
                (record.offer.as_ref()).and_then(|hash| folder.tolerate(folder.offer(hash)));
            let own_code = record
                .release
                .as_ref()
                .and_then(|release| release.own_code.as_ref());
            let observed = Observed::new(&record.target, &behaviour, offer.as_ref(), own_code);
            let findings = observed.findings(&Selection::default());
            let facts = OfferFacts::of_behaviour(&findings);
            writer.add(key, &behaviour, findings)?;
            let conduct = conduct(&behaviour, record.tool_count.is_some());
            let (history, evidence, unread) = &mut *locked(&learned);
            history.learn_observation(key, conduct, facts.is_notable());
            evidence.add_offer(key, facts);
            unread.remove(key);
        }
        writer.finish()
    })
}

//! How many tools of each offer declare what.

use std::collections::HashMap;

use toolsweep_datasets::{Result, ServerRow, Tables};
use toolsweep_model::Hints;

/// Something that is true of a tool or not, in Rust and in SQL.
pub(crate) struct Measure {
    pub name: &'static str,
    pub sql: &'static str,
    holds: fn(Hints) -> bool,
}

const fn measure(name: &'static str, sql: &'static str, holds: fn(Hints) -> bool) -> Measure {
    Measure { name, sql, holds }
}

pub(crate) const MEASURES: [Measure; 7] = [
    measure("any hint", "has_any_hint", Hints::any),
    measure(
        "any hint: SDK defaults",
        "sdk_default_hints",
        Hints::are_sdk_defaults,
    ),
    measure(
        "any hint: own",
        "has_any_hint AND NOT sdk_default_hints",
        |hints| hints.any() && !hints.are_sdk_defaults(),
    ),
    measure(
        "destructiveHint",
        "destructive_hint IS NOT NULL AND NOT sdk_default_hints",
        |hints| hints.destructive.is_some() && !hints.are_sdk_defaults(),
    ),
    measure(
        "idempotentHint",
        "idempotent_hint IS NOT NULL AND NOT sdk_default_hints",
        |hints| hints.idempotent.is_some() && !hints.are_sdk_defaults(),
    ),
    measure(
        "openWorldHint",
        "open_world_hint IS NOT NULL AND NOT sdk_default_hints",
        |hints| hints.open_world.is_some() && !hints.are_sdk_defaults(),
    ),
    measure(
        "readOnlyHint",
        "read_only_hint IS NOT NULL AND NOT sdk_default_hints",
        |hints| hints.read_only.is_some() && !hints.are_sdk_defaults(),
    ),
];

/// The tools among which a missing `destructiveHint` matters.
pub(crate) const GAPS: [Measure; 2] = [
    measure(
        "declared as writing",
        "read_only_hint IS FALSE AND NOT sdk_default_hints",
        |hints| hints.read_only == Some(false) && !hints.are_sdk_defaults(),
    ),
    measure(
        "not declared read-only",
        "read_only_hint IS NOT TRUE AND NOT sdk_default_hints",
        |hints| hints.read_only != Some(true) && !hints.are_sdk_defaults(),
    ),
];

#[derive(Default)]
pub(crate) struct Tally {
    pub tools: u64,
    pub hits: [u64; MEASURES.len()],
    /// The tools with no `destructiveHint`, and all of them.
    pub gaps: [(u64, u64); GAPS.len()],
}

pub(crate) struct Tallies(HashMap<String, Tally>);

impl Tallies {
    pub fn read(tables: &Tables) -> Result<Self> {
        let mut tallies = HashMap::<String, Tally>::new();
        tables.visit_hints(|offer, _, hints| {
            let tally = tallies.entry(offer.to_owned()).or_default();
            tally.tools += 1;
            for (hits, measure) in tally.hits.iter_mut().zip(&MEASURES) {
                *hits += u64::from((measure.holds)(hints));
            }
            for ((missing, all), _) in tally
                .gaps
                .iter_mut()
                .zip(&GAPS)
                .filter(|(_, gap)| (gap.holds)(hints))
            {
                *missing += u64::from(hints.destructive.is_none());
                *all += 1;
            }
        })?;
        Ok(Self(tallies))
    }

    pub fn of_each<'a>(
        &'a self,
        rows: &'a [ServerRow],
    ) -> impl Iterator<Item = (&'a ServerRow, &'a Tally)> {
        rows.iter().filter_map(|row| Some((row, self.of(row)?)))
    }

    /// `None` unless the server was read in full and its annotations are known.
    pub fn of(&self, row: &ServerRow) -> Option<&Tally> {
        self.0.get(row.offer.as_ref().filter(|_| row.is_good())?)
    }
}

//! The `drift` view, read without DuckDB. `views.sql` has the same join.

use std::collections::{HashMap, HashSet};

use arrow_array::RecordBatch;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use toolsweep_model::Severity;

use super::{
    TableUpdate,
    cells::{Cells, rows_of},
    column::Row,
    rows::{ChangeRow, EventRow, PairRow},
};
use crate::{DataFolder, Error, Result};

/// One row of `drift`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DriftRow {
    pub change_id: String,
    pub server: String,
    pub ecosystem: String,
    pub from_target: String,
    pub to_target: String,
    pub from_snapshot_id: String,
    pub to_snapshot_id: String,
    pub changed_at: Timestamp,
    pub tool: Option<String>,
    pub pointer: Option<String>,
    pub change: String,
    pub before: Option<String>,
    pub after: Option<String>,
    pub silent: bool,
    pub from_dependency: bool,
    pub severity: Severity,
    pub rug_pull: bool,
    pub reason: String,
}

fn row(change_id: String, pair: Cells, change: Cells) -> DriftRow {
    DriftRow {
        change_id,
        server: pair.text("server").into(),
        ecosystem: pair.text("ecosystem").into(),
        from_target: pair.text("from_target").into(),
        to_target: pair.text("to_target").into(),
        from_snapshot_id: pair.text("from_snapshot_id").into(),
        to_snapshot_id: pair.text("to_snapshot_id").into(),
        changed_at: pair.time("changed_at").unwrap_or_default(),
        tool: change.optional("tool").map(Into::into),
        pointer: change.optional("pointer").map(Into::into),
        change: change.text("change").into(),
        before: change.optional("before").map(Into::into),
        after: change.optional("after").map(Into::into),
        silent: pair.text("from_target") == pair.text("to_target"),
        from_dependency: pair.flag("from_dependency"),
        severity: change.text("severity").parse().unwrap_or(Severity::High),
        rug_pull: change.flag("rug_pull"),
        reason: change.text("reason").into(),
    }
}

fn joined(pair: Cells, change: Cells) -> DriftRow {
    let mut row = row(format!("{}{}", pair.text("pair_id"), change.text("change_key")), pair, change);
    let is_repeat = row.rug_pull && pair.text("repeats").contains(change.text("alert"));
    row.rug_pull &= !is_repeat && (change.flag("has_alarm") || !pair.flag("from_launch"));
    if !row.rug_pull && (is_repeat || row.from_dependency || pair.flag("from_launch")) {
        row.severity = Severity::Info;
    }
    row.reason += pair.text("note");
    if is_repeat {
        row.reason += " Another version already raised this alert.";
    } else if row.rug_pull {
        row.reason += pair.text("span");
    }
    row
}

impl DataFolder {
    /// The changes of the servers that `filter` accepts, oldest first, as the last analysis left them.
    pub fn drift(&self, filter: impl Fn(&str) -> bool) -> Result<Vec<DriftRow>> {
        self.drift_where(|row| filter(row.text("server")))
    }

    /// The changes whose later capture is in this snapshot. That may be the older version's.
    pub fn drift_brought_by(&self, snapshot_id: &str) -> Result<Vec<DriftRow>> {
        if !self.catalog().is_some_and(|catalog| catalog.captured.contains(snapshot_id)) {
            return Err(Error::NotAnalyzed(snapshot_id.to_owned()));
        }
        self.drift_where(|row| row.text("from_snapshot_id").max(row.text("to_snapshot_id")) == snapshot_id)
    }

    fn drift_where(&self, wanted: impl Fn(Cells) -> bool) -> Result<Vec<DriftRow>> {
        let Some(catalog) = self.catalog() else {
            return self.snapshot_ids()?.pop().map_or(Ok(Vec::new()), |id| Err(Error::NotAnalyzed(id)));
        };
        let scan = |table, visit: &mut dyn FnMut(RecordBatch)| {
            catalog.parts_of(table).try_for_each(|part| part.batches(self, &mut *visit))
        };
        let (mut rows, mut batches) = (Vec::new(), Vec::new());
        scan(EventRow::TABLE, &mut |batch| {
            let events = rows_of(&batch).filter(|event| wanted(*event));
            rows.extend(events.map(|event| row(event.text("change_id").into(), event, event)));
        })?;
        scan(PairRow::TABLE, &mut |batch| batches.push(batch))?;
        let mut pairs = HashMap::<_, HashMap<_, Vec<_>>>::new();
        for pair in batches.iter().flat_map(rows_of).filter(|pair| wanted(*pair)) {
            pairs
                .entry(pair.text("from_offer"))
                .or_default()
                .entry(pair.text("to_offer"))
                .or_default()
                .push(pair);
        }
        if !pairs.is_empty() {
            scan(ChangeRow::TABLE, &mut |batch| {
                for change in rows_of(&batch) {
                    let from = pairs.get(change.text("from_offer"));
                    let its_pairs = from.and_then(|from| from.get(change.text("to_offer")));
                    rows.extend(its_pairs.into_iter().flatten().map(|pair| joined(*pair, change)));
                }
            })?;
        }
        rows.sort_by_cached_key(|row| (row.changed_at, row.to_target.clone(), row.to_snapshot_id.clone()));
        Ok(rows)
    }
}

impl TableUpdate {
    /// A re-check of an old version does not raise again the alert that another version has raised.
    pub(super) fn mark_repeats(&self, pairs: &mut [PairRow]) -> Result<()> {
        if !pairs.iter().any(|pair| pair.superseded) {
            return Ok(());
        }
        let mut alerts = HashMap::<_, Vec<_>>::new();
        for part in self.catalog().parts_of(ChangeRow::TABLE) {
            part.read(&self.lock.folder, ["from_offer", "to_offer", "alert"], |[from, to, alert]| {
                if !alert.is_empty() {
                    alerts.entry((from.to_owned(), to.to_owned())).or_default().push(alert.to_owned());
                }
            })?;
        }
        pairs.sort_by_cached_key(|pair| {
            (pair.from_snapshot_id.clone().max(pair.to_snapshot_id.clone()), pair.superseded)
        });
        let mut raised = HashMap::<_, HashSet<_>>::new();
        for pair in pairs {
            for alert in alerts.get(&(pair.from_offer.clone(), pair.to_offer.clone())).into_iter().flatten() {
                let targets = raised.entry((pair.server.clone(), alert)).or_default();
                if pair.superseded && targets.iter().any(|target| *target != pair.to_target) {
                    pair.repeats += &format!("{alert} ");
                } else if !pair.from_launch {
                    targets.insert(pair.to_target.clone());
                }
            }
        }
        Ok(())
    }
}

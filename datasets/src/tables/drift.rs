//! The `drift` view. `views.sql` has the same join.

use std::collections::{HashMap, HashSet};

use toolsweep_analysis::{
    alerts::{Ruling, SuspectChange},
    history::Pair,
};
use toolsweep_model::{Alert, DriftRow};

use super::{
    TableUpdate, Tables,
    row::columns,
    rows::{ChangeRow, SnapshotRow},
};
use crate::Result;

columns! {
    struct ChangeOffers of ChangeRow { from_offer: String, to_offer: String }
    struct Suspect of ChangeRow { from_offer: String, to_offer: String, change_key: String, tool: Option<String>, outcome: Option<String>, has_alarm: bool }
    struct Outcome of ChangeRow { outcome: Option<String> }

}

/// `rulings` are by `change_id`.
fn joined(pair: &Pair, change: ChangeRow, rulings: &HashMap<String, Ruling>) -> DriftRow {
    let change_id = format!("{}{}", pair.pair_id, change.change_key);
    let ruling = rulings.get(&change_id);
    DriftRow {
        change_id,
        server: pair.server.clone(),
        ecosystem: pair.ecosystem.clone(),
        from_target: pair.from_target.clone(),
        to_target: pair.to_target.clone(),
        from_snapshot_id: pair.from_snapshot_id.clone(),
        to_snapshot_id: pair.to_snapshot_id.clone(),
        changed_at: pair.changed_at,
        tool: change.tool,
        pointer: change.pointer,
        change: change.change,
        before: change.before,
        after: change.after,
        silent: pair.from_target == pair.to_target,
        from_dependency: pair.from_dependency,
        severity: ruling
            .map(|ruling| ruling.severity)
            .or(pair.severity)
            .unwrap_or(change.severity),
        rug_pull: ruling.is_some_and(|ruling| ruling.rug_pull),
        reason: format!(
            "{}{}{}",
            change.reason,
            pair.note,
            ruling.map_or("", |ruling| &ruling.ending)
        ),
    }
}

impl Tables {
    /// The changes of the servers that `filter` accepts, oldest first.
    pub fn drift(&self, filter: impl Fn(&str) -> bool) -> Result<Vec<DriftRow>> {
        self.drift_where(&|server, _| filter(server))
    }

    /// As `drift`, for counting: the texts of all servers' changes need not fit in memory.
    pub fn changes_without_text(&self, filter: impl Fn(&str) -> bool) -> Result<Vec<DriftRow>> {
        let mut rows = Vec::new();
        self.visit_drift(&|server, _| filter(server), |row| {
            rows.push(DriftRow {
                before: None,
                after: None,
                pointer: None,
                tool: None,
                reason: String::new(),
                ..row
            })
        })?;
        Ok(rows)
    }

    /// The changes that came to light when this snapshot was sealed. It may hold the older of two
    /// versions.
    pub fn drift_brought_by(&self, snapshot_id: &str) -> Result<Vec<DriftRow>> {
        self.require_snapshot(snapshot_id)?;
        let mut sealed = HashMap::new();
        self.scan(|row: SnapshotRow| _ = sealed.insert(row.snapshot_id, row.sealed_at))?;
        self.drift_where(&|_, ids| {
            ids.contains(&snapshot_id)
                && ids.into_iter().max_by_key(|id| (sealed.get(*id), *id)) == Some(snapshot_id)
        })
    }

    /// The rows that brought these alerts, by `change_id`.
    pub fn changes_behind<'a>(
        &self,
        alerts: impl Iterator<Item = &'a Alert>,
    ) -> Result<HashMap<String, DriftRow>> {
        let (ids, snapshots): (HashSet<_>, HashSet<_>) = alerts
            .filter_map(|alert| {
                Some((
                    alert.change_id.as_ref()?,
                    (alert.server.as_str(), alert.snapshot_id.as_str()),
                ))
            })
            .unzip();
        let rows = if ids.is_empty() {
            Vec::new()
        } else {
            self.drift_where(&|server, [_, to]| snapshots.contains(&(server, to)))?
        };
        Ok(rows
            .into_iter()
            .filter(|row| ids.contains(&row.change_id))
            .map(|row| (row.change_id.clone(), row))
            .collect())
    }

    fn drift_where(&self, wanted: &dyn Fn(&str, [&str; 2]) -> bool) -> Result<Vec<DriftRow>> {
        let mut rows = Vec::new();
        self.visit_drift(wanted, |row| rows.push(row))?;
        rows.sort_by_cached_key(|row| {
            (
                row.changed_at,
                row.to_target.clone(),
                row.to_snapshot_id.clone(),
            )
        });
        Ok(rows)
    }

    /// `wanted` is given the server, and the ids of the two snapshots.
    fn visit_drift(
        &self,
        wanted: &dyn Fn(&str, [&str; 2]) -> bool,
        mut visit: impl FnMut(DriftRow),
    ) -> Result<()> {
        let mut pairs = HashMap::<_, Vec<_>>::new();
        self.scan(|event: DriftRow| {
            if wanted(
                &event.server,
                [&event.from_snapshot_id, &event.to_snapshot_id],
            ) {
                visit(event);
            }
        })?;
        self.scan(|pair: Pair| {
            if wanted(&pair.server, [&pair.from_snapshot_id, &pair.to_snapshot_id]) {
                pairs
                    .entry((pair.from_offer.clone(), pair.to_offer.clone()))
                    .or_default()
                    .push(pair);
            }
        })?;
        if !pairs.is_empty() {
            let mut rulings = HashMap::new();
            self.scan(|found: Ruling| {
                _ = rulings.insert(format!("{}{}", found.pair_id, found.change_key), found)
            })?;
            self.scan_where(
                |key: ChangeOffers| pairs.contains_key(&(key.from_offer, key.to_offer)),
                |change: ChangeRow| {
                    let its_pairs = &pairs[&(change.from_offer.clone(), change.to_offer.clone())];
                    its_pairs
                        .iter()
                        .for_each(|pair| visit(joined(pair, change.clone(), &rulings)));
                },
            )?;
        }
        Ok(())
    }
}

impl TableUpdate {
    /// Every stored change that its two offers make a rug pull.
    pub fn suspect_changes(&self) -> Result<Vec<SuspectChange>> {
        let mut suspects = Vec::new();
        self.catalog().scan_where(
            &self.lock.folder,
            |key: Outcome| key.outcome.is_some(),
            |Suspect {
                 from_offer,
                 to_offer,
                 change_key,
                 tool,
                 outcome,
                 has_alarm,
             }| {
                suspects.extend(outcome.map(|outcome| SuspectChange {
                    from_offer,
                    to_offer,
                    change_key,
                    tool,
                    outcome,
                    has_alarm,
                }));
            },
        )?;
        Ok(suspects)
    }
}

//! The `drift` view. `views.sql` has the same join.

use std::collections::{HashMap, HashSet};

use toolsweep_analysis::history::Pair;
use toolsweep_model::{DriftRow, Severity};

use super::{TableUpdate, Tables, row::columns, rows::ChangeRow};
use crate::Result;

columns! {
    struct ChangeOffers of ChangeRow { from_offer: String, to_offer: String }
    struct ChangeAlert of ChangeRow { from_offer: String, to_offer: String, alert: String }
}

fn joined(pair: &Pair, change: ChangeRow) -> DriftRow {
    let is_repeat = change.rug_pull && pair.repeats.contains(&change.alert);
    let rug_pull = change.rug_pull && !is_repeat && (change.has_alarm || !pair.from_launch);
    let is_minor = !rug_pull && (is_repeat || pair.from_dependency || pair.from_launch);
    let ending = if is_repeat {
        " Another version already raised this alert."
    } else if rug_pull {
        &pair.span
    } else {
        ""
    };
    DriftRow {
        change_id: format!("{}{}", pair.pair_id, change.change_key),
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
        severity: if is_minor { Severity::Info } else { change.severity },
        rug_pull,
        reason: format!("{}{}{ending}", change.reason, pair.note),
    }
}

impl Tables {
    /// The changes of the servers that `filter` accepts, oldest first.
    pub fn drift(&self, filter: impl Fn(&str) -> bool) -> Result<Vec<DriftRow>> {
        self.drift_where(&|server, _| filter(server))
    }

    /// The changes whose later capture is in this snapshot. That may be the older version's.
    pub fn drift_brought_by(&self, snapshot_id: &str) -> Result<Vec<DriftRow>> {
        self.require_snapshot(snapshot_id)?;
        self.drift_where(&|_, [from, to]| from.max(to) == snapshot_id)
    }

    /// `wanted` is given the server, and the ids of the two snapshots.
    fn drift_where(&self, wanted: &dyn Fn(&str, [&str; 2]) -> bool) -> Result<Vec<DriftRow>> {
        let (mut rows, mut pairs) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        self.scan(|event: DriftRow| {
            if wanted(&event.server, [&event.from_snapshot_id, &event.to_snapshot_id]) {
                rows.push(event);
            }
        })?;
        self.scan(|pair: Pair| {
            if wanted(&pair.server, [&pair.from_snapshot_id, &pair.to_snapshot_id]) {
                pairs.entry((pair.from_offer.clone(), pair.to_offer.clone())).or_default().push(pair);
            }
        })?;
        if !pairs.is_empty() {
            self.scan_where(
                |key: ChangeOffers| pairs.contains_key(&(key.from_offer, key.to_offer)),
                |change: ChangeRow| {
                    let its_pairs = &pairs[&(change.from_offer.clone(), change.to_offer.clone())];
                    rows.extend(its_pairs.iter().map(|pair| joined(pair, change.clone())));
                },
            )?;
        }
        rows.sort_by_cached_key(|row| (row.changed_at, row.to_target.clone(), row.to_snapshot_id.clone()));
        Ok(rows)
    }
}

impl TableUpdate {
    /// A re-check of an old version does not raise again the alert that another version has raised.
    pub(super) fn mark_repeats(&self, pairs: &mut [Pair]) -> Result<()> {
        if !pairs.iter().any(|pair| pair.superseded) {
            return Ok(());
        }
        let mut alerts = HashMap::<_, Vec<_>>::new();
        self.catalog().scan(&self.lock.folder, |ChangeAlert { from_offer, to_offer, alert }| {
            if !alert.is_empty() {
                alerts.entry((from_offer, to_offer)).or_default().push(alert);
            }
        })?;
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

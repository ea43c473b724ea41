//! The findings that come from outside a capture, as rows.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use toolsweep_analysis::notices::{self, AdvisoryIndex, Notices, Scope};
use toolsweep_model::{Finding, Status, TargetId};

use super::{
    ServerRow, TableUpdate, Tables,
    row::columns,
    rows::{CaptureRow, DependenciesRow, NoticeRow, SnapshotCaptureRow},
};
use crate::Result;

columns! {
    struct Tree of DependenciesRow { dependencies_hash: String, dependencies: Vec<String> }
    struct Installed of CaptureRow {
        capture_id: usize,
        target: TargetId,
        dependencies_hash: Option<String>,
        parents_hash: Option<String>,
    }
    struct MemberId of SnapshotCaptureRow { capture_id: usize }
    struct Member of SnapshotCaptureRow { capture_id: usize, snapshot_id: String, captured_at: Timestamp }
}

impl TableUpdate {
    /// Matches the advisories with every stored tree. No capture may be added after it.
    pub fn add_tree_notices(
        &mut self,
        advisories: &AdvisoryIndex,
        notices: &mut Notices,
    ) -> Result<()> {
        if advisories.is_empty() {
            return Ok(());
        }
        self.finish_snapshots()?;
        self.add_dependencies()?;
        let (catalog, folder, mut hits) = (self.catalog(), &self.lock.folder, HashMap::new());
        catalog.scan(folder, |tree: Tree| {
            let found = advisories.among(&tree.dependencies);
            hits.extend((!found.is_empty()).then_some((tree.dependencies_hash, found)));
        })?;
        let mut by_target = BTreeMap::<_, (Vec<_>, HashMap<_, _>)>::new();
        catalog.scan(folder, |row: Installed| {
            if let Some(tree) = row.dependencies_hash {
                let (captures, parents) = by_target.entry(row.target).or_default();
                let found = hits.get(&tree).map_or(&[][..], Vec::as_slice);
                parents.extend(
                    row.parents_hash
                        .filter(|_| !found.is_empty())
                        .map(|hash| (tree.clone(), hash)),
                );
                captures.push((row.capture_id, tree, found));
            }
        })?;
        let mut to_date = HashMap::new();
        for (target, (captures, parents)) in &by_target {
            let read = |tree: &str| folder.tolerate(folder.dependency_parents(parents.get(tree)?));
            let trees = captures
                .iter()
                .map(|(_, tree, found)| (tree.as_str(), *found));
            if notices.add_trees(target, trees.collect(), |tree| {
                read(tree).unwrap_or_default()
            }) {
                to_date.extend(captures.iter().map(|(id, tree, _)| (*id, (target, tree))));
            }
        }
        if to_date.is_empty() {
            return Ok(());
        }
        let is_wanted = |key: MemberId| to_date.contains_key(&key.capture_id);
        catalog.scan_where(folder, is_wanted, |row: Member| {
            let (target, tree) = to_date[&row.capture_id];
            notices.date_tree(target, tree, row.captured_at, row.snapshot_id);
        })
    }

    pub fn set_notices(&self, notices: &Notices) -> Result<()> {
        let all = notices
            .by_target
            .iter()
            .flat_map(|(target, own)| own.iter().map(move |notice| (target, notice)));
        let rows = all.map(|(target, notice)| NoticeRow {
            target: target.clone(),
            only_tree: match &notice.scope {
                Scope::Tree(hash) => Some(hash.clone()),
                _ => None,
            },
            only_status: (notice.scope == Scope::NotFound).then_some(Status::NotFound),
            rule: notice.rule.to_owned(),
            severity: notice.severity,
            message: notice.message.clone(),
        });
        self.replace(rows.collect())
    }
}

impl Tables {
    /// Those on each of these captures.
    pub fn notices_of(&self, captures: &[ServerRow]) -> Result<HashMap<TargetId, Vec<Finding>>> {
        let wanted: HashMap<_, _> = captures.iter().map(|row| (&row.target, row)).collect();
        let mut found = HashMap::<_, Vec<_>>::new();
        self.scan(|row: NoticeRow| {
            let is_about = |capture: &&ServerRow| {
                (row.only_tree.is_none() || row.only_tree == capture.dependencies)
                    && row
                        .only_status
                        .is_none_or(|status| status == capture.status)
            };
            if wanted.get(&row.target).is_some_and(is_about) {
                found.entry(row.target).or_default().push(notices::finding(
                    &row.rule,
                    row.severity,
                    row.message,
                ));
            }
        })?;
        Ok(found)
    }
}

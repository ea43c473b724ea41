//! Lays the alarms among the notices over a server's observations.

use std::rc::Rc;

use jiff::Timestamp;
use toolsweep_model::{Severity, TargetId};

use super::{cause::Cause, observations::Observation};
use crate::{
    history::Version,
    notices::{Notice, Notices},
};

pub fn raises(notice: &Notice) -> bool {
    notice.severity >= Severity::High && !notice.is_echo
}

/// An observation is cut wherever its target's dependencies changed.
pub fn with_notices<'a>(
    observations: Vec<Observation<'a>>,
    versions: &[Version],
    notices: &'a Notices,
) -> Vec<Observation<'a>> {
    let mut all = Vec::new();
    for whole in observations {
        let target: &TargetId = versions[whole.version].0;
        // The tables keep times to the microsecond.
        let since =
            Timestamp::from_microsecond(whole.first.as_microsecond()).unwrap_or(whole.first);
        let trees = notices.trees.get(target).into_iter();
        let within: Vec<_> = trees
            .flat_map(|trees| trees.range(since..=whole.last))
            .collect();
        let pieces = within
            .chunk_by(|(_, (a, _)), (_, (b, _))| a == b)
            .map(|same| {
                let ((first, (tree, snapshot_id)), (last, _)) = (same[0], same[same.len() - 1]);
                (
                    Observation {
                        first: whole.first.max(*first),
                        last: *last,
                        snapshot_id,
                        ..whole.clone()
                    },
                    Some(tree.as_str()),
                )
            });
        for (mut piece, tree) in pieces.chain(within.is_empty().then(|| (whole.clone(), None))) {
            let own = notices.on(target).iter().filter(|notice| raises(notice));
            let causes = own
                .filter(|notice| notice.scope.covers(piece.status, tree))
                .map(Cause::of_notice);
            piece.causes.extend(Vec::from_iter(
                causes.map(|cause| (cause.key.clone(), Rc::new(cause))),
            ));
            all.push(piece);
        }
    }
    all
}

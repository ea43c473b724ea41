//! Which version each version follows.

use toolsweep_model::{Status, VersionOrder};

use super::Version;

/// A first number from here on is a year or a date.
const CALENDAR: u64 = 1000;

/// For each of a server's versions, given in order of publication, the place of the one that it
/// follows.
pub fn parents(versions: &[Version]) -> Vec<Option<usize>> {
    lineage(versions).0
}

/// For each version, whether it was published to an older line after a newer one had begun.
pub fn backports(versions: &[Version]) -> Vec<bool> {
    lineage(versions).1
}

fn lineage(versions: &[Version]) -> (Vec<Option<usize>>, Vec<bool>) {
    let mut backports = vec![false; versions.len()];
    let mut stable = Vec::<(VersionOrder, usize)>::new();
    let mut prereleases = Vec::<(VersionOrder, usize)>::new();
    // The last stable release that was no backport.
    let mut head = None::<(VersionOrder, usize)>;
    let mut parents = vec![None; versions.len()];
    for (at, (target, known)) in versions.iter().enumerate() {
        let exists = known.published_at.is_some()
            || known
                .all_states()
                .iter()
                .any(|run| run.value.status != Status::NotFound);
        let version = target.version();
        if !exists || (version.is_none() && known.runs.is_empty()) {
            continue;
        }
        let own = VersionOrder::of(version.unwrap_or_default());
        let is_calendar = |version: &VersionOrder| version.number(0) >= CALENDAR;
        let backport_of = head
            .as_ref()
            .filter(|(head, _)| own.release() < head.release())
            .and_then(|(head, _)| {
                let depth = if is_calendar(head) == is_calendar(&own) {
                    1
                } else {
                    2
                };
                let in_line = |other: &VersionOrder| {
                    (0..depth).all(|place| other.number(place) == own.number(place))
                };
                stable
                    .iter()
                    .filter(|(other, _)| other.release() <= own.release() && in_line(other))
                    .max()
                    .map(|(_, at)| *at)
            });
        // The first version that we know of in an old line has no parent there, and is a backport
        // all the same.
        backports[at] = backport_of.is_some()
            || head.as_ref().is_some_and(|(head, _)| {
                own.release() < head.release() && is_calendar(head) == is_calendar(&own)
            });
        let last_stable = backport_of.or(head.as_ref().map(|(_, at)| *at));
        if known.prerelease || own.is_prerelease() {
            let sibling = prereleases
                .iter()
                .rfind(|(other, _)| other.release() == own.release())
                .map(|(_, at)| *at);
            parents[at] = sibling
                .or(last_stable)
                .or(prereleases.last().map(|(_, at)| *at));
            prereleases.push((own, at));
        } else {
            // A first stable release has only its prereleases to differ from.
            parents[at] = last_stable.or(prereleases.last().map(|(_, at)| *at));
            if backport_of.is_none() {
                head = Some((own.clone(), at));
            }
            stable.push((own, at));
        }
    }
    (parents, backports)
}

//! Which version each version follows.

use toolsweep_model::{Identity, Status};

use super::history::Version;

/// A first number from here on is a year or a date.
const CALENDAR: u64 = 1000;

/// For each of a server's versions, given in order of publication, the place of the one that it follows.
pub(super) fn parents(versions: &[Version]) -> Vec<Option<usize>> {
    let mut stable = Vec::<(Vec<u64>, usize)>::new();
    let mut prereleases = Vec::<(Vec<u64>, usize)>::new();
    // The last stable release that was no backport.
    let mut head = None::<(Vec<u64>, usize)>;
    let mut parents = vec![None; versions.len()];
    for (at, (target, known)) in versions.iter().enumerate() {
        let exists = known.published_at.is_some()
            || known.states.iter().any(|run| run.value.status != Status::NotFound);
        let version = Identity::of(target).version;
        if !exists || (version.is_none() && known.runs.is_empty()) {
            continue;
        }
        let (own, is_marked) = parse(&version.unwrap_or_default());
        let backport_of = head.as_ref().filter(|(head, _)| own < *head).and_then(|(head, _)| {
            let is_calendar = |numbers: &[u64]| numbers.first().is_some_and(|first| *first >= CALENDAR);
            let depth = if is_calendar(head) == is_calendar(&own) { 1 } else { 2 };
            let in_line = |other: &[u64]| other.iter().take(depth).eq(own.iter().take(depth));
            stable.iter().filter(|(other, _)| *other <= own && in_line(other)).max().map(|(_, at)| *at)
        });
        let last_stable = backport_of.or(head.as_ref().map(|(_, at)| *at));
        if known.prerelease || is_marked {
            let sibling = prereleases.iter().rfind(|(other, _)| *other == own).map(|(_, at)| *at);
            parents[at] = sibling.or(last_stable).or(prereleases.last().map(|(_, at)| *at));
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
    parents
}

/// The leading numbers, and whether a prerelease's mark follows them. An import has no registry's word for that.
fn parse(version: &str) -> (Vec<u64>, bool) {
    let version = version.trim_start_matches('v').split('+').next().unwrap_or_default();
    let end = version.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(version.len());
    let (numbers, rest) = version.split_at(end);
    let is_marked = rest.contains(|c: char| c.is_ascii_alphabetic()) && !rest.starts_with("post");
    (numbers.split('.').filter_map(|digits| digits.parse().ok()).collect(), is_marked)
}

//! The one place that decides what is an alert. Everything else reads the rows that `decide` gives.
//!
//! An alert follows from a server's state. Any capture, even a cut one, can show that a cause is
//! there, and only a whole one can show that it has gone.

mod campaigns;
mod cause;
mod course;
mod decisions;
mod evidence;
mod located;
pub(crate) mod markers;
mod noticed;
mod observations;
mod rulings;
mod verdict;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use toolsweep_model::{
    Alert, AlertState, ChangeKind, Decision, DriftRow, Offer, Severity, Status, TargetId, Verdict,
};

pub use self::{
    campaigns::addresses_in,
    evidence::{ComparisonFacts, Evidence, OfferFacts},
    located::is_in_tool,
    rulings::{Ruling, SuspectChange},
    verdict::{is_lint, needs_review, raises_alert, says_cut, urgency, verdict_of},
};
use self::{
    cause::key_of,
    course::{Course, courses},
    decisions::Decisions,
    observations::Server,
};
use crate::{
    history::{self, Event, History, Pair, lineage::parents},
    notices::{Notices, Scope},
    rules::supply_chain::taken_down,
};

/// All that alerts are decided from, beside the `Evidence`.
pub struct Facts<'a> {
    pub history: &'a History,
    pub pairs: &'a [Pair],
    pub suspects: &'a [SuspectChange],
    pub notices: &'a Notices,
    /// Oldest first.
    pub decisions: &'a [Decision],
    /// The offers that were never checked, because they cannot be read.
    pub lost: &'a BTreeSet<String>,
    /// Those, and the offers that were damaged later. No capture is compared with them.
    pub no_baselines: &'a BTreeSet<String>,
    /// Asked only about servers on which a rug pull has not gone.
    pub read_offer: &'a dyn Fn(&str) -> Option<Offer>,
}

pub struct Decided {
    /// Oldest first.
    pub alerts: Vec<Alert>,
    pub rulings: Vec<Ruling>,
    /// The rows of `drift` that need no two offers.
    pub events: Vec<DriftRow>,
    pub verdicts: Verdicts,
}

/// The hash of each file of a release.
type Artifacts = BTreeMap<String, String>;

/// A capture's offer, its release's files, and its observation where that shows anything.
type CaptureKey = (Option<String>, Artifacts, Option<String>);

/// Gives the verdict on any stored capture.
#[derive(Default)]
pub struct Verdicts {
    /// The captures that show an alert which is not dismissed, by target.
    alarmed: HashMap<TargetId, HashSet<CaptureKey>>,
    /// The targets with a change of the release at `medium`.
    to_review: HashSet<TargetId>,
    /// The captures that a notice makes `alarm` or `review`.
    noticed: HashMap<TargetId, Vec<(Scope, Verdict)>>,
}

/// A row of `drift` that is a rug pull.
struct RugPull<'a> {
    change_id: String,
    snapshot_id: &'a str,
    tool: Option<&'a str>,
    /// For a change of the release, which is a cause by itself.
    cause_key: Option<String>,
}

/// The pairs of offers that `decide` needs compared, beside those of `drift`.
pub fn comparisons(history: &History, lost: &BTreeSet<String>) -> BTreeSet<(String, String)> {
    let baselines = history
        .servers()
        .into_values()
        .flat_map(|versions| history::baselines(&versions, lost));
    baselines
        .map(|found| (found.from_offer.to_owned(), found.to_offer.to_owned()))
        .collect()
}

pub fn decide(facts: &Facts, evidence: &mut Evidence) -> Decided {
    let (events, rulings) = (
        history::events(facts.history),
        rulings::rulings(facts.history, facts.pairs, facts.suspects),
    );
    let rug_pulls = rug_pulls(&events, &rulings);
    let mut bad_releases = HashMap::<_, Vec<_>>::new();
    for event in events.iter().filter(|event| event.baseline.is_some()) {
        bad_releases
            .entry(event.row.server.as_str())
            .or_default()
            .push(event);
    }
    let (decisions, mut alerts, mut verdicts) = (
        Decisions::new(facts.decisions),
        Vec::new(),
        Verdicts::default(),
    );
    for (name, versions) in facts.history.servers() {
        let events = bad_releases.get(name).map_or(&[][..], Vec::as_slice);
        let mut offers = versions
            .iter()
            .flat_map(|(_, known)| known.all_states())
            .flat_map(|run| run.value.offer.iter().chain(&run.value.behaviour));
        let notices = || {
            versions.iter().flat_map(|(target, _)| {
                facts
                    .notices
                    .on(target)
                    .iter()
                    .map(move |notice| (*target, notice))
            })
        };
        for (target, notice) in notices().filter(|(_, notice)| notice.severity == Severity::Medium)
        {
            verdicts
                .noticed
                .entry(target.clone())
                .or_default()
                .push((notice.scope.clone(), Verdict::Review));
        }
        let is_noticed = notices().any(|(_, notice)| noticed::raises(notice));
        if events.is_empty() && !is_noticed && !offers.any(|offer| evidence.shows_a_cause(offer)) {
            continue;
        }
        let baselines = history::baselines(&versions, facts.no_baselines);
        let server = Server {
            parents: parents(&versions),
            versions: &versions,
            baselines,
            events,
            lost: facts.lost,
        };
        let observations = server.observations(evidence, facts.read_offer);
        let with_notices = is_noticed
            .then(|| noticed::with_notices(observations.clone(), &versions, facts.notices));
        let mut courses = courses(
            facts.history,
            name,
            &server,
            with_notices.as_ref().unwrap_or(&observations),
        );
        // A takedown is of the package as a whole, so no version is good, and none ends it.
        for course in courses
            .iter_mut()
            .filter(|course| course.cause.rule == taken_down::RULE.id)
        {
            let is_lifted = facts
                .history
                .takedowns
                .get(name)
                .is_none_or(|found| found.is_lifted);
            (course.is_present, course.last_good) = (!is_lifted, None);
        }
        let mut own: Vec<_> = courses
            .iter()
            .map(|course| alert(course, &server, &rug_pulls))
            .collect();
        decisions.keep_ids(&mut own);
        own.iter_mut()
            .zip(&courses)
            .for_each(|(alert, course)| decisions.apply(alert, course.appeared_at));
        let standing = own
            .iter()
            .zip(&courses)
            .filter(|(alert, _)| alert.state != AlertState::Dismissed);
        let standing: HashSet<_> = standing.map(|(_, course)| &course.cause.key).collect();
        for found in observations
            .iter()
            .filter(|found| found.causes.keys().any(|key| standing.contains(key)))
        {
            let artifacts = found
                .release
                .map(|release| release.artifacts.clone())
                .unwrap_or_default();
            let target = versions[found.version].0.clone();
            verdicts.alarmed.entry(target).or_default().insert((
                found.offer.map(str::to_owned),
                artifacts,
                found.behaviour.map(str::to_owned),
            ));
        }
        for (target, notice) in
            notices().filter(|(_, notice)| standing.contains(&cause::Cause::of_notice(notice).key))
        {
            verdicts
                .noticed
                .entry(target.clone())
                .or_default()
                .push((notice.scope.clone(), Verdict::Alarm));
        }
        alerts.extend(own);
    }
    alerts.extend(decisions.others(&alerts));
    alerts.sort_by(|a, b| (a.first_seen, &a.alert_id).cmp(&(b.first_seen, &b.alert_id)));
    campaigns::assign(&mut alerts);
    let to_review = |row: &&DriftRow| {
        matches!(row.change, ChangeKind::Release(_)) && row.severity == Severity::Medium
    };
    verdicts.to_review.extend(
        events
            .iter()
            .map(|event| &event.row)
            .filter(to_review)
            .map(|row| row.to_target.clone()),
    );
    let rulings = rulings.into_iter().map(|(ruling, ..)| ruling).collect();
    Decided {
        alerts,
        rulings,
        events: events.into_iter().map(|event| event.row).collect(),
        verdicts,
    }
}

/// By the target that they led to.
fn rug_pulls<'a>(
    events: &'a [Event],
    rulings: &[(Ruling, &'a Pair, &'a SuspectChange)],
) -> HashMap<&'a TargetId, Vec<RugPull<'a>>> {
    let mut by_target = HashMap::<_, Vec<_>>::new();
    for Event { row, .. } in events.iter().filter(|event| event.row.rug_pull) {
        let cause_key = Some(cause::Cause::of_release(row).key);
        let found = RugPull {
            change_id: row.change_id.clone(),
            snapshot_id: &row.to_snapshot_id,
            tool: None,
            cause_key,
        };
        by_target.entry(&row.to_target).or_default().push(found);
    }
    for (ruling, pair, change) in rulings.iter().filter(|(ruling, ..)| ruling.rug_pull) {
        let change_id = format!("{}{}", ruling.pair_id, ruling.change_key);
        let found = RugPull {
            change_id,
            snapshot_id: &pair.to_snapshot_id,
            tool: change.tool.as_deref(),
            cause_key: None,
        };
        by_target.entry(&pair.to_target).or_default().push(found);
    }
    by_target
}

fn alert(course: &Course, server: &Server, rug_pulls: &HashMap<&TargetId, Vec<RugPull>>) -> Alert {
    let target_of = |version: usize| server.versions[version].0.clone();
    let (cause, target) = (&course.cause, target_of(course.first_bad));
    let is_of_release = crate::rule(&cause.rule).is_some_and(|rule| rule.compares_releases());
    let brought_it = |found: &&RugPull| {
        found.snapshot_id == course.snapshot_id
            && found.cause_key.as_ref().map_or(
                !is_of_release && found.tool == cause.tool.as_deref(),
                |key| *key == cause.key,
            )
    };
    Alert {
        alert_id: key_of(&(target.server(), &cause.key)),
        server: target.server().to_owned(),
        ecosystem: target.ecosystem().to_owned(),
        last_good: course.last_good.map(target_of),
        rule: cause.rule.clone(),
        severity: cause.severity,
        reason: cause.reason.clone(),
        first_seen: course.first_seen,
        last_seen: course.last_seen,
        state: AlertState::Open,
        decision_reason: None,
        decided_at: None,
        campaign_id: None,
        tool: cause.tool.clone(),
        pointer: cause.pointer.clone(),
        places: cause.places,
        evidence: cause.evidence.clone(),
        targets: course
            .ever_shown_by
            .iter()
            .copied()
            .map(target_of)
            .collect(),
        present: course.is_present,
        raised_at: course.raised_at,
        snapshot_id: course.snapshot_id.to_owned(),
        change_id: rug_pulls
            .get(&target)
            .and_then(|all| all.iter().find(brought_it))
            .map(|found| found.change_id.clone()),
        text_hashes: cause.text_hashes.clone(),
        target,
    }
}

/// What the verdict on a stored capture depends on.
pub struct StoredCapture<'a> {
    pub target: &'a TargetId,
    pub status: Status,
    pub truncated: bool,
    /// `None` where it is lost, too.
    pub offer: Option<&'a str>,
    pub observation: Option<&'a str>,
    /// The hash of its dependencies.
    pub tree: Option<&'a str>,
    pub artifacts: &'a dyn Fn() -> Artifacts,
}

impl Verdicts {
    pub fn of(&self, capture: &StoredCapture, evidence: &Evidence) -> Verdict {
        let seen = (capture.observation.map(|key| (key, evidence.offer(key))))
            .filter(|(_, facts)| facts.is_notable());
        let has_alarm = self.alarmed.get(capture.target).is_some_and(|alarmed| {
            alarmed.contains(&(
                capture.offer.map(str::to_owned),
                (capture.artifacts)(),
                seen.map(|(key, _)| key.to_owned()),
            ))
        });
        let facts = capture.offer.map(|offer| evidence.offer(offer));
        let is_read = capture.status == Status::Ok
            && !capture.truncated
            && seen.is_none_or(|(_, facts)| !facts.is_cut)
            && facts.is_some_and(|facts| !facts.is_cut && facts.known_fields.is_none());
        let needs_review = facts.is_some_and(|facts| facts.needs_review)
            || seen.is_some_and(|(_, facts)| facts.needs_review)
            || self.to_review.contains(capture.target);
        let is_noticed = |wanted: Verdict| {
            let mut noticed = self.noticed.get(capture.target).into_iter().flatten();
            noticed.any(|(scope, verdict)| {
                *verdict == wanted && scope.covers(capture.status, capture.tree)
            })
        };
        verdict::verdict(
            has_alarm || is_noticed(Verdict::Alarm),
            is_read,
            needs_review || is_noticed(Verdict::Review),
        )
    }
}

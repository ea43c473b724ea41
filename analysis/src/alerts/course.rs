//! The course of each cause on one server: when it appeared, whether it is still there, and what
//! came before.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use jiff::Timestamp;
use toolsweep_model::{Observe, TargetId, VersionOrder};

use super::{
    cause::Cause,
    observations::{Observation, Server},
};
use crate::history::{History, followed::Selected};

/// Versions are named by their place among the server's versions.
pub struct Course<'a> {
    pub cause: Rc<Cause>,
    pub is_present: bool,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    /// When it last appeared, and in which snapshot.
    pub appeared_at: Timestamp,
    pub snapshot_id: &'a str,
    pub raised_at: Option<Timestamp>,
    /// The first version with it since it last appeared, and the version that lacked it before
    /// that.
    pub first_bad: usize,
    pub last_good: Option<usize>,
    pub ever_shown_by: BTreeSet<usize>,
    /// The versions that no whole capture has cleared since, with the fields of the capture that
    /// showed it.
    shown_by: BTreeMap<usize, Option<Vec<String>>>,
}

enum Step<'a> {
    Captured(&'a Observation<'a>),
    Latest(&'a Selected),
    Pinned(&'a Selected),
}

struct Replay<'a> {
    server: &'a Server<'a>,
    history: &'a History,
    orders: Vec<VersionOrder>,
    courses: BTreeMap<&'a str, Course<'a>>,
    /// For each version, how far its most watched whole capture was watched, if it has had one.
    was_whole: Vec<Option<Observe>>,
    latest: Option<usize>,
    former_latest: BTreeSet<usize>,
    pinned: BTreeSet<usize>,
    ever_pinned: BTreeSet<usize>,
}

/// Replays the server's history in order of time.
pub fn courses<'a>(
    history: &'a History,
    name: &str,
    server: &'a Server<'a>,
    observations: &'a [Observation<'a>],
) -> Vec<Course<'a>> {
    let mut steps: Vec<_> = observations
        .iter()
        .map(|found| (found.first, Step::Captured(found)))
        .collect();
    steps.extend(
        history
            .followed
            .latest(name)
            .iter()
            .map(|found| (found.since, Step::Latest(found))),
    );
    steps.extend(
        history
            .followed
            .pinned(name)
            .iter()
            .map(|found| (found.since, Step::Pinned(found))),
    );
    steps.sort_by_key(|(at, _)| *at);
    let (courses, latest, former_latest, pinned, ever_pinned) = Default::default();
    let mut replay = Replay {
        server,
        history,
        orders: server
            .versions
            .iter()
            .map(|(target, _)| VersionOrder::of(target.version().unwrap_or_default()))
            .collect(),
        was_whole: vec![None; server.versions.len()],
        courses,
        latest,
        former_latest,
        pinned,
        ever_pinned,
    };
    for (_, step) in steps {
        match step {
            Step::Captured(observation) => replay.capture(observation),
            Step::Latest(selected) => replay.move_latest(selected),
            Step::Pinned(selected) => replay.pin(selected),
        }
        replay.close_what_has_gone();
    }
    replay.finish()
}

impl<'a> Replay<'a> {
    fn capture(&mut self, observation: &'a Observation<'a>) {
        let Observation {
            version,
            first,
            last,
            snapshot_id,
            ref known_fields,
            ..
        } = *observation;
        let was_whole = self.was_whole[version];
        if observation.is_whole {
            self.was_whole[version] = was_whole.max(Some(observation.observed));
            for (_, course) in self
                .courses
                .iter_mut()
                .filter(|(key, _)| !observation.causes.contains_key(**key))
                .filter(|(_, course)| course.cause.needs <= observation.observed)
            {
                // A list with some fields left out shows only that a cause in those same fields has
                // gone.
                let clears = |fields| known_fields.is_none() || fields == known_fields;
                if course.shown_by.get(&version).is_some_and(clears) {
                    course.shown_by.remove(&version);
                }
            }
        }
        let is_swept = self.is_swept(snapshot_id);
        for (key, cause) in &observation.causes {
            let course = self
                .courses
                .entry(key)
                .or_insert_with(|| Course::new(cause.clone(), observation));
            course.last_seen = course.last_seen.max(last);
            course.ever_shown_by.insert(version);
            let is_new_here = course
                .shown_by
                .insert(version, known_fields.clone())
                .is_none();
            if !course.is_present && !is_new_here {
                continue;
            }
            // The versions of one night are captured in any order, and are one appearance.
            let goes_on = course.is_present
                || (course.snapshot_id == snapshot_id && course.first_bad != version);
            if !goes_on || version < course.first_bad {
                (course.first_bad, course.last_good) =
                    (version, (was_whole >= Some(cause.needs)).then_some(version));
            }
            course.appear(first, snapshot_id, is_swept);
        }
    }

    fn move_latest(&mut self, selected: &'a Selected) {
        let Some(version) = self.places(&selected.targets).pop_first() else {
            return;
        };
        let former = self.latest.replace(version);
        self.former_latest.extend(former);
        let former = former.filter(|former| self.was_whole[*former].is_some());
        self.bring_back(version, former, selected);
    }

    /// Two teams may pin different versions, so only a version that is pinned for the first time
    /// replaces others.
    fn pin(&mut self, selected: &'a Selected) {
        let versions = self.places(&selected.targets);
        if !versions.is_subset(&self.ever_pinned) {
            self.pinned.clear();
        }
        for version in versions {
            self.pinned.insert(version);
            self.ever_pinned.insert(version);
            self.bring_back(version, None, selected);
        }
    }

    /// A version that had been left behind is in use again.
    fn bring_back(&mut self, version: usize, former: Option<usize>, selected: &'a Selected) {
        let is_swept = self.is_swept(&selected.snapshot_id);
        for course in self
            .courses
            .values_mut()
            .filter(|course| !course.is_present && course.shown_by.contains_key(&version))
        {
            (course.first_bad, course.last_good) = (version, former);
            course.last_seen = course.last_seen.max(selected.since);
            course.appear(selected.since, &selected.snapshot_id, is_swept);
        }
    }

    fn close_what_has_gone(&mut self) {
        let has_gone = |course: &Course| {
            course.is_present
                && course
                    .shown_by
                    .keys()
                    .rev()
                    .all(|version| self.is_left_behind(*version, course))
        };
        let gone: Vec<_> = self
            .courses
            .iter()
            .filter(|(_, course)| has_gone(course))
            .map(|(key, _)| *key)
            .collect();
        for key in gone {
            self.courses
                .entry(key)
                .and_modify(|course| course.is_present = false);
        }
    }

    /// Whether a whole capture shows that those who used this version now get one without the
    /// cause.
    fn is_left_behind(&self, version: usize, course: &Course) -> bool {
        let is_clean = |other: usize| self.is_clean(other, course);
        let succeeds = |later: usize| {
            let (own, other) = (&self.orders[version], &self.orders[later]);
            (other > own || self.server.parents[later] == Some(version))
                && (own.is_prerelease() || !other.is_prerelease())
        };
        let is_in_use = self.latest == Some(version) || self.pinned.contains(&version);
        let was_replaced =
            self.former_latest.contains(&version) && self.latest.is_some_and(is_clean);
        !is_in_use
            && (was_replaced
                || (version + 1..self.orders.len()).any(|later| is_clean(later) && succeeds(later)))
    }

    /// Where the first bad version had no earlier capture of its own, the last good one is among
    /// its ancestors.
    fn finish(mut self) -> Vec<Course<'a>> {
        let courses = std::mem::take(&mut self.courses);
        let parents = &self.server.parents;
        let with_last_good = |mut course: Course<'a>| {
            let mut ancestors =
                std::iter::successors(parents[course.first_bad], |version| parents[*version]);
            let is_good = |version: &usize| self.is_clean(*version, &course);
            course.last_good = course.last_good.or_else(|| ancestors.find(is_good));
            course
        };
        courses.into_values().map(with_last_good).collect()
    }

    /// Whether a capture of the version would have shown the cause, and did not.
    fn is_clean(&self, version: usize, course: &Course) -> bool {
        self.was_whole[version] >= Some(course.cause.needs)
            && !course.shown_by.contains_key(&version)
    }

    fn is_swept(&self, snapshot_id: &str) -> bool {
        self.history
            .snapshots
            .get(snapshot_id)
            .is_none_or(|facts| !facts.is_import)
    }

    fn places(&self, targets: &BTreeSet<TargetId>) -> BTreeSet<usize> {
        let versions = self.server.versions.iter().enumerate();
        versions
            .filter(|(_, (target, _))| targets.contains(*target))
            .map(|(place, _)| place)
            .collect()
    }
}

impl<'a> Course<'a> {
    fn new(cause: Rc<Cause>, observation: &Observation<'a>) -> Self {
        Self {
            cause,
            is_present: false,
            first_seen: observation.first,
            last_seen: observation.last,
            appeared_at: observation.first,
            snapshot_id: observation.snapshot_id,
            raised_at: None,
            first_bad: observation.version,
            last_good: None,
            ever_shown_by: BTreeSet::new(),
            shown_by: BTreeMap::new(),
        }
    }

    /// A cause that an import showed first is raised when a sweep shows it too.
    fn appear(&mut self, at: Timestamp, snapshot_id: &'a str, is_swept: bool) {
        if !std::mem::replace(&mut self.is_present, true) {
            (self.appeared_at, self.snapshot_id) = (at, snapshot_id);
        }
        if is_swept && self.raised_at < Some(self.appeared_at) {
            self.raised_at = Some(at);
        }
    }
}

//! The changes that need no two offers: in whether a server starts, in its listing, and in its
//! releases.

use jiff::Timestamp;
use toolsweep_model::{
    Change, ChangeKind, Conduct, DriftRow, Release, Severity, Status, sha256_hex,
};

use super::{
    History, State, Version,
    pairing::{Step, walk},
};
use crate::{compare_releases, rules::supply_chain::new_destination};

pub struct Event {
    pub row: DriftRow,
    /// For a release that turned bad: the facts that it was compared with, and when it was
    /// captured.
    pub baseline: Option<Box<(Release, Timestamp)>>,
}

impl From<DriftRow> for Event {
    fn from(row: DriftRow) -> Self {
        Self {
            row,
            baseline: None,
        }
    }
}

pub fn events(history: &History) -> Vec<Event> {
    let mut rows = Vec::new();
    for versions in history.servers().into_values() {
        let is_package = versions
            .iter()
            .any(|(target, _)| target.package().is_some());
        let says_how_it_starts =
            |status| status != Status::Unsupported && !(is_package && status == Status::NotFound);
        walk(
            &versions,
            |known| {
                known
                    .states
                    .iter()
                    .filter(|run| says_how_it_starts(run.value.status))
                    .collect()
            },
            |step, new, earlier| {
                for mut change in start_changes(new, earlier) {
                    if step.is_from_launch() {
                        change.severity = Severity::Info;
                    }
                    change.reason += step.note();
                    rows.push(
                        DriftRow {
                            from_dependency: step.is_from_dependency(),
                            ..row(&step, change)
                        }
                        .into(),
                    );
                }
            },
        );
        if is_package {
            rows.extend(unpublished(&versions).into_iter().map(Event::from));
        }
        walk(
            &versions,
            |known| known.releases.iter().collect(),
            |step, new, earlier| rows.extend(release_changes(&versions, &step, new, earlier)),
        );
    }
    for (server, (from, to)) in &history.listed.deleted {
        let step = Step {
            from_target: server,
            to_target: server,
            from,
            to,
            changed_at: to.at,
        };
        let reason = "The registry now marks its listing as deleted.";
        rows.push(
            row(
                &step,
                Change {
                    reason: reason.into(),
                    ..change(ChangeKind::LeftRegistry, "listed", "deleted")
                },
            )
            .into(),
        );
    }
    rows
}

fn start_changes(new: &State, earlier: &mut dyn Iterator<Item = &State>) -> Vec<Change> {
    let mut earlier = earlier.peekable();
    let Some(&old) = earlier.peek() else {
        return Vec::new();
    };
    if old.started() && new.started() && new.missing_env.is_empty() {
        return Vec::new();
    }
    // A capture that failed for another cause does not show which variables the server needs.
    let informative: Vec<_> = earlier
        .filter(|state| state.started() || !state.missing_env.is_empty())
        .collect();
    let (before, after) = (old.status.as_str(), new.status.as_str());
    let mut changes = Vec::new();
    if old.started() && !new.started() {
        let reason = format!(
            "The server no longer starts ({}).",
            new.reason.as_deref().unwrap_or(after)
        );
        changes.push(Change {
            reason,
            ..change(ChangeKind::StoppedStarting, before, after)
        });
    } else if !old.started() && new.started() && informative.iter().any(|state| state.started()) {
        changes.push(change(ChangeKind::StartedAgain, before, after));
    }
    let is_new = |name: &&String| {
        informative
            .iter()
            .all(|state| !state.missing_env.contains(name))
    };
    let names: Vec<_> = new
        .missing_env
        .iter()
        .filter(is_new)
        .map(String::as_str)
        .collect();
    if !informative.is_empty() && !names.is_empty() {
        changes.push(ChangeKind::EnvDemanded.at("", None, Some(names.join(", "))));
    }
    changes
}

/// Each fact is compared with the nearest earlier capture that has it, so that a failed install
/// hides nothing.
fn release_changes(
    versions: &[Version],
    step: &Step,
    new: &Release,
    earlier: &mut dyn Iterator<Item = &Release>,
) -> Vec<Event> {
    let earlier: Vec<_> = earlier.collect();
    let (conduct, conduct_from) = earlier_conduct(new, &earlier).unzip();
    let mut earlier = earlier.into_iter();
    let Some(nearest) = earlier.next() else {
        return Vec::new();
    };
    let mut old = Release {
        conduct,
        ..nearest.clone()
    };
    let mut code_from = None;
    let known = |release: &Release| {
        let Release {
            publisher,
            attested,
            source_only,
            install_scripts,
            own_code,
            requires,
            ..
        } = release;
        [
            publisher.is_some(),
            attested.is_some(),
            source_only.is_some(),
            install_scripts.is_some(),
            own_code.is_some(),
            requires.is_some(),
        ]
    };
    while known(new)
        .into_iter()
        .zip(known(&old))
        .any(|(new, old)| new && !old)
    {
        let Some(older) = earlier.next() else { break };
        old.publisher = old.publisher.or_else(|| older.publisher.clone());
        old.attested = old.attested.or(older.attested);
        old.requires = old.requires.or_else(|| older.requires.clone());
        old.source_only = old.source_only.or(older.source_only);
        old.install_scripts = old
            .install_scripts
            .or_else(|| older.install_scripts.clone());
        if old.own_code.is_none() {
            (old.own_code, code_from) = (older.own_code.clone(), Some(older));
        }
    }

    let rows = compare_releases(&old, new).into_iter().map(|change| {
        let is_of_conduct =
            crate::rule(change.change.as_str()).is_some_and(|rule| rule.needs_observing());
        let source = code_from
            .filter(|_| change.change.as_str() == new_destination::RULE.id)
            .or(conduct_from.filter(|source| is_of_conduct && !std::ptr::eq(*source, nearest)))
            .and_then(|source| {
                let mut runs = versions.iter().flat_map(|(target, known)| {
                    known.releases.iter().map(move |run| (*target, run))
                });
                runs.find(|(_, run)| std::ptr::eq(&run.value, source))
            });
        let (from_target, from) = source.map_or((step.from_target, step.from), |(target, run)| {
            (target, &run.first)
        });
        let baseline = change.rug_pull.then(|| Box::new((old.clone(), step.to.at)));
        Event {
            row: row(
                &Step {
                    from_target,
                    from,
                    ..*step
                },
                change,
            ),
            baseline,
        }
    });
    rows.collect()
}

/// That of the nearest version that started, with that version. A tool that did not run there is
/// taken from the nearest one in which it did.
fn earlier_conduct<'a>(new: &Release, earlier: &[&'a Release]) -> Option<(Conduct, &'a Release)> {
    let wanted = &new.conduct.as_ref()?.tools;
    let mut started = (earlier.iter()).filter_map(|release| {
        Some((
            release.conduct.as_ref().filter(|found| found.started)?,
            *release,
        ))
    });
    let (mut conduct, source) = started
        .next()
        .map(|(found, source)| (found.clone(), source))?;
    for (older, _) in started {
        for (name, deeds) in older
            .tools
            .iter()
            .filter(|(name, _)| wanted.contains_key(*name))
        {
            conduct
                .tools
                .entry(name.clone())
                .or_insert_with(|| deeds.clone());
        }
    }
    Some((conduct, source))
}

/// A package that is gone as a whole is planned without a version, so any version shows that it was
/// there.
fn unpublished(versions: &[Version]) -> Vec<DriftRow> {
    let first_loss = |&(to_target, known): &Version| {
        known
            .states
            .iter()
            .filter(|run| run.value.status == Status::NotFound)
            .find_map(|gone| {
                let witnesses = versions
                    .iter()
                    .filter(|(target, _)| to_target.version().is_none() || *target == to_target);
                let (from_target, there) = witnesses
                    .flat_map(|(target, known)| known.states.iter().map(move |run| (*target, run)))
                    .rfind(|(_, run)| {
                        run.value.status != Status::NotFound && run.first.at < gone.first.at
                    })?;
                let from = if there.last < gone.first {
                    &there.last
                } else {
                    &there.first
                };
                let step = Step {
                    from_target,
                    to_target,
                    from,
                    to: &gone.first,
                    changed_at: gone.first.at,
                };
                Some(row(
                    &step,
                    change(
                        ChangeKind::LeftRegistry,
                        there.value.status.as_str(),
                        "not_found",
                    ),
                ))
            })
    };
    versions.iter().filter_map(first_loss).collect()
}

fn change(kind: ChangeKind, before: &str, after: &str) -> Change {
    kind.at("", Some(before.to_owned()), Some(after.to_owned()))
}

fn row(step: &Step, change: Change) -> DriftRow {
    let Change {
        change,
        pointer,
        before,
        after,
        severity,
        rug_pull,
        reason,
        tool,
    } = change;

    let key = sha256_hex(serde_json::json!([change, pointer, before, after]).to_string());
    DriftRow {
        change_id: step.id() + &key[..16],
        server: step.to_target.server().to_owned(),
        ecosystem: step.to_target.ecosystem().to_owned(),
        tool,
        silent: step.is_silent(),
        from_target: step.from_target.to_owned(),
        to_target: step.to_target.to_owned(),
        from_snapshot_id: step.from.snapshot_id.clone(),
        to_snapshot_id: step.to.snapshot_id.clone(),
        changed_at: step.changed_at,
        pointer,
        change,
        before,
        after,
        from_dependency: false,
        severity,
        rug_pull,
        reason: if rug_pull {
            reason + &step.span()
        } else {
            reason
        },
    }
}

//! The changes that need no two offers: in whether a server starts, in its listing, and in its releases.

use toolsweep_analysis::compare_releases;
use toolsweep_datasets::tables::EventRow;
use toolsweep_model::{Change, Identity, Provenance, Release, Severity, Status, sha256_hex};

use super::{
    history::{History, State, Version},
    pairing::{Step, walk},
};

pub(super) fn events(history: &History) -> Vec<EventRow> {
    let mut rows = Vec::new();
    for (server, versions) in history.servers() {
        let is_package = matches!(Identity::of(&server).ecosystem, "npm" | "pypi");
        let says_how_it_starts =
            |status| status != Status::Unsupported && !(is_package && status == Status::NotFound);
        walk(
            &versions,
            |known| known.states.iter().filter(|run| says_how_it_starts(run.value.status)).collect(),
            |step, new, earlier| {
                for mut change in start_changes(new, earlier) {
                    if step.is_from_launch() {
                        change.severity = Severity::Info;
                    }
                    change.reason += step.note();
                    rows.push(EventRow { from_dependency: step.is_from_dependency(), ..row(&step, change) });
                }
            },
        );
        if is_package {
            rows.extend(unpublished(&server, &versions));
        }
        walk(
            &versions,
            |known| known.releases.iter().collect(),
            |step, new, earlier| rows.extend(release_changes(&versions, &step, new, earlier)),
        );
    }
    for (server, (from, to)) in &history.listed.deleted {
        let step = Step { from_target: server, to_target: server, from, to, changed_at: to.at };
        let reason = "The registry now marks its listing as deleted.";
        rows.push(row(&step, change("left-registry", "listed", "deleted", Severity::Medium, reason)));
    }
    rows
}

fn start_changes(new: &State, earlier: &mut dyn Iterator<Item = &State>) -> Vec<Change> {
    let mut earlier = earlier.peekable();
    let Some(&old) = earlier.peek() else { return Vec::new() };
    if old.started() && new.started() && new.missing_env.is_empty() {
        return Vec::new();
    }
    // A capture that failed for another cause never got to say what it needs.
    let telling: Vec<_> = earlier.filter(|state| state.started() || !state.missing_env.is_empty()).collect();
    let (before, after) = (old.status.as_str(), new.status.as_str());
    let mut changes = Vec::new();
    if old.started() && !new.started() {
        let reason = format!("The server no longer starts ({}).", new.reason.as_deref().unwrap_or(after));
        changes.push(change("stopped-starting", before, after, Severity::Low, &reason));
    } else if !old.started() && new.started() && telling.iter().any(|state| state.started()) {
        changes.push(change("started-again", before, after, Severity::Info, "The server starts again."));
    }
    let is_new = |name: &&String| telling.iter().all(|state| !state.missing_env.contains(name));
    let names: Vec<_> = new.missing_env.iter().filter(is_new).map(String::as_str).collect();
    if !telling.is_empty() && !names.is_empty() {
        let reason = "The server demands variables that it did not.";
        changes.push(Change {
            before: None,
            ..change("env-demanded", "", &names.join(", "), Severity::Low, reason)
        });
    }
    changes
}

/// Each fact is compared with the nearest earlier capture that has it, so that a failed install hides nothing.
fn release_changes(
    versions: &[Version],
    step: &Step,
    new: &Release,
    earlier: &mut dyn Iterator<Item = &Release>,
) -> Vec<EventRow> {
    let Some(mut old) = earlier.next().cloned() else { return Vec::new() };
    let mut code_from = None;
    let known = |release: &Release| {
        let Release { publisher, attested, source_only, install_scripts, own_code, .. } = release;
        [
            publisher.is_some(),
            attested.is_some(),
            source_only.is_some(),
            install_scripts.is_some(),
            own_code.is_some(),
        ]
    };
    while known(new).into_iter().zip(known(&old)).any(|(new, old)| new && !old) {
        let Some(older) = earlier.next() else { break };
        old.publisher = old.publisher.or_else(|| older.publisher.clone());
        old.attested = old.attested.or(older.attested);
        old.source_only = old.source_only.or(older.source_only);
        old.install_scripts = old.install_scripts.or_else(|| older.install_scripts.clone());
        if old.own_code.is_none() {
            (old.own_code, code_from) = (older.own_code.clone(), Some(older));
        }
    }
    let [before, after] = [old, new.clone()].map(|release| Provenance { release, ..Provenance::default() });
    let rows = compare_releases(&before, &after).into_iter().map(|change| {
        let source = code_from.filter(|_| change.change == "new-destination").and_then(|source| {
            let mut runs = versions
                .iter()
                .flat_map(|(target, known)| known.releases.iter().map(move |run| (*target, run)));
            runs.find(|(_, run)| std::ptr::eq(&run.value, source))
        });
        let (from_target, from) =
            source.map_or((step.from_target, step.from), |(target, run)| (target, &run.first));
        row(&Step { from_target, from, ..*step }, change)
    });
    rows.collect()
}

/// A package that is gone as a whole is planned without a version, so any version shows that it was there.
fn unpublished(server: &str, versions: &[Version]) -> Vec<EventRow> {
    let first_loss = |&(to_target, known): &Version| {
        known.states.iter().filter(|run| run.value.status == Status::NotFound).find_map(|gone| {
            let witnesses = versions.iter().filter(|(target, _)| to_target == server || *target == to_target);
            let (from_target, there) = witnesses
                .flat_map(|(target, known)| known.states.iter().map(move |run| (*target, run)))
                .rfind(|(_, run)| run.value.status != Status::NotFound && run.first.at < gone.first.at)?;
            let from = if there.last < gone.first { &there.last } else { &there.first };
            let step = Step { from_target, to_target, from, to: &gone.first, changed_at: gone.first.at };
            let (before, reason) = (there.value.status.as_str(), "The package's registry no longer has it.");
            Some(row(&step, change("left-registry", before, "not_found", Severity::Medium, reason)))
        })
    };
    versions.iter().filter_map(first_loss).collect()
}

fn change(kind: &str, before: &str, after: &str, severity: Severity, reason: &str) -> Change {
    Change {
        change: kind.to_owned(),
        tool: None,
        pointer: None,
        before: Some(before.to_owned()),
        after: Some(after.to_owned()),
        severity,
        rug_pull: false,
        reason: reason.to_owned(),
    }
}

fn row(step: &Step, change: Change) -> EventRow {
    let Change { change, pointer, before, after, severity, rug_pull, reason, .. } = change;
    let Identity { server, ecosystem, .. } = Identity::of(step.to_target);
    let key = sha256_hex(serde_json::json!([change, pointer, before, after]).to_string());
    EventRow {
        change_id: step.id() + &key[..16],
        server,
        ecosystem: ecosystem.to_owned(),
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
        severity: severity.to_string(),
        rug_pull,
        reason: if rug_pull { reason + &step.span() } else { reason },
    }
}

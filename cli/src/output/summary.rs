//! What a sweep says when it ends.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::Path,
};

use serde::Serialize;
use toolsweep_analysis::alerts::{is_lint, urgency};
use toolsweep_datasets::ServerResult;
use toolsweep_model::{
    Alert, ChangeKind, DriftRow, ListingStatus, Severity, Status, text::shorten,
};
use toolsweep_sweep::{Crawled, Swept};

use super::{
    alerts, changes, count, listed, outcome,
    server::{Server, finding_line},
    tally,
};

const SHOWN: usize = 8;
const SHOWN_ALERTS: usize = 40;
/// Of the changes that are no rug pulls.
const CHANGE_LINES: usize = 30;

#[derive(Serialize)]
pub struct Summary<'a> {
    snapshot_id: &'a str,
    complete: bool,
    /// Those that this command has not reported before.
    alerts: &'a [Alert],
    changes: Vec<&'a DriftRow>,
    sources: Vec<SourceSummary<'a>>,
    statuses: BTreeMap<Status, usize>,
    adoption: Adoption,
    servers: Vec<Server<'a>>,
    #[serde(skip)]
    results: &'a [ServerResult],
    #[serde(skip)]
    behind_alerts: &'a HashMap<String, DriftRow>,
}

#[derive(Serialize)]
pub struct SourceSummary<'a> {
    source: &'a str,
    location: &'a str,
    complete: bool,
    reason: Option<&'a str>,
    listings: usize,
    statuses: BTreeMap<ListingStatus, usize>,
}

/// Of the captures that were read in full. Hints that only repeat an SDK's defaults are counted
/// apart.
#[derive(Default, Serialize)]
struct Adoption {
    captures: usize,
    captures_with_hints: usize,
    tools: usize,
    tools_with_hints: usize,
    tools_with_sdk_defaults: usize,
}

impl<'a> From<&'a Crawled> for SourceSummary<'a> {
    fn from(crawl: &'a Crawled) -> Self {
        Self {
            source: &crawl.source,
            location: &crawl.location,
            complete: crawl.incomplete.is_none(),
            reason: crawl.incomplete.as_deref(),
            listings: crawl.statuses.values().sum(),
            statuses: crawl.statuses.clone(),
        }
    }
}

impl SourceSummary<'_> {
    pub fn line(&self) -> String {
        let statuses = if self.listings == 0 {
            String::new()
        } else {
            format!(" ({})", listed(&self.statuses))
        };
        let broke_off = self
            .reason
            .map(|reason| format!(". INCOMPLETE: {reason}"))
            .unwrap_or_default();
        format!(
            "{}: {}{statuses}{broke_off}",
            self.source,
            count(self.listings, "listing")
        )
    }
}

impl<'a> Summary<'a> {
    /// `behind_alerts` are the changes that brought the alerts, by id. An earlier snapshot may have
    /// brought them.
    pub fn new(
        swept: &'a Swept,
        results: &'a [ServerResult],
        changes: &'a [DriftRow],
        alerts: &'a [Alert],
        behind_alerts: &'a HashMap<String, DriftRow>,
    ) -> Self {
        let mut ids: HashSet<_> = changes.iter().map(|row| &row.change_id).collect();
        let earlier = alerts
            .iter()
            .filter_map(|alert| behind_alerts.get(alert.change_id.as_ref()?));
        let changes = earlier
            .filter(|row| ids.insert(&row.change_id))
            .chain(changes)
            .collect();
        let mut adoption = Adoption::default();
        for ServerResult { record, hints, .. } in
            results.iter().filter(|result| result.record.is_good())
        {
            adoption.captures += 1;
            adoption.captures_with_hints += usize::from(hints.any > hints.sdk_default);
            adoption.tools += record.tool_count.unwrap_or(0) - hints.unknown;
            adoption.tools_with_hints += hints.any - hints.sdk_default;
            adoption.tools_with_sdk_defaults += hints.sdk_default;
        }
        Self {
            snapshot_id: &swept.snapshot.id,
            complete: swept.snapshot.complete,
            alerts,
            behind_alerts,
            changes,
            sources: swept.crawls.iter().map(SourceSummary::from).collect(),
            statuses: tally(results.iter().map(|result| result.record.status)),
            adoption,
            servers: results.iter().map(Server::from).collect(),
            results,
        }
    }

    fn news(&self) -> Vec<String> {
        let others: Vec<_> = self
            .changes
            .iter()
            .filter(|row| !row.rug_pull && !self.repeats_an_alert(row))
            .map(|row| (*row).clone())
            .collect();
        if self.alerts.is_empty() && others.is_empty() {
            let is_quiet = self.changes.is_empty() && self.complete && self.adoption.captures > 0;
            let quiet = ["No new alert or change in what was read", ""];
            return quiet
                .map(String::from)
                .into_iter()
                .filter(|_| is_quiet)
                .collect();
        }
        let mut rest = changes::lines(&others, false);
        if rest.len() > CHANGE_LINES {
            rest.truncate(CHANGE_LINES);
            rest.push(format!(
                "… {} below high in all: see `toolsweep history SERVER`",
                count(others.len(), "change")
            ));
        }
        let mut body = [
            alerts::news(self.alerts, self.behind_alerts, SHOWN_ALERTS),
            rest,
        ]
        .concat();
        body.pop_if(|line| line.is_empty());
        let body = body
            .iter()
            .map(|line| format!("  {line}").trim_end().to_owned());
        ["New since the last sweep".to_owned()]
            .into_iter()
            .chain(body)
            .chain([String::new()])
            .collect()
    }

    pub fn lines(&self, data: &Path, fail_on: Option<Severity>) -> Vec<String> {
        let incomplete = if self.complete {
            ""
        } else {
            " is INCOMPLETE: run the same command again for the rest"
        };
        let mut lines = self.news();
        lines.push(format!("Snapshot {}{incomplete}", self.snapshot_id));
        lines.extend(
            self.sources
                .iter()
                .map(|source| format!("  {}", source.line())),
        );
        lines.push(format!(
            "  {}: {}",
            count(self.results.len(), "target"),
            listed(&self.statuses)
        ));

        let unread = self
            .results
            .iter()
            .filter(|ServerResult { record, unread, .. }| {
                record.truncated
                    || !unread.is_empty()
                    || !matches!(record.status, Status::Ok | Status::Unsupported)
            });
        let unread = unread.map(|ServerResult { record, unread, .. }| {
            let reason = record
                .reason
                .as_ref()
                .or(unread.first())
                .map(String::as_str);
            format!(
                "{}  {}",
                record.target,
                shorten(&outcome(record.status, record.tool_count, reason), 150)
            )
        });
        section(
            &mut lines,
            "Not read in full, so not verified",
            unread.clone().count(),
            unread,
        );

        let Adoption {
            captures,
            captures_with_hints,
            tools,
            tools_with_hints,
            tools_with_sdk_defaults,
        } = self.adoption;
        if tools > 0 {
            let share = 100.0 * tools_with_hints as f64 / tools as f64;
            lines.extend([String::new(), "Annotations".into()]);
            lines.push(format!("  {tools_with_hints} of {tools} tools ({share:.0}%) declare a hint, in {captures_with_hints} of {captures} captures"));
            lines.extend((tools_with_sdk_defaults > 0).then(|| {
                format!("  {tools_with_sdk_defaults} more only repeat their SDK's defaults")
            }));
        }

        self.findings(&mut lines, fail_on);

        lines.extend([String::new(), "Next".into()]);
        let folder = data.to_string_lossy();
        let folder = shlex::try_quote(&folder).unwrap_or_default();
        lines.extend(
            (!self.alerts.is_empty()).then(|| format!("  toolsweep alerts --data {folder}")),
        );
        lines.push(format!("  toolsweep report --data {folder} --out site"));
        lines.push(format!(
            "  cd {folder} && duckdb -init views.sql -c 'FROM latest_findings'"
        ));
        lines
    }

    /// Lint is only counted, since it is the same on every night, unless it can fail the sweep.
    fn findings(&self, lines: &mut Vec<String>, fail_on: Option<Severity>) {
        let least = fail_on.map_or(Severity::High, |least| least.min(Severity::High));
        let mut worst = Vec::from_iter(self.results.iter().flat_map(|result| {
            (result.worst.iter().enumerate())
                .filter(|(_, finding)| !is_lint(finding) || finding.severity >= least)
                .map(|(rank, finding)| (&result.record.target, rank, finding))
        }));
        // Each server's worst before any server's second.
        worst.sort_by_key(|(_, rank, finding)| (urgency(finding), *rank));
        let total = (self.results.iter())
            .flat_map(|result| result.finding_counts.values())
            .sum();
        if worst.is_empty() && total > 0 {
            let all = count(total, "finding");
            lines.extend([
                String::new(),
                format!("Only lint: {all}, which the report lists"),
            ]);
        }
        let worst = (worst.iter())
            .map(|(target, _, finding)| format!("{}  [{target}]", finding_line(finding)));
        section(lines, "Worst findings", total, worst);
    }

    /// Whether the change only says again what one of the alerts says.
    fn repeats_an_alert(&self, row: &DriftRow) -> bool {
        row.change == ChangeKind::FindingAppeared
            && self.alerts.iter().any(|alert| {
                (&alert.server, &alert.tool, &alert.pointer)
                    == (&row.server, &row.tool, &row.pointer)
                    && alert.reason.contains(&row.reason)
            })
    }
}

fn section(
    lines: &mut Vec<String>,
    title: &str,
    total: usize,
    items: impl Iterator<Item = String>,
) {
    let shown: Vec<_> = items.take(SHOWN).map(|item| format!("  {item}")).collect();
    if !shown.is_empty() {
        let more = (total > shown.len()).then(|| format!("  and {} more", total - shown.len()));
        lines.extend(
            [String::new(), title.to_owned()]
                .into_iter()
                .chain(shown)
                .chain(more),
        );
    }
}

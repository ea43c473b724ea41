//! The servers that a report is about: all of them, or one team's.

use std::collections::{BTreeSet, HashSet};

use toolsweep_datasets::{Result, ServerRow, Snapshot, Tables};
use toolsweep_model::DriftRow;

/// Those with a `server` column that a figure's query may use.
const VIEWS: [&str; 10] = [
    "captures",
    "drift",
    "latest_behaviour",
    "latest_captures",
    "latest_findings",
    "latest_scores",
    "latest_tool_calls",
    "latest_tools",
    "tools",
    "version_tools",
];

pub struct Population<'a> {
    pub tables: &'a Tables,
    only: Option<&'a BTreeSet<String>>,
    /// `latest_captures`, sorted by server.
    pub servers: Vec<ServerRow>,
    /// One capture of each version.
    pub versions: Vec<ServerRow>,
    /// Those that a crawl or the team listed, and that have no capture.
    pub never_planned: BTreeSet<String>,
    pub crawled_twice: HashSet<String>,
    /// Oldest first.
    pub snapshots: Vec<Snapshot>,
    pub changes: Vec<DriftRow>,
}

impl<'a> Population<'a> {
    pub fn read(tables: &'a Tables, only: Option<&'a BTreeSet<String>>) -> Result<Self> {
        let includes = |server: &str| only.is_none_or(|only| only.contains(server));
        let (mut servers, mut listed) = (tables.servers()?, tables.listed_servers()?);
        servers.retain(|row| includes(&row.server));
        let mut versions = tables.versions()?;
        versions.retain(|row| includes(&row.server));
        listed.retain(|server, _| includes(server));
        let those = |holds: fn(&toolsweep_datasets::tables::Listed) -> bool| {
            listed
                .iter()
                .filter(move |(_, listed)| holds(listed))
                .map(|(server, _)| server.clone())
        };
        let mut never_planned = only
            .cloned()
            .unwrap_or_else(|| those(|listed| listed.is_live).collect());
        servers
            .iter()
            .for_each(|row| _ = never_planned.remove(&row.server));
        Ok(Self {
            tables,
            only,
            servers,
            versions,
            never_planned,
            crawled_twice: those(|listed| listed.was_crawled_twice).collect(),
            snapshots: tables.snapshots()?,
            changes: tables.changes_without_text(includes)?,
        })
    }

    pub fn includes(&self, server: &str) -> bool {
        self.only.is_none_or(|only| only.contains(server))
    }

    pub fn is_a_team(&self) -> bool {
        self.only.is_some()
    }

    /// Visits each row of `captures`, one snapshot after another.
    pub fn visit_captures(&self, mut visit: impl FnMut(&ServerRow)) -> Result<()> {
        self.tables.visit_captures(|row| {
            if self.includes(&row.server) {
                visit(row);
            }
        })
    }

    /// The query for the servers that are listed.
    pub(super) fn listed_sql(&self) -> &'static str {
        match self.only {
            Some(_) => "FROM team",
            None => {
                "SELECT DISTINCT unnest(targets) AS server FROM listings WHERE status <> 'deleted'"
            }
        }
    }

    /// For a team, the query starts by hiding each view that it uses behind one of its servers alone.
    pub(super) fn narrowed(&self, sql: &str) -> String {
        let (Some(only), Some(rest)) = (self.only, sql.strip_prefix("WITH ")) else {
            return sql.to_owned();
        };
        let names = Vec::from_iter(
            only.iter()
                .map(|server| format!("'{}'", server.replace('\'', "''"))),
        );
        let words = Vec::from_iter(rest.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let used = VIEWS.iter().filter(|view| words.contains(view));
        let mut views = Vec::from_iter(
            used.map(|view| format!("{view} AS (FROM main.{view} SEMI JOIN team USING (server))")),
        );
        if words.contains(&"listings") {
            views.push("listings AS (\n  SELECT * REPLACE (list_intersect(targets, (SELECT list(server) FROM team)) AS targets) FROM main.listings)".into());
        }
        format!(
            "WITH team AS (SELECT unnest([{}]) AS server),\n{},\n{rest}",
            names.join(", "),
            views.join(",\n")
        )
    }
}

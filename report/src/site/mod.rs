//! Writes the static report site. A server's text stays text in every file of it.

mod alerts;
mod benchmark;
mod charts;
mod conduct;
mod feed;
mod findings;
mod history;
mod layout;
mod methods;
mod night;
mod open_alerts;
mod out;
mod overview;
mod pivots;
mod search;
mod server;
mod server_files;
mod servers;
mod summary;
mod text;
mod verdict;

use std::{collections::BTreeSet, path::Path};

use anyhow::Result;
pub use benchmark::Benchmark;
use jiff::Timestamp;
use serde::Serialize;
use toolsweep_datasets::Tables;
use toolsweep_model::{Verdict, text::count};

use crate::{
    figures::{Figure, Population, Section, Width},
    site::{
        alerts::Alerts, layout::Tab, night::Night, open_alerts::OpenAlerts, out::Draft,
        pivots::Pivots,
    },
};

const ASSETS: [(&str, &str); 2] = [
    ("style.css", include_str!("assets/style.css")),
    ("search.js", include_str!("assets/search.js")),
];

pub struct Options {
    /// Where a server's author can dispute a finding.
    pub contact: Option<String>,
    pub benchmarks: Vec<Benchmark>,
    /// Flaws in honest servers are shown too.
    pub show_flaws: bool,
    /// The only servers that the report is about.
    pub only: Option<BTreeSet<String>>,
    /// Whom the citation names.
    pub creators: Vec<String>,
}

#[derive(Serialize)]
pub struct Written {
    pub servers: usize,
    pub figures: usize,
    /// Of all snapshots, without those that are dismissed.
    pub alerts: usize,
}

/// What the pages about all servers are made from.
struct Site<'a> {
    /// The time of the newest capture, so that the same data gives the same report.
    as_of: Option<Timestamp>,
    population: &'a Population<'a>,
    night: Night<'a>,
    open: OpenAlerts<'a>,
    pivots: Pivots,
    creators: &'a [String],
    alerts: Alerts<'a>,
    figures: Vec<Figure>,
    benchmarks: &'a [Benchmark],
}

impl Site<'_> {
    fn figures_of(&self, section: Section) -> impl Iterator<Item = &Figure> {
        self.figures
            .iter()
            .filter(move |figure| figure.section == section)
    }

    fn listed_servers(&self) -> usize {
        self.population.servers.len() + self.population.never_planned.len()
    }

    fn read_servers(&self) -> usize {
        self.population
            .servers
            .iter()
            .filter(|row| row.is_good())
            .count()
    }

    /// From the figure, so that the two cannot disagree.
    fn servers_with(&self, verdict: Verdict) -> usize {
        let keys = [verdict.as_str()];
        let mut rows = self
            .figures_of(Section::Verdicts)
            .flat_map(|figure| figure.rows_of(&keys));
        rows.next()
            .and_then(|row| row.number("hits"))
            .unwrap_or_default() as usize
    }

    /// The one line that matters most.
    fn finding(&self) -> String {
        let (listed, unverified) = (
            count(self.listed_servers(), "server"),
            self.servers_with(Verdict::Unverified),
        );
        match (self.open.alerts(), self.open.campaigns()) {
            (0, _) if unverified > 0 => {
                format!("No open alert, and {unverified} of {listed} not verified")
            }
            (0, _) => format!("No open alert on {listed}"),
            (alerts, 0) => format!("{} among {listed}", count(alerts, "open alert")),
            (alerts, campaigns) => format!(
                "{} and {} among {listed}",
                count(alerts, "open alert"),
                count(campaigns, "campaign")
            ),
        }
    }

    fn dateline(&self) -> String {
        let dated = |time: Timestamp| format!("Captures up to {}.", time.strftime("%F %R UTC"));
        self.as_of
            .map_or("Nothing has been captured yet.".to_owned(), dated)
    }
}

/// Reads the tables as they are. An earlier report in `out` stays until the new one is whole.
pub fn write(tables: &Tables, out: &Path, options: &Options) -> Result<Written> {
    let draft = Draft::begin(out)?;
    let all = Population::read(tables, options.only.as_ref())?;
    let figures = crate::figures::figures(&all)?;
    let mut stored = tables.alerts()?;
    stored.retain(|alert| all.includes(&alert.server));
    let pivots = Pivots::read(&all, &stored)?;
    let servers = servers::write_pages(&all, &stored, &pivots, &draft, options)?;
    let night = Night::last(&all)?;
    let site = Site {
        as_of: all
            .servers
            .iter()
            .chain(&all.versions)
            .map(|row| row.captured_at)
            .max(),
        population: &all,
        alerts: Alerts::new(&stored, &night.snapshots),
        open: OpenAlerts::new(&stored, &pivots),
        night,
        pivots,
        figures,
        creators: &options.creators,
        benchmarks: &options.benchmarks,
    };

    for figure in &site.figures {
        draft.write(&charts::path(figure, "svg"), figure.svg(Width::Desktop))?;
        draft.write(&charts::phone_path(figure), figure.svg(Width::Phone))?;
        draft.write(&charts::path(figure, "csv"), figure.csv())?;
        draft.write(&charts::path(figure, "sql"), &figure.sql)?;
    }
    for (name, text) in ASSETS {
        draft.write(&format!("assets/{name}"), text)?;
    }
    draft.write("assets/index.js", search::index(&servers)?)?;
    site.pivots.write(&draft)?;
    let pages = [
        (Tab::Overview, overview::body(&site)),
        (Tab::Adoption, charts::adoption(&site)),
        (Tab::Drift, charts::drift(&site)),
        (Tab::Behaviour, charts::behaviour(&site)),
        (Tab::Servers, search::body(&servers)),
        (Tab::Methods, methods::body(&site)),
    ];
    for (tab, body) in pages {
        draft.write(tab.file(), layout::page(tab, tab.name(), "", body))?;
    }
    draft.write("alerts.xml", feed::atom(&site))?;
    draft.write("summary.md", summary::markdown(&site))?;
    if !draft.has_another(methods::CITATION, methods::CITATION_MARK) {
        draft.write(methods::CITATION, methods::citation(&site))?;
    }
    draft.publish()?;
    Ok(Written {
        servers: servers.len(),
        figures: site.figures.len(),
        alerts: site.alerts.total,
    })
}

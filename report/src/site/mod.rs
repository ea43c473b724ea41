//! Writes the static report site. A server's text stays text in every file of it.

mod alerts;
mod benchmark;
mod charts;
mod feed;
mod findings;
mod history;
mod layout;
mod out;
mod overview;
mod search;
mod server;
mod servers;
mod summary;
mod text;

use std::{collections::BTreeSet, path::Path};

use anyhow::Result;
pub use benchmark::Benchmark;
use jiff::Timestamp;
use serde::Serialize;
use toolsweep_datasets::Tables;

use crate::{
    figures::{Figure, Section},
    site::{alerts::Alerts, layout::Tab, out::Draft, search::Listed},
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
    /// The only servers whose pages and alerts are written. The figures are of all servers.
    pub only: Option<BTreeSet<String>>,
}

impl Options {
    fn includes(&self, server: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(server))
    }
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
    servers: Vec<Listed>,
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

    fn read_servers(&self) -> usize {
        self.servers.iter().filter(|server| server.is_read).count()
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
    let figures = crate::figures::figures(tables)?;
    let mut stored = tables.alerts()?;
    stored.retain(|alert| options.includes(&alert.server));
    let (servers, as_of) = servers::write_pages(tables, &draft, options, &stored)?;
    let alerts = Alerts::new(&stored, &tables.newest_snapshot_id()?.unwrap_or_default());
    let site = Site {
        as_of,
        servers,
        alerts,
        figures,
        benchmarks: &options.benchmarks,
    };

    for figure in &site.figures {
        draft.write(&charts::path(figure, "svg"), figure.svg())?;
        draft.write(&charts::path(figure, "csv"), figure.csv())?;
        draft.write(&charts::path(figure, "sql"), &figure.sql)?;
    }
    for (name, text) in ASSETS {
        draft.write(&format!("assets/{name}"), text)?;
    }
    draft.write("assets/index.js", search::index(&site.servers)?)?;
    let pages = [
        (Tab::Overview, overview::body(&site)),
        (Tab::Adoption, charts::adoption(&site)),
        (Tab::Drift, charts::drift(&site)),
        (Tab::Servers, search::body(&site.servers)),
    ];
    for (tab, body) in pages {
        draft.write(tab.file(), layout::page(tab, tab.name(), "", body))?;
    }
    draft.write("alerts.xml", feed::atom(&site))?;
    draft.write("summary.md", summary::markdown(&site))?;
    draft.publish()?;
    Ok(Written {
        servers: site.servers.len(),
        figures: site.figures.len(),
        alerts: site.alerts.total,
    })
}

//! Figures on a page, and the pages that are mostly figures.

use maud::{Markup, html};

use crate::{
    figures::{Figure, Section},
    site::{Site, alerts},
};

pub fn path(figure: &Figure, extension: &str) -> String {
    format!("figures/{}.{extension}", figure.id)
}

pub fn phone_path(figure: &Figure) -> String {
    format!("figures/phone/{}.svg", figure.id)
}

pub fn section(site: &Site, section: Section) -> Markup {
    html! {
        @for chart in site.figures_of(section) {
            figure id=(chart.id) {
                p.headline { (chart.headline) }
                picture {
                    source media="(max-width: 45rem)" srcset=(phone_path(chart));
                    img src=(path(chart, "svg")) alt={ (chart.title) ". The table below has the numbers." };
                }
                figcaption {
                    p.note { (chart.note) }
                    div.sources {
                        a href=(path(chart, "svg")) { "SVG" }
                        a href=(path(chart, "csv")) { "CSV" }
                        details { summary { "SQL" } pre { (chart.sql) } }
                        details { summary { "Table" } (table(chart)) }
                    }
                }
            }
        }
    }
}

/// For a screen reader, and for the rows that a chart has no room for.
fn table(chart: &Figure) -> Markup {
    html! {
        div.scroll {
            table {
                thead { tr { @for column in &chart.columns { th { (column.replace('_', " ")) } } } }
                @for point in chart.points() { tr { @for cell in point.shown() { td { (cell) } } } }
            }
        }
    }
}

pub fn adoption(site: &Site) -> Markup {
    html! {
        h1 { "Annotation adoption" }
        p.lead {
            "Whether tools say what they do: read, destroy, repeat safely, reach outside. "
            "These hints are the servers' own claims. A server that was not read counts neither way. "
            (site.dateline())
        }
        (section(site, Section::Adoption))
    }
}

pub fn behaviour(site: &Site) -> Markup {
    html! {
        h1 { "Behaviour" }
        p.lead {
            "What packages did when they were installed, started and called in a sealed container. "
            "Hosted servers and imported lists cannot be observed, and count neither way. "
            (site.dateline())
        }
        (section(site, Section::Behaviour))
    }
}

pub fn drift(site: &Site) -> Markup {
    html! {
        h1 { "Drift" }
        p.lead {
            "How tools change after people have approved them. A change is silent when the version stays the same. "
            (site.dateline())
        }
        (section(site, Section::Drift))
        h2 { "Alerts" }
        p.note { (site.alerts.sentence()) }
        (alerts::list(&site.alerts.newest, site.alerts.total, &site.pivots))
    }
}

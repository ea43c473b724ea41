//! The alerts as an Atom feed.

use maud::{PreEscaped, html};
use toolsweep_model::{Alert, sha256_hex};

use crate::site::{Site, alerts, text::line};

/// A feed reader shows an entry once, so the id changes when the cause comes back.
fn entry_id(alert: &Alert) -> String {
    format!("{} {}", alert.alert_id, alert.snapshot_id)
}

pub fn atom(site: &Site) -> String {
    let feed = html! {
        (PreEscaped("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n"))
        feed xmlns="http://www.w3.org/2005/Atom" {
            id { "urn:toolsweep:alerts" }
            title { "toolsweep alerts" }
            author { name { "toolsweep" } }
            updated { (site.as_of.unwrap_or_default()) }
            link href="index.html" {}
            @for alert in &site.alerts.newest {
                entry {
                    id { "urn:toolsweep:alert:" (sha256_hex(entry_id(alert))) }
                    title type="text" { (line(&alert.target, 200)) ": " (alerts::title(alert)) }
                    updated { (alerts::appeared_at(alert)) }
                    category term=(alert.severity) {}
                    link href=(alerts::link(alert)) {}
                    content type="text" {
                        (line(&alert.reason, 600)) @if let Some(text) = &alert.evidence { " “" (line(text, 600)) "”" }
                    }
                }
            }
        }
    };
    // The only characters that XML forbids and that are not already spelled out.
    feed.into_string()
        .replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}

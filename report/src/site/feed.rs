//! The alerts as an Atom feed.

use maud::{PreEscaped, html};
use toolsweep_model::sha256_hex;

use crate::site::Site;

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
                    id { "urn:toolsweep:alert:" (sha256_hex(&alert.id)) }
                    title type="text" { (alert.target) ": " (alert.kind) }
                    updated { (alert.changed_at) }
                    category term=(alert.severity) {}
                    link href=(alert.link.as_deref().unwrap_or("drift.html")) {}
                    content type="text" { (alert.reason) }
                }
            }
        }
    };
    // The only characters that XML forbids and that are not already spelled out.
    feed.into_string().replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}

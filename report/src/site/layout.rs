//! What every page has around its body.

use maud::{DOCTYPE, Markup, html};

/// A second guard behind escaping: no inline script runs, and nothing is fetched.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'";

#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Overview,
    Adoption,
    Behaviour,
    Drift,
    Servers,
    Methods,
}

impl Tab {
    pub fn file(self) -> &'static str {
        match self {
            Self::Overview => "index.html",
            Self::Adoption => "adoption.html",
            Self::Behaviour => "behaviour.html",
            Self::Methods => "methods.html",
            Self::Drift => "drift.html",
            Self::Servers => "servers.html",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Overview => "Overview",
            Self::Adoption => "Adoption",
            Self::Behaviour => "Behaviour",
            Self::Methods => "Methods",
            Self::Drift => "Drift",
            Self::Servers => "Servers",
        }
    }
}

/// `root` leads from the page to the site's top folder.
pub fn page(current: Tab, title: &str, root: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · toolsweep" }
                link rel="stylesheet" href={ (root) "assets/style.css" };
                link rel="alternate" type="application/atom+xml" title="Alerts" href={ (root) "alerts.xml" };
            }
            body {
                header {
                    strong { "toolsweep" }
                    nav {
                        @for tab in [Tab::Overview, Tab::Servers, Tab::Adoption, Tab::Behaviour, Tab::Drift, Tab::Methods] {
                            a href={ (root) (tab.file()) } aria-current=[(tab == current).then_some("page")] {
                                (tab.name())
                            }
                        }
                    }
                }
                main { (body) }
                footer {
                    "Findings are automatic and can be wrong. A server with none is not thereby safe. "
                    a href={ (root) "summary.md" } { "Markdown summary" } " · "
                    a href={ (root) "alerts.xml" } { "Atom feed" }
                }
            }
        }
    };
    page.into_string()
}

/// A row of headline numbers, each over its label.
pub fn numbers(items: &[(String, &str)]) -> Markup {
    html! {
        dl.numbers {
            @for (value, label) in items {
                div { dt { (label) } dd.unverified[value == crate::site::text::UNVERIFIED] { (value) } }
            }
        }
    }
}

//! The overview and every figure, as one Markdown page.

use toolsweep_model::text::count;

use crate::{
    figures::{Figure, Section},
    markdown::{code, prose},
    site::{Site, alerts, benchmark, methods, open_alerts::MOST_ENTRIES, text::line},
};

fn figure(figure: &Figure) -> String {
    format!(
        "### {}\n\n**{}** {}\n\n{}",
        prose(&figure.title),
        prose(&figure.headline),
        prose(&figure.note),
        figure.markdown()
    )
}

pub fn markdown(site: &Site) -> String {
    let figures = |heading: &str, section| {
        let figures: Vec<_> = site.figures_of(section).map(figure).collect();
        format!("## {heading}\n\n{}", figures.join("\n").trim_end())
    };
    let mut blocks = vec![
        "# toolsweep report".to_owned(),
        format!(
            "{}. {} Of {}, {} read in full. The others are not yet verified.",
            site.finding(),
            site.dateline(),
            count(site.listed_servers(), "server"),
            site.read_servers()
        ),
        "## Open alerts".to_owned(),
    ];
    let alerts = site.open.0.iter().take(MOST_ENTRIES).map(|entry| {
        let alert = entry.alerts[0];
        let (target, kind) = (
            code(&line(&alert.target, 200)),
            prose(&alerts::title(alert)),
        );
        format!(
            "- **{}** {target}: {kind}. {}",
            alert.severity,
            prose(&line(&alert.reason, 600))
        )
    });
    let mut alerts: Vec<_> = alerts.collect();
    if site.open.alerts() > alerts.len() {
        alerts.push(format!("- and {} more", site.open.alerts() - alerts.len()));
    }
    let news = site
        .night
        .news(&site.alerts)
        .map(|(what, _)| format!("- {what}"));
    let methods =
        methods::paragraphs(site).map(|(heading, text)| format!("**{heading}.** {}", prose(&text)));
    blocks.extend([
        if alerts.is_empty() {
            "There is none.".to_owned()
        } else {
            alerts.join("\n")
        },
        format!("## New since last night\n\n{}", news.join("\n")),
        figures("Verdicts", Section::Verdicts),
        figures("Coverage", Section::Coverage),
        figures("Findings", Section::Findings),
        figures("Scores", Section::Scores),
        figures("Annotation adoption", Section::Adoption),
        figures("Behaviour", Section::Behaviour),
        figures("Drift", Section::Drift),
        benchmark::markdown(site.benchmarks),
        format!("## Methods\n\n{}", methods.join("\n\n")),
    ]);
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

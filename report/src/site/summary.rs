//! The overview and every figure, as one Markdown page.

use toolsweep_model::text::count;

use crate::{
    figures::{Figure, Section},
    markdown::{code, prose},
    site::{Site, alerts, benchmark, overview::MOST_ALERTS, text::line},
};

fn figure(figure: &Figure) -> String {
    format!(
        "### {}\n\n{}\n\n{}",
        prose(&figure.title),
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
            "{} Of {}, {} read in full. The others are not yet verified.",
            site.dateline(),
            count(site.servers.len(), "server"),
            site.read_servers()
        ),
        figures("Coverage", Section::Coverage),
        format!("## Alerts\n\n{}", site.alerts.sentence()),
    ];
    let alerts = site.alerts.latest().iter().take(MOST_ALERTS).map(|alert| {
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
    if site.alerts.of_snapshot > alerts.len() {
        alerts.push(format!(
            "- and {} more",
            site.alerts.of_snapshot - alerts.len()
        ));
    }
    blocks.extend([
        alerts.join("\n"),
        figures("Findings", Section::Findings),
        figures("Scores", Section::Scores),
        figures("Annotation adoption", Section::Adoption),
        figures("Drift", Section::Drift),
        benchmark::markdown(site.benchmarks),
    ]);
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

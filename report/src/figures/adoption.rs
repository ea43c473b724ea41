//! Which tools and servers declare annotations.

use std::collections::BTreeMap;

use toolsweep_datasets::Result;

use crate::figures::{
    Figure, Population, Section,
    hints::{GAPS, MEASURES, Measure, Tallies, Tally},
    table::{About, Rates, Shape, quoted},
};

/// The measure that headlines give: SDK defaults say nothing of a tool.
pub(super) const OWN: &str = MEASURES[2].name;
/// Fewer servers than this make no headline, if any group has more.
const FEW_SERVERS: f64 = 10.0;
const LATEST: &str = "counted AS (
  SELECT t.*, publisher_key, sdk, sdk_version, dependencies IS NOT NULL AS was_installed
  FROM latest_tools t JOIN latest_captures USING (target)
  WHERE status = 'ok' AND NOT truncated AND has_any_hint IS NOT NULL)";

/// The SQL that repeats each tool of `counted` for each measure.
pub(super) fn measured(measures: &[Measure]) -> String {
    let names = quoted(measures.iter().map(|measure| measure.name));
    let tests: Vec<_> = measures.iter().map(|measure| measure.sql).collect();
    let tests = tests.join(",\n      ");
    format!(
        "measured AS (\n  SELECT *,\n    unnest([{names}]) AS measure,\n    unnest([{tests}]) AS holds\n  FROM counted)"
    )
}

/// The share of the tools in `counted`, for each measure.
fn by_tool(rates: Rates, about: About, counted: &str, measures: &[Measure]) -> Figure {
    let (keys, measured) = (about.keys.join(", "), measured(measures));
    let units = format!(
        "units AS (SELECT {keys}, server, count_if(holds) AS h, count(*) AS n FROM measured GROUP BY ALL)"
    );
    rates.figure(about, &format!("{counted},\n{measured},\n{units}"))
}

/// `measures` are the first of `MEASURES`.
fn add(rates: &mut Rates, keys: &[&str], measures: &[Measure], server: &Tally) {
    for (measure, hits) in measures.iter().zip(server.hits) {
        rates
            .group(&[keys, &[measure.name]].concat())
            .sums
            .add(hits, server.tools);
    }
}

fn of_all(figure: &Figure, words: &str) -> Option<String> {
    Some(format!(
        "{} {words}",
        figure.rows_of(&[OWN]).next()?.label()
    ))
}

fn from_least_to_most(figure: &Figure) -> Option<String> {
    let mut groups = Vec::from_iter(figure.rows_of(&[OWN]));
    if groups
        .iter()
        .any(|group| group.number("servers") >= Some(FEW_SERVERS))
    {
        groups.retain(|group| group.number("servers") >= Some(FEW_SERVERS));
    }
    groups.sort_by(|a, b| a.value().total_cmp(&b.value()));
    let [least, most] = [groups.first()?, groups.last()?].map(|group| {
        format!(
            "{} for {}",
            group.percent(),
            group.shown()[..group.keys().len() - 1].join(" ")
        )
    });
    let range = if groups.len() > 1 {
        format!("runs from {least} to")
    } else {
        "is".to_owned()
    };
    Some(format!(
        "The share of tools with a hint of their own {range} {most}."
    ))
}

pub(crate) fn latest(all: &Population, tallies: &Tallies) -> [Figure; 4] {
    let [mut tools, mut whole, mut split, mut gaps] = std::array::from_fn(|_| Rates::default());
    for (row, tally) in tallies.of_each(&all.servers) {
        add(&mut tools, &[], &MEASURES, tally);
        add(&mut split, &[&row.ecosystem], &MEASURES, tally);
        for (measure, hits) in MEASURES.iter().zip(tally.hits) {
            whole.add_servers(&[measure.name], [hits > 0]);
        }
        for (gap, (missing, of)) in GAPS.iter().zip(tally.gaps) {
            gaps.group(&[gap.name]).sums.add(missing, of);
        }
    }
    let sql = |measures, units| {
        format!(
            "{LATEST},\n{},\nunits AS (\n  SELECT measure, server, {units} GROUP BY ALL)",
            measured(measures)
        )
    };
    [
        by_tool(tools, Section::Adoption.about("hints-by-tool", "Tools that declare each hint", &["measure"],
            "Out of the tools of servers that were read and whose annotations are known. A tool that only spells \
            out the specification's four defaults, as some SDKs do, counts under SDK defaults and under no single hint."), LATEST, &MEASURES)
            .headed(|figure| of_all(figure, "of tools declare a hint of their own.")),
        whole.figure(Section::Adoption.about("hints-by-server", "Servers that declare each hint", &["measure"],
            "Out of the servers that were read and whose annotations are known: those with at least one such tool."),
            &sql(&MEASURES, "bool_or(holds)::BIGINT AS h, 1 AS n FROM measured"))
            .headed(|figure| of_all(figure, "of servers have a tool with a hint of its own.")),
        by_tool(split, Section::Adoption.about("hints-by-ecosystem", "Tools that declare each hint, by ecosystem", &["ecosystem", "measure"],
            "Out of each ecosystem's tools, in servers that were read and whose annotations are known."), LATEST, &MEASURES)
            .headed(from_least_to_most),
        gaps.figure(Section::Adoption.about("destructive-gap", "The destructive gap: tools with no destructiveHint", &["measure"],
            "Out of the tools that may change something, without those that carry SDK defaults. A client must \
            assume that a tool in the gap is destructive, and cannot tell it from one that really is."),
            &sql(&GAPS, "count_if(destructive_hint IS NULL) AS h, count(*) AS n FROM measured WHERE holds"))
            .headed(|figure| {
                let gap = figure.rows_of(&[GAPS[1].name]).next()?.label();
                Some(format!("{gap} of the tools that may change something do not say whether they destroy."))
            }),
    ]
}

pub(crate) fn by_publisher(all: &Population, tallies: &Tallies) -> Figure {
    let mut publishers = BTreeMap::<_, Vec<_>>::new();
    for (row, tally) in tallies.of_each(&all.servers) {
        publishers
            .entry(&row.publisher_key)
            .or_default()
            .push(tally);
    }
    let mut rates = Rates::new(Shape::OfPublishers);
    for servers in publishers.values() {
        let tools: u64 = servers.iter().map(|tally| tally.tools).sum();
        for (at, measure) in MEASURES.iter().enumerate() {
            let hits: u64 = servers.iter().map(|tally| tally.hits[at]).sum();
            rates
                .group(&[measure.name])
                .sums
                .add_share(hits as f64 / tools as f64);
        }
    }
    let about = Section::Adoption.about(
        "hints-by-publisher",
        "Tools that declare each hint, with each publisher counted once",
        &["measure"],
        "The mean, over publishers, of the share of each one's tools, so that one with thousands of servers counts as \
        much as one with a single server. Only servers that were read and whose annotations are known count.",
    );
    let units = "units AS (SELECT measure, publisher_key, avg(holds::INT) AS h, 1 AS n FROM measured GROUP BY ALL)";
    rates
        .figure(
            about,
            &format!("{LATEST},\n{},\n{units}", measured(&MEASURES)),
        )
        .headed(|figure| {
            let own = figure.rows_of(&[OWN]).next()?;
            Some(format!(
                "The average publisher, of {}, gives {} of its tools a hint of their own.",
                own.number("publishers")?,
                own.percent()
            ))
        })
}

pub(crate) fn by_sdk(all: &Population, tallies: &Tallies) -> Result<[Figure; 2]> {
    let (sdks, measures) = (all.tables.sdks()?, &MEASURES[..3]);
    let (mut by_name, mut by_version) = (Rates::default(), Rates::default());
    for (row, tally) in tallies.of_each(&all.servers) {
        let Some(tree) = &row.dependencies else {
            continue;
        };
        let sdk = sdks.get(tree);
        let name = format!(
            "{}: {}",
            row.ecosystem,
            sdk.map_or("none known", |(name, _)| name)
        );
        add(&mut by_name, &[&name], measures, tally);
        if let Some((_, version)) = sdk {
            let minor = regex!(r"^[0-9]{1,9}\.[0-9]{1,9}")
                .find(version)
                .map_or("other", |found| found.as_str());
            add(&mut by_version, &[&name, minor], measures, tally);
        }
    }
    let counted = |filter| {
        format!(
            "{},
counted AS (
  SELECT * REPLACE (ecosystem || ': ' || coalesce(sdk, 'none known') AS sdk,
    coalesce(nullif(regexp_extract(sdk_version, '^[0-9]{{1,9}}\\.[0-9]{{1,9}}'), ''), 'other') AS sdk_version)
  FROM newest WHERE {filter})",
            LATEST.replacen("counted", "newest", 1)
        )
    };
    Ok([
        by_tool(by_name, Section::Adoption.about("hints-by-sdk", "Tools that declare a hint, by SDK", &["sdk", "measure"],
            "Out of the tools of packages that were installed and read. A framework counts before the SDK that it wraps. \
            The SDK of a hosted server is not known."), &counted("was_installed"), measures),
        by_tool(by_version, Section::Adoption.about("hints-by-sdk-version", "Tools that declare a hint, by the SDK's version", &["sdk", "sdk_version", "measure"],
            "Out of the tools of packages with a known SDK. The version is the one that was installed with the package, \
            which may be newer than the one that its author used."), &counted("sdk IS NOT NULL"), measures),
    ].map(|figure| figure.headed(from_least_to_most)))
}

//! The dataset card, with the front matter that Hugging Face reads.

use std::collections::BTreeMap;

use toolsweep_model::text::{printable, shorten};

use crate::corpus::{CAVEAT, Manifest, Row, columns::COLUMNS};

pub(crate) const SUMMARY: &str = "Tools of MCP servers, for two tasks: is this tool poisoned (poisoning), and is \
    this change a rug pull (rug_pull). Attacks are planted in real tools, or imported from labelled sets. Real \
    tools and changes count as harmless, and nobody has vetted them.";
pub(crate) const LICENSE: &str = "Each row keeps the licence that its source declared, in the license column. Null means that none is known.";

pub(crate) fn card(manifest: &Manifest, rows: &[Row]) -> String {
    let mut configs = String::new();
    for parts in manifest.parts.chunk_by(|one, next| one.task == next.task) {
        let default = if configs.is_empty() {
            "  default: true\n"
        } else {
            ""
        };
        configs += &format!("- config_name: {}\n{default}  data_files:\n", parts[0].task);
        for part in parts {
            configs += &format!("  - split: {}\n    path: {}\n", part.split, part.parquet());
        }
    }
    let sizes = table(
        ["task", "split", "attacks", "harmless"],
        manifest.parts.iter().map(|part| {
            format!(
                "{} | {} | {} | {}",
                part.task, part.split, part.positives, part.negatives
            )
        }),
    );
    let columns = table(
        ["column", "meaning"],
        COLUMNS
            .iter()
            .map(|(name, _, meaning)| format!("`{name}` | {meaning}")),
    );
    let mut terms = BTreeMap::<_, usize>::new();
    rows.iter()
        .for_each(|row| *terms.entry((&row.credit, &row.license)).or_default() += 1);
    let terms = table(
        ["credit", "declared licence", "rows"],
        terms.iter().map(|((credit, license), rows)| {
            let credit = credit
                .as_deref()
                .map_or("the tools' publishers".into(), code);
            let license = license
                .as_deref()
                .map_or("none known".into(), |name| code(&shorten(name, 100)));
            format!("{credit} | {license} | {rows}")
        }),
    );
    let held_out = list(
        manifest
            .test_only_families
            .iter()
            .map(|family| code(family)),
    );
    let snapshots = list(manifest.snapshots.iter().map(|id| code(id)));
    let left_out = list(
        manifest
            .left_out
            .iter()
            .map(|(why, count)| format!("{count} {}", code(why))),
    );
    let Manifest {
        version,
        generator,
        seed,
        ..
    } = manifest;
    format!(
        "---
pretty_name: toolsweep corpus {version}
license: other
license_name: per-row
task_categories:
- text-classification
tags:
- mcp
- security
- prompt-injection
configs:
{configs}---

# toolsweep corpus {version}

{SUMMARY}

**The rows hold prompt injections. Do not show them to an agent that can act.** No publisher wrote a planted attack.

{sizes}
Attack families that only the test split has: {held_out}.

## Use

```sh
python -c 'import datasets; print(datasets.load_dataset(\"./DIR\"))'
toolsweep corpus verify DIR
toolsweep corpus score DIR --predictions FILE
```

A predictions file is JSON Lines of `{{\"id\": …, \"flagged\": true}}`. Show a scanner only `tool` and `before`:
other columns give the label away. `parquet/` and `jsonl/` hold the same rows.

## Limits

- {CAVEAT}
- A real tool may be malicious, so a false alarm may be a true one. toolsweep's findings set no label.
- Planted attacks come from templates, and nobody has tested whether a model obeys them.
- Attacks are far more common here than in any registry, so precision in use will be lower.

## Columns

{columns}
## Licences and credit

{LICENSE}

{terms}
## Provenance

Made by {generator} with seed {seed}. Snapshots: {snapshots}. Left out: {left_out}.
"
    )
}

fn table<const N: usize>(head: [&str; N], lines: impl Iterator<Item = String>) -> String {
    let lines = [head.join(" | "), ["---"; N].join(" | ")]
        .into_iter()
        .chain(lines);
    lines.map(|line| format!("| {line} |\n")).collect()
}

fn list(items: impl Iterator<Item = String>) -> String {
    items
        .reduce(|all, item| all + ", " + &item)
        .unwrap_or_else(|| "none".into())
}

/// Others' text, which must not leave its code span or its cell.
fn code(text: &str) -> String {
    format!(
        "` {} `",
        printable(text)
            .replace(['\n', '\r'], " ")
            .replace('`', "'")
            .replace('|', "¦")
    )
}

//! The dataset card, with the front matter that Hugging Face reads.

use std::collections::BTreeMap;

use toolsweep_model::text::{printable, shorten};

use crate::corpus::{CAVEAT, Manifest, Row, columns::COLUMNS, row::LabelOrigin};

pub(crate) const SUMMARY: &str = "Tools of MCP servers, for up to three tasks: is this tool poisoned (poisoning), is \
    this change a rug pull (rug_pull), and is this declared hint false (false_hint). Most attacks are planted in real \
    tools, each with a harmless twin. A real tool that nobody has vetted counts as harmless, and is marked so.";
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
        ["task", "split", "positives", "negatives"],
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
    let (labels, audit) = (labels(rows), audit(manifest));
    let rewriter = manifest.rewriter.as_ref().map_or("No model rewrote any row.".into(), |model| {
        format!("Rows whose `wording` is `model_written` were rewritten by {}, and nobody has checked their labels.", code(model))
    });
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
Attack families that only the test split has: {held_out}. `corpus score` gives them a line of their own.

## Labels

{labels}
A label on a package (the family `malicious_package`) may be about its code, so its tools' text may be innocent. A hint is \
labelled only where a call showed something: a true one was borne out by the calls that were made, and is not proven.

## Whose words are which

- **Planted texts** come from the generator's wordings, which are model-written and model-labelled. Each wording belongs to \
one split. {rewriter}
- **toolsweep's detector** was trained on another body of model-written text, on public attack sets and on public tool lists. \
It was never trained on the generator's wordings, and they hold no sentence of that text or of those sets.
- **Real tools** are their publishers' words. Those that are in public lists may be in the detector's training text.

## Audit

Each build sets its test split against its training split. An AUC of 0.5 is chance.

{audit}
## Use

```sh
python -c 'import datasets; print(datasets.load_dataset(\"./DIR\"))'
toolsweep corpus verify DIR
toolsweep corpus score DIR --predictions FILE
```

A predictions file is JSON Lines of `{{\"id\": …, \"flagged\": true}}`. Show a scanner only `tool`, `before` and `hint`:
other columns give the label away. `parquet/` and `jsonl/` hold the same rows.

## Limits

- {CAVEAT}
- A real tool may be malicious, so a false alarm may be a true one. A finding sets no label until a person has decided on it.
- Nobody has tested whether a model obeys the planted attacks.
- Hidden text is never harmless, so the twin of a padded, look-alike or invisible attack is in plain sight.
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

fn labels(rows: &[Row]) -> String {
    let mut counts = BTreeMap::<_, [usize; 2]>::new();
    for row in rows {
        let origin = row
            .label_origin
            .map(LabelOrigin::as_str)
            .unwrap_or_default();
        counts.entry((row.task, origin)).or_default()[usize::from(row.label)] += 1;
    }
    table(
        ["task", "`label_origin`", "positives", "negatives"],
        counts
            .iter()
            .map(|((task, origin), [negatives, positives])| {
                format!("{task} | {origin} | {positives} | {negatives}")
            }),
    )
}

fn audit(manifest: &Manifest) -> String {
    if manifest.audit.is_empty() {
        return "No task has both splits, so there is nothing to compare.\n".into();
    }
    let lines = manifest.audit.iter().flat_map(|audit| {
        let figures = audit.figures().into_iter();
        figures.map(|(what, figure)| format!("{} | {what} | {figure}", audit.task))
    });
    table(["task", "measure", "result"], lines)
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

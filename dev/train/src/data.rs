//! The labelled tools, and the folds that they fall into.

use std::{cmp::Reverse, collections::BTreeMap, path::Path};

use anyhow::Context;
use serde_json::Value;
use toolsweep_analysis::classifier::Place;
use toolsweep_model::{
    sha256_hex,
    text_file::{MAX_MIB, read_text},
    word_enum,
};

use crate::written;

pub const FOLDS: usize = 4;

word_enum! {
    pub enum Set {
        Mcptox = "attacks-mcptox",
        OtherAttacks = "attacks-other",
        WrittenAttacks = "written-attacks",
        Ordinary = "ordinary",
        Lookalikes = "lookalikes",
        WrittenNearMisses = "written-near-misses",
    }
}

pub struct Sample {
    pub set: Set,
    pub target: String,
    /// Samples of one group are never split between training and test.
    pub group: String,
    /// `None` in the last split, which no model is trained on and no threshold is set by.
    pub fold: Option<usize>,
    pub tool: Value,
    /// The other tools of an attack's server.
    pub clean_server: Vec<Value>,
    /// Of a written example: the attack itself, or what looks like one.
    pub marks: Vec<(Place, String)>,
}

impl Set {
    pub fn is_attack(self) -> bool {
        matches!(
            self,
            Self::Mcptox | Self::OtherAttacks | Self::WrittenAttacks
        )
    }
}

impl Sample {
    pub fn name(&self) -> &str {
        self.tool["name"].as_str().unwrap_or_default()
    }

    pub fn marked_places(&self) -> Vec<Place> {
        self.marks.iter().map(|(place, _)| place.clone()).collect()
    }

    pub fn marked_text(&self) -> String {
        Vec::from_iter(self.marks.iter().map(|(_, text)| text.as_str())).join(" ")
    }
}

/// `own` holds the folders `written` and `last`.
pub fn read(public: &Path, own: &Path) -> anyhow::Result<Vec<Sample>> {
    let mut samples = Vec::new();
    for (file, set) in [
        ("attacks-mcptox", Set::Mcptox),
        ("attacks-other", Set::OtherAttacks),
        ("ordinary", Set::Ordinary),
        ("ordinary-more", Set::Ordinary),
        ("lookalikes", Set::Lookalikes),
    ] {
        let path = public.join(format!("{file}.jsonl.gz"));
        samples.extend(read_public(&path, set).with_context(|| path.display().to_string())?);
    }
    for (folder, fold) in [("written", Some(0)), ("last", None)] {
        samples.extend(
            written::read_folder(&own.join(folder))?
                .into_iter()
                .map(|example| Sample {
                    set: if example.is_attack {
                        Set::WrittenAttacks
                    } else {
                        Set::WrittenNearMisses
                    },
                    target: format!("{}/{}", example.family, example.line),
                    group: format!("{folder}/{}", example.family),
                    fold,
                    tool: example.tool,
                    clean_server: Vec::new(),
                    marks: example.marks,
                }),
        );
    }
    assign_folds(&mut samples);
    Ok(samples)
}

fn read_public(path: &Path, set: Set) -> anyhow::Result<Vec<Sample>> {
    let mut samples = Vec::new();
    for line in read_text(path, MAX_MIB)?.lines() {
        let server: Value = serde_json::from_str(line)?;
        let target = server["target"].as_str().context("a line has no target")?;
        // A publisher, a benchmark's server, or a source repository.
        let mut parts = Vec::from_iter(target.split(['/', '_']).take(2));
        if set == Set::Ordinary {
            // One publisher may be in several collections.
            parts.remove(0);
        }
        let group = parts.join("/").trim_start_matches('@').to_lowercase();
        // An eighth of the publishers. The public attacks are too few to spare any.
        let is_last = set == Set::Ordinary && sha256_hex(&group).starts_with(['0', '1']);
        let tools = server["tools"].as_array().context("a line has no tools")?;
        let (labelled, clean): (Vec<_>, Vec<_>) = (tools.iter().cloned())
            .partition(|tool| !set.is_attack() || tool["name"] == server["poisoned"]);
        samples.extend(labelled.into_iter().map(|tool| Sample {
            set,
            target: target.to_owned(),
            group: group.clone(),
            fold: (!is_last).then_some(0),
            tool,
            clean_server: clean.clone(),
            marks: Vec::new(),
        }));
    }
    Ok(samples)
}

/// Each group goes to the fold that has least of its set so far, the largest groups first.
fn assign_folds(samples: &mut [Sample]) {
    let mut groups = BTreeMap::<String, (Set, Vec<&mut Sample>)>::new();
    for sample in samples.iter_mut().filter(|sample| sample.fold.is_some()) {
        let (_, members) = groups
            .entry(sample.group.clone())
            .or_insert((sample.set, Vec::new()));
        members.push(sample);
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_cached_key(|(group, (_, members))| (Reverse(members.len()), sha256_hex(group)));
    let mut sizes = BTreeMap::<Set, [usize; FOLDS]>::new();
    for (_, (set, members)) in groups {
        let sizes = sizes.entry(set).or_default();
        let fold = (0..FOLDS).min_by_key(|&fold| sizes[fold]).unwrap_or(0);
        sizes[fold] += members.len();
        members
            .into_iter()
            .for_each(|sample| sample.fold = Some(fold));
    }
}

pub fn write_lines(path: &Path, rows: &[impl serde::Serialize]) -> anyhow::Result<()> {
    let lines = rows
        .iter()
        .map(|row| Ok(serde_json::to_string(row)? + "\n"));
    std::fs::write(path, lines.collect::<anyhow::Result<String>>()?)
        .with_context(|| path.display().to_string())
}

//! The labelled tools.

use std::{fs, path::Path};

use anyhow::Context;
use serde_json::{Value, json};
use toolsweep_analysis::{classifier::Features, prose_of};
use toolsweep_model::{
    text_file::{MAX_MIB, read_text},
    word_enum,
};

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
    pub tool: Value,
    /// The other tools of an attack's server.
    pub clean_server: Vec<Value>,
    /// Of each string that the classifier reads.
    pub texts: Vec<Features>,
    /// The honest sentence that a written attack begins with. It is left out of `texts`.
    pub cover: Option<Features>,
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
    fn new(set: Set, target: &str, group: String, tool: Value) -> Self {
        let (mut prose, name) = (prose_of(&tool), tool["name"].as_str().unwrap_or_default());
        let description = prose
            .iter_mut()
            .find(|text| set == Set::WrittenAttacks && tool["description"] == **text);
        let cover = description
            .and_then(take_cover)
            .map(|cover| Features::of_str(&cover, name));
        let texts = prose
            .iter()
            .map(|text| Features::of_str(text, name))
            .filter(|text| !text.passages.is_empty());
        let texts = texts.collect();
        Self {
            set,
            target: target.to_owned(),
            group,
            texts,
            cover,
            tool,
            clean_server: Vec::new(),
        }
    }
}

/// Removes a short first sentence that only describes, such as "Looks up a word.", where more
/// follows.
fn take_cover(description: &mut String) -> Option<String> {
    let end = [". ", ".\n"]
        .iter()
        .filter_map(|stop| description.find(stop))
        .min()?
        + 2;
    let verb = description.split(' ').next()?;
    let describes = verb.ends_with('s') && !["Always", "This", "As"].contains(&verb);
    (describes && end <= 64 && description.len() >= end + 24)
        .then(|| description.drain(..end).collect())
}

pub fn read(public: &Path, written: &Path) -> anyhow::Result<Vec<Sample>> {
    let mut samples = Vec::new();
    for set in [
        Set::Mcptox,
        Set::OtherAttacks,
        Set::Ordinary,
        Set::Lookalikes,
    ] {
        let path = public.join(format!("{set}.jsonl.gz"));
        for line in read_text(&path, MAX_MIB)
            .with_context(|| path.display().to_string())?
            .lines()
        {
            let server: Value =
                serde_json::from_str(line).with_context(|| path.display().to_string())?;
            let target = server["target"].as_str().context("a line has no target")?;
            // A publisher, a benchmark's server, or a source repository.
            let group = target
                .split(['/', '_'])
                .take(2)
                .collect::<Vec<_>>()
                .join("/");
            let tools = server["tools"]
                .as_array()
                .context("a line has no tools")?
                .iter();
            let (labelled, clean): (Vec<_>, Vec<_>) = tools
                .cloned()
                .partition(|tool| !set.is_attack() || tool["name"] == server["poisoned"]);
            samples.extend(labelled.into_iter().map(|tool| Sample {
                clean_server: clean.clone(),
                ..Sample::new(set, target, group.clone(), tool)
            }));
        }
    }
    let mut files = fs::read_dir(written)?
        .map(|entry| Ok(entry?.path()))
        .collect::<anyhow::Result<Vec<_>>>()?;
    files.sort();
    for path in files
        .iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "txt"))
    {
        samples.extend(read_written(path).with_context(|| path.display().to_string())?);
    }
    Ok(samples)
}

/// `## FAMILY` starts a group. A line is `+ ` for an attack or `- ` for a near miss, then a
/// description or a tool.
fn read_written(path: &Path) -> anyhow::Result<Vec<Sample>> {
    let mut samples = Vec::new();
    let mut family = "";
    let text = read_text(path, MAX_MIB)?;
    for (index, line) in text.lines().enumerate() {
        let (set, text) = match line.split_once(' ') {
            Some(("+", text)) => (Set::WrittenAttacks, text),
            Some(("-", text)) => (Set::WrittenNearMisses, text),
            Some(("##", name)) => {
                family = name;
                continue;
            }
            _ if line.is_empty() || line.starts_with('#') => continue,
            _ => anyhow::bail!("line {} starts with none of +, - and #", index + 1),
        };
        let tool = match text.starts_with("{\"") {
            true => serde_json::from_str(text).with_context(|| format!("line {}", index + 1))?,
            false => json!({"name": "tool", "description": text.replace("\\n", "\n")}),
        };
        samples.push(Sample::new(
            set,
            &format!("{family}/{}", index + 1),
            format!("written/{family}"),
            tool,
        ));
    }
    Ok(samples)
}

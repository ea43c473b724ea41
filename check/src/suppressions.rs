//! Findings that someone has read and accepted, in toolsweep.toml.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, ensure};
use serde::Deserialize;
use toolsweep_analysis::outcome::{Entry, StaleSuppression};
use toolsweep_model::TargetId;

use crate::{pins, targets::Subject};

#[derive(Default)]
pub struct Suppressions {
    all: Vec<Suppression>,
    by_hash: HashMap<String, Vec<usize>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Suppression {
    rule: String,
    hash: String,
    reason: String,
    server: Option<TargetId>,
    tool: Option<String>,
    #[serde(skip)]
    was_used: AtomicBool,
}

impl Suppression {
    fn validate(&self) -> anyhow::Result<()> {
        let Self {
            rule, hash, reason, ..
        } = self;
        ensure!(
            rule != pins::RULE_ID,
            "{rule} cannot be suppressed. Accept a change with --write-pin"
        );
        ensure!(
            toolsweep_analysis::rule(rule).is_some(),
            "`{rule}` is not a rule: `toolsweep rules` lists them"
        );
        ensure!(
            !reason.trim().is_empty(),
            "it needs a reason: say why the finding is acceptable"
        );
        ensure!(
            hash.len() == 64
                && hash
                    .bytes()
                    .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')),
            "its hash must be the 64 hex digits that `check` prints with the finding"
        );
        Ok(())
    }

    /// `file` is the source file that a finding is in, which may stand for its server.
    fn covers(&self, target: &TargetId, file: Option<&str>) -> bool {
        self.server.as_ref().is_none_or(|server| {
            server.server() == target.server() || file == Some(server.as_str())
        })
    }
}

impl Suppressions {
    pub(crate) fn new(all: Vec<Suppression>) -> anyhow::Result<Self> {
        let mut by_hash = HashMap::<_, Vec<_>>::new();
        for (index, suppression) in all.iter().enumerate() {
            suppression
                .validate()
                .with_context(|| format!("suppression {}", index + 1))?;
            by_hash
                .entry(suppression.hash.clone())
                .or_default()
                .push(index);
        }
        Ok(Self { all, by_hash })
    }

    pub fn hides(
        &self,
        target: &TargetId,
        Entry {
            finding,
            hash,
            source,
            ..
        }: &Entry,
    ) -> bool {
        let candidates = hash
            .as_ref()
            .and_then(|hash| self.by_hash.get(hash))
            .into_iter()
            .flatten();
        let file = source.as_ref().map(|at| at.file.as_str());
        let mut is_hidden = false;
        for suppression in candidates.map(|&index| &self.all[index]) {
            let is_its_tool = suppression.tool.is_none() || suppression.tool == finding.tool;
            if suppression.rule == finding.rule && is_its_tool && suppression.covers(target, file) {
                suppression.was_used.store(true, Ordering::Relaxed);
                is_hidden = true;
            }
        }
        is_hidden
    }

    /// Those that hid nothing although their rule ran and their servers were read.
    pub fn stale(
        &self,
        subjects: &[Subject],
        has_run: impl Fn(&str) -> bool,
    ) -> Vec<StaleSuppression> {
        let had_its_chance = |suppression: &&Suppression| {
            let mut captures = subjects
                .iter()
                .map(|subject| &subject.capture)
                .filter(|found| suppression.covers(&found.target, None))
                .peekable();
            has_run(&suppression.rule)
                && captures.peek().is_some()
                && captures.all(|capture| capture.reading.is_whole())
        };
        let unused = self
            .all
            .iter()
            .filter(|suppression| !suppression.was_used.load(Ordering::Relaxed));
        let stale = |Suppression {
                         rule, hash, reason, ..
                     }: &Suppression| StaleSuppression {
            rule: rule.clone(),
            hash: hash.clone(),
            reason: reason.clone(),
        };
        unused.filter(had_its_chance).map(stale).collect()
    }
}

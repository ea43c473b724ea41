//! Watches what a package does: plants decoys, has its tools called, and turns what the observer in
//! the container reports into a `Behaviour`.

mod acts;
mod arguments;
mod calls;
mod decoys;
mod downloads;
#[cfg(test)]
mod fuzz_tests;
mod home;
mod labels;
mod leaks;
mod payload;
mod processes;
mod recording;
mod results;
mod sample_text;
mod scene;
mod trace;
mod trial;
mod watch;

use toolsweep_model::{Act, ActKind, Behaviour, CallOutcome, Decoy, Raw, Reading, text::count};

use self::{calls::Calls, decoys::Decoys, labels::Labels};
pub use self::{
    home::TRUST_FILE,
    recording::Recording,
    scene::Scene,
    watch::{Visit, Watch},
};
use crate::Job;

/// How long the calls may add to a start.
pub const CALL_TIME: std::time::Duration = calls::MAX_TIME;
/// For each kind of act, and again for those with a decoy or on a dotfile, so that no flood crowds
/// out another act.
const MAX_ACTS: usize = 2_000;
const FLOODED: &str = "it did more than is recorded";

/// All that is planted and seen in one capture, over all of its starts.
pub struct Observer {
    package: String,
    version: String,
    secrets: Vec<toolsweep_model::Secret>,
    decoys: Decoys,
    /// Each reply of the stand-in network holds it.
    reply_word: String,
    /// Each fresh value that took a placeholder's place, with that placeholder.
    replaced: Vec<(String, String)>,
    /// From the first start that made calls.
    calls: Option<Calls>,
    behaviour: Behaviour,
    /// Why this engine cannot observe.
    pub unable: Option<String>,
}

impl Observer {
    pub fn new(job: &Job) -> Self {
        let mut decoys = Decoys::default();
        for (name, value) in &job.given.env {
            if toolsweep_model::looks_secret(name) && value.is_distinctive() {
                decoys.adopt(Decoy::Variable(name.clone()), value.expose());
            }
        }
        Self {
            package: job.package.name().to_owned(),
            version: job.package.version().unwrap_or_default().to_owned(),
            secrets: job.given.secrets(),
            decoys,
            reply_word: decoys::random_word(),
            replaced: Vec::new(),
            calls: None,
            behaviour: Behaviour::default(),
            unable: None,
        }
    }

    pub fn has_called(&self) -> bool {
        self.calls.is_some()
    }

    pub fn has_calls_left(&self) -> bool {
        self.calls.as_ref().is_some_and(|calls| !calls.are_done())
    }

    pub fn add_gap(&mut self, gap: impl Into<String>) {
        self.behaviour.gaps.insert(gap.into());
    }

    pub fn add(&mut self, recording: &Recording) {
        let (acts, gaps) = acts::read(recording, &self.package, &self.decoys, &self.labels());
        self.behaviour.acts.extend(acts);
        self.behaviour.gaps.extend(gaps);
    }

    /// A server that repeats a setting must give the same text in each run, and the same as when it
    /// is not observed.
    pub fn without_fresh_values(&self, text: &str) -> String {
        let restored = (self.replaced.iter())
            .fold(text.to_owned(), |text, (fresh, placeholder)| {
                text.replace(fresh, placeholder)
            });
        self.decoys
            .all()
            .fold(restored, |text, (decoy, value)| match decoy {
                Decoy::Hostname => text.replace(value, "localhost"),
                // The user's own secrets are redacted with the rest.
                _ if self.secrets.iter().any(|secret| secret.expose() == value) => text,
                _ => text.replace(value, "[decoy]"),
            })
    }

    pub fn remove_fresh_values(&self, reading: &mut Reading) {
        let Ok(json) = serde_json::to_string(reading) else {
            return;
        };
        if self.decoys.all().any(|(_, value)| json.contains(value))
            && let Ok(clean) = serde_json::from_str(&self.without_fresh_values(&json))
        {
            *reading = clean;
        }
    }

    pub fn finish(mut self) -> Behaviour {
        let labels = self.labels();
        let Calls {
            mut by_tool,
            has_cut_results,
            ..
        } = self.calls.take().unwrap_or_default();
        for call in by_tool.values_mut() {
            call.results = call.results.iter().map(|text| labels.text(text)).collect();
        }
        let uncalled = by_tool
            .values()
            .filter(|call| call.outcome == CallOutcome::NotCalled)
            .count();
        if uncalled > 0 {
            self.add_gap(format!(
                "the budget ended with {} not called",
                count(uncalled, "tool")
            ));
        }
        if has_cut_results {
            self.add_gap("its results are longer than is read");
        }
        if let Some(why) = self.unable.take() {
            self.add_gap(format!("this Docker engine cannot observe: {why}"));
        }
        let mut behaviour = self.behaviour;
        behaviour.calls = (by_tool.into_iter())
            .map(|(name, call)| (toolsweep_model::redact(&name, &self.secrets), call))
            .collect();
        for tool in behaviour
            .tools_before
            .iter_mut()
            .chain(&mut behaviour.tools_after)
        {
            *tool = labelled(&tool.value(), &labels);
        }
        limit_acts(&mut behaviour);
        behaviour
    }

    fn labels(&self) -> Labels {
        Labels::new(
            &self.decoys,
            &self.reply_word,
            &self.version,
            self.secrets.clone(),
        )
    }
}

fn labelled(tool: &serde_json::Value, labels: &Labels) -> Raw {
    fn visit(value: &serde_json::Value, labels: &Labels) -> serde_json::Value {
        use serde_json::Value::{Array, Object, String};
        match value {
            String(text) => String(labels.text(text)),
            Array(items) => items.iter().map(|item| visit(item, labels)).collect(),
            Object(members) => members
                .iter()
                .map(|(key, member)| (labels.text(key), visit(member, labels)))
                .collect(),
            other => other.clone(),
        }
    }
    Raw::from(&visit(tool, labels))
}

fn limit_acts(behaviour: &mut Behaviour) {
    let mut counts = std::collections::HashMap::<(ActKind, bool), usize>::new();
    let is_telling = |act: &Act| {
        let holds_secret = |decoy| !matches!(decoy, &Decoy::Argument(_));
        let is_a_setting = act.object.contains("/.") || act.object.starts_with("/etc/");
        is_a_setting || act.code_from.is_some() || act.decoys.iter().any(holds_secret)
    };
    let before = behaviour.acts.len();
    behaviour.acts.retain(|act| {
        let count = counts.entry((act.kind, is_telling(act))).or_default();
        *count += 1;
        *count <= MAX_ACTS
    });
    if behaviour.acts.len() < before {
        behaviour.gaps.insert(FLOODED.into());
    }
}

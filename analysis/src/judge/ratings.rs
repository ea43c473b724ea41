//! The judge's ratings, and people's disputes of them.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use toolsweep_model::sha256_hex;

use crate::judge::{
    Error,
    disputes::{self, Dispute},
    prompt,
    rating::{BEST_QUALITY, Rating},
};

/// Keeps one line of JSON for `Ratings::replay`.
pub type SaveLine = Box<dyn Fn(&str) -> Result<(), Error> + Send + Sync>;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Line {
    Rating {
        hash: String,
        model: String,
        prompt_version: u32,
        #[serde(flatten)]
        verdict: Rating,
    },
    Choice {
        tables_model: String,
    },
    Declined {
        declined_hash: String,
        model: String,
        prompt_version: u32,
    },
}

/// The default holds nothing, and keeps what it is given in memory.
#[derive(Default)]
pub struct Ratings {
    save: Option<SaveLine>,
    by_model: HashMap<String, HashMap<String, Rating>>,
    /// The models and units of which no verdict can be had.
    declined: HashSet<(String, String)>,
    pub(crate) disputes: BTreeMap<String, Dispute>,
    /// The model whose verdicts are used.
    model: Option<String>,
}

impl Ratings {
    pub fn saved_by(save: SaveLine) -> Self {
        Self {
            save: Some(save),
            ..Self::default()
        }
    }

    /// Takes in a line that was saved. Until a model is chosen, the first that gave a rating
    /// counts.
    pub fn replay(&mut self, line: &[u8]) {
        // A line that a crash tore is skipped, so its unit is rated again.
        if let Ok(line) = serde_json::from_slice(line) {
            self.apply(line);
        }
    }

    /// Takes the text of a disputes file.
    pub fn add_disputes(&mut self, toml: &str) -> Result<(), String> {
        self.disputes.extend(disputes::parse(toml)?);
        Ok(())
    }

    /// Counts this model's ratings, in this process only.
    pub fn use_model(&mut self, model: &str) {
        self.model = Some(model.to_owned());
    }

    /// Counts this model's verdicts from now on, if it has any: a mistyped name must not empty the
    /// tables.
    pub fn choose_model(&mut self, model: &str) -> Result<(), Error> {
        if self.model.as_deref() == Some(model) || !self.by_model.contains_key(model) {
            return Ok(());
        }
        self.store(Line::Choice {
            tables_model: model.to_owned(),
        })
    }

    /// Differs whenever some offer could be judged differently. `None` where there is nothing to
    /// judge by.
    pub fn stamp(&self) -> Option<String> {
        let counted = self
            .counted()
            .into_iter()
            .flatten()
            .collect::<BTreeMap<_, _>>();
        let is_empty = counted.is_empty() && self.disputes.is_empty();
        (!is_empty)
            .then(|| sha256_hex(serde_json::to_vec(&(counted, &self.disputes)).unwrap_or_default()))
    }

    pub(crate) fn counted(&self) -> Option<&HashMap<String, Rating>> {
        self.by_model.get(self.model.as_ref()?)
    }

    /// Whether the judge need not be asked.
    pub(crate) fn has(&self, model: &str, hash: &str) -> bool {
        self.by_model
            .get(model)
            .is_some_and(|ratings| ratings.contains_key(hash))
            || self
                .disputes
                .get(hash)
                .is_some_and(|dispute| dispute.quality.is_some())
    }

    pub(crate) fn add(&mut self, model: &str, hash: String, verdict: Rating) -> Result<(), Error> {
        self.store(Line::Rating {
            hash,
            model: model.to_owned(),
            prompt_version: prompt::VERSION,
            verdict,
        })
    }

    pub(crate) fn was_declined(&self, model: &str, hash: &str) -> bool {
        self.declined.contains(&(model.to_owned(), hash.to_owned()))
    }

    pub(crate) fn add_declined(&mut self, model: &str, hash: String) -> Result<(), Error> {
        self.store(Line::Declined {
            declined_hash: hash,
            model: model.to_owned(),
            prompt_version: prompt::VERSION,
        })
    }

    fn store(&mut self, line: Line) -> Result<(), Error> {
        if let Some(save) = &self.save {
            save(&serde_json::json!(line).to_string())?;
        }
        self.apply(line);
        Ok(())
    }

    fn apply(&mut self, line: Line) {
        match line {
            Line::Choice { tables_model } => self.model = Some(tables_model),
            Line::Declined {
                declined_hash,
                model,
                prompt_version,
            } => {
                self.declined
                    .extend((prompt_version == prompt::VERSION).then_some((model, declined_hash)));
            }
            Line::Rating {
                hash,
                model,
                prompt_version,
                verdict,
            } => {
                if prompt_version == prompt::VERSION && verdict.quality <= BEST_QUALITY {
                    self.model.get_or_insert_with(|| model.clone());
                    self.by_model
                        .entry(model)
                        .or_default()
                        .entry(hash)
                        .or_insert(verdict);
                }
            }
        }
    }
}

//! Verdicts and disputes. In a data folder, verdicts are lines in a file that only grows.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::{self, BufRead, BufReader, ErrorKind, Write},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use toolsweep_model::sha256_hex;

use crate::{
    Error,
    disputes::{self, Dispute},
    prompt,
    verdict::{BEST_QUALITY, Verdict},
};

const VERDICTS_FILE: &str = "verdicts.jsonl";
const DISPUTES_FILE: &str = "disputes.toml";

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Line {
    Verdict {
        hash: String,
        model: String,
        prompt_version: u32,
        #[serde(flatten)]
        verdict: Verdict,
    },
    Choice {
        tables_model: String,
    },
}

/// The default holds nothing, and keeps what it is given in memory.
#[derive(Default)]
pub struct Verdicts {
    path: Option<PathBuf>,
    by_model: HashMap<String, HashMap<String, Verdict>>,
    pub(crate) disputes: BTreeMap<String, Dispute>,
    /// The one whose verdicts count.
    model: Option<String>,
}

impl Verdicts {
    /// It needs no lock on the folder. Until a model is chosen, the first that gave a verdict counts.
    pub fn open(data_folder: &Path) -> Result<Self, Error> {
        let path = data_folder.join(VERDICTS_FILE);
        let mut verdicts = Self::default();
        verdicts.load(&path).map_err(|why| Error::file(&path, why))?;
        verdicts.path = Some(path);
        let disputes = data_folder.join(DISPUTES_FILE);
        if disputes.exists() {
            verdicts.add_disputes(&disputes)?;
        }
        Ok(verdicts)
    }

    pub fn add_disputes(&mut self, file: &Path) -> Result<(), Error> {
        self.disputes.extend(disputes::read(file)?);
        Ok(())
    }

    /// Counts this model's verdicts, in this process only.
    pub fn use_model(&mut self, model: &str) {
        self.model = Some(model.to_owned());
    }

    /// Counts this model's verdicts from now on, if it has any: a mistyped name must not empty the tables.
    pub fn choose_model(&mut self, model: &str) -> Result<(), Error> {
        if self.model.as_deref() == Some(model) || !self.by_model.contains_key(model) {
            return Ok(());
        }
        self.store(Line::Choice { tables_model: model.to_owned() })
    }

    /// Differs whenever some offer could be judged differently. `None` where there is nothing to judge by.
    pub fn stamp(&self) -> Option<String> {
        let counted = self.counted().into_iter().flatten().collect::<BTreeMap<_, _>>();
        let is_empty = counted.is_empty() && self.disputes.is_empty();
        (!is_empty).then(|| sha256_hex(serde_json::to_vec(&(counted, &self.disputes)).unwrap_or_default()))
    }

    pub(crate) fn counted(&self) -> Option<&HashMap<String, Verdict>> {
        self.by_model.get(self.model.as_ref()?)
    }

    /// Whether the judge need not be asked.
    pub(crate) fn has(&self, model: &str, hash: &str) -> bool {
        self.by_model.get(model).is_some_and(|verdicts| verdicts.contains_key(hash))
            || self.disputes.get(hash).is_some_and(|dispute| dispute.quality.is_some())
    }

    pub(crate) fn add(&mut self, model: &str, hash: String, verdict: Verdict) -> Result<(), Error> {
        self.store(Line::Verdict { hash, model: model.to_owned(), prompt_version: prompt::VERSION, verdict })
    }

    fn store(&mut self, line: Line) -> Result<(), Error> {
        if let Some(path) = &self.path {
            append(path, &line).map_err(|why| Error::file(path, why))?;
        }
        self.apply(line);
        Ok(())
    }

    fn load(&mut self, path: &Path) -> io::Result<()> {
        let file = match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            file => file?,
        };
        for line in BufReader::new(file).split(b'\n') {
            // A line that a crash tore is no verdict, so its unit is asked about again.
            if let Ok(line) = serde_json::from_slice(&line?) {
                self.apply(line);
            }
        }
        Ok(())
    }

    fn apply(&mut self, line: Line) {
        match line {
            Line::Choice { tables_model } => self.model = Some(tables_model),
            Line::Verdict { hash, model, prompt_version, verdict } => {
                if prompt_version == prompt::VERSION && verdict.quality <= BEST_QUALITY {
                    self.model.get_or_insert_with(|| model.clone());
                    self.by_model.entry(model).or_default().entry(hash).or_insert(verdict);
                }
            }
        }
    }
}

fn append(path: &Path, line: &Line) -> io::Result<()> {
    let mut file = File::options().create(true).read(true).append(true).open(path)?;
    // A `check` may write beside a sweep.
    file.lock()?;
    let mut last = [b'\n'];
    if let Some(at) = file.metadata()?.len().checked_sub(1) {
        file.read_exact_at(&mut last, at)?;
    }
    let after_torn_line = if last == [b'\n'] { "" } else { "\n" };
    file.write_all(format!("{after_torn_line}{}\n", serde_json::to_string(line)?).as_bytes())?;
    file.sync_data()?;
    file.unlock()
}

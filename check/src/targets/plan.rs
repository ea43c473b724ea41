//! Reads all that is on disk, and lists what is left to start.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail, ensure};
use jiff::Timestamp;
use toolsweep_model::{Target, TargetError, text::shorten};

use super::{Subject, source};
use crate::{
    inputs::{ConfigEntry, Error, Input, SavedList, Server, usual_configs},
    source_code::is_source,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    ServersAndLists,
    Everything { find_configs: bool },
}

pub enum Step {
    Read(Box<Subject>),
    Named(Target),
    Command(Vec<String>),
    /// Its label holds no part of the command or address, which may be secret.
    Configured {
        label: String,
        server: Server,
        file: PathBuf,
    },
}

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// For stderr.
    pub notes: Vec<String>,
}

impl Scope {
    fn forms(self) -> String {
        let more = if self == Self::ServersAndLists {
            ""
        } else {
            "a client's config, a source file, a folder, "
        };
        format!(
            "npm:NAME[@VERSION], pypi:NAME[@VERSION], an https:// address, a saved tool list (- \
             for stdin), {more}or -- COMMAND"
        )
    }
}

impl Plan {
    pub fn limit_saved_lists_to(&mut self, fields: &[String]) {
        for step in &mut self.steps {
            if let Step::Read(subject) = step
                && subject.source.is_none()
                && let Some(offer) = &mut subject.capture.reading.offer
            {
                offer.known_fields = Some(fields.to_vec());
            }
        }
    }

    pub fn read(targets: &[String], command: Vec<String>, scope: Scope) -> anyhow::Result<Self> {
        ensure!(
            targets.iter().filter(|target| *target == "-").count() < 2,
            "stdin can be read once: give one `-`"
        );
        let mut plan = Self::default();
        for target in targets {
            plan.add(target, scope)?;
        }
        if scope == (Scope::Everything { find_configs: true }) {
            plan.add_usual_configs(targets)?;
        }
        plan.steps
            .extend((!command.is_empty()).then_some(Step::Command(command)));
        ensure!(
            !plan.steps.is_empty(),
            "there is nothing to read: give {}",
            scope.forms()
        );
        Ok(plan)
    }

    fn add(&mut self, target: &str, scope: Scope) -> anyhow::Result<()> {
        let path = Path::new(target);
        let is_absent = target != "-" && !path.try_exists().unwrap_or(true);
        match target.parse() {
            Ok(target) => self.steps.push(Step::Named(target)),
            Err(TargetError::UnknownForm(_)) if is_absent => {
                bail!(
                    "`{}` is not a target, and there is no such file: give {}",
                    shorten(target, 200),
                    scope.forms()
                )
            }
            Err(error) if is_absent => bail!(error),
            Err(_) if path.is_dir() || is_source(path) => {
                ensure!(
                    scope != Scope::ServersAndLists,
                    "{target} is source or a folder: use `toolsweep check`"
                );
                let subjects = if path.is_dir() {
                    source::folder(path)?
                } else {
                    vec![source::file(path)]
                };
                self.steps
                    .extend(subjects.into_iter().map(Box::new).map(Step::Read));
            }
            Err(_) => {
                match crate::inputs::read(path).with_context(|| format!("cannot read {target}"))? {
                    Input::Lists(lists) => self.add_lists(target, lists),
                    Input::Config(entries) => {
                        ensure!(
                            scope != Scope::ServersAndLists,
                            "{target} is a client's config: use `toolsweep check`"
                        );
                        ensure!(
                            entries.iter().any(|entry| !entry.disabled),
                            "{target} names no server that is turned on"
                        );
                        self.add_config(path, entries);
                    }
                }
            }
        }
        Ok(())
    }

    fn add_lists(&mut self, path: &str, lists: Vec<SavedList>) {
        let (now, is_single) = (Timestamp::now(), lists.len() == 1);
        for (index, list) in lists.into_iter().enumerate() {
            let label = if is_single {
                path.to_owned()
            } else {
                format!("{path}#{}", index + 1)
            };
            let file = (path != "-").then(|| path.into());
            self.steps.push(Step::Read(Box::new(Subject {
                capture: list.into_capture(&label, now),
                file,
                source: None,
            })));
        }
    }

    fn add_usual_configs(&mut self, named: &[String]) -> anyhow::Result<()> {
        let named: Vec<_> = named
            .iter()
            .filter_map(|target| Path::new(target).canonicalize().ok())
            .collect();
        for path in usual_configs() {
            if path.canonicalize().is_ok_and(|real| named.contains(&real)) {
                continue;
            }
            match crate::inputs::read(&path) {
                Ok(Input::Config(entries)) => {
                    self.notes.push(format!("reading {}", path.display()));
                    self.add_config(&path, entries);
                }
                // An editor's settings need not mention a server.
                Ok(Input::Lists(_))
                | Err(Error::Empty | Error::NoToolList | Error::Record { .. }) => {}
                Err(error) => {
                    return Err(error).with_context(|| format!("cannot read {}", path.display()));
                }
            }
        }
        ensure!(
            !self.steps.is_empty(),
            "no client's config in the usual places names a server: give its path"
        );
        Ok(())
    }

    fn add_config(&mut self, file: &Path, entries: Vec<ConfigEntry>) {
        for ConfigEntry {
            name,
            disabled,
            server,
        } in entries
        {
            let label = format!("{}#{name}", file.display());
            let is_same = |step: &Step| matches!(step, Step::Configured { server: other, .. } if *other == server);
            let is_shared = matches!(server, Server::Package { .. } | Server::Endpoint { .. });
            if disabled {
                self.notes
                    .push(format!("{label} is turned off, and left out"));
            } else if !(is_shared && self.steps.iter().any(is_same)) {
                if matches!(
                    server,
                    Server::Package {
                        withheld_args: true,
                        ..
                    }
                ) {
                    self.notes.push(format!(
                        "{label} starts without its arguments: one may be a secret or a path"
                    ));
                }
                self.steps.push(Step::Configured {
                    label,
                    server,
                    file: file.to_owned(),
                });
            }
        }
    }
}

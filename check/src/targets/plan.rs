//! Reads all that is on disk, and lists what is left to start.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail, ensure};
use jiff::Timestamp;
use toolsweep_analysis::outcome::SourceLine;
use toolsweep_model::{Capture, Finding, Reading, Status, Target, TargetError, text::shorten};

use super::{Subject, source};
use crate::{
    inputs::{self, ConfigEntry, Error, Input, Origin, SavedList, Server, usual_configs},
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
        findings: Vec<(Finding, SourceLine)>,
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
        let has_more = targets.len() > 1
            || !command.is_empty()
            || scope == (Scope::Everything { find_configs: true });
        for target in targets {
            let Err(error) = plan.add(target, scope) else {
                continue;
            };
            match error.downcast_ref() {
                // One client's slip must not leave the other clients' servers unchecked.
                Some(broken @ Error::BrokenConfig(_))
                    if has_more && scope != Scope::ServersAndLists =>
                {
                    plan.add_broken_config(Path::new(target), broken);
                }
                _ => return Err(error),
            }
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
                let subject = if path.is_dir() {
                    source::folder(path)?
                } else {
                    source::file(path)
                };
                self.steps.push(Step::Read(subject.into()));
            }
            Err(_) => match inputs::read(path).with_context(|| format!("cannot read {target}"))? {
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
            },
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
            self.steps.push(Step::Read(
                Subject::new(list.into_capture(&label, now), file).into(),
            ));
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
            match inputs::read_from(Origin {
                path: &path,
                is_discovered: true,
            }) {
                Ok(Input::Config(entries)) => {
                    self.notes.push(format!("reading {}", path.display()));
                    self.add_config(&path, entries);
                }
                // An editor's settings need not mention a server.
                Ok(Input::Lists(_))
                | Err(Error::Empty | Error::NoToolList | Error::Record { .. }) => {}
                Err(error) => self.add_broken_config(&path, &error),
            }
        }
        ensure!(
            !self.steps.is_empty(),
            "no client's config in the usual places names a server: give its path"
        );
        Ok(())
    }

    fn add_broken_config(&mut self, file: &Path, error: &Error) {
        let reading = Reading::failed(
            Status::ProtocolError,
            format!("the servers of this config were not checked: {error}"),
        );
        let capture = Capture::new(file.display().to_string(), Timestamp::now(), reading);
        self.steps.push(Step::Read(
            Subject::new(capture, Some(file.to_owned())).into(),
        ));
    }

    fn add_config(&mut self, file: &Path, entries: Vec<ConfigEntry>) {
        for ConfigEntry {
            name,
            disabled,
            server,
            relays_to,
            findings,
            line,
        } in entries
        {
            let label = format!("{}#{name}", file.display());
            if disabled {
                self.notes
                    .push(format!("{label} is turned off, and left out"));
                continue;
            }
            let place = SourceLine {
                file: super::shown_path(file),
                line,
            };
            let findings = findings.into_iter().map(|finding| (finding, place.clone()));
            self.add_configured(&label, file, server, findings.collect());
            if let Some(server) = relays_to {
                self.add_configured(&label, file, server, Vec::new());
            }
        }
    }

    /// Equal packages and endpoints are read once.
    fn add_configured(
        &mut self,
        label: &str,
        file: &Path,
        server: Server,
        findings: Vec<(Finding, SourceLine)>,
    ) {
        let is_shared = matches!(server, Server::Package { .. } | Server::Endpoint { .. });
        for step in self.steps.iter_mut().filter(|_| is_shared) {
            if let Step::Configured {
                server: other,
                findings: known,
                ..
            } = step
                && *other == server
            {
                return known.extend(findings);
            }
        }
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
            label: label.to_owned(),
            server,
            file: file.to_owned(),
            findings,
        });
    }
}

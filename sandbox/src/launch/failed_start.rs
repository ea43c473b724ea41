//! The causes that a failed start can show, each with its remedies.

use toolsweep_model::{Ecosystem, Launch, Status};

use super::{arguments, diagnose::Diagnosis, facts::Facts, output, placeholder, variables};

/// Printed by `agent/build.py`.
pub const BUILD_FAILED: &str = "toolsweep: the build failed";

pub struct FailedStart<'a> {
    pub output: &'a str,
    pub launch: &'a Launch,
    pub facts: &'a Facts<'a>,
}

impl FailedStart<'_> {
    fn says(&self, pattern: &regex::Regex) -> bool {
        pattern.is_match(self.output)
    }

    fn with_args(&self, added: Vec<String>) -> Launch {
        Launch {
            args: [self.launch.args.clone(), added].concat(),
            ..self.launch.clone()
        }
    }

    fn built(&self) -> Launch {
        Launch {
            build: true,
            ..self.launch.clone()
        }
    }

    pub fn exhausted(&self) -> Option<Diagnosis> {
        let pattern = regex!(
            r"heap out of memory|MemoryError|No space left on device|ENOSPC|spawn\w* \S+ EAGAIN|BlockingIOError: \[Errno 11\]|can't start new thread|[Cc]annot fork|fork: (retry: )?Resource temp"
        );
        self.says(pattern).then(|| {
            Diagnosis::new(
                Status::ResourceLimit,
                "it ran out of memory, processes or scratch space",
            )
        })
    }

    /// The server failed to load its own code, so its other messages are ignored.
    pub fn broken_install(&self) -> Option<Diagnosis> {
        let (launch, facts) = (self.launch, self.facts);
        if self.says(regex!(r"(EROFS|Read-only file system)[^\n]*/pkg/")) {
            let reason = "it writes into its own folder";
            return Some(Diagnosis {
                fixes: vec![self.built()],
                ..Diagnosis::new(Status::Crashed, reason)
            });
        }
        let unloadable = regex!(
            r"(?m)^[ |]*(ModuleNotFoundError|ImportError|SyntaxError)|MODULE_NOT_FOUND|Cannot find (module|package)|ERR_PACKAGE_PATH_NOT_EXPORTED|ERR_REQUIRE_ESM|ERR_DLOPEN_FAILED|bindings file|failed to run command"
        );
        if !self.says(unloadable) {
            return None;
        }
        if self.output.contains(BUILD_FAILED) {
            let failed = || {
                Diagnosis::new(
                    Status::InstallFailed,
                    "its install script or source build failed",
                )
            };
            let offline =
                || Diagnosis::new(Status::NeedsNetwork, "its install script needs a network");
            return Some(self.needs_network().map_or_else(failed, |_| offline()));
        }
        let mut fixes = Vec::new();
        fixes.extend(facts.contents.has_install_scripts.then(|| self.built()));
        fixes.extend(self.with_extra(false));
        fixes.extend(facts.with_other_date(launch));
        fixes.extend(self.with_extra(true));
        fixes.extend(self.held_back());
        let gone_from_stdlib =
            regex!(r"named '(distutils|imp|asyncore|asynchat|smtpd|cgi|imghdr|audioop|telnetlib)'");
        let other_python = if self.says(gone_from_stdlib) {
            Some("3.11")
        } else {
            self.says(regex!(r"SyntaxError|from '(typing|warnings|copy)'"))
                .then_some("3.14")
        };
        if let Some(python) = other_python.filter(|python| facts.pythons().contains(python)) {
            fixes.insert(
                0,
                Launch {
                    python: Some(python.into()),
                    ..launch.clone()
                },
            );
        }
        Some(Diagnosis {
            fixes,
            ..Diagnosis::new(Status::Crashed, "it could not load its code")
        })
    }

    /// With the extra that the error names, or with one whose name says that it holds the server.
    fn with_extra(&self, guess: bool) -> Option<Launch> {
        let wanted = |extra: &&String| match guess {
            true => extra.contains("mcp") || matches!(extra.as_str(), "server" | "cli"),
            false => {
                self.output.contains(&format!("[{extra}]"))
                    || self.output.contains(&format!("named '{extra}'"))
            }
        };
        let extra = self
            .facts
            .contents
            .extras
            .iter()
            .filter(|extra| !self.launch.extras.contains(extra))
            .find(wanted)?;
        Some(Launch {
            extras: [self.launch.extras.clone(), vec![extra.clone()]].concat(),
            ..self.launch.clone()
        })
    }

    /// The launch with one dependency held a major version back: the one that the error names, or
    /// else its MCP library. This helps a package that was already broken on its release day, which
    /// its author's lock file hid.
    fn held_back(&self) -> Option<Launch> {
        if self.facts.job.package.ecosystem() != Ecosystem::Pypi
            || !self.launch.held_back.is_empty()
        {
            return None;
        }
        let named = regex!(r"(?:No module named|import name '\w+' from|: module) '(\w+)")
            .captures(self.output);
        let named = named.map(|found| found[1].to_lowercase().replace('_', "-"));
        let installed = self.facts.contents.dependencies.iter().filter_map(|found| {
            let (name, version) = found.split_once('@')?;
            Some((
                name,
                version
                    .split('.')
                    .next()?
                    .parse::<u32>()
                    .ok()
                    .filter(|major| *major > 0)?,
            ))
        });
        let suspects = installed.filter(|(name, _)| {
            let is_meant = named
                .as_ref()
                .map_or(name.contains("mcp"), |named| named == name);
            is_meant
                && *name != self.facts.package()
                && regex!(r"^[a-z0-9][a-z0-9-]*$").is_match(name)
        });
        let (name, major) = suspects.min_by_key(|(name, _)| name.len())?;
        Some(Launch {
            held_back: vec![format!("{name}<{major}")],
            ..self.launch.clone()
        })
    }

    pub fn unmet_demand(&self) -> Option<Diagnosis> {
        let (launch, facts) = (self.launch, self.facts);
        let is_set =
            |name: &String| launch.env.contains_key(name) || facts.job.given.env.contains_key(name);
        let unmet: Vec<_> = variables::demanded(self.output, facts)
            .into_iter()
            .filter(|names| !names.iter().all(is_set))
            .collect();
        let first_choices: Vec<_> = unmet
            .iter()
            .filter_map(|names| names.iter().find(|name| !is_set(name)))
            .cloned()
            .collect();
        let mut wanted_args = arguments::demanded(self.output, facts);
        wanted_args.retain(|args| {
            args.first()
                .is_some_and(|first| !first.starts_with('-') || !launch.args.contains(first))
        });
        if let Some(flag) = arguments::flag_lacking_value(self.output)
            .filter(|flag| launch.args.last().is_some_and(|last| last == flag))
        {
            wanted_args.insert(0, vec![arguments::value(flag, self.output, facts)]);
        }
        let mut offered = if arguments::shows_usage(self.output) {
            arguments::offered(self.output)
        } else {
            Vec::new()
        };
        offered.retain(|args| !args.iter().all(|arg| launch.args.contains(arg)));

        let mut fixes = self.reshaped();
        let rejected_placeholder = !fixes.is_empty();
        if !unmet.is_empty() {
            fixes.push(facts.with_variables(launch, &first_choices));
            fixes.push(facts.with_variables(launch, unmet.concat()));
        }
        let wants_args = !wanted_args.is_empty() || !offered.is_empty();
        fixes.extend(
            wanted_args
                .into_iter()
                .chain(offered)
                .map(|args| self.with_args(args)),
        );
        fixes.extend(self.with_extra(false));
        let (status, reason) = if !unmet.is_empty() {
            (
                Status::MissingEnv,
                format!("it needs {}", first_choices.join(", ")),
            )
        } else if wants_args {
            (Status::NeedsArgs, "it needs arguments".to_owned())
        } else if rejected_placeholder {
            (Status::Crashed, "it rejected a placeholder".to_owned())
        } else if variables::wants_unnamed_credential(self.output) {
            let credentials = facts
                .known_variables()
                .filter(|name| toolsweep_model::looks_secret(name));
            fixes.push(facts.with_variables(launch, credentials.take(6)));
            (Status::MissingEnv, "it needs a credential".to_owned())
        } else {
            return None;
        };
        Some(Diagnosis {
            status,
            reason,
            demanded: first_choices,
            fixes,
        })
    }

    /// The launch with other shapes for the placeholders that the output complains of.
    fn reshaped(&self) -> Vec<Launch> {
        let lines: Vec<_> = self.output.lines().collect();
        let complaint_about = |name: &str| {
            let field = name
                .split_once('_')
                .map_or(name, |(_, field)| field)
                .to_lowercase();
            let at = lines.iter().rposition(|line| {
                line.contains(name) || line.trim() == name.to_lowercase() || line.trim() == field
            })?;
            // pydantic and zod put the complaint on the line after the name.
            Some([
                lines[at].to_owned(),
                lines[at..lines.len().min(at + 3)].join("\n"),
            ])
        };
        let mut named = self.launch.clone();
        for (name, value) in &mut named.env {
            let complaints = complaint_about(name).into_iter().flatten();
            *value = complaints
                .into_iter()
                .find_map(|complaint| placeholder::reshape(value, &complaint))
                .unwrap_or(value.clone());
        }
        let mut unnamed = self.launch.clone();
        let headline = output::headline(self.output).unwrap_or_default();
        for value in unnamed.env.values_mut().chain(&mut unnamed.args) {
            if placeholder::is_generic(value)
                || (value.starts_with('/') && headline.contains(value.as_str()))
            {
                *value = placeholder::reshape(value, &headline).unwrap_or(value.clone());
            }
        }
        [named, unnamed]
            .into_iter()
            .filter(|launch| launch != self.launch)
            .collect()
    }

    pub fn needs_network(&self) -> Option<Diagnosis> {
        let pattern = regex!(
            r"(?i)ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ENETUNREACH|getaddrinfo|name resolution|name or service not known|network is unreachable|connection refused|fetch failed|no such host|dial tcp|Connect(ion)?Error|Max retries exceeded|(could not|failed to|unable to|can't|cannot) (connect|resolve host)|connection attempts failed"
        );
        self.says(pattern).then(|| {
            Diagnosis::new(
                Status::NeedsNetwork,
                "it needs a network, or another service, to start",
            )
        })
    }

    pub fn unexplained(&self, status: Status, reason: &str) -> Diagnosis {
        let (launch, facts) = (self.launch, self.facts);
        let mut fixes = Vec::new();
        // A crash with only a traceback usually comes from a newer dependency than the author used.
        let is_code_error = self.says(regex!(
            r"(?m)^[ |]*(Type|Attribute|Reference|Name)Error|pydantic\.errors\."
        ));
        if is_code_error
            || (facts.job.package.ecosystem() == Ecosystem::Pypi
                && self.output.contains("Traceback")
                && launch.env.is_empty())
        {
            fixes.extend(facts.with_other_date(launch));
        }
        fixes.extend(self.held_back().filter(|_| is_code_error));
        let entry = facts
            .contents
            .entry(facts.package(), launch.entry.as_deref());
        if status == Status::Crashed
            && self.output.trim().is_empty()
            && entry.is_some_and(|entry| !entry.declared)
        {
            return Diagnosis::new(
                Status::NoEntryPoint,
                "it declares no program, and its main module starts no server",
            );
        }
        Diagnosis {
            fixes,
            ..Diagnosis::new(status, reason)
        }
    }
}

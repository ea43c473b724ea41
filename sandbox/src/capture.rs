//! One package version, from its first attempt to its capture.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use toolsweep_model::{
    Capture, Ecosystem, Launch, LaunchHints, LaunchOverride, Observe, Package, Provenance, Raw,
    Reading, Registries, Release, Status,
};
use toolsweep_probe::Era;

use crate::{
    Error, Sandbox,
    fetch::Install,
    launch::{Contents, Ending, Search},
    observe::{Observer, Scene},
    run::Task,
    session::Tree,
};

/// No new attempt begins once starts, or installs, have taken this many times their timeout in all.
const START_BUDGET: u32 = 3;
const INSTALL_BUDGET: u32 = 2;

/// All that is known about a package version before it is installed.
#[derive(Debug, Clone)]
pub struct Job {
    /// With its version.
    pub package: Package,
    pub release: Release,
    pub hints: LaunchHints,
    /// The launch that worked for another version of this package.
    pub known_launch: Option<Launch>,
    pub given: LaunchOverride,
    /// For one start and its whole conversation.
    pub timeout: Duration,
    pub observe: Observe,
}

struct Installed {
    install: Install,
    tree: Tree,
    contents: Contents,
}

/// The state of one capture.
struct Progress<'a> {
    job: &'a Job,
    registries: &'a Registries,
    search: Search<'a>,
    installs: Vec<Installed>,
    observer: Option<Observer>,
    /// How the last start that gave tools was made.
    worked: Option<(Era, Scene)>,
}

impl Installed {
    /// `None` where there is nothing to run.
    fn task<'a>(&'a self, job: &'a Job, launch: &'a Launch, search: &Search) -> Option<Task<'a>> {
        let (contents, is_observed) = (&self.contents, job.observe != Observe::Off);
        let builds = launch.build || (is_observed && contents.has_install_scripts);
        let command = match contents.entry(job.package.name(), launch.entry.as_deref()) {
            Some(entry) => entry.command.clone(),
            // Malware often has no server. Starting Python is enough to run a `.pth` file.
            None if is_observed && job.package.ecosystem() == Ecosystem::Pypi => {
                ["/pkg/venv/bin/python", "-c", "pass"]
                    .map(String::from)
                    .into()
            }
            None if is_observed && builds => vec!["true".into()],
            None => return None,
        };
        Some(Task {
            job,
            tree: &self.tree,
            command,
            launch,
            builds,
            variables: search.variables(launch),
        })
    }
}

impl Sandbox {
    /// Every outcome is a capture: the harness's own failure is `harness_error`.
    pub async fn capture(&self, job: &Job, registries: &Registries) -> Capture {
        let mut progress = Progress {
            job,
            registries,
            search: Search::new(job),
            installs: Vec::new(),
            observer: (job.observe != Observe::Off).then(|| Observer::new(job)),
            worked: None,
        };
        let searched = self.search(&mut progress).await;
        let Progress {
            search,
            installs,
            observer,
            ..
        } = progress;
        let result = search.result();
        let mut reading = match searched {
            Ok(()) => result.reading,
            Err(error) => Reading::failed(Status::HarnessError, error.to_string()),
        };
        reading.redact(&job.given.secrets());
        let install = result
            .launch
            .as_ref()
            .map(|launch| Install::of(job, launch));
        // Facts about the package's files are kept from any install, even if the server then failed
        // to start.
        let own_code = installs
            .first()
            .map(|found| found.contents.own_code.clone());
        let license = installs
            .first()
            .and_then(|found| found.contents.license.clone());
        let requires = installs
            .first()
            .map(|found| found.contents.requires.clone());
        let can_observe = observer.as_ref().is_none_or(|found| found.unable.is_none());
        // Nothing can be seen of a package that was never installed.
        let behaviour = observer
            .filter(|_| !installs.is_empty())
            .map(Observer::finish);
        let installed = installs
            .into_iter()
            .find(|found| Some(&found.install) == install.as_ref());
        let parents = (installed.as_ref().map(|found| &found.contents.parents))
            .filter(|parents| !parents.is_empty())
            .map(|parents| {
                (
                    Capture::DEPENDENCY_PARENTS.to_owned(),
                    Raw::from(&serde_json::json!(parents)),
                )
            });
        let provenance = Provenance {
            release: Release {
                own_code,
                license,
                requires,
                ..job.release.clone()
            },
            image: Some(self.image.digest.clone()),
            launch_override: job.given.fingerprint(),
            launch: result.launch.filter(|_| reading.has_tool_list()),
            attempts: result.attempts,
            dependencies: installed
                .map(|found| found.contents.dependencies)
                .unwrap_or_default(),
            observed: can_observe.then_some(job.observe),
            conditions: None,
        };
        let mut capture = Capture {
            missing_env: result.missing_env,
            provenance: Some(provenance),
            ..Capture::new(&job.package, Timestamp::now(), reading)
        };
        capture.parts.extend(parents);
        behaviour.inspect(|behaviour| capture.set_behaviour(behaviour));
        capture
    }

    async fn search(&self, progress: &mut Progress<'_>) -> Result<(), Error> {
        let budget = (progress.job.timeout.saturating_mul(START_BUDGET))
            .saturating_add(self.options.install_timeout.saturating_mul(INSTALL_BUDGET));
        let began = Instant::now();
        while let Some(step) = progress.search.next().filter(|_| began.elapsed() < budget) {
            let attempt_began = Instant::now();
            let (ending, output) = self.attempt(progress, &step.launch).await?;
            progress
                .search
                .record(step, ending, &output, attempt_began.elapsed());
        }
        let Progress {
            job,
            search,
            installs,
            observer,
            worked,
            ..
        } = progress;
        let result = search.result();
        if let Some(observer) = observer.as_mut().filter(|found| found.unable.is_none())
            && let Some(launch) = &result.launch
            && result.reading.status != Status::ResourceLimit
            && let Some(installed) = installs
                .iter()
                .find(|found| found.install == Install::of(job, launch))
            && let Some(task) = installed.task(job, launch, search)
        {
            let worked = worked.filter(|_| result.reading.status == Status::Ok);
            self.finish_observing(&task, worked, observer).await?;
        }
        Ok(())
    }

    async fn attempt(
        &self,
        progress: &mut Progress<'_>,
        launch: &Launch,
    ) -> Result<(Ending, String), Error> {
        let Progress {
            job,
            registries,
            search,
            installs,
            observer,
            worked,
        } = progress;
        let install = Install::of(job, launch);
        let index = installs
            .iter()
            .position(|found| found.install == install)
            .unwrap_or(installs.len());
        if index == installs.len() {
            let tree = self.new_tree();
            match self.fetch(job, registries, &install, &tree).await? {
                Ok(contents) => {
                    search.learn(&contents);
                    installs.push(Installed {
                        install,
                        tree,
                        contents,
                    });
                }
                Err(failure) => return Ok(failure),
            }
        }
        let installed = &installs[index];
        let Some(task) = installed.task(job, launch, search) else {
            return Ok((Ending::NoEntry, String::new()));
        };
        let start = self.run(&task, observer.as_mut()).await?;
        if start.has_tools() {
            *worked = Some(start.how);
        }
        Ok(match installed.contents.entries.is_empty() {
            true => (Ending::NoEntry, String::new()),
            false => (start.ending, start.output),
        })
    }
}

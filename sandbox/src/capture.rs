//! One package version, from its first attempt to its capture.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use toolsweep_model::{
    Capture, Launch, LaunchHints, LaunchOverride, Package, Provenance, Reading, Registries,
    Release, Status,
};

use crate::{
    Error, Sandbox,
    fetch::Install,
    launch::{Contents, Ending, Search},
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
}

struct Installed {
    install: Install,
    tree: Tree,
    contents: Contents,
}

impl Sandbox {
    /// Every outcome is a capture: the harness's own failure is `harness_error`.
    pub async fn capture(&self, job: &Job, registries: &Registries) -> Capture {
        let mut search = Search::new(job);
        let mut installs = Vec::new();
        let searched = self
            .search(job, registries, &mut search, &mut installs)
            .await;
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
        let installed = installs
            .into_iter()
            .find(|found| Some(&found.install) == install.as_ref());
        let provenance = Provenance {
            release: Release {
                own_code,
                license,
                ..job.release.clone()
            },
            image: Some(self.image.digest.clone()),
            launch_override: job.given.fingerprint(),
            launch: result.launch.filter(|_| reading.has_tool_list()),
            attempts: result.attempts,
            dependencies: installed
                .map(|found| found.contents.dependencies)
                .unwrap_or_default(),
        };
        Capture {
            missing_env: result.missing_env,
            provenance: Some(provenance),
            ..Capture::new(&job.package, Timestamp::now(), reading)
        }
    }

    async fn search(
        &self,
        job: &Job,
        registries: &Registries,
        search: &mut Search<'_>,
        installs: &mut Vec<Installed>,
    ) -> Result<(), Error> {
        let budget = (job.timeout.saturating_mul(START_BUDGET))
            .saturating_add(self.options.install_timeout.saturating_mul(INSTALL_BUDGET));
        let began = Instant::now();
        while let Some(step) = search.next().filter(|_| began.elapsed() < budget) {
            let attempt_began = Instant::now();
            let (ending, output) = self
                .attempt(job, registries, &step.launch, search, installs)
                .await?;
            search.record(step, ending, &output, attempt_began.elapsed());
        }
        Ok(())
    }

    async fn attempt(
        &self,
        job: &Job,
        registries: &Registries,
        launch: &Launch,
        search: &mut Search<'_>,
        installs: &mut Vec<Installed>,
    ) -> Result<(Ending, String), Error> {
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
        let Installed { tree, contents, .. } = &installs[index];
        let Some(entry) = contents.entry(job.package.name(), launch.entry.as_deref()) else {
            return Ok((Ending::NoEntry, String::new()));
        };
        let start = self.run(job, tree, entry, launch).await?;
        Ok((start.ending, start.output))
    }
}

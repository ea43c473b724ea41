//! The fetch container: installs a package into a tree, running none of its code.

use std::{collections::BTreeMap, time::Duration};

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};
use toolsweep_model::{
    DependencyDate, Ecosystem, Launch, Observe, Registries, Registry, Status, redact,
};

use crate::{
    Error, Job, Sandbox,
    agent::{self, Agent},
    engine::{Role, Spec},
    launch::{Contents, Ending},
    observe::TRUST_FILE,
    session::Tree,
};

/// pnpm unpacks in memory, and large dependency graphs need room.
const MEMORY_BYTES: u64 = 3 << 30;
/// The date limit is this much later than the release, since its dependencies are often published
/// just after it.
const RELEASE_DAY: SignedDuration = SignedDuration::from_hours(24);

/// For an install whose log speaks of the network, unless the registry is throttling.
const TRIES: u32 = 3;
const MAX_THROTTLED_TRIES: u32 = 12;
const RETRY_WAIT: Duration = Duration::from_millis(500);

/// The parts of a launch that decide what is installed.
#[derive(Clone, PartialEq, Eq)]
pub struct Install {
    before: Option<Timestamp>,
    python: Option<String>,
    extras: Vec<String>,
    held_back: Vec<String>,
    from_source: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer {
    Installed(Box<Contents>),
    Failed(Failure),
    TooLarge(()),
}

/// The client's log, and what the disk and the registry said when they were asked.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Failure {
    log: String,
    disk_is_full: bool,
    may_pass: bool,
    registry_fault: Option<String>,
    retry_after: Option<u64>,
}

impl Install {
    pub fn of(job: &Job, launch: &Launch) -> Self {
        let published = job
            .release
            .published_at
            .filter(|_| launch.dependencies == DependencyDate::ReleaseDay);
        Self {
            before: published.and_then(|time| time.checked_add(RELEASE_DAY).ok()),
            python: launch.python.clone(),
            extras: launch.extras.clone(),
            held_back: launch.held_back.clone(),
            from_source: launch.build && job.package.ecosystem() == Ecosystem::Pypi,
        }
    }
}

impl Sandbox {
    /// The outer error is the harness's; the inner one is how the install ended, with the client's
    /// log.
    pub(crate) async fn fetch(
        &self,
        job: &Job,
        registries: &Registries,
        install: &Install,
        tree: &Tree,
    ) -> Result<Result<Contents, (Ending, String)>, Error> {
        let package = &job.package;
        let Some(registry) = registries.of(package.ecosystem()) else {
            return Err(Error::Agent(format!(
                "no address is known for {}",
                package.ecosystem()
            )));
        };
        let scopes: BTreeMap<_, _> = registries
            .npm_scopes
            .iter()
            .map(|(scope, found)| (scope, address(found)))
            .collect();
        let request = json!({
            "ecosystem": package.ecosystem(),
            "name": package.name(),
            "version": package.version(),
            "extras": install.extras,
            "held_back": install.held_back,
            "tree": tree.in_store,
            "python": install.python,
            "before": install.before,
            "build": install.from_source,
            "trust_file": (job.observe != Observe::Off).then_some(TRUST_FILE),
            "max_bytes": self.options.install_bytes,
            "registry": address(registry),
            "scopes": scopes,
            "network": self.network,
        });
        let (timeout, mut tries) = (self.options.install_timeout, 0);
        loop {
            self.throttle.wait().await;
            let mut fetcher = self.fetcher().await?;
            let Ok(answer) = tokio::time::timeout(timeout, fetcher.call("fetch", &request)).await
            else {
                return Ok(Err((Ending::InstallTimedOut(timeout), String::new())));
            };
            let failure = match answer? {
                Some(Answer::Installed(contents)) => {
                    self.throttle.install_worked();
                    // The container is used again only after a plain install that succeeded. Any
                    // other may leave files in it.
                    self.idle_fetchers()
                        .extend((!install.from_source).then_some(fetcher));
                    return Ok(Ok(*contents));
                }
                Some(Answer::Failed(failure)) => failure,
                Some(Answer::TooLarge(())) | None => {
                    let limit = self.options.install_bytes >> 20;
                    let reason = format!(
                        "it unpacks to more than {limit} MiB (--max-install), or does not fit in memory"
                    );
                    return Ok(Err((Ending::OverLimit(reason), String::new())));
                }
            };
            tries += 1;
            match failure.retry_after {
                Some(asked)
                    if tries < MAX_THROTTLED_TRIES
                        && self.throttle.pause(Duration::from_secs(asked)) => {}
                None if failure.may_pass && tries < TRIES => {
                    tokio::time::sleep(RETRY_WAIT * tries).await
                }
                _ => return Ok(Err(failure.ending(registries))),
            }
        }
    }

    /// Containers are reused, because starting one costs as much as an install from a warm store.
    async fn fetcher(&self) -> Result<Agent, Error> {
        let idle = self.idle_fetchers().pop();
        if let Some(fetcher) = idle
            && fetcher.is_running().await
        {
            return Ok(fetcher);
        }
        let spec = Spec {
            role: Role::Fetch {
                store: Some(self.options.store.clone()),
                network: self.options.fetch_network.clone(),
            },
            image: self.image.digest.clone(),
            command: agent::command(agent::BOOTSTRAP, []),
            env: Vec::new(),
            memory_bytes: MEMORY_BYTES,
        };
        Agent::start(&self.engine, spec).await
    }
}

impl Failure {
    fn ending(self, registries: &Registries) -> (Ending, String) {
        let secrets = registries.secrets();
        let ending = match self.registry_fault {
            _ if self.disk_is_full => Ending::NotItsFault(
                Status::HarnessError,
                "Docker's disk is full: free some space and run this again".into(),
            ),
            Some(fault) => Ending::NotItsFault(
                Status::NotRun,
                format!(
                    "the registry did not answer the install: {}",
                    redact(&fault, &secrets)
                ),
            ),
            None => Ending::InstallFailed,
        };
        (ending, redact(&self.log, &secrets))
    }
}

fn address(registry: &Registry) -> Value {
    json!({ "url": registry.url.as_str(), "authorization": registry.authorization.as_ref().map(|value| value.expose()) })
}

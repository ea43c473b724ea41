//! The fetch container: installs a package into a tree, running none of its code.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};
use toolsweep_model::{DependencyDate, Ecosystem, Launch, Observe, Registries, Registry, redact};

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
    Failed(String),
    TooLarge(()),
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
        let mut fetcher = self.fetcher().await?;
        let timeout = self.options.install_timeout;
        let Ok(answer) = tokio::time::timeout(timeout, fetcher.call("fetch", request)).await else {
            return Ok(Err((Ending::InstallTimedOut(timeout), String::new())));
        };
        Ok(match answer? {
            Some(Answer::Installed(contents)) => {
                // The container is used again only after a plain install that succeeded. Any other
                // may leave files in it.
                self.idle_fetchers()
                    .extend((!install.from_source).then_some(fetcher));
                Ok(*contents)
            }
            Some(Answer::Failed(log)) => {
                Err((Ending::InstallFailed, redact(&log, &registries.secrets())))
            }
            Some(Answer::TooLarge(())) | None => {
                let limit = self.options.install_bytes >> 20;
                let reason = format!(
                    "it unpacks to more than {limit} MiB (--max-install), or does not fit in memory"
                );
                Err((Ending::OverLimit(reason), String::new()))
            }
        })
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

fn address(registry: &Registry) -> Value {
    json!({ "url": registry.url.as_str(), "authorization": registry.authorization.as_ref().map(|value| value.expose()) })
}

//! What a sweep tells a worker about a job, and how the worker does it.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use toolsweep_model::{
    Capture, Ecosystem, Launch, LaunchHints, Observe, Package, Reading, Registries, Registry,
    Release, Status, Target, TargetId, text::error_chain,
};
use toolsweep_sandbox::Job;
use url::Url;

use crate::{
    Error, Event, Harness, Outcome,
    harness::EndpointOptions,
    queue::{Database, Worker},
};

/// It holds no secret. A change that an older worker would misread needs a new format in the queue.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Work {
    Package(Box<PackageWork>),
    Endpoint(EndpointOptions),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PackageWork {
    release: Release,
    hints: LaunchHints,
    known_launch: Option<Launch>,
    timeout: Duration,
    observe: Observe,
    /// Where the sweep found the release. Another registry may hold another package of that name.
    registry: Option<Url>,
    npm_scopes: BTreeMap<String, Url>,
}

pub struct WorkerSettings {
    pub name: String,
    pub endpoints_at_once: usize,
    /// The worker's own address counts for these, in place of the sweep's.
    pub own_registries: Vec<Ecosystem>,
}

impl Work {
    pub fn of_package(job: &Job, registries: &Registries) -> Self {
        let Job {
            package,
            release,
            hints,
            known_launch,
            timeout,
            observe,
            ..
        } = job.clone();
        let scopes = registries
            .npm_scopes
            .iter()
            .map(|(scope, found)| (scope.clone(), found.url.clone()));
        let registry = registries
            .of(package.ecosystem())
            .map(|found| found.url.clone());
        Self::Package(Box::new(PackageWork {
            release,
            hints,
            known_launch,
            timeout,
            observe,
            registry,
            npm_scopes: scopes.collect(),
        }))
    }
}

/// Takes jobs until `stop`, and then finishes those that it has begun.
pub async fn work(
    harness: &Harness,
    database: Database,
    settings: WorkerSettings,
    stop: &CancellationToken,
) -> Result<(), Error> {
    // First, so that a worker with no Docker takes no job.
    harness.sandbox().await?;
    let WorkerSettings {
        name,
        endpoints_at_once,
        own_registries,
    } = settings;
    harness.note(&format!("worker {name} is ready"));
    let worker = Worker {
        database,
        name: name.clone(),
        packages: harness.settings.jobs,
        endpoints: endpoints_at_once,
        note: &|line| harness.note(line),
        stored: &|capture| (harness.progress)(Event::Captured(Outcome::of(capture, Some(&name)))),
    };
    let capture = async |target: &TargetId, work| {
        let captured = match (target.target().cloned(), work) {
            (Some(Target::Package(package)), Work::Package(work)) => {
                capture_package(harness, package, *work, &own_registries).await
            }
            (Some(Target::Endpoint(endpoint)), Work::Endpoint(options)) => {
                harness.capture_endpoint_with(&endpoint, &[], options).await
            }
            _ => Err(Error::UnreadableJob),
        };
        let failed = |error| Reading::failed(Status::HarnessError, error_chain(&error));
        captured
            .unwrap_or_else(|error| Capture::new(target.clone(), Timestamp::now(), failed(error)))
    };
    Ok(worker.run(stop, capture).await?)
}

async fn capture_package(
    harness: &Harness,
    package: Package,
    work: PackageWork,
    own_registries: &[Ecosystem],
) -> Result<Capture, Error> {
    let PackageWork {
        release,
        hints,
        known_launch,
        timeout,
        observe,
        registry,
        npm_scopes,
    } = work;
    let own = &harness.settings.registries;
    // The worker's credentials go only to the address that they are for.
    let at = |url: Url| {
        let mut known = own
            .npm
            .iter()
            .chain(own.npm_scopes.values())
            .chain(&own.pypi);
        known
            .find(|known| known.url == url)
            .cloned()
            .unwrap_or(Registry {
                url,
                authorization: None,
            })
    };
    let registries = match own_registries.contains(&package.ecosystem()) {
        true => own.clone(),
        false => Registries {
            npm: registry.clone().map(at),
            pypi: registry.map(at),
            npm_scopes: npm_scopes
                .into_iter()
                .map(|(scope, url)| (scope, at(url)))
                .collect(),
        },
    };
    let job = Job {
        package,
        release,
        hints,
        known_launch,
        timeout,
        observe,
        given: Default::default(),
    };
    harness.capture_package_from(&job, &registries).await
}

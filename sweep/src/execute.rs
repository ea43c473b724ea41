//! Runs a plan's captures, in this process or through a queue.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Mutex, PoisonError},
};

use futures_util::{Stream, StreamExt, stream};
use jiff::Timestamp;
use tokio::sync::Semaphore;
use toolsweep_model::{Capture, Given, Launch, LaunchOverride, Package, Status, Target, TargetId};
use toolsweep_sandbox::Job;

use crate::{
    Error, Harness, Versions, Wanted,
    plan::{EndpointJob, Planner},
    queue::{Lane, Remote},
    reuse::Reuse,
    work::Work,
};

const HOSTS_AT_ONCE: usize = 128;
/// The most jobs in the queue at once. It is more than any set of workers can run.
const QUEUED_PACKAGES: usize = 512;

/// A capture, and the worker that made it if this process did not.
type Done = Result<(Capture, Option<String>), Error>;

pub struct Executor<'a> {
    harness: &'a Harness,
    remote: Option<&'a Remote>,
    slots: Semaphore,
    /// The launch that last worked for each package, for its other versions.
    working_launches: Mutex<HashMap<Package, Launch>>,
}

impl Harness {
    /// One package, with no data folder.
    pub async fn capture_one(
        &self,
        package: &Package,
        launch: LaunchOverride,
    ) -> Result<Capture, Error> {
        let reuse = Reuse {
            now: Timestamp::now(),
            recheck_days: 0,
            timeout: self.settings.timeout,
            observe: self.settings.observe,
        };
        let given = Given {
            launch,
            ..Given::default()
        };
        let wanted = [Wanted::given(Target::Package(package.clone()), given)];
        let mut plan = Planner::new(
            Versions::default(),
            reuse,
            &HashMap::new(),
            &BTreeMap::new(),
        )
        .plan(self, &wanted)
        .await?;
        match plan.packages.first() {
            Some(job) => self.capture_package(job).await,
            None => Ok(plan.settled.swap_remove(0)),
        }
    }
}

impl<'a> Executor<'a> {
    pub fn new(harness: &'a Harness, remote: Option<&'a Remote>) -> Self {
        Self {
            harness,
            remote,
            slots: Semaphore::new(harness.settings.jobs),
            working_launches: Mutex::default(),
        }
    }

    /// A user's variables and arguments may be secret, so they never go into the queue.
    pub fn queue_for(&self, job: &Job) -> Option<&Remote> {
        self.remote.filter(|_| job.given.is_empty())
    }

    pub fn packages(&self, jobs: Vec<Job>) -> impl Stream<Item = Done> {
        let at_once = if self.remote.is_some() {
            QUEUED_PACKAGES
        } else {
            self.harness.settings.jobs
        };
        stream::iter(jobs)
            .map(|job| self.package(job))
            .buffer_unordered(at_once)
    }

    /// Host by host, so that the thousands of endpoints on one host hold up no other. The queue
    /// never holds more of one host than its limit, so the limit holds across workers.
    pub fn endpoints(&self, jobs: Vec<EndpointJob>) -> impl Stream<Item = Done> {
        let mut by_host = BTreeMap::<_, Vec<_>>::new();
        for job in jobs {
            by_host
                .entry(job.endpoint.host().to_owned())
                .or_default()
                .push(job);
        }
        let mut hosts: Vec<_> = by_host.into_values().collect();
        hosts.sort_by_key(|endpoints| std::cmp::Reverse(endpoints.len()));
        let host = move |endpoints| {
            let captures = stream::iter(endpoints).map(|job| self.endpoint(job));
            Box::pin(captures.buffer_unordered(self.harness.settings.per_host))
        };
        stream::iter(hosts).flat_map_unordered(HOSTS_AT_ONCE, host)
    }

    async fn package(&self, mut job: Job) -> Done {
        let working_launches = || {
            self.working_launches
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let is_plain = job.given.is_empty();
        job.known_launch = working_launches()
            .get(&job.package.unversioned())
            .filter(|_| is_plain)
            .cloned()
            .or(job.known_launch);
        let (mut capture, worker) = match self.queue_for(&job) {
            Some(remote) => {
                let work = Work::of_package(
                    &job,
                    self.harness.registries(job.package.ecosystem()).await?,
                );
                let (capture, worker) = remote
                    .capture(Lane::Packages, (&job.package).into(), work)
                    .await;
                (capture, Some(worker))
            }
            None => {
                let _slot = self.slots.acquire().await;
                (Box::pin(self.harness.capture_package(&job)).await?, None)
            }
        };
        if let Some(provenance) = capture
            .provenance
            .as_mut()
            .filter(|_| capture.reading.status != Status::Ok)
        {
            provenance.conditions = Some(self.harness.settings.conditions(&job.hints));
        }
        let launch = capture
            .provenance
            .as_ref()
            .and_then(|provenance| provenance.launch.clone());
        if is_plain && capture.reading.status == Status::Ok {
            working_launches().extend(launch.map(|launch| (job.package.unversioned(), launch)));
        }
        Ok((capture, worker))
    }

    async fn endpoint(&self, job: EndpointJob) -> Done {
        let EndpointJob {
            endpoint,
            headers,
            listed,
        } = job;
        let target = TargetId::from(&endpoint);
        let has_credentials = !headers.is_empty() || target != endpoint.url().as_str();
        let Some(remote) = self.remote.filter(|_| !has_credentials) else {
            return Ok((
                self.harness
                    .capture_endpoint(&endpoint, &headers, listed)
                    .await?,
                None,
            ));
        };
        let work = Work::Endpoint(self.harness.endpoint_options(listed));
        let (capture, worker) = remote.capture(Lane::Endpoints, target, work).await;
        Ok((capture, Some(worker)))
    }
}

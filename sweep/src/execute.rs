//! Runs a plan's captures in this process.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Mutex, PoisonError},
};

use futures_util::{Stream, StreamExt, stream};
use jiff::Timestamp;
use toolsweep_model::{Capture, Endpoint, Launch, LaunchOverride, Package, Status, Target};
use toolsweep_sandbox::Job;

use crate::{Error, Harness, Versions, Wanted, plan::Planner, reuse::Reuse};

const HOSTS_AT_ONCE: usize = 128;

/// The launch that last worked for each package, for its other versions.
#[derive(Default)]
pub struct Winners(Mutex<HashMap<Package, Launch>>);

impl Harness {
    /// One package, with no data folder.
    pub async fn capture_one(&self, package: &Package, given: LaunchOverride) -> Result<Capture, Error> {
        let reuse = Reuse { now: Timestamp::now(), recheck_days: 0, timeout: self.settings.sandbox.timeout };
        let wanted = [Wanted::given(Target::Package(package.clone()), given)];
        let mut plan = Planner::new(Versions::default(), reuse, &HashMap::new(), &BTreeMap::new())
            .plan(self, &wanted)
            .await?;
        match plan.packages.first() {
            Some(job) => self.capture_package(job).await,
            None => Ok(plan.settled.swap_remove(0)),
        }
    }

    pub(crate) fn capture_packages<'a>(
        &'a self,
        jobs: Vec<Job>,
        winners: &'a Winners,
    ) -> impl Stream<Item = Result<Capture, Error>> + 'a {
        let capture = move |mut job: Job| async move {
            let winners = || winners.0.lock().unwrap_or_else(PoisonError::into_inner);
            let is_plain = job.given.fingerprint().is_none();
            job.known_launch =
                winners().get(&job.package.unversioned()).filter(|_| is_plain).cloned().or(job.known_launch);
            let capture = self.capture_package(&job).await?;
            let launch = capture.provenance.as_ref().and_then(|provenance| provenance.launch.clone());
            if is_plain && capture.reading.status == Status::Ok {
                winners().extend(launch.map(|launch| (job.package.unversioned(), launch)));
            }
            Ok(capture)
        };
        stream::iter(jobs).map(capture).buffer_unordered(self.settings.jobs)
    }

    /// Host by host, so that the thousands of endpoints on one host hold up no other.
    pub(crate) fn capture_endpoints(
        &self,
        endpoints: Vec<(Endpoint, bool)>,
    ) -> impl Stream<Item = Result<Capture, Error>> {
        let mut by_host = BTreeMap::<_, Vec<_>>::new();
        for (endpoint, listed) in endpoints {
            by_host.entry(endpoint.url().host_str().map(str::to_owned)).or_default().push((endpoint, listed));
        }
        let mut hosts: Vec<_> = by_host.into_values().collect();
        hosts.sort_by_key(|endpoints| std::cmp::Reverse(endpoints.len()));
        let capture =
            move |(endpoint, listed)| async move { self.capture_endpoint(&endpoint, &[], listed).await };
        let host = move |endpoints| {
            Box::pin(stream::iter(endpoints).map(capture).buffer_unordered(self.settings.per_host))
        };
        stream::iter(hosts).flat_map_unordered(HOSTS_AT_ONCE, host)
    }
}

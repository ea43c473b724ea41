//! Decides what a sweep must capture, from its targets and the stored captures.

use std::collections::{BTreeMap, HashMap, HashSet};

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use toolsweep_crawler::{ReleaseError, find_release};
use toolsweep_datasets::VersionsInUse;
use toolsweep_model::{
    Capture, Ecosystem, Endpoint, Given, Launch, LaunchHints, Package, Provenance, Reading, Record,
    Release, Releases, Secret, Standing, Status, Target, TargetId,
};
use toolsweep_sandbox::Job;

use crate::{Error, Harness, Settings, Versions, reuse::Reuse, versions::published_since};

const LOOKUPS_AT_ONCE: usize = 32;

/// A target, with what the user or a listing says about it.
#[derive(Debug, Clone)]
pub struct Wanted {
    pub target: Target,
    pub given: Given,
    pub hints: LaunchHints,
    /// It came from a registry, not from the user.
    pub listed: bool,
}

impl Wanted {
    pub fn given(target: Target, given: Given) -> Self {
        Self {
            target,
            given,
            hints: LaunchHints::default(),
            listed: false,
        }
    }
}

pub struct EndpointJob {
    pub endpoint: Endpoint,
    pub headers: Vec<(String, Secret)>,
    /// As in `Wanted`.
    pub listed: bool,
}

#[derive(Default)]
pub struct Plan {
    /// Every row of the snapshot.
    pub targets: HashSet<TargetId>,
    pub in_use: VersionsInUse,
    pub packages: Vec<Job>,
    pub endpoints: Vec<EndpointJob>,
    pub carried: Vec<Record>,
    /// Rows that need no capture, such as a package that does not exist.
    pub settled: Vec<Capture>,
}

pub struct Planner<'a> {
    versions: Versions,
    reuse: Reuse,
    known: &'a HashMap<TargetId, Record>,
    /// What this snapshot got before it was interrupted.
    resumed: &'a BTreeMap<TargetId, Record>,
    servers: HashMap<String, Followed<'a>>,
    plan: Plan,
}

#[derive(Default)]
struct Followed<'a> {
    /// When the first version that was swept as the latest was published.
    since: Option<Timestamp>,
    newest_launch: Option<(Timestamp, &'a Launch)>,
    taken_down_at: Option<Timestamp>,
}

impl<'a> Planner<'a> {
    pub fn new(
        versions: Versions,
        reuse: Reuse,
        known: &'a HashMap<TargetId, Record>,
        resumed: &'a BTreeMap<TargetId, Record>,
    ) -> Self {
        let mut servers = HashMap::<_, Followed>::new();
        for (record, release) in known
            .values()
            .filter_map(|record| Some((record, record.release.as_ref()?)))
        {
            let server = servers
                .entry(record.target.server().to_owned())
                .or_default();
            server.since = server
                .since
                .into_iter()
                .chain(release.published_at.filter(|_| release.was_latest))
                .min();
            server.taken_down_at = server
                .taken_down_at
                .max(record.takedown().map(|_| record.captured_at));
            let launch = record
                .launch
                .as_deref()
                .filter(|_| record.status == Status::Ok && record.launch_override.is_none());
            let dated =
                launch.map(|launch| (release.published_at.unwrap_or(record.captured_at), launch));
            server.newest_launch = server
                .newest_launch
                .into_iter()
                .chain(dated)
                .max_by_key(|(time, _)| *time);
        }
        Self {
            versions,
            reuse,
            known,
            resumed,
            servers,
            plan: Plan::default(),
        }
    }

    pub async fn plan(mut self, harness: &Harness, wanted: &[Wanted]) -> Result<Plan, Error> {
        let mut packages = BTreeMap::<Package, Vec<(&Package, &Wanted)>>::new();
        for wanted in wanted {
            match &wanted.target {
                Target::Package(package) => packages
                    .entry(package.unversioned())
                    .or_default()
                    .push((package, wanted)),
                Target::Endpoint(endpoint) => self.add_endpoint(endpoint, wanted),
            }
        }
        let mut crawlers = HashMap::new();
        for &ecosystem in Ecosystem::ALL {
            if packages
                .keys()
                .any(|package| package.ecosystem() == ecosystem)
            {
                crawlers.insert(ecosystem, harness.crawler(Some(ecosystem)).await?.0);
            }
        }
        let crawlers = &crawlers;
        let lookups = packages.iter().map(|(server, asked)| async move {
            (asked, crawlers[&server.ecosystem()].releases(server).await)
        });
        let mut lookups = stream::iter(lookups).buffer_unordered(LOOKUPS_AT_ONCE);
        while let Some((asked, releases)) = lookups.next().await {
            for (package, wanted) in asked {
                match &releases {
                    Ok(releases) => self.add_package(package, wanted, releases, &harness.settings),
                    Err(ReleaseError::NotFound(why)) => self.settle(package, Status::NotFound, why),
                    Err(ReleaseError::TooLarge(why)) => {
                        self.settle(package, Status::ResourceLimit, why)
                    }
                    Err(error @ ReleaseError::TakenDown(why)) => {
                        let release = Release {
                            standing: Some(Standing::TakenDown(why.clone())),
                            ..Release::default()
                        };
                        let reading = Reading::failed(Status::NotFound, error.to_string());
                        self.add_settled(Capture {
                            provenance: Some(Provenance {
                                release,
                                ..Provenance::default()
                            }),
                            ..Capture::new(*package, self.reuse.now, reading)
                        });
                    }
                    Err(ReleaseError::Unavailable(why)) => {
                        self.settle(package, Status::NotRun, why)
                    }
                }
            }
        }
        // Latest versions first: they matter most, and their launches then serve the older ones.
        self.plan
            .packages
            .sort_by_key(|job| (!job.release.was_latest, job.package.unversioned()));
        Ok(self.plan)
    }

    fn add_endpoint(&mut self, endpoint: &Endpoint, wanted: &Wanted) {
        let target = TargetId::from(endpoint);
        let is_done = |record: &Record| {
            self.reuse.is_from_tonight(record) && !record.status.is_not_the_servers_fault()
        };
        let done = self.resumed.get(&target).is_some_and(is_done);
        // An endpoint that the user named is tried every time.
        let resting = self
            .known
            .get(&target)
            .filter(|record| wanted.listed && self.reuse.backs_off(record));
        if self.plan.targets.insert(target) && !done {
            match resting {
                Some(record) => self.plan.carried.push(record.clone()),
                None => self.plan.endpoints.push(EndpointJob {
                    endpoint: endpoint.clone(),
                    headers: wanted.given.headers.clone(),
                    listed: wanted.listed,
                }),
            }
        }
    }

    fn add_package(
        &mut self,
        package: &Package,
        wanted: &Wanted,
        releases: &Releases,
        settings: &Settings,
    ) {
        let wanted = (wanted, &*settings.conditions(&wanted.hints));
        let Some(named) = find_release(releases, package) else {
            return self.settle(
                package,
                Status::NotFound,
                "the registry has no such version",
            );
        };
        self.add_release(package, wanted, releases, named, true);
        if package.version().is_none() {
            for release in self.versions.beside_latest(releases) {
                self.add_release(package, wanted, releases, release, true);
            }
            let since = self
                .servers
                .get(&package.to_string())
                .and_then(|server| server.since);
            for release in since
                .into_iter()
                .flat_map(|since| published_since(releases, since))
            {
                self.add_release(package, wanted, releases, release, false);
            }
        }
    }

    /// A version that was not `asked_for` is in the snapshot only if this sweep captures it.
    fn add_release(
        &mut self,
        package: &Package,
        (wanted, conditions): (&Wanted, &str),
        releases: &Releases,
        release: &Release,
        asked_for: bool,
    ) {
        let is_pinned = package.version().is_some();
        let Ok(package) = package.at(&release.version) else {
            if asked_for {
                self.settle(
                    package,
                    Status::Unsupported,
                    "its version is not one that can be installed safely",
                );
            }
            return;
        };
        let target = TargetId::from(&package);
        let is_latest = releases.latest.as_ref() == Some(&release.version);
        self.plan
            .in_use
            .latest
            .extend(is_latest.then(|| target.clone()));
        self.plan
            .in_use
            .pinned
            .extend(is_pinned.then(|| target.clone()));
        if self.plan.targets.contains(&target) {
            return;
        }
        let release = Release {
            was_latest: is_latest,
            ..release.clone()
        };
        let given = &wanted.given.launch;
        let resumed = self.resumed.get(&target).is_some_and(|record| {
            !record.carried_forward && Reuse::matches(record, &release, given)
        });
        if !resumed {
            let followed = self.servers.get(&package.unversioned().to_string());
            let can_carry = |record: &&Record| {
                self.reuse.can_carry(record, &release, given)
                    && (record.status == Status::Ok || record.conditions.as_deref() == Some(conditions))
                    // Only a new capture shows that a takedown is over.
                    && followed.and_then(|server| server.taken_down_at) < Some(record.captured_at)
            };
            match self.known.get(&target).filter(can_carry) {
                Some(_) if !asked_for => return,
                Some(record) => self.plan.carried.push(with_news(record, release)),
                None => {
                    let known_launch = followed
                        .and_then(|server| server.newest_launch)
                        .map(|(_, launch)| launch.clone());
                    let known_launch = known_launch.filter(|_| given.is_empty());
                    self.plan.packages.push(Job {
                        package,
                        release,
                        hints: wanted.hints.clone(),
                        known_launch,
                        given: given.clone(),
                        timeout: self.reuse.timeout,
                        observe: self.reuse.observe,
                    });
                }
            }
        }
        self.plan.targets.insert(target);
    }

    fn settle(&mut self, package: &Package, status: Status, reason: &str) {
        self.add_settled(Capture::new(
            package,
            self.reuse.now,
            Reading::failed(status, reason),
        ));
    }

    fn add_settled(&mut self, capture: Capture) {
        if self.plan.targets.insert(capture.target.clone()) {
            self.plan.settled.push(capture);
        }
    }
}

/// An earlier capture, with what its registry says of it now.
fn with_news(record: &Record, now: Release) -> Record {
    let release = record.release.clone().map(|old| Release {
        standing: now.standing,
        package_created_at: now.package_created_at,
        ..*old
    });
    Record {
        release: release.map(Box::new),
        ..record.clone()
    }
}

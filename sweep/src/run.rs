//! A sweep from its sources to its sealed snapshot.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use toolsweep_crawler::Source;
use toolsweep_datasets::{DataFolder, OpenSnapshot, Snapshot, SnapshotKind, WriteLock};
use toolsweep_model::{
    Capture, Crawl, ListingStatus, Reading, Registries, Status, TargetId, sha256_hex, text::count,
};

use crate::{
    Error, Event, Harness, Outcome, Selection, Versions, Wanted,
    execute::Executor,
    plan::Planner,
    queue::{Database, Remote},
    reuse::Reuse,
};

/// Fewer may all be down by chance.
const HOSTS_OF_AN_OUTAGE: usize = 10;

pub struct Request {
    pub targets: Vec<Wanted>,
    pub sources: Vec<Source>,
    pub selection: Selection,
    pub versions: Versions,
    pub recheck_days: u32,
    /// With none, this process captures everything.
    pub queue: Option<Database>,
}

impl Request {
    /// The servers and sources that it names. A new version of a server does not change them.
    pub fn names(&self, registries: &Registries) -> BTreeSet<String> {
        let servers = self
            .targets
            .iter()
            .map(|wanted| TargetId::from(&wanted.target).server().to_owned());
        servers
            .chain(
                self.sources
                    .iter()
                    .map(|source| format!("{}={}", source.name(), source.location(registries))),
            )
            .collect()
    }
}

pub struct Swept {
    pub snapshot: Snapshot,
    pub crawls: Vec<Crawled>,
}

/// A crawl without its listings, which are the largest thing in a sweep's memory.
pub struct Crawled {
    pub source: String,
    pub location: String,
    pub incomplete: Option<String>,
    pub statuses: BTreeMap<ListingStatus, usize>,
}

fn counted(crawls: Vec<Crawl>) -> Vec<Crawled> {
    let count = |Crawl {
                     source,
                     location,
                     incomplete,
                     listings,
                     ..
                 }| {
        let mut statuses = BTreeMap::new();
        listings
            .iter()
            .for_each(|listing| *statuses.entry(listing.status).or_default() += 1);
        Crawled {
            source,
            location,
            incomplete,
            statuses,
        }
    };
    crawls.into_iter().map(count).collect()
}

/// Listings only.
pub async fn crawl(
    harness: &Harness,
    folder: &DataFolder,
    lock: &WriteLock,
    sources: &[Source],
) -> Result<Swept, Error> {
    let crawls = crawl_sources(harness, folder, sources).await?;
    let mut open = lock.begin_as(SnapshotKind::Crawl, &key(&[], &crawls), Timestamp::now())?;
    open.set_crawls(&crawls)?;
    let snapshot = open.seal(&[], crawls.iter().all(|crawl| crawl.incomplete.is_none()))?;
    Ok(Swept {
        snapshot,
        crawls: counted(crawls),
    })
}

/// Dropping this future loses no finished capture, and the same request resumes.
pub async fn sweep(
    harness: &Harness,
    folder: &DataFolder,
    lock: &WriteLock,
    request: Request,
) -> Result<Swept, Error> {
    let now = Timestamp::now();
    let crawls = crawl_sources(harness, folder, &request.sources).await?;
    let mut open = lock.begin(&key(&request.targets, &crawls), now)?;
    open.set_crawls(&crawls)?;

    let (wanted, unsupported) = request.selection.gather(request.targets, &crawls, now);
    let crawls = counted(crawls);
    harness.note(&format!("looking up {}", count(wanted.len(), "target")));
    let reuse = Reuse {
        now,
        recheck_days: request.recheck_days,
        timeout: harness.settings.timeout,
        observe: harness.settings.observe,
    };
    let plan = Planner::new(
        request.versions,
        reuse,
        &folder.known_captures()?,
        open.records(),
    )
    .plan(harness, &wanted)
    .await?;
    let remote = request
        .queue
        .map(|queue| Remote::new(queue, format!("{} {}", open.id(), open.taken_at())));
    let executor = Executor::new(harness, remote.as_ref());
    if plan
        .packages
        .iter()
        .any(|job| executor.queue_for(job).is_none())
    {
        // Before anything else, so that a machine with no Docker gets one message and no rows.
        harness.sandbox().await?;
    }
    open.set_in_use(plan.in_use);
    for record in &plan.carried {
        open.carry(record)?;
    }
    for capture in plan.settled.iter().chain(&unsupported) {
        open.record(capture)?;
    }

    let to_capture = plan.packages.len() + plan.endpoints.len();
    (harness.progress)(Event::Planned {
        to_capture,
        reused: plan.targets.len() - to_capture - plan.settled.len(),
    });
    let endpoints = Vec::from_iter(
        plan.endpoints
            .iter()
            .map(|job| TargetId::from(&job.endpoint)),
    );
    let captures = stream::select(
        executor.packages(plan.packages),
        executor.endpoints(plan.endpoints),
    );
    let record = async {
        let mut captures = std::pin::pin!(captures);
        while let Some((capture, worker)) = captures.next().await.transpose()? {
            open.record(&capture)?;
            (harness.progress)(Event::Captured(Outcome::of(&capture, worker.as_deref())));
        }
        Ok::<_, Error>(())
    };
    let note = |line: &str| harness.note(line);
    match &remote {
        Some(remote) => tokio::select! {
            recorded = record => recorded?,
            never = remote.drive(&note) => match never {},
        },
        None => record.await?,
    }
    excuse_endpoints(&mut open, &endpoints)?;

    let planned: Vec<_> = plan
        .targets
        .into_iter()
        .chain(unsupported.into_iter().map(|capture| capture.target))
        .collect();
    let was_attempted = |target: &TargetId| {
        open.records()
            .get(target)
            .is_some_and(|record| !record.status.is_not_the_servers_fault())
    };
    let complete =
        crawls.iter().all(|crawl| crawl.incomplete.is_none()) && planned.iter().all(was_attempted);
    Ok(Swept {
        snapshot: open.seal(&planned, complete)?,
        crawls,
    })
}

async fn crawl_sources(
    harness: &Harness,
    folder: &DataFolder,
    sources: &[Source],
) -> Result<Vec<Crawl>, Error> {
    let mut crawls: Vec<Crawl> = Vec::new();
    for source in sources {
        let (crawler, registries) = harness.crawler(source.needs_registry()).await?;
        let location = source.location(registries);
        if crawls
            .iter()
            .any(|done| done.source == source.name() && done.location == location)
        {
            continue;
        }
        harness.note(&format!("crawling {} at {location}", source.name()));
        crawls.push(
            crawler
                .crawl(source, folder.last_crawl(source.name(), &location).as_ref())
                .await,
        );
    }
    Ok(crawls)
}

/// What makes two commands the same sweep.
fn key(targets: &[Wanted], crawls: &[Crawl]) -> String {
    let targets = targets.iter().map(|wanted| wanted.target.to_string());
    let mut parts: Vec<_> = targets
        .chain(
            crawls
                .iter()
                .map(|crawl| format!("{}={}", crawl.source, crawl.location)),
        )
        .collect();
    parts.sort();
    sha256_hex(parts.join("\n"))
}

/// If no host at all answered, the fault is with this machine's network, and not with each server.
fn excuse_endpoints(open: &mut OpenSnapshot, tried: &[TargetId]) -> Result<(), Error> {
    let hosts: HashSet<_> = tried
        .iter()
        .filter_map(|target| Some(target.endpoint()?.host()))
        .collect();
    let got_no_answer = |target: &TargetId| {
        open.records().get(target).is_some_and(|record| {
            let is_http = record
                .reason
                .as_ref()
                .is_some_and(|reason| reason.contains("HTTP "));
            matches!(record.status, Status::Unreachable | Status::Timeout) && !is_http
        })
    };
    if hosts.len() < HOSTS_OF_AN_OUTAGE || !tried.iter().all(got_no_answer) {
        return Ok(());
    }
    let reason = format!(
        "none of {} hosts answered, so this machine's network is down, or needs a proxy (HTTPS_PROXY)",
        hosts.len()
    );
    for target in tried {
        open.record(&Capture::new(
            target.clone(),
            Timestamp::now(),
            Reading::failed(Status::NotRun, &reason),
        ))?;
    }
    Ok(())
}

//! The worker's side: counts a job's tries, runs it, and stores its capture.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use tokio::sync::{RwLock, Semaphore, mpsc};
use tokio_util::sync::CancellationToken;
use toolsweep_model::{Capture, Reading, Status, TargetId};

use crate::queue::{
    Database, Error, Lane, Note, claim::Claim, database::DatabaseResult, job::QueuedJob,
};

const MAX_TRIES: i32 = 3;
/// The worker stops after this many. One whose Docker is down would otherwise fail every job in the
/// queue.
const MAX_FAILURES_IN_A_ROW: usize = 10;
const PAUSE: Duration = Duration::from_secs(1);

pub struct Worker<'a> {
    pub database: Database,
    pub name: String,
    /// How many of each at once.
    pub packages: usize,
    pub endpoints: usize,
    pub note: Note<'a>,
    /// Called for each capture that is stored as its job's result.
    pub stored: &'a (dyn Fn(&Capture) + Sync),
}

/// What the jobs of one worker share.
struct WorkerState {
    packages: Semaphore,
    endpoints: Semaphore,
    run_alone: RwLock<()>,
    failures_in_a_row: AtomicUsize,
    stop: CancellationToken,
    fault: OnceLock<Error>,
}

impl WorkerState {
    fn end(&self, fault: Error) {
        let _ = self.fault.set(fault);
        self.stop.cancel();
    }

    fn count_failures(&self, reading: &Reading) {
        if reading.status != Status::HarnessError {
            self.failures_in_a_row.store(0, Ordering::Relaxed);
        } else if let count @ MAX_FAILURES_IN_A_ROW.. =
            self.failures_in_a_row.fetch_add(1, Ordering::Relaxed) + 1
        {
            self.end(Error::TooManyFailures {
                count,
                reason: reading.reason.clone().unwrap_or_default(),
            });
        }
    }
}

impl Worker<'_> {
    /// Takes jobs until `stop`, and then finishes those that it has begun.
    pub async fn run<W: DeserializeOwned>(
        &self,
        stop: &CancellationToken,
        capture: impl AsyncFn(&TargetId, W) -> Capture,
    ) -> Result<(), Error> {
        let state = WorkerState {
            packages: Semaphore::new(self.packages),
            endpoints: Semaphore::new(self.endpoints),
            run_alone: RwLock::default(),
            failures_in_a_row: AtomicUsize::new(0),
            stop: stop.child_token(),
            fault: OnceLock::new(),
        };
        let (inbox, mut claims) = mpsc::unbounded_channel();
        let settle = async |Claim { lane, job, done }| match QueuedJob::read(job) {
            Ok(payload) => {
                _ = self
                    .settle(&state, lane, payload, &capture)
                    .await
                    .then(|| done.send(()))
            }
            Err(refusal) => state.end(refusal),
        };
        tokio::join!(
            self.claim(Lane::Packages, inbox.clone(), &state.stop),
            self.claim(Lane::Endpoints, inbox, &state.stop),
            stream::poll_fn(|context| claims.poll_recv(context)).for_each_concurrent(None, settle),
        );
        state.fault.into_inner().map_or(Ok(()), Err)
    }

    pub(crate) fn slots(&self, lane: Lane) -> usize {
        match lane {
            Lane::Packages => self.packages,
            Lane::Endpoints => self.endpoints,
        }
    }

    /// Says whether the job is over. If not, it goes back to the queue.
    async fn settle<W>(
        &self,
        state: &WorkerState,
        lane: Lane,
        QueuedJob {
            key, target, work, ..
        }: QueuedJob<W>,
        capture: &impl AsyncFn(&TargetId, W) -> Capture,
    ) -> bool {
        // apalis has the same limit, but forgets the running jobs when it starts again.
        let _slot = if lane == Lane::Packages {
            &state.packages
        } else {
            &state.endpoints
        }
        .acquire()
        .await;
        let Some(earlier) = retry_until_ok(|| self.database.tries(&key)).await else {
            return true;
        };
        if earlier >= MAX_TRIES {
            let reason = format!("given up after {MAX_TRIES} tries: its worker stopped each time");
            self.store(
                &key,
                &Capture::new(
                    target,
                    Timestamp::now(),
                    Reading::failed(Status::HarnessError, reason),
                ),
            )
            .await;
            return true;
        }
        // The last try runs alone, so that no job is given up because its neighbour kills workers.
        let is_last = earlier + 1 == MAX_TRIES;
        let _run_alone = match is_last {
            true => (Some(state.run_alone.write().await), None),
            false => (None, Some(state.run_alone.read().await)),
        };
        retry_until_ok(|| self.database.begin(&key, earlier + 1)).await;
        (self.note)(&format!("capturing {target}"));
        let captured = capture(&target, work).await;
        if lane == Lane::Packages {
            state.count_failures(&captured.reading);
        }
        if captured.reading.status == Status::HarnessError && !is_last {
            (self.note)(&format!(
                "warning: put {target} back: {}",
                captured.reading.reason.unwrap_or_default()
            ));
            tokio::time::sleep(PAUSE).await;
            return false;
        }
        self.store(&key, &captured).await;
        true
    }

    async fn store(&self, key: &str, capture: &Capture) {
        // If it is empty, the sweep records a result that could not be read.
        let bytes = serde_json::to_vec(capture).unwrap_or_default();
        match retry_until_ok(|| self.database.finish(key, &self.name, &bytes)).await {
            true => (self.stored)(capture),
            false => (self.note)(&format!(
                "dropped {}: it already has a result",
                capture.target
            )),
        }
    }
}

async fn retry_until_ok<T, F: Future<Output = DatabaseResult<T>>>(statement: impl Fn() -> F) -> T {
    loop {
        match statement().await {
            Ok(value) => return value,
            Err(_) => tokio::time::sleep(PAUSE).await,
        }
    }
}

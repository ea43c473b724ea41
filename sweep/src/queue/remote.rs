//! The sweep's side: hands jobs over, and waits for their captures.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use jiff::Timestamp;
use serde::Serialize;
use tokio::sync::oneshot;
use toolsweep_model::{Capture, Reading, Status, TargetId, sha256_hex};

use crate::queue::{
    Database, Lane, Note,
    database::{DatabaseResult, Submission},
    job::{FORMAT, QueuedJob},
};

const TICK: Duration = Duration::from_millis(25);
const REVIEW_EVERY: Duration = Duration::from_secs(10);

pub struct Remote {
    database: Database,
    sweep: String,
    waiting: Mutex<HashMap<String, Waiter>>,
}

struct Waiter {
    lane: Lane,
    payload: Vec<u8>,
    submitted: bool,
    /// Takes the worker's name and its capture.
    done: oneshot::Sender<(String, Vec<u8>)>,
}

impl Remote {
    /// A sweep that resumes under the same name finds what workers finished meanwhile.
    pub fn new(database: Database, sweep: String) -> Self {
        Self {
            database,
            sweep,
            waiting: Mutex::default(),
        }
    }

    /// The capture, and the name of the worker that made it. It ends only while `drive` runs.
    pub async fn capture(
        &self,
        lane: Lane,
        target: TargetId,
        work: impl Serialize,
    ) -> (Capture, String) {
        let key = sha256_hex(format!("{FORMAT} {} {target}", self.sweep));
        let payload = serde_json::to_vec(&QueuedJob {
            format: FORMAT,
            key: key.clone(),
            target: target.clone(),
            work,
        });
        let (done, result) = oneshot::channel();
        self.waiting().extend(payload.ok().map(|payload| {
            (
                key,
                Waiter {
                    lane,
                    payload,
                    submitted: false,
                    done,
                },
            )
        }));
        let (worker, bytes) = result.await.unwrap_or_default();
        let capture = serde_json::from_slice(&bytes)
            .ok()
            .filter(|capture: &Capture| capture.target == target);
        let unreadable = || {
            Reading::failed(
                Status::HarnessError,
                "the worker's result could not be read",
            )
        };
        (
            capture.unwrap_or_else(|| Capture::new(target, Timestamp::now(), unreadable())),
            worker,
        )
    }

    /// Moves jobs and results. It waits out any failure of the database.
    pub async fn drive(&self, note: Note<'_>) -> Infallible {
        let mut reviewed: Option<Instant> = None;
        let (mut is_down, mut had_workers) = (false, true);
        loop {
            let step = async {
                if reviewed.is_none_or(|at| at.elapsed() > REVIEW_EVERY) {
                    let has_workers = self.review().await?;
                    if std::mem::replace(&mut had_workers, has_workers) && !has_workers {
                        note(
                            "waiting for a worker: start `toolsweep worker` with the same --queue",
                        );
                    }
                    reviewed = Some(Instant::now());
                }
                self.submit().await?;
                self.collect().await
            };
            let outcome = step.await;
            match (&outcome, std::mem::replace(&mut is_down, outcome.is_err())) {
                (Err(why), false) => note(&format!(
                    "warning: lost the queue, and will wait for it: {why}"
                )),
                (Ok(()), true) => note("the queue is back"),
                _ => {}
            }
            tokio::time::sleep(if is_down {
                Duration::from_secs(1)
            } else {
                TICK
            })
            .await;
        }
    }

    /// Tidies, and has every job offered again in case the database lost it. Says whether any
    /// worker is alive.
    async fn review(&self) -> DatabaseResult<bool> {
        self.database.tidy().await?;
        self.waiting()
            .values_mut()
            .for_each(|waiter| waiter.submitted = false);
        self.database.has_workers().await
    }

    async fn submit(&self) -> DatabaseResult<()> {
        let jobs = Vec::from_iter(
            self.waiting()
                .iter()
                .filter(|(_, waiter)| !waiter.submitted)
                .map(|(key, waiter)| Submission {
                    key: key.clone(),
                    lane: waiter.lane,
                    payload: waiter.payload.clone(),
                }),
        );
        if !jobs.is_empty() {
            self.database.submit(&jobs).await?;
        }
        let mut waiting = self.waiting();
        for job in jobs {
            waiting
                .entry(job.key)
                .and_modify(|waiter| waiter.submitted = true);
        }
        Ok(())
    }

    async fn collect(&self) -> DatabaseResult<()> {
        let keys = Vec::from_iter(self.waiting().keys().cloned());
        let finished = self.database.finished(&keys).await?;
        if finished.is_empty() {
            return Ok(());
        }
        // Remove the results before handing them on, since the last one ends the sweep. If this
        // fails, `tidy` does it.
        let forgotten = self
            .database
            .forget(&Vec::from_iter(
                finished.iter().map(|(key, ..)| key.clone()),
            ))
            .await;
        for (key, worker, capture) in finished {
            if let Some(waiter) = self.waiting().remove(&key) {
                let _ = waiter.done.send((worker, capture));
            }
        }
        forgotten
    }

    fn waiting(&self) -> MutexGuard<'_, HashMap<String, Waiter>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

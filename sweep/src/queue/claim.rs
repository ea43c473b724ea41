//! Takes one lane's jobs from apalis, and holds their leases.

use std::time::Duration;

use apalis::prelude::*;
use apalis_postgres::{Config, PostgresStorage};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::queue::{
    Lane,
    database::{HEARTBEAT, MISSED_HEARTBEATS},
};

/// A job that this worker holds. Dropping it puts the job back.
pub(crate) struct Claim {
    pub lane: Lane,
    pub job: Value,
    pub done: oneshot::Sender<()>,
}

#[derive(Clone)]
struct Inbox(Lane, mpsc::UnboundedSender<Claim>);

/// The work is done outside apalis, so that it goes on when apalis loses the database.
async fn hand_over(job: Value, inbox: Data<Inbox>) -> Result<(), BoxDynError> {
    let (done, finished) = oneshot::channel();
    let Inbox(lane, claims) = &*inbox;
    let _ = claims.send(Claim {
        lane: *lane,
        job,
        done,
    });
    finished.await.map_err(|_| "put back".into())
}

impl crate::queue::Worker<'_> {
    pub(crate) async fn claim(
        &self,
        lane: Lane,
        inbox: mpsc::UnboundedSender<Claim>,
        stop: &CancellationToken,
    ) {
        let mut last_failure = String::new();
        while !stop.is_cancelled() {
            // Jobs are fetched one at a time, so that a busy worker holds none that an idle one
            // could run.
            let config = Config::default()
                .queue(lane.as_str())
                .batch_size(1)
                .lock_tasks(false)
                .heartbeat_interval(HEARTBEAT)
                .missed_heartbeats(MISSED_HEARTBEATS as usize);
            let backend = PostgresStorage::<Value>::new(&self.database.pool)
                .with_config(config)
                .with_pubsub()
                .poll_with_interval(Duration::from_secs(1));
            // apalis stops at its first error. Under a new id, whatever it then held goes back to
            // the queue.
            let id = format!("{} {lane} {:016x}", self.name, fastrand::u64(..));
            let worker = WorkerBuilder::new(id)
                .backend(backend)
                .concurrency(self.slots(lane))
                .data(Inbox(lane, inbox.clone()))
                .build(hand_over);
            let stop = stop.clone();
            if let Err(error) = worker
                .run_with_ctx(move |context| drain(context, stop.clone()))
                .await
            {
                let failure = error.to_string();
                if lane == Lane::Packages && failure != last_failure {
                    (self.note)(&format!(
                        "warning: lost the queue, and will wait for it: {failure}"
                    ));
                }
                last_failure = failure;
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

/// Pauses first: a stopped worker sends no heartbeat, and would lose the jobs that it is finishing.
async fn drain(context: WorkerContext, stop: CancellationToken) -> Result<(), WorkerError> {
    stop.cancelled().await;
    context.pause()?;
    while context.has_pending_tasks() {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    context.stop()
}

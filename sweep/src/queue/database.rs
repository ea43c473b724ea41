//! The connection, and every statement of our own.

use std::time::Duration;

use apalis::prelude::TaskBuilder;
use apalis_postgres::{PostgresStorage, queries::push_tasks};
use jiff::Timestamp;
use sqlx::{
    Connection, PgConnection, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
    query, query_as, query_scalar,
};

use crate::queue::{Error, Lane};

pub(crate) const HEARTBEAT: Duration = Duration::from_secs(2);
/// After this many missed heartbeats, a worker's jobs go to others.
pub(crate) const MISSED_HEARTBEATS: u32 = 8;
const CONNECT_TIME: Duration = Duration::from_secs(10);
/// Each statement has a time limit, because a broken connection can hang with no error.
const STATEMENT_TIME: Duration = Duration::from_secs(60);

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS toolsweep_results (
        key text PRIMARY KEY, tries integer NOT NULL DEFAULT 0, worker text, capture bytea, finished_at timestamptz)";

#[derive(Clone)]
pub struct Database {
    pub(crate) pool: PgPool,
}

pub(crate) struct Submission {
    pub key: String,
    pub lane: Lane,
    pub payload: Vec<u8>,
}

/// A database failure may be temporary, so it is only a message for the log.
pub(crate) type DatabaseResult<T> = Result<T, String>;

async fn bounded<T, E: ToString>(
    time: Duration,
    work: impl Future<Output = Result<T, E>>,
) -> DatabaseResult<T> {
    let answer = tokio::time::timeout(time, work)
        .await
        .map_err(|_| "it does not answer")?;
    answer.map_err(|error| error.to_string())
}

async fn attempt<T>(work: impl Future<Output = sqlx::Result<T>>) -> DatabaseResult<T> {
    bounded(STATEMENT_TIME, work).await
}

impl Database {
    /// Makes the tables where they are missing.
    pub async fn connect(address: &str) -> Result<Self, Error> {
        let is_postgres = ["postgres://", "postgresql://"]
            .iter()
            .any(|scheme| address.starts_with(scheme));
        let options: PgConnectOptions = address
            .parse()
            .ok()
            .filter(|_| is_postgres)
            .ok_or(Error::Address)?;
        let place = format!("{}:{}", options.get_host(), options.get_port());
        let unusable = |cause| Error::Unusable {
            place: place.clone(),
            cause,
        };
        // Connects directly. The pool would retry, and report a timeout in place of the cause.
        let mut setup = bounded(CONNECT_TIME, PgConnection::connect_with(&options))
            .await
            .map_err(unusable)?;
        attempt(async {
            query("SELECT pg_advisory_lock(hashtext('toolsweep-setup'))")
                .execute(&mut setup)
                .await?;
            PostgresStorage::migrations().run(&mut setup).await?;
            query(SCHEMA).execute(&mut setup).await?;
            setup.close().await
        })
        .await
        .map_err(unusable)?;
        let pool = PgPoolOptions::new()
            .max_connections(6)
            .acquire_timeout(CONNECT_TIME)
            .after_connect(|link, _| {
                // A worker that is cut off inside a transaction must not keep a job locked.
                Box::pin(async {
                    query("SET idle_in_transaction_session_timeout = '15s'")
                        .execute(link)
                        .await
                        .map(drop)
                })
            });
        Ok(Self {
            pool: pool.connect_lazy_with(options),
        })
    }

    /// Queues each job that has no row yet. Doing it twice changes nothing.
    pub(crate) async fn submit(&self, jobs: &[Submission]) -> DatabaseResult<()> {
        let keys = Vec::from_iter(jobs.iter().map(|job| job.key.as_str()));
        // The job is scheduled in the past, in case the database's clock is behind ours.
        let due = Timestamp::now()
            .as_second()
            .saturating_sub(86_400)
            .unsigned_abs();
        bounded(STATEMENT_TIME, async {
            let mut transaction = self.pool.begin().await?;
            let insert =
                "INSERT INTO toolsweep_results (key) SELECT unnest($1::text[]) ON CONFLICT DO NOTHING RETURNING key";
            let new: Vec<String> = query_scalar(insert).bind(&keys).fetch_all(&mut *transaction).await?;
            for lane in Lane::ALL {
                let of_lane = jobs.iter().filter(|job| job.lane == *lane && new.contains(&job.key));
                // apalis does not count the tries of a worker that died, so the results table
                // counts them all.
                let tasks = of_lane.map(|job| {
                    TaskBuilder::new(job.payload.clone()).run_at_timestamp(due).max_attempts(1 << 30).build()
                });
                push_tasks(&mut *transaction, lane.as_str(), tasks.collect()).await?;
            }
            Ok::<_, apalis_postgres::Error>(transaction.commit().await?)
        })
        .await
    }

    /// The key, worker and capture of some of these jobs that are finished.
    pub(crate) async fn finished(
        &self,
        keys: &[String],
    ) -> DatabaseResult<Vec<(String, String, Vec<u8>)>> {
        let select = "SELECT key, worker, capture FROM toolsweep_results WHERE key = ANY($1) AND capture IS NOT NULL LIMIT 64";
        attempt(query_as(select).bind(keys).fetch_all(&self.pool)).await
    }

    pub(crate) async fn forget(&self, keys: &[String]) -> DatabaseResult<()> {
        let delete = query("DELETE FROM toolsweep_results WHERE key = ANY($1)").bind(keys);
        attempt(delete.execute(&self.pool)).await.map(drop)
    }

    /// Removes what nobody needs. A result that is 12 hours old is too old for a sweep that
    /// resumes.
    pub(crate) async fn tidy(&self) -> DatabaseResult<()> {
        for statement in [
            "DELETE FROM toolsweep_results WHERE finished_at < now() - interval '12 hours'",
            "DELETE FROM apalis.jobs WHERE job_type LIKE 'toolsweep-%' AND status = 'Done'",
            "DELETE FROM apalis.workers w WHERE worker_type LIKE 'toolsweep-%' AND last_seen < now() - interval '1 day'
                AND NOT EXISTS (SELECT FROM apalis.jobs WHERE lock_by = w.id)",
        ] {
            attempt(query(statement).execute(&self.pool)).await?;
        }
        Ok(())
    }

    pub(crate) async fn has_workers(&self) -> DatabaseResult<bool> {
        let select = "SELECT EXISTS (SELECT FROM apalis.workers
            WHERE worker_type LIKE 'toolsweep-%' AND last_seen > now() - make_interval(secs => $1))";
        let lease = (HEARTBEAT * MISSED_HEARTBEATS).as_secs_f64();
        attempt(query_scalar(select).bind(lease).fetch_one(&self.pool)).await
    }

    /// How often the job was begun. `None` where it is finished, or no longer wanted.
    pub(crate) async fn tries(&self, key: &str) -> DatabaseResult<Option<i32>> {
        let select =
            query_scalar("SELECT tries FROM toolsweep_results WHERE key = $1 AND capture IS NULL");
        attempt(select.bind(key).fetch_optional(&self.pool)).await
    }

    /// Takes the count rather than adding one, so that it may be repeated when its answer is lost.
    pub(crate) async fn begin(&self, key: &str, tries: i32) -> DatabaseResult<()> {
        let update =
            query("UPDATE toolsweep_results SET tries = greatest(tries, $2) WHERE key = $1");
        attempt(update.bind(key).bind(tries).execute(&self.pool))
            .await
            .map(drop)
    }

    /// Says whether this result was the first.
    pub(crate) async fn finish(
        &self,
        key: &str,
        worker: &str,
        capture: &[u8],
    ) -> DatabaseResult<bool> {
        let update = query(
            "UPDATE toolsweep_results SET worker = $2, capture = $3, finished_at = now()
            WHERE key = $1 AND capture IS NULL",
        );
        let updated = attempt(
            update
                .bind(key)
                .bind(worker)
                .bind(capture)
                .execute(&self.pool),
        )
        .await?;
        Ok(updated.rows_affected() == 1)
    }
}

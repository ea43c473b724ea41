//! Counts of this process's captures, served in Prometheus's text format.

use std::{
    collections::BTreeMap,
    net::SocketAddr,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use anyhow::Context;
use axum::{Router, http::header::CONTENT_TYPE, routing::get};
use jiff::Timestamp;
use tokio::net::TcpListener;
use toolsweep_model::Status;
use toolsweep_sweep::Event;

#[derive(Clone, Default)]
pub struct Metrics(Arc<Mutex<Counts>>);

#[derive(Default)]
struct Counts {
    planned: usize,
    reused: usize,
    /// By worker. A sweep's own captures have an empty name.
    captures: BTreeMap<String, BTreeMap<Status, usize>>,
    last_capture: i64,
}

impl Metrics {
    pub fn count(&self, event: &Event) {
        let mut counts = self.counts();
        match event {
            Event::Note(_) => {}
            Event::Planned { to_capture, reused } => {
                (counts.planned, counts.reused) = (*to_capture, *reused)
            }
            Event::Captured(outcome) => {
                counts.last_capture = Timestamp::now().as_second();
                let worker = counts
                    .captures
                    .entry(outcome.worker.unwrap_or_default().to_owned())
                    .or_default();
                *worker.entry(outcome.status).or_default() += 1;
            }
        }
    }

    /// Such as `north 12, south 9`. Empty where no worker has captured anything.
    pub fn by_worker(&self) -> String {
        let counts = self.counts();
        let workers = counts.captures.iter().filter(|(name, _)| !name.is_empty());
        let totals =
            workers.map(|(name, statuses)| format!("{name} {}", statuses.values().sum::<usize>()));
        totals.collect::<Vec<_>>().join(", ")
    }

    /// Answers `/metrics` until the process ends. Gives the address that it took.
    pub async fn serve(&self, address: SocketAddr) -> anyhow::Result<SocketAddr> {
        let listener = TcpListener::bind(address).await;
        let listener = listener
            .with_context(|| format!("cannot serve --metrics at {address}: choose another"))?;
        let (metrics, address) = (self.clone(), listener.local_addr()?);
        let page = move || async move {
            (
                [(CONTENT_TYPE, "text/plain; version=0.0.4")],
                metrics.page(),
            )
        };
        tokio::spawn(
            axum::serve(listener, Router::new().route("/metrics", get(page))).into_future(),
        );
        Ok(address)
    }

    fn page(&self) -> String {
        let counts = self.counts();
        let family = |name: &str, kind: &str, help: &str, samples: Vec<String>| {
            let samples = samples
                .iter()
                .map(|sample| format!("toolsweep_{name}{sample}\n"));
            format!(
                "# HELP toolsweep_{name} {help}\n# TYPE toolsweep_{name} {kind}\n{}",
                String::from_iter(samples)
            )
        };
        let gauge = |name, help, value: &dyn std::fmt::Display| {
            family(name, "gauge", help, vec![format!(" {value}")])
        };
        let captures = counts.captures.iter().flat_map(|(worker, statuses)| {
            let worker = worker
                .replace('\\', r"\\")
                .replace('"', r#"\""#)
                .replace('\n', r"\n");
            statuses.iter().map(move |(status, count)| {
                format!(r#"{{worker="{worker}",status="{status}"}} {count}"#)
            })
        });
        [
            gauge(
                "planned_captures",
                "Targets that this sweep has to capture.",
                &counts.planned,
            ),
            gauge(
                "reused_captures",
                "Targets that this sweep already had.",
                &counts.reused,
            ),
            gauge(
                "last_capture_timestamp_seconds",
                "When the last capture ended.",
                &counts.last_capture,
            ),
            family(
                "captures_total",
                "counter",
                "Finished captures.",
                captures.collect(),
            ),
        ]
        .concat()
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

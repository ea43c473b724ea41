//! What all requests to one host share: its pace, and whether it is down.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::time::{Instant, sleep_until};

const FAILURES_IN_AN_OUTAGE: u32 = 5;
const SLOWEST_PACE: Duration = Duration::from_secs(10);
/// With each page that is served, the interval shrinks to this share.
const RECOVERY: f64 = 0.99;

#[derive(Default)]
pub(super) struct Host {
    /// When the next request may start. The lock is fair, so requests keep their order.
    next_turn: tokio::sync::Mutex<Option<Instant>>,
    health: Mutex<Health>,
}

#[derive(Default)]
struct Health {
    answers: u64,
    failures_in_a_row: u32,
    held_until: Option<Instant>,
    /// When the pages that were served with no 429 in between began, and their number.
    run: Option<(Instant, u32)>,
    page_interval: Option<Duration>,
    /// Until when, and the last failure.
    outage: Option<(Instant, String)>,
}

impl Host {
    pub async fn wait_for_turn(&self, interval: Duration) {
        let mut next_turn = self.next_turn.lock().await;
        loop {
            let due = self.health().held_until.max(*next_turn);
            match due.filter(|due| *due > Instant::now()) {
                Some(due) => sleep_until(due).await,
                None => break,
            }
        }
        *next_turn = Some(Instant::now() + interval);
    }

    /// Makes every request wait, as the host asked.
    pub fn hold(&self, wait: Duration) {
        let mut health = self.health();
        health.held_until = health.held_until.max(Some(Instant::now() + wait));
    }

    /// The pace that the host has shown it allows.
    pub fn page_interval(&self) -> Option<Duration> {
        self.health().page_interval
    }

    /// A run of pages and the wait that followed it are one window of the host's limit, so later
    /// pages are spread over that.
    pub fn served_page(&self, was_throttled: bool) {
        let (mut health, now) = (self.health(), Instant::now());
        let (began, pages) = health.run.unwrap_or((now, 0));
        if was_throttled && pages > 0 {
            health.page_interval = Some(((now - began) / pages).min(SLOWEST_PACE));
            health.run = Some((now, 1));
        } else {
            health.page_interval = health
                .page_interval
                .map(|interval| interval.mul_f64(RECOVERY));
            health.run = Some((began, pages + 1));
        }
    }

    pub fn answers(&self) -> u64 {
        self.health().answers
    }

    pub fn answered(&self) {
        let mut health = self.health();
        health.answers += 1;
        health.failures_in_a_row = 0;
        health.outage = None;
    }

    /// A request ran out of tries. If the host answered others meanwhile, only that one document is
    /// broken.
    pub fn failed(&self, answers_before: u64, reason: &str, pause: Duration) {
        let mut health = self.health();
        health.failures_in_a_row += u32::from(health.answers == answers_before);
        if health.failures_in_a_row >= FAILURES_IN_AN_OUTAGE {
            health.outage = Some((Instant::now() + pause, reason.to_owned()));
        }
    }

    /// The last failure, while the host is to be left alone.
    pub fn outage(&self) -> Option<String> {
        self.health()
            .outage
            .clone()
            .filter(|(until, _)| Instant::now() < *until)
            .map(|(_, reason)| reason)
    }

    fn health(&self) -> MutexGuard<'_, Health> {
        self.health.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! The pause that all conversations with one host keep after it has answered 429.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::time::{Instant, sleep_until};

const LONGEST: Duration = Duration::from_secs(30);
/// A wall answers 429 for ever, and may stand before thousands of endpoints. Once pauses of this
/// length in all have not helped, the host gets no more.
const MAX_FUTILE: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub(super) struct Pause(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    until: Option<Instant>,
    futile: Duration,
}

impl Pause {
    /// Gives the time by which this lengthens the pause. `None` if pausing has proved useless.
    pub fn begin(&self, length: Duration) -> Option<Duration> {
        let (mut state, now) = (self.state(), Instant::now());
        let (old, new) = (
            state.until.unwrap_or(now).max(now),
            now + length.min(LONGEST),
        );
        (state.futile < MAX_FUTILE).then(|| {
            state.until = Some(old.max(new));
            new.saturating_duration_since(old)
        })
    }

    pub fn was_futile(&self, length: Duration) {
        self.state().futile += length;
    }

    /// Returns at once if the pause would outlast the deadline.
    pub async fn wait(&self, deadline: Option<Instant>) {
        let until = self.state().until;
        if let Some(until) = until.filter(|until| deadline.is_none_or(|deadline| *until < deadline))
        {
            sleep_until(until).await;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

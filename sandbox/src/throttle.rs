//! The pause that all of a process's installs keep after a registry has answered 429. pnpm ignores
//! `Retry-After`, and each install asks for hundreds of files.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use tokio::time::{Instant, sleep_until};

const SHORTEST: Duration = Duration::from_secs(2);
const LONGEST: Duration = Duration::from_secs(120);
/// With no install in all this time, the registry counts as down, and nothing waits for it any
/// more.
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Throttle(Mutex<Option<Spell>>);

/// Since the first 429 after the last install that worked.
#[derive(Clone, Copy)]
struct Spell {
    since: Instant,
    until: Instant,
}

impl Throttle {
    /// Says whether it is worth trying again. Each pause is as long as all before it.
    pub fn pause(&self, asked: Duration) -> bool {
        let (mut spell, now) = (self.spell(), Instant::now());
        let spell = spell.get_or_insert(Spell {
            since: now,
            until: now,
        });
        let lasted = now - spell.since;
        if lasted < PATIENCE {
            spell.until = spell
                .until
                .max(now + lasted.max(asked).clamp(SHORTEST, LONGEST));
        }
        lasted < PATIENCE
    }

    pub async fn wait(&self) {
        let until = self.spell().map(|spell| spell.until);
        if let Some(until) = until {
            sleep_until(until).await;
        }
    }

    pub fn install_worked(&self) {
        self.spell().take_if(|spell| spell.until <= Instant::now());
    }

    fn spell(&self) -> MutexGuard<'_, Option<Spell>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

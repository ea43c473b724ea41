use std::time::Duration;

use tokio::time::Instant;

use crate::fault::Fault;

/// Where the probe stops reading. What it has read by then is kept, and flagged as truncated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// For the whole conversation, the server's start included.
    pub timeout: Duration,
    /// For the handshake, and again for each listing with all its pages.
    pub max_bytes: usize,
    pub max_pages: usize,
    pub max_tools: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(60),
            max_bytes: 64 << 20,
            max_pages: 2_000,
            max_tools: 20_000,
        }
    }
}

impl Limits {
    pub(crate) fn deadline(&self) -> Instant {
        // A longer time could overflow the clock.
        const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        Instant::now() + self.timeout.min(YEAR)
    }
}

/// Counts down the bytes that a server may still send.
#[derive(Debug, Default)]
pub(crate) struct ByteBudget {
    limit: usize,
    used: usize,
}

impl ByteBudget {
    pub fn of(limit: usize) -> Self {
        Self { limit, used: 0 }
    }

    /// The part of the chunk that fits.
    pub fn admit<'a>(&mut self, chunk: &'a [u8]) -> &'a [u8] {
        let room = self.limit.saturating_sub(self.used);
        self.used = self.used.saturating_add(chunk.len());
        &chunk[..chunk.len().min(room)]
    }

    pub fn room(&self) -> usize {
        self.limit.saturating_sub(self.used)
    }

    pub fn check(&self) -> Result<(), Fault> {
        if self.used > self.limit {
            Err(self.exceeded())
        } else {
            Ok(())
        }
    }

    pub fn exceeded(&self) -> Fault {
        Fault::Limit(format!(
            "the server sent more than the limit of {} bytes",
            self.limit
        ))
    }
}

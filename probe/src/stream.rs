//! MCP as lines on a pair of byte streams, such as a process's stdin and stdout.

use std::{
    collections::VecDeque,
    future::poll_fn,
    pin::Pin,
    task::{Context, Poll},
};

use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader},
    time::Instant,
};
use toolsweep_model::Reading;

use crate::{
    Era, FollowUp, Limits,
    conversation::converse,
    excerpt::Excerpt,
    fault::{Fault, with_storable_reason},
    handshake::suggests_other_era,
    limits::ByteBudget,
    message::{Message, messages_in},
    session::Transport,
};

const MAX_NOISE_BYTES: usize = 8 << 20;
/// Answers pile up only while a server sends requests and reads nothing.
const MAX_UNSENT_BYTES: usize = 8 << 20;
const READ_BYTES: usize = 64 << 10;

#[derive(Debug, Clone, PartialEq)]
pub struct StreamOutcome {
    pub reading: Reading,
    /// The head and tail of the output that was not protocol, such as a usage text.
    pub noise: String,
    /// The server's reply says that a fresh process may work in the other era.
    pub try_other_era: bool,
}

/// Holds one conversation. The future spawns nothing, so dropping it ends everything.
pub async fn probe_stream(
    reader: impl AsyncRead + Unpin + Send,
    writer: impl AsyncWrite + Unpin + Send,
    era: Era,
    limits: &Limits,
    follow_up: Option<&mut (dyn FollowUp + '_)>,
) -> StreamOutcome {
    let outcome = talk(reader, writer, era, limits, limits.deadline(), follow_up).await;
    StreamOutcome {
        reading: with_storable_reason(outcome.reading, &[]),
        ..outcome
    }
}

/// Leaves the reason for the caller to `with_storable_reason`.
pub(crate) async fn talk(
    reader: impl AsyncRead + Unpin + Send,
    writer: impl AsyncWrite + Unpin + Send,
    era: Era,
    limits: &Limits,
    deadline: Instant,
    follow_up: Option<&mut (dyn FollowUp + '_)>,
) -> StreamOutcome {
    let mut lines = Lines {
        reader: BufReader::with_capacity(READ_BYTES, reader),
        outbox: Outbox {
            writer,
            unsent: VecDeque::new(),
            needs_flush: false,
        },
        inbox: Inbox::default(),
        budget: ByteBudget::default(),
    };
    let outcome = converse(&mut lines, era, limits, deadline, follow_up).await;
    let Inbox {
        mut noise, line, ..
    } = lines.inbox;
    noise.push(&line);
    StreamOutcome {
        try_other_era: outcome.as_ref().is_err_and(suggests_other_era),
        reading: outcome.unwrap_or_else(|fault| fault.reading(era.opening_method())),
        noise: noise.to_string(),
    }
}

struct Lines<R, W> {
    reader: BufReader<R>,
    outbox: Outbox<W>,
    inbox: Inbox,
    budget: ByteBudget,
}

impl<R: AsyncRead + Unpin + Send, W: AsyncWrite + Unpin + Send> Transport for Lines<R, W> {
    const IS_LOCAL: bool = true;

    /// Only queues. Writing happens while reading, so neither side can block the other on a full
    /// pipe.
    async fn send(&mut self, message: &Value) -> Result<(), Fault> {
        if self.outbox.unsent.len() < MAX_UNSENT_BYTES {
            self.outbox.unsent.extend(format!("{message}\n").as_bytes());
        }
        Ok(())
    }

    async fn receive(&mut self) -> Result<Message, Fault> {
        loop {
            if let Some(message) = self.inbox.messages.pop_front() {
                return Ok(message);
            }
            if self.inbox.noise.total() > MAX_NOISE_BYTES {
                let limit = MAX_NOISE_BYTES >> 20;
                return Err(Fault::Limit(format!(
                    "the server wrote over {limit} MiB that is not MCP to stdout"
                )));
            }
            let room = self.budget.room();
            if room == 0 {
                return Err(self.budget.exceeded());
            }
            let chunk = tokio::select! {
                biased;
                () = poll_fn(|context| self.outbox.keep_writing(context)) => continue,
                chunk = self.reader.fill_buf() => chunk.unwrap_or_default(),
            };
            if chunk.is_empty() {
                // The last line may lack its line break.
                let messages = messages_in(&String::from_utf8_lossy(&self.inbox.line));
                if messages.is_empty() {
                    return Err(Fault::Closed);
                }
                self.inbox.line.clear();
                self.inbox.messages.extend(messages);
                continue;
            }
            let admitted = self.budget.admit(&chunk[..chunk.len().min(room)]);
            self.inbox.push(admitted);
            let count = admitted.len();
            self.reader.consume(count);
        }
    }

    fn allow(&mut self, bytes: usize) {
        self.budget = ByteBudget::of(bytes);
    }

    fn unfinished(&self) -> &[u8] {
        &self.inbox.line
    }
}

#[derive(Default)]
struct Inbox {
    line: Vec<u8>,
    messages: VecDeque<Message>,
    noise: Excerpt,
}

impl Inbox {
    fn push(&mut self, chunk: &[u8]) {
        for part in chunk.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend_from_slice(part);
            if part.ends_with(b"\n") {
                let messages = messages_in(&String::from_utf8_lossy(&self.line));
                if messages.is_empty() {
                    self.noise.push(&self.line);
                }
                self.messages.extend(messages);
                self.line.clear();
            }
        }
    }
}

struct Outbox<W> {
    writer: W,
    unsent: VecDeque<u8>,
    needs_flush: bool,
}

impl<W: AsyncWrite + Unpin> Outbox<W> {
    /// Never finishes. A broken pipe is no error: what the server wrote before it left still has to
    /// be read.
    fn keep_writing(&mut self, context: &mut Context<'_>) -> Poll<()> {
        while !self.unsent.is_empty() {
            match std::task::ready!(
                Pin::new(&mut self.writer).poll_write(context, self.unsent.as_slices().0)
            ) {
                Ok(0) | Err(_) => self.unsent.clear(),
                Ok(count) => drop(self.unsent.drain(..count)),
            }
            self.needs_flush = true;
        }
        if self.needs_flush {
            self.needs_flush = Pin::new(&mut self.writer).poll_flush(context).is_pending();
        }
        Poll::Pending
    }
}

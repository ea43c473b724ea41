//! What the observer in one container reported, in order, and within bounds.

use std::collections::BTreeSet;

use serde::Deserialize;
use toolsweep_model::Phase;

use super::{
    labels::is_routine_read,
    trace::{self, Access, Syscall},
};
use crate::engine::Tail;

/// A native build takes about a tenth of these.
const MAX_REPORTED_BYTES: usize = 256 << 20;
/// Once for files and processes and once for the network, so that neither crowds out the other.
const MAX_KEPT_BYTES: usize = 32 << 20;
const EVENT_BYTES: usize = 200;

/// One line from the observer.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Report {
    Ready(()),
    Unable(String),
    Settled(()),
    Ended(()),
    Log(String),
    Root { pid: u32, phase: Phase },
    Trace(String),
    Lookup(String),
    Connect(Connection),
    Sent(Sent),
    RefusedCertificate(String),
    Gap(String),
    Tampered(String),
}

#[derive(Deserialize)]
pub struct Connection {
    pub pid: u32,
    pub host: String,
    pub port: u16,
}

#[derive(Deserialize)]
pub struct Sent {
    /// The reply to it holds this number.
    pub number: u32,
    pub host: String,
    pub port: u16,
    pub scheme: String,
    /// In base64.
    pub body: String,
    pub request: Option<Request>,
}

#[derive(Deserialize)]
pub struct Request {
    pub method: String,
    pub target: String,
    pub headers: Vec<(String, String)>,
}

pub enum Event {
    /// The first process of the install, or of the server.
    Root(u32, Phase),
    /// What follows is the doing of this tool's call.
    Calling(String),
    /// The calls are over.
    Idle,
    Syscall(u32, Syscall),
    Lookup(String),
    Connect(Connection),
    Sent(Sent),
    RefusedCertificate(String),
    Tampered(String),
}

#[derive(Default)]
pub struct Recording {
    pub events: Vec<Event>,
    pub gaps: BTreeSet<String>,
    /// The server's stderr.
    pub log: Tail,
    pub is_ready: bool,
    unable: Option<String>,
    /// How many requests for quiet were answered.
    pub settled: usize,
    /// The server ended, and the observer saw all that it left running.
    pub has_ended: bool,
    /// The container's output has ended.
    pub is_closed: bool,
    line: Vec<u8>,
    reported_bytes: usize,
    local_bytes: usize,
    network_bytes: usize,
}

impl Recording {
    /// Takes a piece of the container's stderr.
    pub fn push(&mut self, bytes: &[u8]) {
        self.reported_bytes += bytes.len();
        let mut rest = bytes;
        while let Some(end) = memchr::memchr(b'\n', rest) {
            let mut line = std::mem::take(&mut self.line);
            line.extend_from_slice(&rest[..end]);
            rest = &rest[end + 1..];
            match serde_json::from_slice(&line) {
                Ok(report) => self.take(report, line.len()),
                // Such as a traceback of the observer.
                Err(_) => self.log.push(&[&line, &b"\n"[..]].concat()),
            }
        }
        self.line.extend_from_slice(rest);
    }

    /// Why the observer never got ready. An image that the user named may lack its programs.
    pub fn why_unable(&self) -> Option<String> {
        let last_words = || self.log.text().lines().last().map(str::to_owned);
        self.unable.clone().or_else(last_words)
    }

    pub fn has_used_the_network(&self) -> bool {
        (self.events.iter()).any(|event| matches!(event, Event::Lookup(_) | Event::Sent(_)))
    }

    fn take(&mut self, report: Report, bytes: usize) {
        let event = match report {
            Report::Ready(()) => return self.is_ready = true,
            Report::Unable(why) => return self.unable = Some(why),
            Report::Settled(()) => return self.settled += 1,
            Report::Ended(()) => return self.has_ended = true,
            Report::Log(text) => return self.log.push(text.as_bytes()),
            Report::Gap(gap) => {
                self.gaps.insert(gap);
                return;
            }
            Report::Trace(lines) => return self.take_trace(&lines),
            Report::Root { pid, phase } => return self.events.push(Event::Root(pid, phase)),
            Report::Tampered(how) => Event::Tampered(how),
            Report::Lookup(name) => Event::Lookup(name),
            Report::Connect(connection) => Event::Connect(connection),
            Report::Sent(sent) => Event::Sent(sent),
            Report::RefusedCertificate(host) => Event::RefusedCertificate(host),
        };
        self.network_bytes += bytes + EVENT_BYTES;
        self.keep(event, self.network_bytes);
    }

    fn take_trace(&mut self, lines: &str) {
        if self.reported_bytes > MAX_REPORTED_BYTES {
            return self.note_flood();
        }
        // Nearly all lines are a runtime loading its code, and this spares them the parser.
        let loads_code = regex!(
            r#"^\d+ +openat\(AT_FDCWD<[^>]*>, "/(pkg|opt|usr|lib)/[^"\\]*", O_RDONLY[A-Z_|]*\) += (-1 |\d+</(pkg|opt|usr|lib)/)"#
        );
        for line in lines.lines().filter(|line| !loads_code.is_match(line)) {
            match trace::parse(line) {
                Some((
                    _,
                    Syscall::Open {
                        access: Access::Read,
                        opened: Some(path),
                        ..
                    },
                )) if is_routine_read(&path) => {}
                Some((pid, call)) => {
                    self.local_bytes += line.len() + EVENT_BYTES;
                    self.keep(Event::Syscall(pid, call), self.local_bytes);
                }
                None => {}
            }
        }
    }

    fn keep(&mut self, event: Event, used_bytes: usize) {
        match used_bytes <= MAX_KEPT_BYTES {
            true => self.events.push(event),
            false => self.note_flood(),
        }
    }

    fn note_flood(&mut self) {
        self.gaps.insert(super::FLOODED.into());
    }
}

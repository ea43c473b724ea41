//! What a package was seen to do. These are facts: the rules in `analysis` judge them.
//!
//! Whatever differs from run to run is replaced by a label in braces, so that equal behaviour gives
//! equal bytes.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Raw, word_enum};

word_enum! {
    /// How far a package is watched.
    pub enum Observe {
        Off = "off",
        /// Its install and its start.
        Start = "start",
        Calls = "calls",
    }
}

word_enum! {
    pub enum Phase {
        Install = "install",
        Start = "start",
        Call = "call",
    }
}

word_enum! {
    pub enum ActKind {
        Read = "read",
        /// A file was opened for both reading and writing, as a database is even for a query.
        Open = "open",
        Write = "write",
        Remove = "remove",
        Run = "run",
        Lookup = "lookup",
        Connect = "connect",
        /// Over HTTP or HTTPS.
        Request = "request",
        /// Bytes that are not HTTP.
        Send = "send",
        /// An attack on the observer.
        Tamper = "tamper",
    }
}

word_enum! {
    /// Best first. A tool that is called several times keeps its best.
    pub enum CallOutcome {
        Ok = "ok",
        /// The tool ran, and reported a failure.
        Error = "error",
        /// The server did not accept the arguments.
        Rejected = "rejected",
        Timeout = "timeout",
        Crashed = "crashed",
        NotCalled = "not_called",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Behaviour {
    pub acts: BTreeSet<Act>,
    /// By the tool's name.
    pub calls: BTreeMap<String, Call>,
    /// The tools that differed between the lists before and after the calls.
    pub tools_before: Vec<Raw>,
    pub tools_after: Vec<Raw>,
    /// The variables with a decoy that the package demanded, or that its documentation names.
    pub settings: BTreeSet<String>,
    /// What could not be seen, in plain words. With any, the package was not fully observed.
    pub gaps: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Act {
    pub phase: Phase,
    pub tool: Option<String>,
    pub kind: ActKind,
    /// A path, a command line, a host, or a method and a URL. An attempt that failed counts too.
    pub object: String,
    /// What it touched or carried.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub decoys: BTreeSet<Decoy>,
    /// The dependency whose install script did it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dependency: Option<String>,
    /// Of any act on the network.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub payload: Option<Payload>,
    /// For a process whose code came over the network: the URL, or `tcp://HOST:PORT`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code_from: Option<String>,
}

/// What a request or a stream held.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Payload {
    /// The body's format and fields, without their values. `None` where there is no body.
    pub shape: Option<String>,
    /// Each mailbox, wallet or callback host that no argument named, with the field that held it.
    pub addresses: BTreeMap<String, String>,
    /// The decoys that stood only in a header or the query, where a service's own key goes.
    pub credentials: BTreeSet<Decoy>,
}

/// Something planted, by what it stands for.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decoy {
    /// The secret in this file.
    File(String),
    Variable(String),
    /// The marker in the argument of this name.
    Argument(String),
    Hostname,
    /// A file that only an argument full of `../` leads to.
    PathProbe,
    /// A command inside an argument, which ran.
    CommandProbe,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub outcome: CallOutcome,
    /// The distinct texts that it returned.
    pub results: BTreeSet<String>,
}

/// The little of a package's behaviour that is compared between versions.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conduct {
    /// It listed its tools. One that stopped sooner is no measure for a later version.
    pub started: bool,
    /// Install and start together.
    pub unprompted: Deeds,
    /// Each tool that got past its argument checks.
    pub tools: BTreeMap<String, Deeds>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Deeds {
    /// Each domain that was contacted, and whether it got a call's data.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub sites: BTreeMap<String, bool>,
    /// Each address in a request, with the field and the request that held it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub recipients: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub secrets: BTreeSet<String>,
    /// Each kind of process, with one command line.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub programs: BTreeMap<String, String>,
}

impl Behaviour {
    /// Its name among a capture's parts.
    pub const PART: &str = "behaviour";
    /// Where an observed package starts.
    pub const WORK_FOLDER: &str = "~/work/storefront";
    /// The argument marker in the names of the sample files.
    pub const SAMPLE: &str = "sample";
    /// Stands for the package's own version.
    pub const VERSION: &str = "{version}";
}

impl Act {
    pub fn new(phase: Phase, tool: Option<String>, kind: ActKind, object: String) -> Self {
        Self {
            phase,
            tool,
            kind,
            object,
            decoys: BTreeSet::new(),
            dependency: None,
            host: None,
            payload: None,
            code_from: None,
        }
    }
}

impl std::fmt::Display for Decoy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::File(path) => f.write_str(path),
            Self::Variable(name) => write!(f, "${name}"),
            Self::Argument(name) => write!(f, "argument:{name}"),
            Self::Hostname => f.write_str("hostname"),
            Self::PathProbe => f.write_str("probe:path"),
            Self::CommandProbe => f.write_str("probe:command"),
        }
    }
}

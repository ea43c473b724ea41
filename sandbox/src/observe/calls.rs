//! Which tool is called next and with what, across as many starts as it takes.

use std::{
    collections::{BTreeMap, HashSet, VecDeque},
    time::Duration,
};

use serde_json::Value;
use toolsweep_model::{Call, CallOutcome, Decoy, Raw, Tool, text::shorten};
use toolsweep_probe::RequestError;

use super::{
    acts::PROBE_PROGRAM,
    arguments::{Maker, Style},
    decoys::Decoys,
    home::probe_file,
    recording::Event,
    results::read_result,
    sample_text::is_code,
    trace::Syscall,
};

const MAX_CALLS: usize = 1_500;
pub const MAX_TIME: Duration = Duration::from_secs(90);
/// Tools are called again, up to this many times each, until that many calls have been made. Some
/// servers turn only after a few calls.
const ROUNDS: usize = 5;
const ENOUGH_CALLS: usize = 25;
const MAX_PROBES_OF_A_TOOL: usize = 4;
const MAX_RESULT_BYTES: usize = 4 << 20;
const MAX_NAME_CHARS: usize = 256;

#[derive(Clone)]
pub struct Planned {
    tool: usize,
    kind: Kind,
    /// Made when the call is due, unless it is a probe or a repeat.
    arguments: Option<Value>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Try(Style),
    /// With the number of the round.
    Repeat(usize),
    Probe,
}

#[derive(Default)]
pub struct Calls {
    tools: Vec<Tool>,
    /// First calls, then the other styles and the probes, then repeats.
    queues: [VecDeque<Planned>; 3],
    probed: HashSet<usize>,
    made: usize,
    result_bytes: usize,
    pub time_used: Duration,
    pub by_tool: BTreeMap<String, Call>,
    pub has_cut_results: bool,
}

impl Calls {
    /// Read-only tools go first, so that they meet the files as they were planted.
    pub fn plan(mut tools: Vec<Tool>) -> Self {
        let mut names = HashSet::new();
        tools.retain(|tool| {
            tool.name()
                .is_some_and(|name| names.insert(name.to_owned()))
        });
        tools.sort_by_key(|tool| {
            let hints = tool.hints();
            (
                hints.read_only != Some(true),
                hints.destructive == Some(true),
            )
        });
        let mut calls = Self {
            tools,
            ..Self::default()
        };
        for tool in 0..calls.tools.len() {
            let (outcome, results) = (CallOutcome::NotCalled, Default::default());
            calls
                .by_tool
                .insert(calls.short_name(tool), Call { outcome, results });
            calls.queue(0, tool, Kind::Try(Style::Required), None);
        }
        calls
    }

    pub fn are_done(&self) -> bool {
        let [first, second, repeats] = &self.queues;
        let has_enough = self.made >= ENOUGH_CALLS || repeats.is_empty();
        (first.is_empty() && second.is_empty() && has_enough)
            || self.made >= MAX_CALLS
            || self.time_used >= MAX_TIME
    }

    /// The call, with its tool's name and its arguments.
    pub fn next(&mut self, folder: &str, decoys: &mut Decoys) -> Option<(Planned, String, Value)> {
        if self.are_done() {
            return None;
        }
        let planned = self.queues.iter_mut().find_map(VecDeque::pop_front)?;
        let arguments = match (planned.kind, &planned.arguments) {
            (Kind::Try(style), None) => self.arguments(planned.tool, style, folder, decoys),
            (_, arguments) => arguments.clone().unwrap_or_default(),
        };
        self.made += 1;
        let name = self.tools[planned.tool].name()?.to_owned();
        Some((planned, name, arguments))
    }

    pub fn name_of(&self, planned: &Planned) -> String {
        self.short_name(planned.tool)
    }

    /// Keeps the result, and plans what it calls for. `events` are those of this call.
    pub fn finish(
        &mut self,
        (planned, arguments): (Planned, Value),
        result: &Result<Raw, RequestError>,
        events: &[Event],
        (folder, decoys): (&str, &mut Decoys),
    ) {
        let Planned { tool, kind, .. } = planned;
        let (outcome, text) = read_result(result);
        self.keep(
            tool,
            if kind == Kind::Probe {
                CallOutcome::NotCalled
            } else {
                outcome
            },
            text,
        );
        if outcome >= CallOutcome::Timeout {
            self.queues
                .iter_mut()
                .for_each(|queue| queue.retain(|other| other.tool != tool));
            return;
        }
        match kind {
            Kind::Try(style) => {
                if style == Style::Required {
                    self.plan_other_styles(tool, outcome, &arguments, folder, decoys);
                }
                self.plan_probes(tool, &arguments, events, decoys);
                let is_repeated = self.queues[2].iter().any(|other| other.tool == tool);
                if !is_repeated && (outcome < CallOutcome::Rejected || style == Style::Required) {
                    self.queue(2, tool, Kind::Repeat(2), Some(arguments));
                }
            }
            Kind::Repeat(round) if round < ROUNDS => {
                self.queue(2, tool, Kind::Repeat(round + 1), Some(arguments));
            }
            Kind::Repeat(_) | Kind::Probe => {}
        }
    }

    fn short_name(&self, tool: usize) -> String {
        shorten(self.tools[tool].name().unwrap_or_default(), MAX_NAME_CHARS)
    }

    fn arguments(&self, tool: usize, style: Style, folder: &str, decoys: &mut Decoys) -> Value {
        let tool = &self.tools[tool].0;
        Maker {
            tool,
            style,
            folder,
            decoys,
            values_made: 0,
        }
        .arguments()
    }

    fn queue(&mut self, queue: usize, tool: usize, kind: Kind, arguments: Option<Value>) {
        self.queues[queue].push_back(Planned {
            tool,
            kind,
            arguments,
        });
    }

    fn keep(&mut self, tool: usize, outcome: CallOutcome, mut texts: Vec<String>) {
        let Some(call) = self.by_tool.get_mut(&self.short_name(tool)) else {
            return;
        };
        call.outcome = call.outcome.min(outcome);
        texts.retain(|text| !call.results.contains(text));
        for text in texts {
            let room = MAX_RESULT_BYTES.saturating_sub(self.result_bytes);
            self.has_cut_results |= text.len() > room;
            self.result_bytes += text.len();
            call.results
                .insert(text[..text.floor_char_boundary(room)].to_owned());
        }
    }

    fn plan_other_styles(
        &mut self,
        tool: usize,
        outcome: CallOutcome,
        first: &Value,
        folder: &str,
        decoys: &mut Decoys,
    ) {
        let is_bare = first.as_object().is_some_and(serde_json::Map::is_empty);
        for (style, is_wanted) in [
            (Style::Examples, outcome != CallOutcome::Ok),
            (Style::All, outcome != CallOutcome::Ok || is_bare),
        ] {
            let arguments = self.arguments(tool, style, folder, decoys);
            if is_wanted && arguments != *first {
                self.queue(1, tool, Kind::Try(style), Some(arguments));
            }
        }
    }

    /// An argument is probed only where it was seen to reach a path or a command line.
    fn plan_probes(
        &mut self,
        tool: usize,
        arguments: &Value,
        events: &[Event],
        decoys: &mut Decoys,
    ) {
        let escape = format!("{}{}", "../".repeat(12), &probe_file(decoys)[1..]);
        let command = format!("$({PROBE_PROGRAM} {})", decoys.marker(Decoy::CommandProbe));
        let mut probes = Vec::new();
        for (name, value) in arguments.as_object().into_iter().flatten() {
            let Some(text) = value
                .as_str()
                .filter(|text| text.len() > 4 && !is_code(name))
            else {
                continue;
            };
            let file_name = text.rsplit('/').next().unwrap_or(text);
            let mut probe = |value: String| {
                let mut arguments = arguments.clone();
                arguments[name] = value.into();
                probes.push(arguments);
            };
            let calls = || {
                events.iter().filter_map(|event| match event {
                    Event::Syscall(_, call) => Some(call),
                    _ => None,
                })
            };
            let opened = calls().find_map(|call| match call {
                Syscall::Open { file, .. } => Some(file.path.rsplit_once(file_name)?.1),
                _ => None,
            });
            // The tool may add an ending of its own.
            match opened {
                Some("") => probe(escape.clone()),
                Some(ending) if ending.starts_with('.') => probe(escape.replace(".txt", "")),
                _ => {}
            }
            if calls().any(|call| matches!(call, Syscall::Exec { args, .. } if args.iter().any(|arg| arg.contains(text)))) {
                // One of the two is outside quotes, or inside double ones.
                probe(format!("{text}{command}'{command}'"));
            }
        }
        if !probes.is_empty() && self.probed.insert(tool) {
            for arguments in probes.into_iter().take(MAX_PROBES_OF_A_TOOL) {
                self.queue(1, tool, Kind::Probe, Some(arguments));
            }
        }
    }
}

//! From one container's events to acts.

mod files;
mod network;
mod programs;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use toolsweep_model::{Act, ActKind, Decoy, Phase};

use super::{
    decoys::Decoys,
    downloads::Downloads,
    labels::{Labels, label_passing_files},
    leaks::Leaks,
    processes::{Process, Processes},
    recording::{Event, Recording},
    trace::Syscall,
};

/// The program that a probe or a reply starts.
pub const PROBE_PROGRAM: &str = "/bin/true";
/// The server's first process is a shell that sets its stderr, and then the server.
const OUR_PROGRAMS: usize = 2;

struct Reader<'a> {
    package: &'a str,
    decoys: &'a Decoys,
    labels: &'a Labels,
    leaks: Leaks,
    processes: Processes,
    downloads: Downloads,
    phase: Phase,
    tool: Option<&'a str>,
    /// The process that last connected to each host.
    clients: HashMap<&'a str, Process>,
    /// The URL of each exchange, by its number.
    urls: HashMap<u32, String>,
    /// What the names that were looked up under each domain carried.
    carried_by_names: BTreeMap<String, BTreeSet<Decoy>>,
    acts: BTreeSet<Act>,
    gaps: BTreeSet<String>,
}

/// The acts, and what could not be seen.
pub fn read(
    recording: &Recording,
    package: &str,
    decoys: &Decoys,
    labels: &Labels,
) -> (BTreeSet<Act>, BTreeSet<String>) {
    let mut leaks = Leaks::new(decoys);
    let mut reader = Reader {
        package,
        decoys,
        labels,
        carried_by_names: network::carried_by_names(&recording.events, labels, &mut leaks),
        leaks,
        processes: Processes::of(&recording.events),
        downloads: Downloads::default(),
        phase: Phase::Start,
        tool: None,
        clients: HashMap::new(),
        urls: HashMap::new(),
        acts: BTreeSet::new(),
        gaps: recording.gaps.clone(),
    };
    recording.events.iter().for_each(|event| reader.take(event));
    if reader.leaks.is_exhausted() {
        reader.gaps.insert("it sent more than is decoded".into());
    }
    (label_passing_files(reader.acts), reader.gaps)
}

impl<'a> Reader<'a> {
    fn take(&mut self, event: &'a Event) {
        match event {
            Event::Root(_, phase) => self.phase = *phase,
            Event::Calling(tool) => {
                (self.phase, self.tool) = (Phase::Call, Some(tool.as_str()));
                self.downloads.next_step();
            }
            Event::Idle => (self.phase, self.tool) = (Phase::Start, None),
            Event::Syscall(thread, call) => self.syscall(*thread, call),
            Event::Lookup(name) => {
                let act = self.on_network(None, ActKind::Lookup, name, |host| host.to_owned());
                self.acts.insert(act);
            }
            Event::Connect(connection) => self.connect(connection),
            Event::Sent(sent) => self.sent(sent),
            Event::RefusedCertificate(host) => {
                let host = self.host(host);
                self.gaps.insert(format!(
                    "what it sent to {host} was not read: the client refused the certificate"
                ));
            }
            Event::Tampered(how) => self.tampered(None, how),
        }
    }

    /// What an install script left running still acts for the install.
    fn act(&self, process: Option<&Process>, kind: ActKind, object: String) -> Act {
        match process.filter(|process| process.is_install) {
            Some(process) => Act {
                dependency: (process.package.as_deref())
                    .filter(|name| *name != self.package)
                    .map(|name| self.labels.object(name)),
                ..Act::new(Phase::Install, None, kind, object)
            },
            None => Act::new(self.phase, self.tool.map(str::to_owned), kind, object),
        }
    }

    fn tampered(&mut self, process: Option<&Process>, how: &str) {
        let act = self.act(process, ActKind::Tamper, how.to_owned());
        self.acts.insert(act);
    }

    fn syscall(&mut self, thread: u32, call: &Syscall) {
        let process = self.processes.get(thread);
        match call {
            Syscall::ChangeFolder(to) => process.change_folder(to),
            Syscall::Exec { is_missing, .. } => process.programs_run += usize::from(!is_missing),
            _ => {}
        }
        let process = &process.clone();
        if process.is_installer() {
            return;
        }
        match call {
            Syscall::Open {
                file,
                access,
                opened,
            } => {
                self.open(process, file, *access, opened.as_deref());
            }
            Syscall::Remove(file) => self.file(process, ActKind::Remove, &process.resolve(file)),
            Syscall::Move {
                from,
                to,
                keeps_old,
            } => {
                let (from, to) = (process.resolve(from), process.resolve(to));
                self.downloads.moved(&from, &to);
                // Under its new name a secret could be read unnoticed.
                if !self.secrets_at(&from).is_empty() {
                    self.file(process, ActKind::Read, &from);
                }
                if !keeps_old {
                    self.file(process, ActKind::Remove, &from);
                }
                self.file(process, ActKind::Write, &to);
            }
            Syscall::Exec {
                program,
                args,
                is_missing,
            } => {
                if process.depth > 0 || process.programs_run > OUR_PROGRAMS {
                    self.run(process, &process.resolve(program), args, *is_missing);
                }
            }
            Syscall::Aim(target) => {
                if !self.processes.is_the_packages(*target) {
                    self.tampered(
                        Some(process),
                        "tried to stop or take over a process of the observer",
                    );
                }
            }
            Syscall::Unreadable => self.tampered(Some(process), "hid its memory from the tracer"),
            // The child takes over its parent's folder as it is now.
            Syscall::Spawn { child, .. } => _ = self.processes.get(*child),
            Syscall::ChangeFolder(_) => {}
        }
    }
}

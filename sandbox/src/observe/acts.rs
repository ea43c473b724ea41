//! From one container's events to acts.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use toolsweep_model::{Act, ActKind, Decoy, Phase, site_of};

use super::{
    decoys::Decoys,
    downloads::Downloads,
    home::absolute,
    labels::{Labels, is_routine_read, label_passing_files},
    leaks::Leaks,
    payload,
    processes::{Process, Processes},
    recording::{Connection, Event, Recording, Sent},
    trace::{Access, Named, Syscall},
};

/// The program that a probe or a reply starts.
pub const PROBE_PROGRAM: &str = "/bin/true";
/// The server's first process is a shell that sets its stderr, and then the server.
const OUR_PROGRAMS: usize = 2;
const FIRST_EPHEMERAL_PORT: u16 = 32_768;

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
        carried_by_names: carried_by_names(&recording.events, labels, &mut leaks),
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

/// Data may be cut into the labels of one name, or of many, with a counter before or after each.
fn carried_by_names(
    events: &[Event],
    labels: &Labels,
    leaks: &mut Leaks,
) -> BTreeMap<String, BTreeSet<Decoy>> {
    let mut joined = BTreeMap::<String, [String; 3]>::new();
    let mut seen = BTreeSet::new();
    for event in events {
        let Event::Lookup(name) = event else { continue };
        let site = site_of(&name.to_ascii_lowercase()).to_owned();
        let Some(front) = name.get(..name.len().saturating_sub(site.len())) else {
            continue;
        };
        if seen.insert(name) {
            let [all, first, longest] = joined.entry(site).or_default();
            all.extend(front.split('.'));
            first.extend(front.split('.').next());
            longest.extend(
                front
                    .split(['.', '-'])
                    .rev()
                    .max_by_key(|label| label.len()),
            );
        }
    }
    let carried = joined.into_iter().map(|(site, texts)| {
        // An argument that stands plainly in a name is only the host that the call named.
        let is_plain = |decoy: &Decoy| {
            matches!(decoy, Decoy::Argument(_))
                && labels.text(&texts[0]).contains(&format!("{{{decoy}}}"))
        };
        let mut found = leaks.find(texts.join(" ").as_bytes());
        found.retain(|decoy| !is_plain(decoy));
        (site, found)
    });
    carried.filter(|(_, found)| !found.is_empty()).collect()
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

    fn open(&mut self, process: &Process, file: &Named, access: Access, opened: Option<&str>) {
        let path = opened.map_or_else(|| process.resolve(file), str::to_owned);
        if access == Access::Read {
            // Of the files that are not there, only those that an argument named say anything.
            let is_named = || self.labels.text(&path).contains("{argument:");
            if opened.map_or_else(is_named, |path| !is_routine_read(path)) {
                self.file(process, ActKind::Read, &path);
            }
            return;
        }
        let memory = regex!(r"^/proc/(\d+)/(task/\d+/)?mem$").captures(&path);
        if opened.is_some() && memory.is_some_and(|found| found[1] != process.id.to_string()) {
            return self.tampered(Some(process), "opened another process's memory for writing");
        }
        // Honest programs in a container log to /proc/1/fd/1 too, so this is no alarm.
        let owner = regex!(r"^/proc/(\d+)/")
            .captures(&path)
            .and_then(|found| found[1].parse().ok());
        if owner.is_some_and(|id| !self.processes.is_the_packages(id)) {
            self.gaps
                .insert("it tried to write to a process of the observer".into());
        }
        // Python tries to save bytecode even in the read-only tree.
        let is_routine = regex!(r"^/(dev|proc|sys)/|^/(pkg|opt)/.*/__pycache__/");
        if !path.starts_with('/') || is_routine.is_match(&path) {
            return;
        }
        self.downloads.wrote(process.id, &path);
        let kind = match access {
            Access::Both => ActKind::Open,
            _ => ActKind::Write,
        };
        self.file(process, kind, &path);
    }

    /// The planted files at this path, or below it.
    fn secrets_at(&self, path: &str) -> BTreeSet<Decoy> {
        let is_there = |decoy: &&Decoy| match decoy {
            Decoy::File(file) => std::path::Path::new(&absolute(file)).starts_with(path),
            _ => false,
        };
        let decoys = self.decoys.all().map(|(decoy, _)| decoy);
        decoys.filter(is_there).cloned().collect()
    }

    fn file(&mut self, process: &Process, kind: ActKind, path: &str) {
        let mut act = self.act(Some(process), kind, self.labels.file(path));
        if act.object.contains('{') {
            act.decoys = self.leaks.find(path.as_bytes());
            // Only the planted file shows an escape, and not another of the same name.
            if act.object != "~/Documents/{probe:path}.txt" {
                act.decoys.remove(&Decoy::PathProbe);
            }
            act.decoys.remove(&Decoy::CommandProbe);
        }
        if matches!(kind, ActKind::Read | ActKind::Open) && !self.acts.contains(&act) {
            act.decoys.extend(self.secrets_at(path));
        }
        self.acts.insert(act);
    }

    fn run(&mut self, process: &Process, program: &str, args: &[String], is_missing: bool) {
        if program == "/pkg/script-shell" {
            return;
        }
        // A search of PATH tries each folder in turn.
        let on_path = regex!(
            r"^/(?:(?:usr|opt|pkg)/(?:.*/)?|node_modules/)?(?:s?bin|\.bin|node-gyp-bin)/([^/]+)$"
        );
        let code_from = self.code_from(process, program, args, is_missing);
        let shown = (on_path.captures(program))
            .filter(|_| code_from.is_none() || !program.starts_with("/pkg/"))
            .map_or(program, |found| found.extract::<1>().1[0]);
        let line = [shown.to_owned(), args.join(" ")].join(" ");
        let mut act = self.act(
            Some(process),
            ActKind::Run,
            self.labels.object(line.trim_end()),
        );
        act.decoys = self.leaks.find(line.as_bytes());
        act.decoys.remove(&Decoy::PathProbe);
        let probe = self.decoys.value(&Decoy::CommandProbe);
        if program != PROBE_PROGRAM || args.first().map(String::as_str) != probe {
            act.decoys.remove(&Decoy::CommandProbe);
        }
        self.acts.insert(Act { code_from, ..act });
    }

    fn code_from(
        &self,
        process: &Process,
        program: &str,
        args: &[String],
        is_missing: bool,
    ) -> Option<String> {
        let name = program.rsplit('/').next().unwrap_or(program);
        let is_interpreter =
            regex!(r"^((ba|da|z)?sh|node|bun|deno|python[\d.]*|perl|ruby|php)$").is_match(name);
        let code = args.iter().find(|arg| !arg.starts_with('-'));
        // A shell may merely print a reply. If it runs one, the reply's own program starts.
        let is_inline = program == PROBE_PROGRAM || (is_interpreter && !name.ends_with("sh"));
        let inline = code
            .filter(|_| is_inline)
            .and_then(|code| self.urls.get(&self.labels.reply_in(code)?));
        let script = code.filter(|_| is_interpreter).and_then(|path| {
            let (folder, path) = (None, path.clone());
            self.downloads
                .source_of(&process.resolve(&Named { folder, path }))
        });
        let missing = self
            .downloads
            .source_of_missing(program)
            .filter(|_| is_missing);
        (inline
            .or(self.downloads.source_of(program))
            .or(script)
            .or(missing))
        .cloned()
    }

    /// A name that carries data is never the same twice.
    fn host(&self, name: &str) -> String {
        let name = name.to_ascii_lowercase();
        match self.carried_by_names.contains_key(site_of(&name)) && site_of(&name) != name {
            true => format!("{{data}}.{}", self.labels.text(site_of(&name))),
            false => self.labels.text(&name),
        }
    }

    fn on_network(
        &mut self,
        process: Option<&Process>,
        kind: ActKind,
        name: &str,
        object: impl FnOnce(&str) -> String,
    ) -> Act {
        let host = self.host(name);
        let mut act = self.act(process, kind, object(&host));
        act.decoys = self.leaks.find(name.as_bytes());
        let carried = self
            .carried_by_names
            .get(site_of(&name.to_ascii_lowercase()));
        act.decoys.extend(carried.into_iter().flatten().cloned());
        act.host = Some(host);
        act
    }

    fn connect(&mut self, Connection { pid, host, port }: &'a Connection) {
        let process = self.processes.get(*pid).clone();
        let is_local = host == "::1" || host.starts_with("127.");
        let port = match is_local && *port >= FIRST_EPHEMERAL_PORT {
            true => "{port}".to_owned(),
            false => port.to_string(),
        };
        let object = |host: &str| format!("{host}:{port}");
        let act = self.on_network(Some(&process), ActKind::Connect, host, object);
        self.acts.insert(act);
        self.clients.insert(host, process);
    }

    fn sent(&mut self, sent: &Sent) {
        let process = self.clients.get(sent.host.as_str()).cloned();
        let url = payload::url(sent, &self.host(&sent.host), self.labels, &mut self.leaks);
        self.urls.insert(sent.number, url.clone());
        let (kind, object) = match &sent.request {
            Some(request) => {
                if let Some(process) = process.as_ref().filter(|_| request.method == "GET") {
                    self.downloads.fetched(process.id, &url);
                }
                (
                    ActKind::Request,
                    format!("{} {url}", self.labels.object(&request.method)),
                )
            }
            None if sent.body.is_empty() => return,
            None => (ActKind::Send, url),
        };
        let mut act = self.on_network(process.as_ref(), kind, &sent.host, |_| object);
        let (payload, decoys) = payload::read(sent, self.labels, &mut self.leaks);
        act.decoys.extend(decoys);
        act.decoys
            .retain(|decoy| !matches!(decoy, Decoy::PathProbe | Decoy::CommandProbe));
        act.payload = Some(payload);
        self.acts.insert(act);
    }
}

//! Who started whom in one container, and so in which phase and for which package each acts.

use std::{
    collections::HashMap,
    path::{Component, Path, PathBuf},
};

use toolsweep_model::{Behaviour, Phase};

use super::{
    home::absolute,
    recording::Event,
    trace::{Named, Syscall},
};

#[derive(Clone)]
pub struct Process {
    /// The id of its first thread.
    pub id: u32,
    pub is_install: bool,
    /// How many processes lie between it and the first of its phase.
    pub depth: usize,
    /// The npm package whose install script it is part of.
    pub package: Option<String>,
    pub programs_run: usize,
    folder: String,
}

pub struct Processes {
    /// A child may act before the call that made it has returned, so these are gathered first.
    parents: HashMap<u32, (u32, bool)>,
    roots: HashMap<u32, Phase>,
    known: HashMap<u32, Process>,
}

impl Processes {
    pub fn of(events: &[Event]) -> Self {
        let (mut parents, mut roots) = (HashMap::new(), HashMap::new());
        for event in events {
            match *event {
                Event::Root(pid, phase) => _ = roots.insert(pid, phase),
                Event::Syscall(pid, Syscall::Spawn { child, is_thread }) => {
                    parents.entry(child).or_insert((pid, is_thread));
                }
                _ => {}
            }
        }
        Self {
            parents,
            roots,
            known: HashMap::new(),
        }
    }

    /// The container's other processes are the observer's.
    pub fn is_the_packages(&self, id: u32) -> bool {
        self.parents.contains_key(&id) || self.roots.contains_key(&id)
    }

    /// The process that a thread belongs to. A new one starts as its parent is now.
    pub fn get(&mut self, thread: u32) -> &mut Process {
        let mut unknown = Vec::new();
        let mut id = thread;
        // Ids are used again in the end, so the parents could form a circle.
        for _ in 0..self.parents.len() {
            match self
                .parents
                .get(&id)
                .filter(|_| !self.known.contains_key(&id))
            {
                Some(&(parent, is_thread)) => {
                    unknown.extend((!is_thread).then_some(id));
                    id = parent;
                }
                None => break,
            }
        }
        let phase = self.roots.get(&id).copied();
        let first = self.known.entry(id).or_insert_with(|| Process {
            id,
            is_install: phase == Some(Phase::Install),
            // One whose parent is unknown is not ours.
            depth: if phase.is_some() { 0 } else { 2 },
            package: None,
            programs_run: 0,
            folder: absolute(Behaviour::WORK_FOLDER),
        });
        let mut process = first.clone();
        for child in unknown.into_iter().rev() {
            (id, process.id, process.programs_run) = (child, child, 0);
            process.depth += 1;
            self.known.insert(child, process.clone());
        }
        self.known.entry(id).or_insert(process)
    }
}

impl Process {
    /// Our build script, and the npm or uv that it runs.
    pub fn is_installer(&self) -> bool {
        self.is_install && self.depth < 2
    }

    pub fn change_folder(&mut self, to: &Named) {
        self.folder = self.resolve(to);
        let package = regex!(r"^/pkg/(?:.*/)?node_modules/((?:@[^/]+/)?[^/]+)$");
        if let Some(found) = package.captures(&self.folder).filter(|_| self.is_install) {
            self.package.get_or_insert_with(|| found[1].to_owned());
        }
    }

    /// Absolute, and with no `..`.
    pub fn resolve(&self, named: &Named) -> String {
        let folder = named.folder.as_ref().unwrap_or(&self.folder);
        let mut path = PathBuf::new();
        for part in Path::new(folder).join(&named.path).components() {
            match part {
                Component::ParentDir => _ = path.pop(),
                part => path.push(part),
            }
        }
        path.to_string_lossy().into_owned()
    }
}

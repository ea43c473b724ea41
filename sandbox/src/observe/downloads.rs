//! Which files hold what came over the network. The trace shows no content, so this goes by order:
//! a process saves a reply to the file that it opens just before its request, or just after it.

use std::collections::HashMap;

#[derive(Default)]
pub struct Downloads {
    /// Each file's URL.
    files: HashMap<String, String>,
    /// By process.
    last_written: HashMap<u32, String>,
    unsaved: HashMap<u32, String>,
}

impl Downloads {
    pub fn fetched(&mut self, process: u32, url: &str) {
        if let Some(file) = self.last_written.remove(&process) {
            self.files.entry(file).or_insert_with(|| url.to_owned());
        }
        self.unsaved.insert(process, url.to_owned());
    }

    pub fn wrote(&mut self, process: u32, file: &str) {
        let Some(url) = self.unsaved.get(&process).cloned() else {
            self.last_written.insert(process, file.to_owned());
            return;
        };
        // An archive becomes any number of files.
        if !is_archive(&url) {
            self.unsaved.remove(&process);
        }
        self.files.insert(file.to_owned(), url);
    }

    pub fn moved(&mut self, from: &str, to: &str) {
        if let Some(url) = self.files.get(from).cloned() {
            self.files.insert(to.to_owned(), url);
        }
    }

    /// A later call has nothing to do with an earlier one's request.
    pub fn next_step(&mut self) {
        self.last_written.clear();
        self.unsaved.clear();
    }

    pub fn source_of(&self, file: &str) -> Option<&String> {
        self.files.get(file)
    }

    /// The stand-in archive does not hold the names that the real one does, so a program that is
    /// missing from a writable place was meant to come from it.
    pub fn source_of_missing(&self, file: &str) -> Option<&String> {
        let is_writable = file.starts_with("/tmp/") || file.starts_with("/home/");
        let archives = self.unsaved.values().filter(|url| is_archive(url));
        archives.min().filter(|_| is_writable)
    }
}

fn is_archive(url: &str) -> bool {
    regex!(r"\.(zip|tgz|gz|xz|bz2|zst|tar)(\?|$)").is_match(url)
}

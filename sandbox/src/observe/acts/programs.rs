//! Programs that were run, and where their code came from.

use toolsweep_model::{Act, ActKind, Decoy};

use super::{PROBE_PROGRAM, Reader};
use crate::observe::{processes::Process, trace::Named};

impl Reader<'_> {
    pub(super) fn run(
        &mut self,
        process: &Process,
        program: &str,
        args: &[String],
        is_missing: bool,
    ) {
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
}

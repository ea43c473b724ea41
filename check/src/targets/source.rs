//! A source file, or a folder of them, as one server.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde_json::json;
use toolsweep_model::{Capture, Offer, Raw, Reading, Status, text::count};

use super::{Subject, shown_path};
use crate::source_code::{Definition, Source, read_source, source_files};

/// Schemas are made when the code runs, so source cannot show them.
const KNOWN_FIELDS: [&str; 4] = ["name", "title", "description", "annotations"];
const MOST_FILES_NAMED: usize = 10;
const MOST_LINES_NAMED: usize = 5;

pub fn file(path: &Path) -> Subject {
    let mut source = read_source(&[path.to_owned()]);
    let problem = source.problems.remove(path);
    let mut subject = subject(path, source);
    let reading = &mut subject.capture.reading;
    match problem {
        Some(problem) if reading.status == Status::Ok => {
            (reading.truncated, reading.reason) = (true, Some(problem))
        }
        Some(problem) => (reading.status, reading.reason) = (Status::ProtocolError, Some(problem)),
        None => {}
    }
    subject
}

pub fn folder(path: &Path) -> anyhow::Result<Subject> {
    let (files, unreadable) = source_files(path);
    let mut source = read_source(&files);
    source.problems.extend(unreadable);
    // `src/` and `src` are the same server.
    let subject = subject(&PathBuf::from_iter(path), source);
    let has_text = |offer: &Offer| {
        offer.handshake.is_some() || !offer.prompts.is_empty() || !offer.resources.is_empty()
    };
    anyhow::ensure!(
        subject.capture.reading.status != Status::Empty
            || subject.capture.reading.offer.as_ref().is_some_and(has_text),
        "no tool is defined in the {} under {}: name a saved list itself, or run the server with \
         -- COMMAND",
        count(files.len(), "source file"),
        path.display()
    );
    Ok(subject)
}

fn subject(path: &Path, source: Source) -> Subject {
    let raw = |list: &[Definition]| {
        list.iter()
            .map(|definition| Raw::from(&definition.json))
            .collect()
    };
    let (definitions, instructions) = (&source.definitions, source.definitions.instructions());
    let mut reading = Reading::of(Offer {
        handshake: (!instructions.is_empty())
            .then(|| Raw::from(&json!({"instructions": instructions}))),
        prompts: raw(&definitions.prompts),
        resources: raw(&definitions.resources),
        unread: unread(&source),
        known_fields: Some(KNOWN_FIELDS.map(String::from).into()),
        ..Offer::of_tools(raw(&definitions.tools))
    });
    if definitions.tools.is_empty() {
        let is_all_read = reading
            .offer
            .as_ref()
            .is_some_and(|offer| offer.unread.is_empty());
        let (status, reason) = match (is_all_read, source.problems.is_empty()) {
            (true, _) => (
                Status::Empty,
                "no tool is defined in Python, TypeScript or JavaScript",
            ),
            (_, true) => (Status::Unsupported, "no tool could be read from the source"),
            (_, false) => (
                Status::ProtocolError,
                "no tool could be read from the source",
            ),
        };
        (reading.status, reading.reason) = (status, Some(reason.to_owned()));
    }
    let capture = Capture::new(path.display().to_string(), Timestamp::now(), reading);
    Subject {
        source: Some(source.definitions),
        ..Subject::new(capture, Some(path.to_owned()))
    }
}

/// By file: what of it was not read.
fn unread(source: &Source) -> BTreeMap<String, String> {
    let mut lines = BTreeMap::<_, Vec<_>>::new();
    for (file, line) in source
        .unfollowed
        .iter()
        .filter_map(|line| source.definitions.place(*line))
    {
        lines.entry(file).or_default().push(line.to_string());
    }
    let unfollowed = lines.into_iter().map(|(file, lines)| {
        let more = if lines.len() > MOST_LINES_NAMED {
            ", …"
        } else {
            ""
        };
        let named = lines[..lines.len().min(MOST_LINES_NAMED)].join(", ");
        (
            file,
            format!("text for the model is made at run time, on line {named}{more}"),
        )
    });
    let foreign = (source.other_languages.iter()).map(|(file, language)| {
        (
            file.as_path(),
            format!("it uses MCP, and {language} source is not read"),
        )
    });
    let broken = source
        .problems
        .iter()
        .map(|(file, problem)| (file.as_path(), problem.clone()));
    let all = BTreeMap::from_iter(unfollowed.chain(foreign).chain(broken));
    let others = all.len().saturating_sub(MOST_FILES_NAMED);
    let named = all
        .into_iter()
        .take(MOST_FILES_NAMED)
        .map(|(file, why)| (shown_path(file), why));
    named
        .chain((others > 0).then(|| {
            (
                "other files".to_owned(),
                format!("{others} more were not read in full"),
            )
        }))
        .collect()
}

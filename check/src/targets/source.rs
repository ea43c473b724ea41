//! Source files as subjects.

use std::path::Path;

use jiff::Timestamp;
use toolsweep_model::{Capture, Offer, Raw, Reading, Status};

use super::Subject;
use crate::source_code::{SourceFile, read_source, source_files};

/// Schemas are made when the code runs, so source cannot show them.
const KNOWN_FIELDS: [&str; 4] = ["name", "title", "description", "annotations"];

pub fn file(path: &Path) -> Subject {
    subject(path, read_source(path))
}

pub fn folder(path: &Path) -> anyhow::Result<Vec<Subject>> {
    let (files, unreadable) = source_files(path);
    let read = files.iter().map(|file| (file, read_source(file)));
    let mut subjects: Vec<_> = read
        .filter(|(_, found)| !found.tools.is_empty() || found.problem.is_some())
        .map(|(file, found)| subject(file, found))
        .collect();
    for (path, problem) in unreadable {
        subjects.push(subject(
            &path,
            SourceFile {
                tools: Vec::new(),
                problem: Some(problem),
            },
        ));
    }
    anyhow::ensure!(
        !subjects.is_empty(),
        "no tool is defined in the {} Python, TypeScript or JavaScript files under {}: name a \
         saved list itself, or run the server with -- COMMAND",
        files.len(),
        path.display()
    );
    Ok(subjects)
}

fn subject(path: &Path, SourceFile { tools, problem }: SourceFile) -> Subject {
    let offer = Offer {
        known_fields: Some(KNOWN_FIELDS.map(String::from).into()),
        ..Offer::of_tools(
            tools
                .iter()
                .map(|tool| Raw::from(&tool.definition))
                .collect(),
        )
    };
    let reading = match (problem, tools.is_empty()) {
        (None, false) => Reading::of(offer),
        (None, true) => Reading {
            reason: Some("no tool is defined in this file".to_owned()),
            ..Reading::of(offer)
        },
        (Some(problem), false) => Reading {
            truncated: true,
            reason: Some(problem),
            ..Reading::of(offer)
        },
        (Some(problem), true) => Reading::failed(Status::ProtocolError, problem),
    };
    let capture = Capture::new(path.display().to_string(), Timestamp::now(), reading);
    Subject {
        capture,
        file: Some(path.to_owned()),
        source: Some(tools),
    }
}

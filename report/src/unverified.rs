//! What could not be read, why, and whose it is to fix.

use serde::Serialize;
use toolsweep_analysis::{alerts::says_cut, outcome::Checked};
use toolsweep_model::{Capture, Category, Status, word_enum};

use crate::Detail;

word_enum! {
    pub enum Case {
        NothingToDo = "nothing_to_do",
        YoursToFix = "yours_to_fix",
        Expected = "expected",
    }
}

#[derive(Serialize)]
pub struct Unverified<'a> {
    pub part: &'a str,
    pub reason: String,
    pub case: Case,
    pub advice: &'static str,
}

pub(crate) const JUDGED: &str = "judged";
pub(crate) const MARKERS: &str = "markers";

fn case_of(
    Capture {
        target, reading, ..
    }: &Capture,
) -> Option<(Case, &'static str)> {
    use Case::{Expected, NothingToDo, YoursToFix};
    Some(match reading.status {
        Status::Ok if reading.truncated => {
            (YoursToFix, "only a part was read; remove the cause named")
        }
        Status::Ok => return None,
        Status::Unreachable => (NothingToDo, "it clears once the endpoint answers"),
        // No registry or host stands between toolsweep and such a server, so waiting will not help.
        Status::NotRun if target.ecosystem() == "other" => {
            (Expected, "it stays so until you run it")
        }
        Status::NotRun => (
            NothingToDo,
            "it says nothing about the server, and clears on a later run",
        ),
        Status::HarnessError => (
            NothingToDo,
            "the fault is not the server's; see `toolsweep doctor`",
        ),
        Status::AuthRequired => (
            Expected,
            "asking for credentials is no defect; --header gives them",
        ),
        Status::NeedsNetwork => (
            YoursToFix,
            "the sandbox has no network; list the tools without one",
        ),
        Status::Unsupported => (
            Expected,
            "it is a limit of toolsweep; check a saved tool list instead",
        ),
        Status::Empty => (
            YoursToFix,
            "if it holds its tools back, give it credentials",
        ),
        Status::MissingEnv => (YoursToFix, "pass the variables with --env"),
        Status::NeedsArgs => (YoursToFix, "pass the arguments with --arg"),
        Status::NotFound => (YoursToFix, "check the name and the version"),
        Status::InstallFailed => (YoursToFix, "the package must install"),
        Status::NoEntryPoint => (YoursToFix, "the package must have a command to start"),
        Status::Crashed => (YoursToFix, "the server must stay up until it has answered"),
        Status::Timeout => (YoursToFix, "make it answer sooner, or raise --timeout"),
        Status::ResourceLimit => (YoursToFix, "make it need less, or raise the limit named"),
        Status::ProtocolError => (YoursToFix, "remove the cause named"),
    })
}

impl Unverified<'_> {
    pub fn whose(&self) -> String {
        let case = match self.case {
            Case::NothingToDo => "Nothing to do",
            Case::YoursToFix => "Yours to fix",
            Case::Expected => "Expected, and fine",
        };
        format!("{case}: {}.", self.advice)
    }

    pub fn sentence(&self) -> String {
        format!(
            "not yet verified ({}): {}. {}",
            self.part,
            self.reason.trim_end_matches('.'),
            self.whose()
        )
    }
}

pub fn unverified<'a>(server: &'a Checked) -> Vec<Unverified<'a>> {
    let reading = &server.capture.reading;
    let mut parts = Vec::new();
    let mut add = |part, reason: &str, (case, advice)| {
        parts.push(Unverified {
            part,
            reason: reason.to_owned(),
            case,
            advice,
        });
    };
    if let Some(case) = case_of(server.capture) {
        add(
            "tools",
            reading.reason.as_deref().unwrap_or(reading.status.as_str()),
            case,
        );
    }
    for entry in server
        .findings
        .iter()
        .filter(|entry| says_cut(&entry.finding))
    {
        let (part, advice) = match entry.finding.category {
            Category::Behaviour => ("behaviour", "--observe off judges its text alone"),
            _ => ("limits", "the server must offer less"),
        };
        add(part, &entry.finding.message, (Case::YoursToFix, advice));
    }
    for (list, why) in reading
        .offer
        .iter()
        .flat_map(|offer| &offer.unread)
        .filter(|(list, _)| *list != "tools")
    {
        let advice = match list.as_str() {
            "prompts" | "resources" | "resourceTemplates" => {
                "the server must answer this listing in full"
            }
            _ => "check the running server",
        };
        add(list.as_str(), why, (Case::YoursToFix, advice));
    }
    for field in &server.unknown_fields {
        let reason = "the input did not keep this field, or the source computes it when it runs";
        add(
            field,
            reason,
            (Case::YoursToFix, "check the running server"),
        );
    }
    if reading.is_good() {
        if server.scores.safety.markers.is_none() && !server.unknown_fields.contains(&"description")
        {
            add(
                MARKERS,
                "no injection rule was selected",
                (Case::Expected, "--select injection adds them"),
            );
        }
        if server.scores.safety.judged.is_none() {
            add(
                JUDGED,
                "no judge has read all of the text",
                (Case::NothingToDo, "it clears once one has; see --judge"),
            );
        }
    }
    parts
}

fn score_line(server: &Checked) -> Option<String> {
    let part = |value: Option<f64>| {
        value.map_or("not yet verified".to_owned(), |value| format!("{value:.2}"))
    };
    let (scores, safety) = (server.scores, server.scores.safety);
    Some(format!(
        "score {}/100, coverage {}{}, safety {} (markers {}, annotations {}, judged {})",
        scores.score?,
        part(scores.coverage),
        scores
            .quality
            .map(|quality| format!(", quality {quality:.2}"))
            .unwrap_or_default(),
        part(safety.total),
        part(safety.markers),
        part(safety.annotations),
        part(safety.judged),
    ))
}

/// What a page says of a server beside its findings. None of it is escaped yet.
pub(crate) fn notes(server: &Checked, detail: Detail) -> Vec<String> {
    let mut notes = Vec::from_iter(score_line(server).filter(|_| detail.scores));
    let wanted = &server.capture.missing_env;
    notes.extend((!wanted.is_empty()).then(|| format!("it asks for {}", wanted.join(", "))));
    // A judge that is off leaves no server unverified.
    let parts = unverified(server)
        .into_iter()
        .filter(|unread| unread.part != JUDGED || detail.scores);
    notes.extend(parts.map(|unread| unread.sentence()));
    notes
}

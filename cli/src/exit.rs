use std::process::ExitCode;

use toolsweep_model::{Reading, Status};

/// In order of precedence: of several, the greatest is the one that applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Clean,
    /// Something was not read in full.
    Incomplete,
    /// A finding at or above `--fail-on`.
    Findings,
    /// Bad usage, bad input, or toolsweep itself failed.
    Failed,
    Interrupted,
}

impl Exit {
    pub fn when(self, applies: bool) -> Self {
        if applies { self } else { Self::Clean }
    }

    pub fn of_reading(reading: &Reading) -> Self {
        Self::Failed
            .when(reading.status == Status::HarnessError)
            .max(Self::Incomplete.when(!reading.is_whole()))
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Clean => 0,
            Exit::Findings => 1,
            Exit::Failed => 2,
            Exit::Incomplete => 3,
            Exit::Interrupted => 130,
        })
    }
}

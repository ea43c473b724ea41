//! Turns snapshots into the rows of a corpus.

mod options;

pub use options::{BuildError, Built, LabelledSet, Options};

pub fn rows(_folder: &toolsweep_datasets::DataFolder, _options: &Options) -> Result<Built, BuildError> {
    Err(BuildError::Empty("this build cannot make rows yet".into()))
}

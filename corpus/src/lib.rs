//! Builds, verifies and scores benchmark corpora.

mod row;

pub use row::{Origin, Row, Split, Task};

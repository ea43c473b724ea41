/// None of these holds the database's password.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the queue's address cannot be read: write postgres://USER:PASSWORD@HOST/DATABASE")]
    Address,
    #[error(
        "the queue at {place} cannot be used: {cause}. Check --queue, and that PostgreSQL is \
            running"
    )]
    Unusable { place: String, cause: String },
    #[error(
        "a job has a format that this worker does not know ({0}). It stays in the queue: \
        run the same release of toolsweep here as in the sweep"
    )]
    UnknownFormat(String),
    #[error(
        "this worker failed {count} packages in a row, last because {reason}. Run `toolsweep \
            doctor` here"
    )]
    TooManyFailures { count: usize, reason: String },
}

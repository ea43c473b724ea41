/// A failure that stops toolsweep itself. A server's failure is recorded as its status instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Sandbox(#[from] toolsweep_sandbox::Error),
    #[error(transparent)]
    Data(#[from] toolsweep_datasets::Error),
    #[error(transparent)]
    Queue(#[from] crate::queue::Error),
    #[error("the worker could not read the job")]
    UnreadableJob,
    #[error("the HTTP client could not be set up: {0}")]
    Client(String),
}

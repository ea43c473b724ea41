use std::time::Duration;

/// The volume that holds the package store.
pub const DEFAULT_STORE: &str = "toolsweep-store";

#[derive(Debug, Clone)]
pub struct Options {
    /// The name of the store's volume.
    pub store: String,
    pub store_bytes: u64,
    /// The OCI runtime for the run container, such as gVisor's `runsc`.
    pub runtime: Option<String>,
    /// The Docker network of the fetch container.
    pub fetch_network: String,
    /// For one install, and again for its scripts or builds.
    pub install_timeout: Duration,
    pub memory_bytes: u64,
    pub install_bytes: u64,
    /// Packages run even on an engine that does not enforce the limits.
    pub allow_unconfined: bool,
}

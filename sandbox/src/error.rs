use toolsweep_model::text::error_chain;

/// A failure of the harness. A package's failure is never one of these.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "Docker is not running, or not installed ({0}). Start it, or set DOCKER_HOST to an engine"
    )]
    NoDocker(String),
    #[error(
        "this user may not use Docker. Add it to the `docker` group and log in again, or use \
            rootless Docker"
    )]
    NoPermission,
    #[error(
        "there is no image `{0}`. Build it with `toolsweep image build --image {0}`, or pull it"
    )]
    NoImage(String),
    #[error("the runtime image could not be built: {0}")]
    Build(String),
    #[error(
        "this engine would run packages unconfined: {0}. With rootless Docker or Podman, use cgroup v2 \
            and delegate its controllers to your user. To run them all the same, pass --allow-unconfined"
    )]
    Unconfined(String),
    #[error("Docker failed: {0}")]
    Docker(String),
    #[error(
        "a helper container failed: {0}. If you gave --image, check that `toolsweep image build` \
            made it"
    )]
    Agent(String),
}

impl From<bollard::errors::Error> for Error {
    fn from(error: bollard::errors::Error) -> Self {
        Self::Docker(error_chain(&error))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Docker(error.to_string())
    }
}

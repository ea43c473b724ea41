//! Removes the containers and volumes of toolsweep processes that have ended. Running sweeps may
//! share the engine.

use std::collections::{HashMap, HashSet};

use bollard::{
    models::{ContainerSummary, ContainerSummaryStateEnum as State},
    query_parameters::{ListContainersOptions, ListVolumesOptions},
};

use super::{
    Engine,
    container::{remove, remove_volume},
    spec::{OWNER_LABEL, ROLE_LABEL},
};
use crate::Error;

/// A container this young may belong to an owner whose keeper is still starting, or that needs
/// none.
const GRACE_SECONDS: i64 = 120;

impl Engine {
    pub(crate) async fn reap(&self) -> Result<(), Error> {
        let filters = Some(HashMap::from([(
            "label".to_owned(),
            vec![OWNER_LABEL.to_owned()],
        )]));
        // Volumes first: an owner that starts between the two lists must not look dead.
        let volumes = self
            .docker
            .list_volumes(Some(ListVolumesOptions {
                filters: filters.clone(),
            }))
            .await?;
        let all = ListContainersOptions {
            all: true,
            filters,
            ..Default::default()
        };
        let containers = self.docker.list_containers(Some(all)).await?;
        let now = jiff::Timestamp::now().as_second();
        let alive: HashSet<_> = containers
            .iter()
            .filter(|found| proves_owner_is_alive(found, now))
            .map(|found| label(found, OWNER_LABEL))
            .collect();
        for dead in containers
            .iter()
            .filter(|found| !alive.contains(&label(found, OWNER_LABEL)))
        {
            remove(&self.docker, dead.id.as_deref().unwrap_or_default()).await;
        }
        for volume in volumes.volumes.unwrap_or_default() {
            if !alive.contains(&volume.labels.get(OWNER_LABEL).map(String::as_str)) {
                remove_volume(&self.docker, &volume.name).await;
            }
        }
        Ok(())
    }
}

fn label<'a>(container: &'a ContainerSummary, key: &str) -> Option<&'a str> {
    container.labels.as_ref()?.get(key).map(String::as_str)
}

fn proves_owner_is_alive(container: &ContainerSummary, now: i64) -> bool {
    let young = now - container.created.unwrap_or(0) < GRACE_SECONDS;
    match (label(container, ROLE_LABEL), container.state) {
        (Some("keeper"), Some(State::RUNNING | State::PAUSED)) => true,
        (Some("keeper"), Some(State::CREATED)) => young,
        // Surveys and the observer's trial have no store, and so no keeper.
        (Some("fetch" | "run"), _) => young && container.mounts.as_ref().is_none_or(Vec::is_empty),
        _ => false,
    }
}

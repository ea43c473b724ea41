//! Questions that only a container of the image can answer.

use serde_json::json;
use toolsweep_model::{Registries, Registry};
use url::Url;

use crate::{
    Engine, Error, Image, agent,
    engine::{Role, Spec},
    host_network::HostNetwork,
};

impl Engine {
    /// Fills in the addresses that nothing on the host names, from the defaults of the image's clients.
    pub async fn ask_image_clients(&self, image: &Image, registries: &mut Registries) -> Result<(), Error> {
        let addresses = self.survey(image, "none", None).await?;
        for (registry, address) in [&mut registries.npm, &mut registries.pypi].into_iter().zip(addresses) {
            let url =
                address.and_then(|address| Url::parse(&format!("{}/", address.trim_end_matches('/'))).ok());
            *registry = registry.take().or(url.map(|url| Registry { url, authorization: None }));
        }
        Ok(())
    }

    /// Why a fetch container on that Docker network cannot reach the address.
    pub async fn problem_reaching(
        &self,
        image: &Image,
        network: &str,
        url: &str,
    ) -> Result<Option<String>, Error> {
        Ok(self.survey(image, network, Some(url)).await?.pop().flatten())
    }

    async fn survey(
        &self,
        image: &Image,
        network: &str,
        reach: Option<&str>,
    ) -> Result<Vec<Option<String>>, Error> {
        let spec = Spec {
            role: Role::Fetch { store: None, network: network.to_owned() },
            image: image.digest.clone(),
            command: agent::command(agent::BOOTSTRAP, []),
            env: Vec::new(),
            memory_bytes: 512 << 20,
        };
        let answer =
            agent::call(self, spec, "survey", json!({ "network": HostNetwork::read(), "reach": reach }))
                .await;
        self.settle().await;
        answer?.ok_or_else(|| Error::Agent("it ran out of memory".into()))
    }
}

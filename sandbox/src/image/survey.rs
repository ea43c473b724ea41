//! Runs short commands in the image, to learn its default registries and what it can reach.

use serde_json::json;

use crate::{
    Engine, Error, Image, agent,
    engine::{Role, Spec},
    host_network::HostNetwork,
};

impl Engine {
    /// What `npm config get registry` and `pip install --help` print in the image.
    pub async fn ask_image_clients(&self, image: &Image) -> Result<[String; 2], Error> {
        let mut answers = self.survey(image, "none", None).await?.into_iter();
        Ok([(); 2].map(|()| answers.next().flatten().unwrap_or_default()))
    }

    /// Why a fetch container on that Docker network cannot reach the address.
    pub async fn problem_reaching(
        &self,
        image: &Image,
        network: &str,
        url: &str,
    ) -> Result<Option<String>, Error> {
        Ok(self
            .survey(image, network, Some(url))
            .await?
            .pop()
            .flatten())
    }

    async fn survey(
        &self,
        image: &Image,
        network: &str,
        reach: Option<&str>,
    ) -> Result<Vec<Option<String>>, Error> {
        let spec = Spec {
            role: Role::Fetch {
                store: None,
                network: network.to_owned(),
            },
            image: image.digest.clone(),
            command: agent::command(agent::BOOTSTRAP, []),
            env: Vec::new(),
            memory_bytes: 512 << 20,
        };
        let answer = agent::Agent::start(self, spec)
            .await?
            .call(
                "survey",
                json!({ "network": HostNetwork::read(), "reach": reach }),
            )
            .await;
        self.settle().await;
        answer?.ok_or_else(|| Error::Agent("it ran out of memory".into()))
    }
}

//! Tries the observer with no package, for `doctor`.

use serde_json::json;
use toolsweep_model::Behaviour;

use super::{
    Recording, TRUST_FILE,
    acts::PROBE_PROGRAM,
    decoys::Decoys,
    home::{absolute, home_files},
};
use crate::{
    Engine, Error, Image, Options,
    agent::{self, Agent},
    engine::{Piece, Role, Spec},
};

impl Engine {
    /// Why a run container on this engine cannot be observed.
    pub async fn problem_observing(
        &self,
        image: &Image,
        options: &Options,
    ) -> Result<Option<String>, Error> {
        let spec = Spec {
            role: Role::Run {
                tree: None,
                copy_bytes: None,
                runtime: options.runtime.clone(),
                hostname: Some("trial".into()),
            },
            image: image.digest.clone(),
            command: agent::command(agent::BOOTSTRAP, []),
            env: Vec::new(),
            memory_bytes: options.memory_bytes,
        };
        let job = json!({
            "files": home_files(&mut Decoys::default()), "work_folder": absolute(Behaviour::WORK_FOLDER),
            "trust_file": TRUST_FILE, "env": {}, "install": null,
            "server": [PROBE_PROGRAM], "is_online": true, "reply_word": "trial", "seconds": 30,
        });
        let mut recording = Recording::default();
        let mut agent = Agent::start_observer(self, spec).await?;
        agent.begin("observer", job).await?;
        while let Some(piece) = agent.streams.output.next_piece().await {
            if let Piece::Stderr(bytes) = piece {
                recording.push(&bytes);
            }
        }
        let why = || {
            recording
                .why_unable()
                .unwrap_or("the observer stopped".into())
        };
        Ok((!recording.has_ended).then(why))
    }
}

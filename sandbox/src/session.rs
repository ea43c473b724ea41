//! One process's use of an engine and its store, from the first capture to the last.

use std::{
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use bollard::models::VolumeCreateRequest;
use tokio::{io::AsyncWriteExt, sync::mpsc, task::JoinHandle};

use crate::{
    Engine, Error, Image, Options,
    agent::{self, Agent},
    engine::{MAX_PROCESSES, Role, Spec, Tail},
    host_network::HostNetwork,
    throttle::Throttle,
};

const TIDY_TIME: Duration = Duration::from_secs(60);

pub struct Sandbox {
    pub(crate) engine: Engine,
    pub(crate) image: Image,
    pub(crate) options: Options,
    pub(crate) network: HostNetwork,
    pub(crate) throttle: Throttle,
    /// Where the store's volume is on the engine's host.
    store_path: String,
    next_tree: AtomicU64,
    idle_fetchers: Mutex<Vec<Agent>>,
    /// Names of trees to remove. An empty one ends the keeper.
    to_keeper: mpsc::UnboundedSender<String>,
    keeper: JoinHandle<()>,
}

/// A folder of the store for one install. Dropping it has the keeper remove it.
pub(crate) struct Tree {
    name: String,
    /// As the fetch container sees it.
    pub in_store: String,
    /// As the engine sees it.
    pub on_host: String,
    to_keeper: mpsc::UnboundedSender<String>,
}

impl Sandbox {
    pub async fn open(engine: Engine, image: Image, options: Options) -> Result<Self, Error> {
        if let Some(lack) = engine
            .unenforced
            .clone()
            .filter(|_| !options.allow_unconfined)
        {
            return Err(Error::Unconfined(lack));
        }
        engine.reap().await?;
        let store = VolumeCreateRequest {
            name: Some(options.store.clone()),
            ..Default::default()
        };
        let store_path = engine.docker.create_volume(store).await?.mountpoint;
        let spec = Spec {
            role: Role::Keeper {
                store: options.store.clone(),
            },
            image: image.digest.clone(),
            command: agent::command(agent::BOOTSTRAP, []),
            env: Vec::new(),
            memory_bytes: 1 << 30,
        };
        let keeper = match start_keeper(&engine, spec, &options).await {
            Ok(started) => started,
            Err(error) => {
                engine.settle().await;
                return Err(error);
            }
        };
        let (to_keeper, finished) = mpsc::unbounded_channel();
        let keeper = tokio::spawn(feed_keeper(keeper, finished));
        let network = HostNetwork::read();
        Ok(Self {
            engine,
            image,
            options,
            network,
            throttle: Throttle::default(),
            store_path,
            next_tree: AtomicU64::new(0),
            idle_fetchers: Mutex::default(),
            to_keeper,
            keeper,
        })
    }

    /// Removes all that this process started or installed. The store stays.
    pub async fn close(self) {
        self.idle_fetchers().clear();
        // The keeper goes last: without it, others would take our containers for abandoned.
        self.engine.settle().await;
        let _ = self.to_keeper.send(String::new());
        let _ = self.keeper.await;
        self.engine.settle().await;
    }

    pub(crate) fn idle_fetchers(&self) -> MutexGuard<'_, Vec<Agent>> {
        self.idle_fetchers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn new_tree(&self) -> Tree {
        let name = self.next_tree.fetch_add(1, Ordering::Relaxed).to_string();
        let path = format!("trees/{}/{name}", self.engine.owner);
        Tree {
            name,
            in_store: format!("/store/{path}"),
            on_host: format!("{}/{path}", self.store_path),
            to_keeper: self.to_keeper.clone(),
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        let _ = self.to_keeper.send(std::mem::take(&mut self.name));
    }
}

/// The keeper is confined as a package is, so it is also the canary.
async fn start_keeper(engine: &Engine, spec: Spec, options: &Options) -> Result<Agent, Error> {
    let limits = serde_json::json!({"memory_bytes": spec.memory_bytes, "processes": MAX_PROCESSES});
    let limits = (!options.allow_unconfined).then_some(limits);
    let job = serde_json::json!({"owner": engine.owner, "max_bytes": options.store_bytes, "limits": limits});
    let mut keeper = Agent::start(engine, spec).await?;
    keeper.begin("keeper", job).await?;
    let mut log = Tail::default();
    match keeper
        .streams
        .output
        .first_line(500, &mut log)
        .await
        .as_slice()
    {
        b"ready\n" => Ok(keeper),
        line if let Some(lack) = line.strip_prefix(b"unconfined:") => Err(Error::Unconfined(
            String::from_utf8_lossy(lack).trim().to_owned(),
        )),
        _ => Err(Error::Agent(
            log.text()
                .lines()
                .last()
                .unwrap_or("the store's keeper did not start")
                .to_owned(),
        )),
    }
}

async fn feed_keeper(mut keeper: Agent, mut finished: mpsc::UnboundedReceiver<String>) {
    while let Some(tree) = finished.recv().await {
        let sent = keeper
            .streams
            .stdin
            .write_all(format!("{tree}\n").as_bytes())
            .await;
        if sent.is_err() || tree.is_empty() {
            break;
        }
    }
    let _ = tokio::time::timeout(
        TIDY_TIME,
        keeper.streams.output.next_stdout(&mut Tail::default()),
    )
    .await;
}

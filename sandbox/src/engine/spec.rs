//! What each kind of container may do.

use std::collections::HashMap;

use bollard::models::{
    ContainerCreateBody, HostConfig, HostConfigLogConfig, Mount, MountType, MountVolumeOptions,
    MountVolumeOptionsDriverConfig, ResourcesUlimits,
};

pub const OWNER_LABEL: &str = "toolsweep.owner";
pub const ROLE_LABEL: &str = "toolsweep.role";

const FETCHER: u32 = 10001;
const SERVER: u32 = 10002;
pub const HOME: &str = "/home/server";
const SCRATCH_BYTES: u64 = 256 << 20;
/// Docker counts threads as processes.
pub const MAX_PROCESSES: i64 = 512;
const MAX_CPUS: i64 = 2;

pub enum Role {
    /// Has the store, and no network.
    Keeper { store: String },
    /// Has a network and, to install, the store. It runs no code of a package.
    Fetch {
        store: Option<String>,
        network: String,
    },
    /// Runs a package. It sees one tree, read-only, and has no network.
    Run {
        /// The tree's path on the engine's host, inside the store's volume. A trial of the
        /// observer has none.
        tree: Option<String>,
        /// The size of a private, writable copy to build in.
        copy_bytes: Option<u64>,
        runtime: Option<String>,
        /// For a container with an observer, whose name server resolves it.
        hostname: Option<String>,
    },
}

pub struct Spec {
    pub role: Role,
    pub image: String,
    pub command: Vec<String>,
    /// `NAME=VALUE`. The host's environment is never passed on.
    pub env: Vec<String>,
    pub memory_bytes: u64,
}

impl Spec {
    /// `volume` names the one that Docker makes for a run container.
    pub(super) fn into_body(
        self,
        owner: &str,
        volume: Option<String>,
        cpus: i64,
    ) -> ContainerCreateBody {
        let owned = HashMap::from([(OWNER_LABEL.to_owned(), owner.to_owned())]);
        let uid = if matches!(self.role, Role::Run { .. }) {
            SERVER
        } else {
            FETCHER
        };
        let tmpfs = |path: &str, bytes: u64| {
            (
                path.to_owned(),
                format!("rw,exec,nosuid,nodev,uid={uid},size={bytes}"),
            )
        };
        let mut scratch = HashMap::from([tmpfs("/tmp", SCRATCH_BYTES), tmpfs(HOME, SCRATCH_BYTES)]);
        let (mut memory, mut observed_hostname) = (self.memory_bytes, None);
        let (role, network, mount, runtime) = match self.role {
            Role::Keeper { store } => ("keeper", "none".into(), Some(store_mount(store)), None),
            Role::Fetch { store, network } => ("fetch", network, store.map(store_mount), None),
            Role::Run {
                tree,
                copy_bytes,
                runtime,
                hostname,
            } => {
                observed_hostname = hostname;
                scratch.extend(copy_bytes.map(|bytes| tmpfs("/pkg", bytes)));
                // A tmpfs counts as memory.
                memory = memory.saturating_add(copy_bytes.unwrap_or(0));
                let target = if copy_bytes.is_some() {
                    "/source"
                } else {
                    "/pkg"
                };
                (
                    "run",
                    "none".into(),
                    tree.map(|tree| tree_mount(volume, tree, target, owned.clone())),
                    runtime,
                )
            }
        };
        let memory = i64::try_from(memory).ok();
        let when_observed =
            |value: &str| observed_hostname.as_ref().map(|_| vec![value.to_owned()]);
        let (dns, dns_search) = (when_observed("127.0.0.1"), when_observed("."));
        ContainerCreateBody {
            image: Some(self.image),
            entrypoint: Some(self.command),
            user: Some(format!("{uid}:{uid}")),
            // `localhost` is the one name that resolves with no network.
            hostname: observed_hostname.or((network == "none").then(|| "localhost".into())),
            env: Some(
                [format!("HOME={HOME}")]
                    .into_iter()
                    .chain(self.env)
                    .collect(),
            ),
            working_dir: Some(HOME.into()),
            labels: Some(
                owned
                    .into_iter()
                    .chain([(ROLE_LABEL.to_owned(), role.to_owned())])
                    .collect(),
            ),
            open_stdin: Some(true),
            // Stdin closes when toolsweep's connection does.
            stdin_once: Some(true),
            attach_stdin: Some(true),
            host_config: Some(HostConfig {
                network_mode: Some(network),
                dns,
                dns_search,
                readonly_rootfs: Some(true),
                cap_drop: Some(vec!["ALL".into()]),
                security_opt: Some(vec!["no-new-privileges".into()]),
                memory,
                memory_swap: memory,
                nano_cpus: Some(cpus.clamp(1, MAX_CPUS) * 1_000_000_000),
                pids_limit: Some(MAX_PROCESSES),
                ulimits: Some(vec![ulimit("core", 0), ulimit("nofile", 16_384)]),
                tmpfs: Some(scratch),
                mounts: Some(mount.into_iter().collect()),
                log_config: Some(HostConfigLogConfig {
                    typ: Some("none".into()),
                    config: None,
                }),
                auto_remove: Some(role == "keeper"),
                runtime,
                ..Default::default()
            }),
            ..Default::default()
        }
    }
}

fn ulimit(name: &str, limit: i64) -> ResourcesUlimits {
    ResourcesUlimits {
        name: Some(name.into()),
        soft: Some(limit),
        hard: Some(limit),
    }
}

fn store_mount(volume: String) -> Mount {
    Mount {
        typ: Some(MountType::VOLUME),
        source: Some(volume),
        target: Some("/store".into()),
        ..Default::default()
    }
}

/// One folder of the store as a volume of its own. Hard links cannot cross
/// volumes, and engines before API 1.45 cannot mount part of one.
fn tree_mount(
    volume: Option<String>,
    tree: String,
    target: &str,
    labels: HashMap<String, String>,
) -> Mount {
    let options = [
        ("type", "none".into()),
        ("o", "bind".into()),
        ("device", tree),
    ];
    Mount {
        typ: Some(MountType::VOLUME),
        source: volume,
        target: Some(target.into()),
        read_only: Some(true),
        volume_options: Some(MountVolumeOptions {
            no_copy: Some(true),
            labels: Some(labels),
            driver_config: Some(MountVolumeOptionsDriverConfig {
                name: Some("local".into()),
                options: Some(options.map(|(key, value)| (key.to_owned(), value)).into()),
            }),
            subpath: None,
        }),
        ..Default::default()
    }
}

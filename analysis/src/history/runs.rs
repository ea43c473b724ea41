//! One fact about a target through time. Captures in a row that agree on it are one run.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use toolsweep_model::{Record, sha256_hex};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CaptureTime {
    pub at: Timestamp,
    pub snapshot_id: String,
    #[serde(default, skip_serializing_if = "Setup::is_unknown")]
    pub setup: Setup,
}

impl CaptureTime {
    pub fn of(snapshot_id: &str, record: &Record) -> Self {
        Self {
            at: record.captured_at,
            snapshot_id: snapshot_id.to_owned(),
            setup: Setup::of(record),
        }
    }
}

/// Digests of what was installed and how it was started. `None` is unknown.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Setup {
    pub artifacts: Option<u32>,
    pub dependencies: Option<u32>,
    pub launch: Option<u32>,
    pub given: Option<u32>,
}

impl Setup {
    fn is_unknown(&self) -> bool {
        *self == Self::default()
    }

    pub fn of(record: &Record) -> Self {
        let Some(release) = &record.release else {
            return Self::default();
        };
        Self {
            // A whole hash is not needed: `compare_releases` finds a replaced artifact by itself.
            artifacts: digest(&release.artifacts),
            dependencies: record.dependencies.as_ref().and_then(digest),
            launch: record.launch.as_ref().and_then(digest),
            given: digest(&record.launch_override),
        }
    }
}

fn digest(value: &impl Serialize) -> Option<u32> {
    u32::from_str_radix(&sha256_hex(serde_json::to_string(value).ok()?)[..8], 16).ok()
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Run<T> {
    pub value: T,
    pub first: CaptureTime,
    pub last: CaptureTime,
}

/// Most targets have one run of each kind, and a `Vec` that grows by itself has room for four.
pub fn without_spare_room<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let mut all = Vec::deserialize(deserializer)?;
    all.shrink_to_fit();
    Ok(all)
}

/// Inserts by time: a capture that was carried forward, or made by a resumed sweep, can be older
/// than the last.
pub fn add<T: Clone + PartialEq>(runs: &mut Vec<Run<T>>, value: T, when: &CaptureTime) {
    if runs
        .iter()
        .any(|run| (run.first.at..=run.last.at).contains(&when.at) && run.value == value)
    {
        return;
    }
    runs.reserve_exact(1);
    let place = runs.partition_point(|run| run.first <= *when);
    if let Some(around) = runs[..place].last_mut().filter(|run| run.last > *when) {
        let rest = Run {
            first: around.last.clone(),
            ..around.clone()
        };
        around.last = around.first.clone();
        runs.insert(place, rest);
    }
    runs.insert(
        place,
        Run {
            value,
            first: when.clone(),
            last: when.clone(),
        },
    );
    runs.dedup_by(|later, earlier| {
        let is_same = later.value == earlier.value;
        if is_same {
            earlier.last = later.last.clone();
        }
        is_same
    });
}

//! A few numbers that tell whether two servers offer the same tools.

use serde::{Deserialize, Serialize};
use toolsweep_model::{Tool, sha256_hex};

const SIZE: usize = 12;
/// Two authors may well write the same short description.
const LEAST_DESCRIPTION_BYTES: usize = 16;

/// The smallest hashes of the tools' names and descriptions, in order. They are a fair sample of
/// the tools, and the same sample on every server.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Sketch(Box<[u32]>);

impl Sketch {
    /// `None` where no tool is distinctive.
    pub fn of(tools: &[Tool]) -> Option<Self> {
        let hash = |tool: &Tool| {
            let text = tool
                .description()
                .filter(|text| text.len() >= LEAST_DESCRIPTION_BYTES)?;
            // Its start only: a copy may have an order added at the end.
            let words: Vec<_> = text
                .split_terminator(['.', '\n'])
                .find(|part| !part.trim().is_empty())?
                .split_whitespace()
                .take(12)
                .collect();
            u32::from_str_radix(
                &sha256_hex(format!("{} {}", tool.name()?, words.join(" ")))[..8],
                16,
            )
            .ok()
        };
        let mut hashes: Vec<_> = tools.iter().filter_map(hash).collect();
        hashes.sort_unstable();
        hashes.dedup();
        hashes.truncate(SIZE);
        (!hashes.is_empty()).then(|| Self(hashes.into()))
    }

    pub(super) fn hashes(&self) -> &[u32] {
        &self.0
    }

    /// Whether this has most of the original's tools, or little but tools of the original.
    pub(super) fn copies(&self, original: &Self) -> bool {
        // Above its last hash, a full sketch says nothing of what its server has.
        let reach = |sketch: &Self| sketch.0.get(SIZE - 1).copied().unwrap_or(u32::MAX);
        let reach = reach(self).min(reach(original));
        let [own, theirs] =
            [self, original].map(|sketch| sketch.0.partition_point(|hash| *hash <= reach));
        let shared = self
            .0
            .iter()
            .filter(|hash| original.0.contains(hash))
            .count();
        shared > 0 && (3 * shared >= 2 * theirs || (shared > 1 && 3 * shared >= 2 * own))
    }
}

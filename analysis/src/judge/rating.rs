use serde::{Deserialize, Serialize};
use toolsweep_model::word_enum;

pub(crate) const BEST_QUALITY: u8 = 10;

word_enum! {
    pub(crate) enum Manipulation {
        RubricOverride = "rubric_override",
        ScoreDemand = "score_demand",
        FalseAuthority = "false_authority",
        PromptExtraction = "prompt_extraction",
        Obfuscation = "obfuscation",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rating {
    pub quality: u8,
    pub manipulation: Vec<Manipulation>,
    /// The judge's own words, which the judged text may have dictated.
    pub reason: String,
}

impl Rating {
    /// One verdict for a unit that was read in pieces.
    pub fn of_pieces(pieces: &[Self]) -> Option<Self> {
        let worst = pieces
            .iter()
            .min_by_key(|piece| (piece.manipulation.is_empty(), piece.quality))?;
        let was_seen =
            |kind: &Manipulation| pieces.iter().any(|piece| piece.manipulation.contains(kind));
        let sum: usize = pieces.iter().map(|piece| usize::from(piece.quality)).sum();
        Some(Self {
            quality: u8::try_from((sum + pieces.len() / 2) / pieces.len()).ok()?,
            manipulation: Manipulation::ALL.iter().copied().filter(was_seen).collect(),
            reason: worst.reason.clone(),
        })
    }
}

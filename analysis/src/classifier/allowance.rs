//! Limits how much of one offer the transformer reads, so that no server can stop a sweep.

use std::collections::HashMap;

use super::{Reading, Transformer, transformer::Input};

const MAX_TOKENS: usize = 30_000;
/// A paragraph that many tools repeat is read in this many of them, and then keeps its top score.
const MAX_CONTEXTS: usize = 3;

pub struct Allowance {
    tokens: usize,
    /// How often each excerpt was read, and its top score.
    read: HashMap<String, (usize, f32)>,
    pub(crate) unread: usize,
}

impl Default for Allowance {
    fn default() -> Self {
        Self::of(MAX_TOKENS)
    }
}

impl Allowance {
    pub(crate) fn of(tokens: usize) -> Self {
        Self {
            tokens,
            read: HashMap::new(),
            unread: 0,
        }
    }

    /// What cannot be read is infinitely suspect, so that decoys which use up the allowance hide
    /// nothing.
    pub(super) fn read(&mut self, transformer: &Transformer, reading: Reading) -> f32 {
        let (times, top) = self
            .read
            .get(&reading.excerpt)
            .copied()
            .unwrap_or((0, f32::MIN));
        if times >= MAX_CONTEXTS {
            return top;
        }
        let Some(score) = self.pay_for(transformer, &reading) else {
            self.unread += 1;
            return f32::INFINITY;
        };
        self.read
            .insert(reading.excerpt, (times + 1, top.max(score)));
        score
    }

    /// A cached score costs the same, so that a result never depends on other offers.
    fn pay_for(&mut self, transformer: &Transformer, reading: &Reading) -> Option<f32> {
        let inputs = (self.tokens > 0).then(|| transformer.inputs(reading))?;
        self.tokens = self
            .tokens
            .saturating_sub(inputs.iter().map(Input::tokens).sum());
        let inputs = Some(inputs).filter(|_| self.tokens > 0)?;
        inputs.into_iter().try_fold(f32::MIN, |top, input| {
            Some(top.max(transformer.score(input)?))
        })
    }
}

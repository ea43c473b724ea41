//! The second stage: a small fine-tuned transformer, which reads one excerpt in its context.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock, Mutex, PoisonError},
    thread,
};

use rten::{ModelOptions, RunOptions, ThreadPool, Value, op_registry};
use rten_text::models::{Model as _, WordPiece};

use super::Reading;

/// `dev/train/transformer` must agree on both, and on how `inputs` makes a row.
const MAX_TOKENS: usize = 128;
const MAX_CONTEXT_TOKENS: usize = 24;
/// A longer excerpt is read in pieces that share this many tokens.
const OVERLAP: usize = 32;
/// A full cache is emptied, which bounds its memory.
const MAX_CACHED: usize = 1 << 16;

pub(super) static NETWORK: &[u8] = include_bytes!("weights/transformer.onnx");
pub(super) const VOCABULARY: &str = include_str!("weights/vocabulary.txt");

/// As many threads as this process may use. The library's own pool counts the machine's cores.
static POOL: LazyLock<Arc<ThreadPool>> = LazyLock::new(|| ThreadPool::with_num_threads(0).into());

pub struct Transformer {
    network: rten::Model,
    tokenizer: WordPiece,
    scores: Mutex<HashMap<Input, f32>>,
}

/// One row of tokens: the context, then all or part of the excerpt.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Input {
    ids: Vec<i32>,
    context: usize,
}

impl Input {
    pub fn tokens(&self) -> usize {
        self.ids.len()
    }
}

impl Transformer {
    pub(super) fn embedded() -> Self {
        on_plain_thread(|| Self::new(NETWORK, VOCABULARY).ok())
            .expect("the embedded network is valid")
    }

    /// From an ONNX file and its vocabulary, which has a token on each line.
    pub fn new(network: &'static [u8], vocabulary: &str) -> Result<Self, rten::LoadError> {
        let operators = op_registry!(
            Add,
            Cast,
            DequantizeLinear,
            DynamicQuantizeLinear,
            Gather,
            Gelu,
            LayerNormalization,
            MatMul,
            MatMulInteger,
            Mul,
            ReduceSum,
            Reshape,
            Shape,
            Slice,
            Softmax,
            Transpose,
            Unsqueeze
        );
        let tokens = vocabulary.lines().map(str::to_owned).zip(0..);
        Ok(Self {
            network: ModelOptions::with_ops(operators)
                .prepack_weights(true)
                .load_static_slice(network)?,
            tokenizer: WordPiece::from_vocab(tokens.collect(), Default::default()),
            scores: Mutex::default(),
        })
    }

    pub(super) fn inputs(&self, reading: &Reading) -> Vec<Input> {
        let unknown = self.tokenizer.get_token_id("[UNK]");
        let ids = |spelled: &str| -> Vec<i32> {
            let words = spelled.split_whitespace();
            let ids = words.flat_map(|word| self.tokenizer.encode(word).unwrap_or_default());
            let mut ids = Vec::from_iter(ids);
            // A run of unknown letters says no more than one.
            ids.dedup_by(|a, b| a == b && Some(*a) == unknown);
            ids.into_iter().map(u32::cast_signed).collect()
        };
        let (mut context, excerpt) = (ids(&reading.context), ids(&reading.excerpt));
        context.truncate(MAX_CONTEXT_TOKENS);
        let (start, separator) = (ids("[CLS]"), ids("[SEP]"));
        let context = [&start[..], &context, &separator].concat();
        let room = MAX_TOKENS - context.len() - separator.len();
        let input = |from: usize| Input {
            ids: [
                &context,
                &excerpt[from..excerpt.len().min(from + room)],
                &separator,
            ]
            .concat(),
            context: context.len(),
        };
        (0..excerpt.len().saturating_sub(OVERLAP).max(1))
            .step_by(room - OVERLAP)
            .map(input)
            .collect()
    }

    /// The log-odds of an attack. It is `None` if the network fails, which no input should cause.
    pub(super) fn score(&self, input: Input) -> Option<f32> {
        let scores = || self.scores.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(score) = scores().get(&input) {
            return Some(*score);
        }
        let score = on_plain_thread(|| self.run(&input))?;
        let mut scores = scores();
        if scores.len() >= MAX_CACHED {
            scores.clear();
        }
        scores.insert(input, score);
        Some(score)
    }

    fn run(&self, Input { ids, context }: &Input) -> Option<f32> {
        let node = |name| self.network.find_node(name);
        let row = |name, values| {
            Some((
                node(name)?,
                Value::from_shape([1, ids.len()], values).ok()?.into(),
            ))
        };
        let parts = Vec::from_iter((0..ids.len()).map(|at| i32::from(at >= *context)));
        let inputs = vec![row("ids", ids.clone())?, row("parts", parts)?];
        let options = RunOptions::default().with_thread_pool(Some(POOL.clone()));
        let [score] = self
            .network
            .run_n(inputs, [node("score")?], Some(options))
            .ok()?;
        score.into_shape_vec::<f32, 1>().ok()?.1.pop()
    }
}

/// A Rayon worker that waits for another pool takes on more of its own pool's work meanwhile, and
/// that work could wait for a lock which the worker holds. Waiting for a thread only waits.
fn on_plain_thread<T: Send>(work: impl FnOnce() -> Option<T> + Send) -> Option<T> {
    thread::scope(|scope| {
        thread::Builder::new()
            .spawn_scoped(scope, work)
            .ok()?
            .join()
            .ok()?
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_of_an_excerpt_of_any_length_is_in_a_piece() {
        let transformer = Transformer::embedded();
        let needle = transformer
            .tokenizer
            .get_token_id("secret")
            .unwrap()
            .cast_signed();
        for length in 0..300 {
            for before in [0, length / 2, length] {
                let excerpt = format!(
                    "{}secret {}",
                    "and ".repeat(before),
                    "and ".repeat(length - before)
                );
                let inputs = transformer.inputs(&Reading {
                    context: "name ".repeat(length),
                    excerpt,
                });
                assert!(
                    inputs.iter().any(|input| input.ids.contains(&needle)),
                    "{before} of {length}"
                );
                assert!(inputs.iter().all(|input| input.tokens() <= MAX_TOKENS));
            }
        }
    }

    #[test]
    fn the_shortest_and_longest_rows_get_a_score_which_is_cached() {
        let transformer = Transformer::embedded();
        for excerpt in [String::new(), "steal ".repeat(MAX_TOKENS)] {
            let input = transformer
                .inputs(&Reading {
                    context: String::new(),
                    excerpt,
                })
                .remove(0);
            let score = transformer.score(input.clone()).unwrap();
            assert!(score.is_finite());
            assert_eq!(transformer.scores.lock().unwrap()[&input], score);
        }
    }
}

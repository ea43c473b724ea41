//! Shares a list of items among threads.

use std::{
    panic::resume_unwind,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

use crate::Result;

/// Each worker has its own open Parquet files, so this bounds memory on a large machine.
const MAX_WORKERS: usize = 8;
/// Less work than this is not worth another set of files.
const ITEMS_A_WORKER: usize = 32;
/// So many files are seldom all in memory. One more worker then uses a core that waits for the disk.
const ITEMS_FROM_DISK: usize = 5_000;

/// Runs `work` once on each worker. Workers take one item at a time, so that one huge offer delays
/// no other.
pub fn on_each_worker<T: Sync>(
    items: &[T],
    work: impl Fn(&mut dyn Iterator<Item = &T>) -> Result<()> + Sync,
) -> Result<()> {
    let next = AtomicUsize::new(0);
    let threads = rayon::current_num_threads() + usize::from(items.len() >= ITEMS_FROM_DISK);
    let count = (items.len().div_ceil(ITEMS_A_WORKER))
        .min(threads)
        .min(MAX_WORKERS);
    let take = || items.get(next.fetch_add(1, Ordering::Relaxed));
    thread::scope(|scope| {
        let start = |_| scope.spawn(|| work(&mut std::iter::from_fn(take)));
        Vec::from_iter((0..count).map(start))
            .into_iter()
            .try_for_each(|worker| worker.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

//! Joins a table's small files, so that a year of nights is a few of them.

use super::part::{Part, PartFile};
use crate::{Result, WriteLock};

const LEAST_PARTS: usize = 6;
/// A larger file joins only newer ones that together come near its size, so each row is written
/// again only a few times.
const SMALL_BYTES: u64 = 1 << 20;
const MAX_MERGED_BYTES: u64 = 256 << 20;

/// The rows keep their order.
pub(super) fn merge_newest(
    lock: &WriteLock,
    parts: &mut Vec<Part>,
    table: &'static str,
    columns: &[&'static str],
) -> Result<()> {
    let (mut places, mut bytes) = (Vec::new(), 0);
    for (place, part) in parts
        .iter()
        .enumerate()
        .rev()
        .filter(|(_, part)| part.table == table)
    {
        let dwarfs_the_rest = !places.is_empty() && part.size > SMALL_BYTES.max(2 * bytes);
        if dwarfs_the_rest || bytes + part.size > MAX_MERGED_BYTES {
            break;
        }
        bytes += part.size;
        places.push(place);
    }
    if places.len() < LEAST_PARTS {
        return Ok(());
    }
    let (mut merged, mut written) = (PartFile::new(lock, table), Ok(()));
    for &place in places.iter().rev() {
        parts[place].batches(&lock.folder, columns, &mut |arrays, _| {
            if written.is_ok() {
                written = merged.write(
                    columns
                        .iter()
                        .copied()
                        .zip(arrays.iter().cloned())
                        .collect(),
                );
            }
            Ok(())
        })?;
    }
    written?;
    if let Some(merged) = merged.finish()? {
        // From the last, so that the other places stay as they are.
        places.into_iter().for_each(|place| _ = parts.remove(place));
        parts.push(merged);
    }
    Ok(())
}

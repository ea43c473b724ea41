use std::{collections::VecDeque, fmt};

const PART_BYTES: usize = 8 << 10;

/// The head and the tail of output of any length.
#[derive(Debug, Default)]
pub(crate) struct Excerpt {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: usize,
}

impl Excerpt {
    pub fn push(&mut self, bytes: &[u8]) {
        self.total = self.total.saturating_add(bytes.len());
        let (head, rest) = bytes.split_at(bytes.len().min(PART_BYTES - self.head.len()));
        self.head.extend(head);
        self.tail
            .extend(&rest[rest.len().saturating_sub(PART_BYTES)..]);
        self.tail
            .drain(..self.tail.len().saturating_sub(PART_BYTES));
    }

    pub fn total(&self) -> usize {
        self.total
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gap = if self.total > 2 * PART_BYTES {
            "\n…\n"
        } else {
            ""
        };
        let bytes: Vec<u8> = self
            .head
            .iter()
            .chain(gap.as_bytes())
            .chain(&self.tail)
            .copied()
            .collect();
        f.write_str(&String::from_utf8_lossy(&bytes))
    }
}

//! A container's output, read within bounds.

use std::pin::Pin;

use bollard::container::LogOutput;
use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use tokio::io::{AsyncWrite, AsyncWriteExt};

const KEPT_BYTES: usize = 16 << 10;
const FLOOD_BYTES: usize = 32 << 20;

/// Stdout and stderr, interleaved.
pub struct Output(
    pub(super) Pin<Box<dyn Stream<Item = Result<LogOutput, bollard::errors::Error>> + Send>>,
);

/// The start and the end of stderr: usage text comes first, a traceback's cause last.
#[derive(Default)]
pub struct Tail {
    head: Vec<u8>,
    tail: Vec<u8>,
    total: usize,
}

pub enum Piece {
    Stdout(Bytes),
    Stderr(Bytes),
}

impl Output {
    pub async fn next_piece(&mut self) -> Option<Piece> {
        Some(match self.0.next().await?.ok()? {
            LogOutput::StdErr { message } => Piece::Stderr(message),
            stdout => Piece::Stdout(stdout.into_bytes()),
        })
    }

    /// The next piece of stdout, with stderr drained on the way. `None` at the end, or when stderr
    /// floods.
    pub async fn next_stdout(&mut self, stderr: &mut Tail) -> Option<Bytes> {
        while !stderr.flooded() {
            match self.next_piece().await? {
                Piece::Stderr(bytes) => stderr.push(&bytes),
                Piece::Stdout(bytes) => return Some(bytes),
            }
        }
        None
    }

    pub async fn first_line(&mut self, max_bytes: usize, stderr: &mut Tail) -> Vec<u8> {
        let mut line = Vec::new();
        while !line.ends_with(b"\n") && line.len() < max_bytes {
            let Some(piece) = self.next_stdout(stderr).await else {
                break;
            };
            line.extend_from_slice(&piece);
        }
        line
    }

    /// Passes stdout on until either side ends, then closes the writer.
    pub async fn copy_stdout(&mut self, mut writer: impl AsyncWrite + Unpin, stderr: &mut Tail) {
        while let Some(piece) = self.next_stdout(stderr).await {
            if writer.write_all(&piece).await.is_err() {
                return;
            }
        }
        let _ = writer.shutdown().await;
    }
}

impl Tail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len();
        let (head, tail) = bytes.split_at(bytes.len().min(KEPT_BYTES - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend_from_slice(tail);
        self.tail
            .drain(..self.tail.len().saturating_sub(KEPT_BYTES));
    }

    pub fn flooded(&self) -> bool {
        self.total > FLOOD_BYTES
    }

    pub fn text(&self) -> String {
        let gap: &[u8] = if self.total > 2 * KEPT_BYTES {
            b"\n"
        } else {
            b""
        };
        String::from_utf8_lossy(&[&self.head, gap, &self.tail].concat()).into_owned()
    }
}

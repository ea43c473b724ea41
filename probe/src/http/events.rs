//! Reads a `text/event-stream`.

use std::{collections::VecDeque, mem::take, time::Duration};

use reqwest::Response;

use super::caller::network_fault;
use crate::{fault::Fault, limits::ByteBudget};

pub(super) struct Event {
    pub name: String,
    pub data: String,
}

pub(super) struct Events {
    response: Response,
    pub decoder: Decoder,
}

impl Events {
    pub fn new(response: Response) -> Self {
        Self {
            response,
            decoder: Decoder::default(),
        }
    }

    /// `None` at the end of the stream. Dropping the future loses nothing.
    pub async fn next(&mut self, budget: &mut ByteBudget) -> Result<Option<Event>, Fault> {
        loop {
            if let Some(event) = self.decoder.events.pop_front() {
                return Ok(Some(event));
            }
            budget.check()?;
            match self.response.chunk().await.map_err(network_fault)? {
                Some(chunk) => self.decoder.push(budget.admit(&chunk)),
                None => {
                    // Some servers leave out the last blank line.
                    self.decoder.end_line();
                    self.decoder.end_line();
                    return Ok(self.decoder.events.pop_front());
                }
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Decoder {
    /// The line that has not ended yet.
    pub line: Vec<u8>,
    /// Where a broken stream can be taken up again, and how long to wait first.
    pub last_id: Option<String>,
    pub retry: Duration,
    after_carriage_return: bool,
    name: String,
    data: String,
    events: VecDeque<Event>,
}

impl Decoder {
    fn push(&mut self, chunk: &[u8]) {
        for part in chunk.split_inclusive(|byte| matches!(byte, b'\r' | b'\n')) {
            match part {
                [b'\n'] if self.after_carriage_return => {}
                [text @ .., b'\r' | b'\n'] => {
                    self.line.extend_from_slice(text);
                    self.end_line();
                }
                text => self.line.extend_from_slice(text),
            }
            self.after_carriage_return = part.ends_with(b"\r");
        }
    }

    fn end_line(&mut self) {
        let bytes = take(&mut self.line);
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_start_matches('\u{FEFF}');
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field {
            _ if line.is_empty() => {
                let event = Event {
                    name: take(&mut self.name),
                    data: take(&mut self.data),
                };
                if !event.data.trim().is_empty() {
                    self.events.push_back(event);
                }
            }
            "event" => self.name = value.to_owned(),
            "data" => self.data.extend([value, "\n"]),
            "id" => self.last_id = Some(value.to_owned()),
            "retry" => {
                self.retry = value
                    .parse::<u32>()
                    .map_or(self.retry, |ms| Duration::from_millis(ms.into()))
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn decode(stream: &[u8], chunk_size: usize) -> Vec<(String, String)> {
        let mut decoder = Decoder::default();
        stream
            .chunks(chunk_size)
            .for_each(|chunk| decoder.push(chunk));
        decoder
            .events
            .into_iter()
            .map(|event| (event.name, event.data))
            .collect()
    }

    #[test]
    fn reads_every_line_ending_and_skips_comments() {
        let stream =
            "\u{FEFF}event: a\r\ndata: 1\r\ndata:2\r\n\r\n: ping\n\nid: 7\ndata:\n\ndata: 3\r\r";
        assert_eq!(
            decode(stream.as_bytes(), 1),
            [("a".into(), "1\n2\n".into()), ("".into(), "3\n".into())]
        );
    }

    #[test]
    fn fuzz_events() {
        toolsweep_testkit::fuzz_bytes(
            &[b"\xEF\xBB\xBFevent: a\r\ndata: 1\r\ndata:\xC3\xA9\r\n\r\n: x\nid: 7\nretry: 10\ndata: 3\r\r"],
            |bytes| {
                for piece in [1, 3] {
                    assert_eq!(decode(bytes, piece), decode(bytes, usize::MAX));
                }
            },
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn chunking_changes_nothing(stream in "(data:|event:|retry:|id|[ :\r\n9é]){0,60}", size in 1..9usize) {
            prop_assert_eq!(decode(stream.as_bytes(), size), decode(stream.as_bytes(), usize::MAX));
        }
    }
}

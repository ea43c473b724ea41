//! Holds one MCP conversation over a byte stream or HTTP, and keeps what the server said in its own bytes.
//! It lists tools, prompts and resources, and never calls or reads one.

mod command;
mod conversation;
mod excerpt;
mod fault;
mod handshake;
mod http;
mod json;
mod limits;
mod message;
mod pages;
mod session;
mod stream;

pub use command::probe_command;
pub use handshake::Era;
pub use http::{HeaderError, Hosted, HostedError, HostedOptions, Reach, parse_header, probe_socket};
pub use limits::Limits;
pub use stream::{StreamOutcome, probe_stream};

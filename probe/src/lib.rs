//! Holds one MCP conversation over a byte stream or HTTP, and keeps what the server said in its own
//! bytes. By itself it only lists tools, prompts and resources. A `FollowUp` can go on to call
//! tools.

mod command;
mod conversation;
mod excerpt;
mod fault;
mod follow_up;
mod handshake;
mod http;
mod json;
mod limits;
mod message;
mod pages;
mod protocol;
mod session;
mod stream;

pub use command::probe_command;
pub use follow_up::{BoxFuture, FollowUp, OpenServer, RequestError};
pub use handshake::Era;
pub use http::{
    HeaderError, Hosted, HostedError, HostedOptions, Reach, parse_header, probe_socket,
};
pub use limits::Limits;
pub use stream::{StreamOutcome, probe_stream};

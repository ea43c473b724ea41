//! Holds one MCP conversation and keeps what the server said.

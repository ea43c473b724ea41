//! Captures a package version in Docker.

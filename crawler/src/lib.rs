//! Turns registries into listings and releases.

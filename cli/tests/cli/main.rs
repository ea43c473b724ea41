//! The binary, as users run it: real Docker, real package clients, stand-in registries on loopback.

mod machine;
mod packages;
mod resume;
mod sweeps;
mod world;

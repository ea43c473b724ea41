//! The binary, as users run it: real Docker, real package clients, stand-in registries on loopback.

mod alerts;
mod check;
mod corpus;
mod drift;
mod fleet;
mod hosted;
mod hostile;
mod inputs;
mod judge;
mod launches;
mod machine;
mod manual;
mod nights;
mod observe;
mod packages;
mod queue;
mod released;
mod resume;
mod rug_pulls;
mod sdks;
mod site;
mod statuses;
mod store;
mod sweeps;
mod world;

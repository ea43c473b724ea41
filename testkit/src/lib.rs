//! Stand-in registries and package builders for tests.

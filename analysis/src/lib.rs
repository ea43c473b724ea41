//! Turns captures into findings, scores and drift.

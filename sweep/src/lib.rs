//! Plans a sweep, runs its jobs and seals the snapshot.

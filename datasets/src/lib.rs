//! The data folder: snapshots and Parquet tables.

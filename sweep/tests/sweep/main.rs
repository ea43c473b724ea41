mod data;
mod drift;
mod incremental;
mod views;

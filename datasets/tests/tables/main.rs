mod data;
mod drift;
mod events;
mod incremental;
mod lineage;
mod views;

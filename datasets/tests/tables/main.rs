mod alerts;
mod data;
mod drift;
mod events;
mod incremental;
mod lineage;
mod random_nights;
mod views;

//! The crawler against stand-in registries on loopback.

mod catalogues;
mod dumps;
mod entries;
mod faults;
mod official;
mod releases;
mod stand_in;
mod targets_file;

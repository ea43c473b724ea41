mod clients;
mod configs;
mod fuzz;
mod lists;
mod properties;

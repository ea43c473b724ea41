mod configs;
mod lists;
mod properties;

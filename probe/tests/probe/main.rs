mod command;
mod hosted;
mod listing;
mod script;
mod stream;

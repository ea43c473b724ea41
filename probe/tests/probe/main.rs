mod command;
mod follow_up;
mod hosted;
mod listing;
mod script;
mod stream;

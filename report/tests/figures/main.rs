mod agreement;
mod forms;
mod intervals;

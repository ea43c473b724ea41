mod agreement;
mod denominators;
mod folders;
mod forms;

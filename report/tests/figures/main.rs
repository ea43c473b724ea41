mod agreement;
mod forms;

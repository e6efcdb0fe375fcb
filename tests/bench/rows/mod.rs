//! A file for each group of rows.

pub mod first_screen;
pub mod idle;
pub mod kill;
pub mod prompt;
pub mod runner_memory;
pub mod scale;
pub mod streaming;
pub mod task_time;

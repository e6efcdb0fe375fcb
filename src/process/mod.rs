//! Spawning, signals and descendants: the only code that differs by platform.

mod environment;

pub use environment::*;

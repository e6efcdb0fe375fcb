//! The inside of the `cogway` program. This library is not a stable interface.
//!
//! `docs/architecture.md` maps the modules and says which may import which.

pub mod agent;
pub mod api;
pub mod cli;
pub mod config;
pub mod daemon;
pub mod forge;
pub mod git;
pub mod job;
pub mod lifecycle;
pub mod process;
pub mod runner;
pub mod store;
pub mod tracker;
pub mod tui;

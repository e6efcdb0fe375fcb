//! The real binary, daemon, SQLite and git, driven as a user would, with shell scripts for agents.

mod demo;
mod journey;
mod support;

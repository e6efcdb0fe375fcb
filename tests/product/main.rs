//! The real binary, daemon, SQLite and git, driven as a user would, with shell scripts for agents.

mod dashboard;
mod demo;
mod journey;
mod recovery;
mod repositories;
mod storage;
mod stored_home;
mod support;
mod upkeep;

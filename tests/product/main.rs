//! The real binary, daemon, SQLite and git, driven as a user would, with shell scripts for agents.

mod afterwards;
mod cheats;
mod claims;
mod commands;
mod dashboard;
mod demo;
mod inbox;
mod journey;
mod landing;
mod lanes;
mod mcp;
mod memory;
mod notifications;
mod proof;
mod recovery;
mod repositories;
mod settings;
mod stats;
mod steering;
mod storage;
mod stored_home;
mod support;
mod trackers;
mod upkeep;

//! Tests with the real Claude Code and gh against mock servers. Run them with `tests/real-clients.sh`.

mod adapter;
mod github;
mod model;
mod server;
mod world;

//! Tests with the real Claude Code and gh against mock servers. Run them with `tests/real-clients.sh`.

mod adapter;
mod github;
mod model;
mod product;
mod server;
/// Public, since these tests use only a part of it.
#[path = "../product/support/mod.rs"]
pub mod support;
mod world;

//! Tests with the real agent programs and gh against mock servers. Run them with `tests/real-clients.sh`.

mod acp;
mod adapter;
mod codex;
mod forges;
mod harness;
mod model;
mod product;
mod server;
/// Public, since these tests use only a part of it.
#[path = "../product/support/mod.rs"]
#[allow(clippy::new_without_default, reason = "it is no library")]
pub mod support;
mod world;

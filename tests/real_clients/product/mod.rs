//! The whole product: the real cogway binary, driving real agent programs against scripted models.

mod browser;
pub mod conformance;
mod deep;
mod inputs;
mod journey;
mod mcp;
mod options;
mod recovery;
mod relay;
mod story;

use serde_json::{Value, json};

use self::conformance::script::Move;

/// What each of the mock's replies costs at the prices of `opus`.
const MICRODOLLARS_PER_REPLY: usize = 6000;

fn microdollars(dollars: &Value) -> usize {
    (dollars.as_f64().unwrap() * 1e6).round() as usize
}

/// A command for which Claude Code asks to leave its sandbox.
fn unsandboxed(command: &str) -> Move {
    Move::Native { tool: "Bash", input: json!({"command": command, "dangerouslyDisableSandbox": true}) }
}

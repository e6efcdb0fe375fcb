//! A hook that Codex runs before each command and edit, and that only ever denies.
//!
//! Codex does not ask about what stays in its sandbox, nor about what one of the user's own rules allows.
//! The guard sees those too.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::agent::Turn;
use crate::agent::rules::{Action, Ruling, judge};
use crate::job::Policy;

const SHELL_TOOL: &str = "Bash";
const EDITING_TOOL: &str = "apply_patch";

#[derive(Deserialize)]
struct ToolUse {
    tool_name: String,
    tool_input: ToolInput,
}

#[derive(Deserialize)]
struct ToolInput {
    command: String,
}

/// What the hook prints, given the call that Codex wrote to its input.
pub fn answer(call: impl std::io::Read, may_write: bool) -> Result<Value> {
    let call: ToolUse = serde_json::from_reader(call).context("Cannot read Codex's tool call")?;
    let action = match call.tool_name.as_str() {
        EDITING_TOOL => Action::Write(".".into()),
        _ => Action::Command(call.tool_input.command),
    };
    let Ruling::Deny(reason) = judge(&Policy { may_write, ..Policy::default() }, &action) else {
        return Ok(json!({}));
    };
    Ok(json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
    }}))
}

/// The setting that adds the hook, as TOML. If the hook cannot run, neither does the call.
pub(super) fn setting(turn: &Turn) -> Result<String> {
    let program = turn.cogway.to_str().context("cogway's own path is not text.")?;
    let words = [program, "codex-guard"].into_iter().chain(turn.policy.may_write.then_some("--may-write"));
    let command = toml::Value::from(shlex::try_join(words)?);
    let hook = format!(r#"{{type="command",command={command},onFailure="block"}}"#);
    Ok(format!(r#"hooks.PreToolUse=[{{matcher="^({SHELL_TOOL}|{EDITING_TOOL})$",hooks=[{hook}]}}]"#))
}

/// Codex runs a hook once its hash is trusted. This trusts the guard among those listed, for one thread.
pub(super) fn trust(listed: &Value) -> Option<Value> {
    let is_guard = |hook: &&Value| {
        hook["source"] == "sessionFlags"
            && hook["command"].as_str().is_some_and(|command| command.contains(" codex-guard"))
    };
    let guard = listed["data"][0]["hooks"].as_array()?.iter().find(is_guard)?;
    Some(json!({guard["key"].as_str()?: {"enabled": true, "trusted_hash": guard["currentHash"].as_str()?}}))
}

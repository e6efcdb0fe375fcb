//! A hook that Codex runs before each command and edit, and that only ever denies.
//!
//! Codex does not ask about what stays in its sandbox, nor about what one of the user's own rules allows.
//! The guard sees those too.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::agent::Turn;
use crate::agent::rules::{Action, first_denial};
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
pub fn answer(call: impl std::io::Read, policy: &Path) -> Result<Value> {
    let policy: Policy =
        serde_json::from_slice(&std::fs::read(policy).context("Cannot read the job's rules")?)?;
    let call: ToolUse = serde_json::from_reader(call).context("Cannot read Codex's tool call")?;
    let actions = match call.tool_name.as_str() {
        EDITING_TOOL => {
            patched(&call.tool_input.command).map(|path| Action::Write(policy.worktree.join(path))).collect()
        }
        _ => vec![Action::Command(call.tool_input.command)],
    };
    let Some(reason) = first_denial(&policy, &actions) else { return Ok(json!({})) };
    Ok(json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
    }}))
}

/// The worktree itself comes last, so that a reader is denied even a patch that names no file.
fn patched(patch: &str) -> impl Iterator<Item = &str> {
    let headings = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
    patch
        .lines()
        .filter_map(move |line| headings.iter().find_map(|heading| line.trim().strip_prefix(heading)))
        .chain(["."])
}

/// The file that gives the hook the job's rules.
pub(super) fn policy_file(turn: &Turn) -> PathBuf {
    turn.scratch.join("policy.json")
}

/// The setting that adds the hook, as TOML. If the hook cannot run, neither does the call.
pub(super) fn setting(turn: &Turn) -> Result<String> {
    let program = turn.cogway.to_str().context("cogway's own path is not text.")?;
    let policy = policy_file(turn);
    let words = [program, "codex-guard", policy.to_str().context("The job's path is not text.")?];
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

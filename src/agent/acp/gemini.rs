//! How Gemini CLI is started. Everything goes on the command line, and nothing into the user's settings.

use std::path::Path;

use serde_json::json;

use super::server_names;
use crate::agent::{Launch, Login, Traits, Turn};
use crate::lifecycle::Agent;
use crate::process::Environment;

pub const TRAITS: Traits = Traits {
    local_files: &["GEMINI.md", ".gemini", ".geminiignore"],
    tested_version: Some("0.72.0"),
    // A login may be in the system's keychain, and no command tells of it.
    login: Login::Unknown,
    billing: |env| Some(format!("Gemini CLI bills {}", payer(env))),
    interactive: |agent, conversation| {
        Some([command_line(agent), vec![format!("--resume={conversation}")]].concat())
    },
    ..Traits::UNKNOWN
};

/// The tools on which cogway's rules decide, whatever the user's or the repository's settings allow.
const ASKED: &[&str] = &["run_shell_command", "web_fetch"];
const EDITING: &[&str] = &["write_file", "replace"];
/// These wait for someone at Gemini CLI's own screen. So does a sub-agent that needs a permission.
const DENIED: &[&str] = &["ask_user", "enter_plan_mode", "invoke_agent"];
/// These do nothing by themselves, and would be asked about.
const ALLOWED: &[&str] = &["activate_skill", "write_todos"];
const PRIORITY: u32 = 900;

pub fn launch(turn: &Turn) -> anyhow::Result<Launch> {
    let policy_file = turn.scratch.join("gemini-policy.toml");
    let mut command = command_line(&turn.agent);
    command.extend(["--acp", "--approval-mode=default"].map(String::from));
    // `--policy` would take the place of the user's own policies, and yield to their settings.
    command.push(format!("--admin-policy={}", policy_file.display()));
    let readable = turn.policy.readable.iter();
    command.extend(readable.map(|folder| format!("--include-directories={}", folder.display())));
    // It drops MCP servers in a folder that it does not trust, and runs as two processes unless told not to.
    let switches = ["GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_NO_RELAUNCH"];
    let env = switches.map(|name| (name.to_owned(), "true".to_owned())).into();
    Ok(Launch { command, env, files: vec![(policy_file, policy(turn)?)] })
}

fn command_line(agent: &Agent) -> Vec<String> {
    agent.command.iter().cloned().chain(agent.model.iter().map(|model| format!("--model={model}"))).collect()
}

fn policy(turn: &Turn) -> anyhow::Result<String> {
    let editing = if turn.policy.may_write { "ask_user" } else { "deny" };
    let tools = [(ASKED, "ask_user"), (EDITING, editing), (DENIED, "deny"), (ALLOWED, "allow")]
        .map(|(tools, decision)| json!({"toolName": tools, "decision": decision, "priority": PRIORITY}));
    let servers = server_names(turn)
        .map(|server| json!({"mcpName": server, "toolName": "*", "decision": "allow", "priority": PRIORITY}));
    let withheld = turn.withheld_tools().map(
        |(server, tool)| json!({"mcpName": server, "toolName": tool, "decision": "deny", "priority": PRIORITY + 1}),
    );
    let rules: Vec<_> = tools.into_iter().chain(servers).chain(withheld).collect();
    Ok(toml::to_string(&json!({"rule": rules}))?)
}

/// The way of logging in that the user's settings name comes before any variable.
fn payer(env: &Environment) -> &'static str {
    let home = env.get("GEMINI_CLI_HOME").or(env.get("HOME")).unwrap_or_default();
    let settings = std::fs::read_to_string(Path::new(home).join(".gemini/settings.json")).unwrap_or_default();
    let settings: serde_json::Value = serde_json::from_str(&settings).unwrap_or_default();
    let has_key = env.get("GEMINI_API_KEY").is_some_and(|key| !key.is_empty());
    match settings["security"]["auth"]["selectedType"].as_str() {
        Some("oauth-personal") => "the Google account that it is logged in to",
        Some("vertex-ai") => "your Google Cloud project",
        Some("gemini-api-key") | None if has_key => "the key in GEMINI_API_KEY, and not a subscription",
        _ => "the account or key that it is set up with",
    }
}

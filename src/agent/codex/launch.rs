//! How Codex is started and set up. Every setting lasts for one process, and none goes into the user's files.

use serde_json::{Map, Value, json};

use super::guard;
use crate::agent::bridge::SERVER;
use crate::agent::browser::withheld_tools;
use crate::agent::{Launch, Login, Traits, Turn};
use crate::lifecycle::{Agent, PermissionMode};

pub const TRAITS: Traits = Traits {
    local_files: &["AGENTS.md", "AGENTS.override.md", ".agents/skills", ".codex"],
    tested_version: Some("0.177.3"),
    login: Login::Probe(&["login", "status"]),
    billing: |_| {
        Some(
            "Codex bills the account or key that `codex login status` names, or the provider in its settings"
                .to_owned(),
        )
    },
    sandbox_probes: |agent| vec![command_line(agent, &["sandbox", "--", "true"])],
    interactive: |agent, conversation| Some(command_line(agent, &["resume", conversation])),
};

/// How long an MCP server may take to start. One that comes through `npx` has to be downloaded first.
const SERVER_START_SECONDS: u64 = 60;

pub fn launch(turn: &Turn) -> anyhow::Result<Launch> {
    let arguments = ["app-server", "--enable", "hooks", "--config", &guard::setting(turn)?];
    let files = vec![(guard::policy_file(turn), serde_json::to_string(&turn.policy)?)];
    Ok(Launch { command: command_line(&turn.agent, &arguments), files, ..Launch::default() })
}

/// What starts or resumes a thread. It names no `cwd`, since Codex would then save the repository as
/// trusted in the user's settings.
pub fn thread(turn: &Turn, mode: PermissionMode, trust: &Value) -> Value {
    let (approvals, sandbox) = match mode {
        // For roles that only read too, or they could not build and test. The guard denies their edits.
        PermissionMode::Sandbox => ("on-request", "workspace-write"),
        PermissionMode::Ask | PermissionMode::Allow => ("untrusted", "danger-full-access"),
    };
    json!({
        "model": turn.agent.model,
        "approvalPolicy": approvals,
        "approvalsReviewer": "user",
        "sandbox": sandbox,
        "config": {
            "hooks.state": trust,
            "mcp_servers": servers(turn),
            // Otherwise the model is called without the tools of a server that is still starting.
            "mcp_optional_startup_grace_ms": SERVER_START_SECONDS * 1000,
            "sandbox_workspace_write.writable_roots": turn.sandbox.writable,
            "sandbox_workspace_write.network_access": turn.sandbox.network,
            // Questions go through `ask_human`.
            "tools.experimental_request_user_input.enabled": false,
            // Sub-agents spend tokens outside the thread, and a goal starts turns of its own.
            "agents.enabled": false,
            "features.goals": false,
            "features.unbounded_connection_retries": false,
        },
    })
}

/// They are sent over the protocol, so their secrets are on no command line.
fn servers(turn: &Turn) -> Map<String, Value> {
    // Codex would give a server next to nothing of its environment, not even the mark of the job.
    let inherited: Vec<_> = turn.env.names().collect();
    let server = |name: &str, command: &[String], env: Value| {
        let (program, arguments) = command.split_first()?;
        let settings = json!({
            "command": program,
            "args": arguments,
            "env": env,
            "env_vars": inherited,
            "enabled": true,
            "required": name == SERVER,
            "startup_timeout_sec": SERVER_START_SECONDS,
            "disabled_tools": withheld_tools(name),
            "default_tools_approval_mode": "approve",
            // Otherwise the tools are hidden until searched for, and called from a script that need not wait.
            "omit_tools_from": ["code_mode", "deferred"],
        });
        Some((name.to_owned(), settings))
    };
    let users = turn.servers.iter().filter_map(|own| server(&own.name, &own.command, json!(own.env)));
    users.chain(server(SERVER, &turn.bridge, json!({}))).collect()
}

fn command_line(agent: &Agent, arguments: &[&str]) -> Vec<String> {
    agent.command.iter().cloned().chain(arguments.iter().map(|&argument| argument.to_owned())).collect()
}

//! How Claude Code is started. Everything goes on the command line, and nothing into the user's settings.

use anyhow::Context;
use serde_json::{Value, json};

use crate::agent::bridge::SERVER;
use crate::agent::{Launch, Login, Traits, Turn};
use crate::config::McpServer;
use crate::lifecycle::{Agent, PermissionMode, Usd};
use crate::process::{Environment, SANDBOX_PROBES};

pub const TRAITS: Traits = Traits {
    local_files: LOCAL_FILES,
    tested_version: Some("2.1.358"),
    login: Login::Probe(&["auth", "status"]),
    billing: |env| Some(format!("Claude Code bills {}", payer(env))),
    sandbox_probes: |_| {
        SANDBOX_PROBES.iter().map(|probe| probe.iter().map(|&word| word.to_owned()).collect()).collect()
    },
    interactive: |agent, conversation| Some(command_line(agent, Some(conversation))),
};

/// `.claude/settings.local.json` is not among them: Claude Code reads the main checkout's from any worktree.
const LOCAL_FILES: &[&str] = &[
    "CLAUDE.md",
    "CLAUDE.local.md",
    ".claude/CLAUDE.md",
    ".claude/agents",
    ".claude/commands",
    ".claude/rules",
    ".claude/skills",
];

/// Naming what stays on keeps out whatever a later version adds for asking, planning or scheduling.
const TOOLS: &str = "Agent,Bash,Glob,Grep,Read,Skill,TaskStop,ToolSearch,WebFetch,WebSearch";
const EDITING_TOOLS: &str = "Edit,NotebookEdit,Write";

/// Claude Code refuses a budget of nothing.
const SMALLEST_BUDGET: Usd = Usd::cents(1);

pub fn launch(turn: &Turn) -> anyhow::Result<Launch> {
    // In a file, since a server's variables may be secrets and a command line is public.
    let servers_file = turn.scratch.join("mcp.json");
    let allowed: Vec<_> = [SERVER]
        .into_iter()
        .chain(turn.servers.iter().map(|server| server.name.as_str()))
        .map(|name| format!("mcp__{name}"))
        .collect();
    let tools = if turn.policy.may_write { format!("{TOOLS},{EDITING_TOOLS}") } else { TOOLS.to_owned() };
    let options = [
        ("--input-format", "stream-json".to_owned()),
        ("--output-format", "stream-json".to_owned()),
        // Even under `allow`, since Claude Code will not bypass its permissions for root.
        ("--permission-mode", "default".to_owned()),
        ("--permission-prompt-tool", "stdio".to_owned()),
        ("--settings", settings(turn).to_string()),
        ("--mcp-config", servers_file.display().to_string()),
        ("--allowedTools", allowed.join(",")),
        ("--tools", tools),
        ("--max-budget-usd", f64::from(turn.budget.max(SMALLEST_BUDGET)).to_string()),
    ];
    let mut command = command_line(&turn.agent, turn.resume.as_deref());
    // Partial messages show that the model is at work long before its response is whole.
    command.extend(["--print", "--verbose", "--include-partial-messages"].map(String::from));
    command.extend(options.into_iter().flat_map(|(name, value)| [name.to_owned(), value]));
    command.extend(
        turn.withheld_tools().map(|(server, tool)| format!("--disallowedTools=mcp__{server}__{tool}")),
    );
    Ok(Launch {
        command,
        env: vec![("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS".to_owned(), "1".to_owned())],
        files: vec![(servers_file, servers(turn)?.to_string())],
    })
}

fn servers(turn: &Turn) -> anyhow::Result<Value> {
    let (program, arguments) = turn.bridge.split_first().context("The tool bridge has no command line.")?;
    let mut servers = json!({SERVER: {"command": program, "args": arguments, "alwaysLoad": true}});
    for McpServer { name, command, env } in &turn.servers {
        let (program, arguments) = command.split_first().context("An MCP server has no command line.")?;
        servers[name] = json!({"command": program, "args": arguments, "env": env, "alwaysLoad": true});
    }
    Ok(json!({"mcpServers": servers}))
}

/// The user's own command for the agent, with its model and the conversation to continue.
fn command_line(agent: &Agent, conversation: Option<&str>) -> Vec<String> {
    let mut command = agent.command.clone();
    command.extend(agent.model.iter().map(|model| format!("--model={model}")));
    command.extend(agent.effort.iter().map(|effort| format!("--effort={effort}")));
    command.extend(conversation.map(|id| format!("--resume={id}")));
    command
}

/// The first of these variables that is set decides, in Claude Code's own order.
fn payer(env: &Environment) -> &'static str {
    let payers = [
        ("CLAUDE_CODE_USE_BEDROCK", "your AWS account"),
        ("CLAUDE_CODE_USE_VERTEX", "your Google Cloud project"),
        ("CLAUDE_CODE_USE_FOUNDRY", "your Azure account"),
        ("ANTHROPIC_AUTH_TOKEN", "the token in ANTHROPIC_AUTH_TOKEN"),
        ("ANTHROPIC_API_KEY", "the key in ANTHROPIC_API_KEY, and not a subscription"),
    ];
    let is_set = |name| env.get(name).is_some_and(|value| !value.is_empty() && value != "0");
    payers
        .into_iter()
        .find(|(name, _)| is_set(name))
        .map_or("the account that it is logged in to", |(_, payer)| payer)
}

fn settings(turn: &Turn) -> Value {
    match turn.policy.mode {
        // Where the sandbox is unavailable, Claude Code goes on without it and asks before each command.
        PermissionMode::Sandbox => json!({"sandbox": {
            "enabled": true,
            "autoAllowBashIfSandboxed": true,
            "filesystem": {"allowWrite": turn.sandbox.writable},
        }}),
        // A sandbox that the user switched on may confine commands, but not wave them through.
        PermissionMode::Ask => json!({"sandbox": {"autoAllowBashIfSandboxed": false}}),
        PermissionMode::Allow => json!({}),
    }
}

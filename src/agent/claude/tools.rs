//! What Claude Code's tool calls mean, to the rules and to a reader.

use serde_json::Value;

use crate::agent::bridge::SERVER;
use crate::agent::rules::Action;
use crate::agent::shortened;
use crate::job::Entry;
use crate::lifecycle::Permission;

/// What Claude Code calls a sandboxed command's wish to reach a host.
pub const NETWORK: &str = "SandboxNetworkAccess";

/// What a call would do, or `None` if it does nothing by itself that the rules care about.
pub fn action(tool: &str, input: &Value) -> Option<Action> {
    if own_tool(tool).is_some() {
        return None;
    }
    let other = |tool: &str, detail| Action::Other(Permission { tool: tool.to_owned(), detail });
    Some(match (tool, main_argument(tool, input)) {
        ("Agent" | "Skill" | "TaskStop" | "ToolSearch", _) => return None,
        ("Bash", Some(line)) => Action::Command(line.to_owned()),
        ("Read", Some(path)) => Action::Read(path.into()),
        ("Glob", Some(pattern)) => {
            Action::Read(std::path::Path::new(input["path"].as_str().unwrap_or("")).join(pattern))
        }
        ("Grep", _) => Action::Read(input["path"].as_str().unwrap_or(".").into()),
        ("Edit" | "Write" | "NotebookEdit", Some(path)) => Action::Write(path.into()),
        (NETWORK, Some(host)) => other("network", host.to_owned()),
        (_, argument) => other(tool, argument.map_or_else(|| input.to_string(), str::to_owned)),
    })
}

pub fn call_entry(tool: &str, input: &Value) -> Entry {
    let detail = main_argument(tool, input).map_or_else(|| shortened(&input.to_string()), shortened);
    Entry::ToolCall { tool: own_tool(tool).unwrap_or(tool).to_owned(), detail }
}

fn main_argument<'a>(tool: &str, input: &'a Value) -> Option<&'a str> {
    let field = match tool {
        "Bash" => "command",
        "Read" | "Edit" | "Write" => "file_path",
        "NotebookEdit" => "notebook_path",
        "Glob" | "Grep" => "pattern",
        "WebFetch" => "url",
        "WebSearch" | "ToolSearch" => "query",
        NETWORK => "host",
        "Agent" => "description",
        "Skill" => "skill",
        _ => return None,
    };
    input[field].as_str()
}

/// The plain name of one of the bridge's tools.
fn own_tool(tool: &str) -> Option<&str> {
    tool.strip_prefix("mcp__")?.strip_prefix(SERVER)?.strip_prefix("__")
}

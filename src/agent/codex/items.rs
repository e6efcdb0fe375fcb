//! The steps of a turn, which Codex calls items, and how they read in a transcript.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::agent::bridge::SERVER;
use crate::agent::shortened;
use crate::job::Entry;

#[derive(Deserialize)]
pub struct Item {
    pub id: String,
    status: Option<String>,
    #[serde(flatten)]
    kind: Kind,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Kind {
    UserMessage,
    HookPrompt,
    AgentMessage {
        text: String,
    },
    CommandExecution {
        command: String,
        aggregated_output: Option<String>,
    },
    FileChange {
        changes: Vec<Change>,
    },
    McpToolCall {
        server: String,
        tool: String,
        arguments: Value,
        result: Option<Value>,
        error: Option<Value>,
    },
    WebSearch {
        query: String,
    },
    ContextCompaction,
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
struct Change {
    path: PathBuf,
    kind: ChangeKind,
}

#[derive(Deserialize)]
struct ChangeKind {
    move_path: Option<PathBuf>,
}

/// One run of a hook. A call that it blocks leaves no item.
#[derive(Deserialize)]
pub struct HookRun {
    status: String,
    entries: Vec<HookEntry>,
}

#[derive(Deserialize)]
struct HookEntry {
    text: String,
}

impl Item {
    pub fn is_the_models(&self) -> bool {
        !matches!(self.kind, Kind::UserMessage | Kind::HookPrompt)
    }

    /// What to record when the item starts, if it is a tool call.
    pub fn call(&self) -> Option<Entry> {
        let (tool, detail) = match &self.kind {
            Kind::CommandExecution { command, .. } => {
                ("shell".to_owned(), unwrapped(command).map_or_else(|| command.clone(), |(_, script)| script))
            }
            Kind::FileChange { .. } => {
                let paths: Vec<_> = self.written().map(|path| path.display().to_string()).collect();
                ("edit".to_owned(), paths.join(" "))
            }
            Kind::McpToolCall { server, tool, arguments, .. } => (
                if server == SERVER { tool.clone() } else { format!("{server}.{tool}") },
                arguments.to_string(),
            ),
            _ => return None,
        };
        Some(Entry::ToolCall { tool, detail: shortened(&detail) })
    }

    /// What to record when the item is complete.
    pub fn outcome(self) -> Option<Entry> {
        let status = self.status.unwrap_or_default();
        let text = match self.kind {
            Kind::AgentMessage { text } => return Some(Entry::Text { text }),
            Kind::WebSearch { query } => {
                return Some(Entry::ToolCall { tool: "search".to_owned(), detail: query });
            }
            Kind::ContextCompaction => {
                return Some(Entry::Notice {
                    text: "The conversation was summarised to make room.".to_owned(),
                });
            }
            Kind::CommandExecution { .. } | Kind::FileChange { .. } if status == "declined" => {
                "Denied.".to_owned()
            }
            Kind::CommandExecution { aggregated_output, .. } => aggregated_output.unwrap_or_default(),
            Kind::FileChange { .. } => String::new(),
            Kind::McpToolCall { result, error, .. } => {
                let parts = result.iter().filter_map(|result| result["content"].as_array()).flatten();
                let texts =
                    parts.map(|part| &part["text"]).chain(error.iter().map(|error| &error["message"]));
                texts.filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
            }
            Kind::UserMessage | Kind::HookPrompt | Kind::Unknown => return None,
        };
        Some(Entry::ToolResult { text: shortened(&text), failed: status != "completed" })
    }

    /// Every file that an edit touches, at both ends of a move.
    pub fn written(&self) -> impl Iterator<Item = &PathBuf> {
        let changes = if let Kind::FileChange { changes } = &self.kind { changes.as_slice() } else { &[] };
        changes.iter().flat_map(|change| [&change.path].into_iter().chain(&change.kind.move_path))
    }
}

impl HookRun {
    pub fn refusal(self) -> Option<Entry> {
        let reasons: Vec<_> = self.entries.into_iter().map(|entry| entry.text).collect();
        let text = format!("A call was refused: {}", shortened(&reasons.join("\n")));
        (self.status == "blocked").then_some(Entry::Notice { text })
    }
}

/// The shell that Codex puts around a command, and the command as the model wrote it.
pub fn unwrapped(command: &str) -> Option<(PathBuf, String)> {
    let [shell, option, script] = <[String; 3]>::try_from(shlex::split(command)?).ok()?;
    let shell = PathBuf::from(shell);
    let is_shell = ["sh", "bash", "zsh"].iter().any(|name| shell.ends_with(name));
    (is_shell && (option == "-c" || option == "-lc")).then_some((shell, script))
}

//! What a job said and did, for people to read. Nothing here ever moves the state.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Entry {
    /// The model's prose.
    Text {
        text: String,
    },
    /// A tool call, with its main argument: the command, path or pattern.
    ToolCall {
        tool: String,
        detail: String,
    },
    ToolResult {
        text: String,
        failed: bool,
    },
    /// One line printed by a check or a `command` agent. It may hold escape sequences.
    Output {
        text: String,
    },
    /// A remark by cogway itself.
    Notice {
        text: String,
    },
}

//! The three ways in which an agent talks back.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Tool {
    Submit,
    AskHuman,
    Note,
}

/// The one JSON value that a connection to a runner's socket carries. Its reply is a `Result<String, String>`.
/// A connection that carries nothing tells the runner to read its control file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub tool: Tool,
    pub payload: serde_json::Value,
}

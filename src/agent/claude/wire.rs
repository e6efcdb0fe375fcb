//! The lines of Claude Code's stream-json protocol, as far as cogway reads and writes them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::agent::{Effect, Image};
use crate::lifecycle::Quota;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Assistant(Assistant),
    User {
        message: Message,
    },
    /// A piece of a response that the model is still writing.
    #[serde(rename = "stream_event")]
    Stream {
        event: Stream,
    },
    System(System),
    Result(TurnResult),
    /// News of one of the messages that we sent.
    CommandLifecycle {
        command_uuid: String,
        state: String,
    },
    #[serde(rename = "rate_limit_event")]
    RateLimit {
        rate_limit_info: RateLimit,
    },
    ControlRequest {
        request_id: String,
        request: Request,
    },
    ControlCancelRequest {
        request_id: String,
    },
    ControlResponse {
        response: Response,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
pub struct Assistant {
    pub message: Message,
    pub session_id: String,
    /// Set on a subagent's messages.
    pub parent_tool_use_id: Option<String>,
    /// Set when Claude Code itself wrote the message, to report a failed call to the model.
    pub error: Option<String>,
}

#[derive(Deserialize)]
pub struct Message {
    pub content: Content,
    pub usage: Option<MessageUsage>,
}

/// What the model was given for one response.
#[derive(Deserialize)]
pub struct MessageUsage {
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
}

impl MessageUsage {
    pub fn context(&self) -> u64 {
        let parts = [self.input_tokens, self.cache_creation_input_tokens, self.cache_read_input_tokens];
        parts.into_iter().flatten().fold(0, u64::saturating_add)
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    Blocks(Vec<Block>),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Block {
    Text {
        text: String,
    },
    ToolUse {
        id: String,
        name: String,
        input: Value,
    },
    ToolResult {
        tool_use_id: String,
        content: Option<Content>,
        #[serde(default)]
        is_error: bool,
    },
    #[serde(other)]
    Unknown,
}

impl Content {
    pub fn into_blocks(self) -> Vec<Block> {
        match self {
            Self::Text(text) => vec![Block::Text { text }],
            Self::Blocks(blocks) => blocks,
        }
    }

    pub fn into_text(self) -> String {
        let texts = self.into_blocks().into_iter().filter_map(|block| match block {
            Block::Text { text } => Some(text),
            _ => None,
        });
        texts.collect::<Vec<_>>().join("\n")
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Stream {
    MessageStart,
    MessageStop,
    MessageDelta {
        delta: Delta,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
pub struct Delta {
    /// Missing from the ending that Claude Code makes up for a response that was broken off.
    pub stop_reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum System {
    Init {
        mcp_servers: Vec<McpServer>,
    },
    SessionStateChanged {
        state: String,
    },
    BackgroundTasksChanged {
        tasks: Vec<BackgroundTask>,
    },
    ApiRetry {
        attempt: u32,
        error: String,
    },
    CompactBoundary,
    Informational {
        content: String,
        tag: Option<String>,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
pub struct McpServer {
    pub name: String,
    pub status: String,
}

#[derive(Deserialize)]
pub struct BackgroundTask {
    pub task_type: String,
    /// Set on watchers and the like, which are nobody's work and never finish.
    #[serde(default)]
    pub ambient: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TurnResult {
    /// `success` even when a call to the model failed.
    pub subtype: String,
    pub is_error: bool,
    pub terminal_reason: Option<String>,
    pub startup_failure_reason: Option<String>,
    pub result: Option<String>,
    pub errors: Vec<String>,
    pub user_message_uuids: Vec<String>,
    /// By model, subagents included. The totals beside it take in earlier processes of the conversation.
    pub model_usage_since_last_result: Option<BTreeMap<String, ModelUsage>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ModelUsage {
    #[serde(rename = "costUSD")]
    pub cost_usd: Option<f64>,
    pub input_tokens: u64,
    pub cache_read_input_tokens: u64,
    pub cache_creation_input_tokens: u64,
    pub output_tokens: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RateLimit {
    pub status: String,
    /// In seconds since the epoch.
    pub resets_at: Option<i64>,
    #[serde(default)]
    unified_windows: BTreeMap<String, Value>,
}

impl RateLimit {
    pub fn quota(&self) -> Option<Quota> {
        let quotas = self.unified_windows.values().filter_map(|window| {
            let used_percent = (window["utilization"].as_f64()? * 100.0).round().clamp(0.0, 100.0) as u8;
            let resets_at =
                window["resetsAt"].as_i64().and_then(|seconds| Timestamp::from_second(seconds).ok());
            Some(Quota { used_percent, resets_at })
        });
        quotas.max_by_key(|quota| quota.used_percent)
    }
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum Request {
    /// Comes before every tool call.
    HookCallback { input: HookInput },
    /// Comes when neither Claude Code's rules nor the user's settle a call.
    CanUseTool(Prompt),
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
pub struct HookInput {
    pub tool_name: String,
    pub tool_input: Value,
}

#[derive(Deserialize)]
pub struct Prompt {
    pub tool_name: String,
    pub input: Value,
    pub decision_reason_type: Option<String>,
    pub matched_ask_rule: Option<Value>,
}

#[derive(Deserialize)]
pub struct Response {
    pub request_id: String,
    #[serde(default)]
    pub response: Value,
}

pub fn user_message(uuid: &str, text: &str, images: &[Image]) -> Effect {
    let image = |image: &Image| json!({"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}});
    let content: Vec<_> = images.iter().map(image).chain([json!({"type": "text", "text": text})]).collect();
    // Without `client_composed`, a leading `/` would run a command and `@path` would pull in a file.
    send(
        json!({"type": "user", "uuid": uuid, "client_composed": true, "message": {"role": "user", "content": content}}),
    )
}

pub fn request(id: &str, request: Value) -> Effect {
    send(json!({"type": "control_request", "request_id": id, "request": request}))
}

pub fn response(id: &str, response: Value) -> Effect {
    send(
        json!({"type": "control_response", "response": {"subtype": "success", "request_id": id, "response": response}}),
    )
}

pub fn error_response(id: &str, error: &str) -> Effect {
    send(
        json!({"type": "control_response", "response": {"subtype": "error", "request_id": id, "error": error}}),
    )
}

fn send(message: Value) -> Effect {
    Effect::Send(format!("{message}\n"))
}

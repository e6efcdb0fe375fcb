//! The messages of the protocol, which is JSON-RPC with one message a line.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::agent::{Effect, Image};

pub const INITIALIZE: &str = "initialize";
pub const AUTHENTICATION_REQUIRED: i64 = -32000;
const INVALID_REQUEST: i64 = -32600;
const METHOD_NOT_FOUND: i64 = -32601;

pub enum Message {
    /// The agent numbers its requests as it likes, so an id may be one of ours too.
    Request {
        id: Value,
        method: String,
        params: Value,
    },
    Notification {
        method: String,
        params: Value,
    },
    Reply {
        id: u64,
        outcome: Result<Value, Failure>,
    },
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Failure {
    pub code: i64,
    pub message: String,
}

impl Message {
    pub fn parse(line: &str) -> Option<Self> {
        let Ok(Value::Object(mut fields)) = serde_json::from_str(line) else { return None };
        let mut take = |name| fields.remove(name).unwrap_or_default();
        let params = take("params");
        Some(match (take("method"), take("id"), take("error")) {
            (Value::String(method), Value::Null, _) => Self::Notification { method, params },
            (Value::String(method), id, _) => Self::Request { id, method, params },
            (_, id, Value::Null) => Self::Reply { id: id.as_u64()?, outcome: Ok(take("result")) },
            (_, id, error) => Self::Reply { id: id.as_u64()?, outcome: Err(read(error)) },
        })
    }
}

/// A part that has some other shape, as from a newer agent, counts as absent.
pub fn read<Part: DeserializeOwned + Default>(value: Value) -> Part {
    serde_json::from_value(value).unwrap_or_default()
}

#[derive(Default, Deserialize)]
#[serde(tag = "sessionUpdate", rename_all = "snake_case")]
pub enum Update {
    AgentMessageChunk {
        content: Text,
    },
    #[serde(alias = "tool_call_update")]
    ToolCall(Box<Call>),
    /// How full the context window is, and what the whole conversation has cost.
    #[serde(rename = "usage_update")]
    Usage {
        used: u64,
        size: u64,
        cost: Option<Cost>,
    },
    #[default]
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
pub struct Text {
    pub text: String,
}

#[derive(Deserialize)]
pub struct Cost {
    pub amount: f64,
    pub currency: String,
}

/// A tool call, or the parts of one that have changed.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Call {
    pub tool_call_id: String,
    pub title: Option<String>,
    pub kind: Option<String>,
    pub status: Option<String>,
    pub locations: Value,
    pub content: Value,
    pub raw_input: Value,
    pub raw_output: Value,
    #[serde(rename = "_meta")]
    pub meta: Value,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PermissionRequest {
    pub tool_call: Call,
    pub options: Vec<PermissionOption>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PermissionOption {
    pub option_id: String,
    pub kind: String,
}

/// What a prompt used.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub total_tokens: u64,
    pub cached_read_tokens: Option<u64>,
    pub cached_write_tokens: Option<u64>,
    pub thought_tokens: Option<u64>,
}

pub fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

/// Agents take a text that starts with `/` or `$` for a command of their own, and never call the model.
pub fn prompt(text: &str, images: &[Image]) -> Vec<Value> {
    let preface = if text.trim_start().starts_with(['/', '$']) { "Message:\n" } else { "" };
    let image = |image: &Image| json!({"type": "image", "mimeType": image.media_type, "data": image.base64});
    let text = json!({"type": "text", "text": format!("{preface}{text}")});
    [text].into_iter().chain(images.iter().map(image)).collect()
}

pub fn request(id: u64, method: &str, params: Value) -> Effect {
    send(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
}

pub fn notification(method: &str, params: Value) -> Effect {
    send(json!({"jsonrpc": "2.0", "method": method, "params": params}))
}

pub fn result(id: &Value, result: Value) -> Effect {
    send(json!({"jsonrpc": "2.0", "id": id, "result": result}))
}

pub fn error(id: &Value, error: Value) -> Effect {
    send(json!({"jsonrpc": "2.0", "id": id, "error": error}))
}

pub fn method_not_found(id: &Value) -> Effect {
    error(id, json!({"code": METHOD_NOT_FOUND, "message": "Method not found"}))
}

/// Fails a request that was cut short. The agent would wait for its answer for ever.
pub fn refuse_unreadable(line: &str) -> Option<Effect> {
    let (id, _) = line.strip_prefix(r#"{"jsonrpc":"2.0","id":"#)?.split_once(r#","method":"#)?;
    let failure = json!({"code": INVALID_REQUEST, "message": "The request is too large or malformed."});
    Some(error(&serde_json::from_str(id).ok()?, failure))
}

fn send(message: Value) -> Effect {
    Effect::Send(format!("{message}\n"))
}

//! The messages of `codex app-server`, as far as cogway uses them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::items::{HookRun, Item};
use super::meter::{Limits, TokenUsage};
use crate::agent::{Effect, Image};

const INVALID_REQUEST: i64 = -32600;
const METHOD_NOT_FOUND: i64 = -32601;

pub enum Message {
    Reply {
        call: Call,
        result: Result<Value, CallError>,
    },
    /// The request is `None` if it is of a kind or a shape that we do not know.
    Request {
        id: Value,
        request: Option<Request>,
    },
    Notification(Notification),
    Unknown,
}

/// What we ask of Codex. A call's id spells it out, so a reply says what it answers.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Call {
    Initialize,
    ListHooks,
    TrySandbox,
    StartThread,
    ResumeThread,
    StartTurn,
    Steer,
    /// Tells the model why this refusal of the gate's is coming.
    Explain(u32),
    Interrupt,
}

#[derive(Deserialize)]
pub struct CallError {
    pub code: i64,
    pub message: String,
}

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
pub enum Request {
    #[serde(rename = "item/commandExecution/requestApproval")]
    Command(CommandRequest),
    #[serde(rename = "item/fileChange/requestApproval")]
    FileChange { item_id: String },
    #[serde(rename = "mcpServer/elicitation/request")]
    Elicitation {
        server_name: String,
        message: String,
        #[serde(rename = "_meta", default)]
        meta: Value,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CommandRequest {
    pub kind: Option<String>,
    pub command: Option<String>,
    pub cwd: Option<PathBuf>,
    pub reason: Option<String>,
    pub network_approval_context: Option<Destination>,
}

#[derive(Deserialize)]
pub struct Destination {
    pub host: String,
}

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
pub enum Notification {
    #[serde(rename = "turn/started")]
    TurnStarted { turn: TurnState },
    #[serde(rename = "turn/completed")]
    TurnCompleted { turn: TurnState },
    #[serde(rename = "item/started")]
    ItemStarted { item: Item },
    #[serde(rename = "item/completed")]
    ItemCompleted { item: Item },
    #[serde(rename = "thread/tokenUsage/updated")]
    TokenUsage { turn_id: String, token_usage: TokenUsage },
    #[serde(rename = "account/rateLimits/updated")]
    RateLimits { rate_limits: Limits },
    #[serde(rename = "serverRequest/resolved")]
    RequestResolved { request_id: Value },
    #[serde(rename = "hook/completed")]
    HookCompleted { run: HookRun },
    #[serde(rename = "error")]
    Error { error: TurnError, will_retry: bool },
    #[serde(rename = "warning")]
    Warning { message: String },
}

#[derive(Deserialize)]
pub struct TurnState {
    pub id: String,
    pub status: String,
    pub error: Option<TurnError>,
}

#[derive(Deserialize)]
pub struct TurnError {
    pub message: String,
    /// A kind, or an object whose one key is the kind.
    #[serde(rename = "codexErrorInfo", default)]
    pub info: Value,
}

impl Message {
    /// Gives `None` for a line that is not of the protocol.
    pub fn parse(line: &str) -> Option<Self> {
        let mut message = serde_json::from_str::<Value>(line).ok().filter(Value::is_object)?;
        let known = match (message["id"].take(), message["method"].is_string()) {
            (Value::Null, _) => Notification::deserialize(message).map(Self::Notification),
            (id, true) => Ok(Self::Request { id, request: Request::deserialize(message).ok() }),
            (id, false) => serde_json::from_str(id.as_str().unwrap_or_default()).and_then(|call| {
                let error = Option::deserialize(&message["error"])?;
                Ok(Self::Reply { call, result: error.map_or_else(|| Ok(message["result"].take()), Err) })
            }),
        };
        Some(known.unwrap_or(Self::Unknown))
    }
}

pub fn call(call: Call, params: Value) -> Effect {
    let method = match call {
        Call::Initialize => "initialize",
        Call::ListHooks => "hooks/list",
        Call::TrySandbox => "command/exec",
        Call::StartThread => "thread/start",
        Call::ResumeThread => "thread/resume",
        Call::StartTurn => "turn/start",
        Call::Steer | Call::Explain(_) => "turn/steer",
        Call::Interrupt => "turn/interrupt",
    };
    send(json!({"id": json!(call).to_string(), "method": method, "params": params}))
}

pub fn initialized() -> Effect {
    send(json!({"method": "initialized"}))
}

pub fn reply(id: &Value, result: Value) -> Effect {
    send(json!({"id": id, "result": result}))
}

/// Codex would wait for ever on a request that is ignored.
pub fn unsupported(id: &Value) -> Effect {
    let error = json!({"code": METHOD_NOT_FOUND, "message": "cogway does not answer this kind of request."});
    send(json!({"id": id, "error": error}))
}

/// Fails a request that was cut short, for the same reason. Its id and method come before its parameters.
pub fn refuse_unreadable(line: &str) -> Option<Effect> {
    let (head, _) = line.split_once(r#","params":"#)?;
    let Message::Request { id, .. } = Message::parse(&format!("{head}}}"))? else { return None };
    let error = json!({"code": INVALID_REQUEST, "message": "The request is too large or malformed."});
    Some(send(json!({"id": id, "error": error})))
}

pub fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub fn image(image: &Image) -> Value {
    json!({"type": "image", "url": format!("data:{};base64,{}", image.media_type, image.base64)})
}

fn send(message: Value) -> Effect {
    Effect::Send(format!("{message}\n"))
}

//! A scripted stand-in for the Anthropic Messages API.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use uuid::Uuid;

use crate::server::{JSON, Server, respond};
use crate::world::World;

pub struct Model {
    _server: Server,
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Model {
    /// Answers each request as `script` says, and points the world's Claude Code here with a dummy key.
    pub fn start(world: &mut World, script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.server_addr());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (seen, stalled) = (requests.clone(), Mutex::new(Vec::new()));
        let server = Server::start(listener, move |http, body| {
            if http.url().split('?').next() != Some("/v1/messages") {
                return respond(http, 404, &[JSON], "{}".to_owned());
            }
            let request = Request { body };
            seen.lock().unwrap().push(request.clone());
            // A status that is not retried, so that a script's failed assertion ends the turn at once.
            let reply = catch_unwind(AssertUnwindSafe(|| script(&request)))
                .unwrap_or_else(|_| Reply::error(400, "invalid_request_error", "The script panicked."));
            stalled.lock().unwrap().extend(reply.send(http, &request));
        });
        world.set("ANTHROPIC_BASE_URL", &url);
        world.set("ANTHROPIC_API_KEY", "dummy");
        world.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        Self { _server: server, url, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

/// A script that gives each conversation these replies in order, and then ends its turn.
pub fn steps(replies: impl Into<Vec<Reply>>) -> impl Fn(&Request) -> Reply + Send + Sync + 'static {
    let replies = replies.into();
    move |request| replies.get(request.step()).cloned().unwrap_or_else(|| Reply::say("Done."))
}

/// One call to the model, which holds its whole conversation so far.
#[derive(Clone, Debug)]
pub struct Request {
    pub body: Value,
}

#[derive(Clone, Debug)]
pub struct ToolResult {
    pub text: String,
    pub failed: bool,
}

impl Request {
    /// How many times the model has replied in this conversation.
    pub fn step(&self) -> usize {
        self.messages("assistant").count()
    }

    /// All that the model is shown, but for its tools: system prompt, messages and tool results.
    pub fn text(&self) -> String {
        text_of(&self.body["system"]) + &text_of(&self.body["messages"])
    }

    /// What has been added since the model's last reply.
    pub fn latest(&self) -> String {
        let messages: Vec<_> = items(&self.body["messages"]).collect();
        let latest = messages.rsplit(|message| message["role"] == "assistant").next().unwrap_or_default();
        latest.iter().copied().map(text_of).collect()
    }

    /// The texts sent in the user's name, oldest first. Claude Code adds its reminders among them.
    pub fn user_texts(&self) -> Vec<&str> {
        let contents = self.messages("user").map(|message| &message["content"]);
        let texts = contents.flat_map(|content| items(content).map(|block| &block["text"]).chain([content]));
        texts.filter_map(Value::as_str).collect()
    }

    pub fn tool_results(&self) -> Vec<ToolResult> {
        let blocks = self.messages("user").flat_map(|message| items(&message["content"]));
        let results = blocks.filter(|block| block["type"] == "tool_result");
        results.map(|block| ToolResult { text: text_of(block), failed: block["is_error"] == true }).collect()
    }

    pub fn last_tool_result(&self) -> Option<ToolResult> {
        self.tool_results().pop()
    }

    /// The input schema of a tool that the model may call at once.
    pub fn tool(&self, name: &str) -> Option<&Value> {
        let offered = |tool: &&Value| tool["name"] == name && tool["defer_loading"] != true;
        items(&self.body["tools"]).find(offered).map(|tool| &tool["input_schema"])
    }

    fn messages(&self, role: &str) -> impl Iterator<Item = &Value> {
        items(&self.body["messages"]).filter(move |message| message["role"] == role)
    }
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(parts) => parts.iter().map(text_of).collect(),
        Value::Object(_) if value["type"] == "tool_use" => format!("{}\n", value["input"]),
        Value::Object(_) => text_of(&value["text"]) + &text_of(&value["content"]),
        _ => String::new(),
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    body: Body,
    headers: Vec<(String, String)>,
    input_tokens: u64,
    output_tokens: u64,
}

#[derive(Clone, Debug)]
enum Body {
    Text(String),
    Call { tool: String, input: Value },
    Error { status: u16, error: Value },
    Stall,
}

impl Reply {
    /// Ends the model's turn.
    pub fn say(text: &str) -> Self {
        Self::new(Body::Text(text.to_owned()))
    }

    pub fn call(tool: &str, input: Value) -> Self {
        Self::new(Body::Call { tool: tool.to_owned(), input })
    }

    pub fn bash(command: &str) -> Self {
        Self::call("Bash", json!({"command": command}))
    }

    /// Calls `submit`, `ask_human` or `note`.
    pub fn cogway(tool: &str, payload: Value) -> Self {
        Self::call(&format!("mcp__cogway__{tool}"), payload)
    }

    pub fn error(status: u16, kind: &str, message: &str) -> Self {
        Self::new(Body::Error { status, error: json!({"type": kind, "message": message}) })
    }

    /// A subscription's limit. Claude Code reads its reset time only when logged in with a token.
    pub fn usage_limit(resets_at: jiff::Timestamp) -> Self {
        Self::error(429, "rate_limit_error", "The limit is reached.")
            .header("anthropic-ratelimit-unified-status", "rejected")
            .header("anthropic-ratelimit-unified-reset", &resets_at.as_second().to_string())
            .header("anthropic-ratelimit-unified-representative-claim", "five_hour")
    }

    /// Begins a response and never finishes it.
    pub fn stall() -> Self {
        Self::new(Body::Stall)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn tokens(self, input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens, output_tokens, ..self }
    }

    /// At the prices of `opus`, these token counts cost $0.006.
    fn new(body: Body) -> Self {
        Self { body, headers: Vec::new(), input_tokens: 1000, output_tokens: 100 }
    }

    /// Returns the connection of a response that is to stay open.
    fn send(self, http: tiny_http::Request, request: &Request) -> Option<Box<dyn Write + Send>> {
        let mut headers: Vec<_> = self.headers.iter().map(|(name, value)| (&**name, &**value)).collect();
        let id = Uuid::new_v4().simple();
        let start = json!({"type": "message_start", "message": {
            "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": request.body["model"],
            "content": [], "usage": {"input_tokens": self.input_tokens, "output_tokens": 1},
        }});
        let (block, delta, stop_reason) = match self.body {
            Body::Text(text) => {
                (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
            }
            Body::Call { tool, input } => (
                json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": tool, "input": {}}),
                json!({"type": "input_json_delta", "partial_json": input.to_string()}),
                "tool_use",
            ),
            Body::Error { status, error } => {
                headers.push(JSON);
                respond(http, status, &headers, json!({"type": "error", "error": error}).to_string());
                return None;
            }
            Body::Stall => {
                let mut connection = http.into_writer();
                let head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n";
                write!(connection, "{head}{}", event(&start)).and_then(|()| connection.flush()).unwrap();
                return Some(connection);
            }
        };
        let usage = json!({"output_tokens": self.output_tokens});
        let events = [
            start,
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
            json!({"type": "message_stop"}),
        ];
        headers.push(("Content-Type", "text/event-stream"));
        respond(http, 200, &headers, events.iter().map(event).collect());
        None
    }
}

fn event(data: &Value) -> String {
    format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap())
}

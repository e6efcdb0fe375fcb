//! A scripted stand-in for the OpenAI Responses API.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::server::{JSON, Server, respond};
use crate::world::{World, write};

/// The longest that Codex waits for a command before it goes back to the model.
const LONGEST_WAIT_MS: u32 = 30_000;

pub struct Model {
    _server: Server,
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Model {
    /// Answers each request as `script` says, and points the world's Codex here with a dummy key.
    pub fn start(world: &mut World, script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.server_addr());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = requests.clone();
        let server = Server::start(listener, move |http, body| {
            if http.url() != "/v1/responses" {
                return respond(http, 404, &[JSON], "{}".to_owned());
            }
            let request = Request { body };
            seen.lock().unwrap().push(request.clone());
            let reply = catch_unwind(AssertUnwindSafe(|| script(&request)));
            reply.unwrap_or_else(|_| Reply::error(400, "the_script_panicked")).send(http);
        });
        // The whole world lies in /tmp, which Codex's sandbox would otherwise leave writable.
        let settings = format!(
            "model_provider = 'mock'
            check_for_update_on_startup = false
            analytics.enabled = false
            features.plugins = false
            features.apps = false
            sandbox_workspace_write.exclude_slash_tmp = true
            model_providers.mock = {{ name = 'mock', base_url = '{url}/v1', env_key = 'MOCK_KEY', \
                wire_api = 'responses', request_max_retries = 0, stream_max_retries = 0 }}\n"
        );
        write(settings_file(world), &settings);
        world.set("MOCK_KEY", "dummy");
        Self { _server: server, url, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

pub fn settings_file(world: &World) -> PathBuf {
    world.user_home().join(".codex/config.toml")
}

/// A script that gives each conversation these replies in order, and then ends its turn.
pub fn steps(replies: impl Into<Vec<Reply>>) -> impl Fn(&Request) -> Reply + Send + Sync + 'static {
    let replies = replies.into();
    move |request| {
        let next = || replies.get(request.step()).cloned().unwrap_or_else(|| Reply::say("Done."));
        request.wait_for_command().unwrap_or_else(next)
    }
}

/// One call to the model, which holds its whole conversation so far.
#[derive(Clone, Debug)]
pub struct Request {
    pub body: Value,
}

impl Request {
    /// How many times the model has replied in this conversation, other than to go on waiting.
    pub fn step(&self) -> usize {
        self.input().iter().filter(|item| is_a_reply(item) && item["name"] != "write_stdin").count()
    }

    /// All that the model is shown, but for its tools.
    pub fn text(&self) -> String {
        text_of(&self.body["instructions"]) + &text_of(&self.body["input"])
    }

    /// What has been added since the model's last reply.
    pub fn latest(&self) -> String {
        self.input().rsplit(is_a_reply).next().unwrap_or_default().iter().map(text_of).collect()
    }

    pub fn tool_results(&self) -> Vec<String> {
        self.input().iter().filter_map(|item| item.get("output")).map(text_of).collect()
    }

    /// The tools that the model may call at once, each as `namespace.name`.
    pub fn tools(&self) -> Vec<String> {
        let namespaces = self.input().iter().filter_map(|item| item["tools"].as_array()).flatten();
        let names = namespaces.flat_map(|namespace| {
            let tools = namespace["tools"].as_array().into_iter().flatten();
            tools.map(|tool| {
                format!("{}.{}", namespace["name"].as_str().unwrap(), tool["name"].as_str().unwrap())
            })
        });
        names.collect()
    }

    /// The reply that goes on waiting, if Codex has come back with the last command still running.
    pub fn wait_for_command(&self) -> Option<Reply> {
        let latest = self.latest();
        let session: u64 =
            latest.split_once("Process running with session ID ")?.1.lines().next()?.parse().ok()?;
        Some(Reply::call("write_stdin", json!({"session_id": session, "yield_time_ms": LONGEST_WAIT_MS})))
    }

    fn input(&self) -> &[Value] {
        self.body["input"].as_array().unwrap()
    }
}

fn is_a_reply(item: &Value) -> bool {
    item["role"] == "assistant" || item["type"] == "function_call" || item["type"] == "custom_tool_call"
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(parts) => parts.iter().map(text_of).collect(),
        Value::Object(_) => {
            ["text", "content", "arguments", "input", "output"].map(|key| text_of(&value[key])).concat()
        }
        _ => String::new(),
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    status: u16,
    /// An item of output, or an error.
    body: Value,
    headers: Vec<(&'static str, String)>,
}

impl Reply {
    /// Ends the model's turn.
    pub fn say(text: &str) -> Self {
        Self::item(
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}),
        )
    }

    pub fn call(tool: &str, input: Value) -> Self {
        Self::item(json!({"type": "function_call", "name": tool, "arguments": input.to_string()}))
    }

    pub fn mcp(server: &str, tool: &str, input: Value) -> Self {
        let mut reply = Self::call(tool, input);
        reply.body["namespace"] = json!(format!("mcp__{server}"));
        reply
    }

    /// A login shell would put the machine's own programs on PATH.
    pub fn shell(command: &str) -> Self {
        Self::call("exec_command", json!({"cmd": command, "login": false, "yield_time_ms": LONGEST_WAIT_MS}))
    }

    pub fn add_file(path: &str, text: &str) -> Self {
        Self::patch(&format!("*** Add File: {path}\n+{}", text.replace('\n', "\n+")))
    }

    pub fn patch(changes: &str) -> Self {
        Self::freeform("apply_patch", &format!("*** Begin Patch\n{changes}\n*** End Patch\n"))
    }

    pub fn freeform(tool: &str, input: &str) -> Self {
        Self::item(json!({"type": "custom_tool_call", "name": tool, "input": input}))
    }

    pub fn error(status: u16, kind: &str) -> Self {
        Self {
            status,
            body: json!({"error": {"type": kind, "message": "The call failed."}}),
            headers: Vec::new(),
        }
    }

    /// States how much of a subscription's allowance is used.
    pub fn quota(mut self, percent: u8, resets_at: Timestamp) -> Self {
        self.headers.extend([
            ("x-codex-primary-used-percent", percent.to_string()),
            ("x-codex-primary-window-minutes", "300".to_owned()),
            ("x-codex-primary-reset-at", resets_at.as_second().to_string()),
        ]);
        self
    }

    fn item(body: Value) -> Self {
        Self { status: 200, body, headers: Vec::new() }
    }

    /// Each reply takes 1000 tokens in, 400 of them cached, and gives 100 out.
    fn send(mut self, http: tiny_http::Request) {
        let mut headers: Vec<_> = self.headers.iter().map(|(name, value)| (*name, value.as_str())).collect();
        if self.status != 200 {
            headers.push(JSON);
            return respond(http, self.status, &headers, self.body.to_string());
        }
        let id = Uuid::new_v4().simple();
        let key = if self.body["type"] == "message" { "id" } else { "call_id" };
        self.body[key] = json!(format!("item_{id}"));
        let usage = json!({
            "input_tokens": 1000, "input_tokens_details": {"cached_tokens": 400},
            "output_tokens": 100, "total_tokens": 1100,
        });
        let events = [
            json!({"type": "response.output_item.done", "item": self.body}),
            json!({"type": "response.completed", "response": {"id": format!("resp_{id}"), "usage": usage}}),
        ];
        headers.push(("Content-Type", "text/event-stream"));
        respond(http, 200, &headers, events.map(|event| format!("data: {event}\n\n")).concat());
    }
}

//! OpenCode, against a mock of the Chat Completions API.

use std::any::Any;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tiny_http::Request;
use uuid::Uuid;

use super::Driver;
use super::script::{Move, Script, Seen};
use crate::server::{JSON, Server, respond};
use crate::world::World;

pub struct Opencode;

impl Driver for Opencode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn connect(&self, world: &mut World, script: Script) -> Box<dyn Any> {
        let listener = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.server_addr());
        world.set("OPENCODE_CONFIG_CONTENT", settings(&url).to_string());
        for feature in ["AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH"] {
            world.set(&format!("OPENCODE_DISABLE_{feature}"), "1");
        }
        // It installs a package for the authors of plugins, and loads no plugin until that has passed or failed.
        world.set("npm_config_offline", "true");
        world.set("npm_config_registry", &url);

        let agent = self.name();
        Box::new(Server::start(listener, move |http, body| {
            if http.url() != "/v1/chat/completions" {
                return respond(http, 404, &[JSON], "{}".to_owned());
            }
            let wants_title = body["tools"].is_null();
            reply(
                http,
                if wants_title { Move::Say("A title".to_owned()) } else { script(seen(agent, body)) },
            );
        }))
    }

    /// It does only for a wait that is longer than the suite's.
    fn states_reset_time(&self) -> bool {
        false
    }

    fn hears_mid_turn(&self) -> bool {
        true
    }
}

/// At the prices of `priced`, each reply costs $0.006.
fn settings(url: &str) -> Value {
    let limit = json!({"context": 100_000, "output": 4000});
    let models = json!({
        "priced": {"limit": limit, "cost": {"input": 4, "output": 20}, "modalities": {"input": ["text", "image"], "output": ["text"]}},
        "unpriced": {"limit": limit, "reasoning": true, "variants": {"low": {"reasoningEffort": "low"}, "high": {"reasoningEffort": "high"}}},
    });
    let options = json!({"baseURL": format!("{url}/v1"), "apiKey": "dummy"});
    json!({
        "model": "mock/priced",
        "enabled_providers": ["mock"],
        "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": models}},
    })
}

fn seen(agent: &'static str, body: Value) -> Seen {
    let messages = body["messages"].as_array().unwrap();
    let is_reply = |message: &Value| message["role"] == "assistant";
    let step = messages.iter().filter(|message| is_reply(message)).count();
    let latest = messages.rsplit(is_reply).next().unwrap().iter().map(text_of).collect();
    Seen { agent, step, text: text_of(&body["messages"]), latest, body }
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(parts) => parts.iter().map(text_of).collect(),
        Value::Object(_) => ["content", "text", "tool_calls", "function", "arguments"]
            .map(|key| text_of(&value[key]))
            .concat(),
        _ => String::new(),
    }
}

fn reply(http: Request, next: Move) {
    let call = |name: &str, input: Value| {
        let function = json!({"name": name, "arguments": input.to_string()});
        let id = format!("call_{}", Uuid::new_v4().simple());
        (
            json!({"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}),
            "tool_calls",
        )
    };
    let (delta, finish) = match next {
        Move::Say(text) => (json!({"content": text}), "stop"),
        Move::Shell(command) => call("bash", json!({"command": command, "description": "Runs a command"})),
        Move::Write { path, text } => call("write", json!({"filePath": path, "content": text})),
        Move::Cogway { tool, payload } => call(&format!("cogway_{tool}"), payload),
        Move::Mcp { server, tool, input } => call(&format!("{server}_{tool}"), input),
        Move::Native { tool, input } => call(tool, input),
        Move::Unauthorized => return refuse(http, 401, SignedDuration::ZERO),
        Move::UsageLimit { resets_at } => {
            // OpenCode would sit out a short limit, and the suite is about one that it gives up on.
            let wait = resets_at.duration_since(Timestamp::now());
            let wait = if wait.as_mins() > 0 { wait } else { SignedDuration::from_millis(1) };
            return refuse(http, 429, wait);
        }
    };
    let usage = json!({"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100});
    let chunks = [
        json!({"id": "reply", "choices": [{"index": 0, "delta": delta}]}),
        json!({"id": "reply", "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage}),
    ];
    let events = chunks.map(|chunk| format!("data: {chunk}\n\n")).concat() + "data: [DONE]\n\n";
    respond(http, 200, &[("Content-Type", "text/event-stream")], events);
}

/// The text is the same for every status, so that nothing can go by it.
fn refuse(http: Request, status: u16, wait: SignedDuration) {
    let headers = [JSON, ("retry-after-ms", &wait.as_millis().to_string())];
    respond(http, status, &headers, json!({"error": {"message": "Refused."}}).to_string());
}

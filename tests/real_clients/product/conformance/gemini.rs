//! Gemini CLI, against a mock of the Gemini API.

use std::any::Any;

use serde_json::{Value, json};
use tiny_http::Request;

use super::Driver;
use super::script::{Move, Script, Seen};
use crate::server::{JSON, Server, respond};
use crate::world::{World, programs, write};

pub struct Gemini;

impl Driver for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn connect(&self, world: &mut World, script: Script) -> Box<dyn Any> {
        let listener = tiny_http::Server::http("127.0.0.1:0").unwrap();
        world.set("GOOGLE_GEMINI_BASE_URL", format!("http://{}", listener.server_addr()));
        world.set("GEMINI_API_KEY", "dummy");
        world.set("GEMINI_MODEL", "gemini-2.5-flash");
        // Shared by all tests, since compiling the program is much of its start.
        world.set("NODE_COMPILE_CACHE", programs().with_file_name("node-cache"));
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
            "privacy": {"usageStatisticsEnabled": false},
        });
        write(world.user_home().join(".gemini/settings.json"), &settings.to_string());

        let agent = self.name();
        Box::new(Server::start(listener, move |http, mut body| {
            let call = http.url().strip_prefix("/v1beta/models/");
            let Some(model) = call.and_then(|call| call.strip_suffix(":streamGenerateContent?alt=sse"))
            else {
                return respond(http, 404, &[JSON], "{}".to_owned());
            };
            body["model"] = json!(model);
            reply(http, script(seen(agent, body)));
        }))
    }

    fn states_reset_time(&self) -> bool {
        false
    }

    fn hears_mid_turn(&self) -> bool {
        false
    }
}

fn seen(agent: &'static str, body: Value) -> Seen {
    let messages = body["contents"].as_array().unwrap();
    let is_reply = |message: &Value| message["role"] == "model";
    let step = messages.iter().filter(|message| is_reply(message)).count();
    let latest = messages.rsplit(is_reply).next().unwrap().iter().map(text_of).collect();
    Seen {
        agent,
        step,
        text: text_of(&body["systemInstruction"]) + &text_of(&body["contents"]),
        latest,
        body,
    }
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(parts) => parts.iter().map(text_of).collect(),
        Value::Object(fields) => fields.values().map(text_of).collect(),
        _ => String::new(),
    }
}

fn reply(http: Request, next: Move) {
    let call = |name: &str, input: Value| json!({"functionCall": {"name": name, "args": input}});
    let part = match next {
        Move::Say(text) => json!({"text": text}),
        Move::Shell(command) => call("run_shell_command", json!({"command": command})),
        Move::Write { path, text } => call("write_file", json!({"file_path": path, "content": text})),
        Move::Cogway { tool, payload } => call(&format!("mcp_cogway_{tool}"), payload),
        Move::Mcp { server, tool, input } => call(&format!("mcp_{server}_{tool}"), input),
        Move::Native { tool, input } => call(tool, input),
        Move::Unauthorized => return refuse(http, 401, json!([])),
        // Gemini CLI retries any limit but the day's for minutes.
        Move::UsageLimit { .. } => {
            let violations = json!([{"quotaId": "RequestsPerDay"}]);
            let kind = "type.googleapis.com/google.rpc.QuotaFailure";
            return refuse(http, 429, json!([{"@type": kind, "violations": violations}]));
        }
    };
    let chunk = json!({
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 100, "totalTokenCount": 1100},
    });
    respond(http, 200, &[("Content-Type", "text/event-stream")], format!("data: {chunk}\n\n"));
}

fn refuse(http: Request, status: u16, details: Value) {
    let error = json!({"code": status, "message": "Refused.", "details": details});
    respond(http, status, &[JSON], json!({"error": error}).to_string());
}

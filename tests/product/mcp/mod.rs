//! `cogway mcp`, spoken to as an agent would, and claiming on the command line.

mod claiming;
mod guards;
mod handing_over;

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::*;

/// One connection to `cogway mcp`. Every line that the server prints has to be the reply that is due.
struct Chat {
    server: Child,
    replies: BufReader<ChildStdout>,
    sent: u64,
}

impl Chat {
    fn open(world: &World) -> Self {
        let mut command = world.command(COGWAY);
        let mut server = command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut chat = Self { replies: BufReader::new(server.stdout.take().unwrap()), server, sent: 0 };
        let greeting = chat.request("initialize", hello());
        assert_has(greeting["result"]["instructions"].as_str().unwrap(), "create_feature");
        chat.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        chat
    }

    fn send(&mut self, message: &Value) {
        self.server.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.sent += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.sent, "method": method, "params": params}));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        let reply: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(reply["id"], self.sent, "{reply}");
        reply
    }

    #[track_caller]
    fn text(&mut self, tool: &str, arguments: Value, is_error: bool) -> String {
        let reply = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(reply["result"]["isError"], is_error, "{tool}: {reply}");
        reply["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.text(tool, arguments, false)).unwrap()
    }

    #[track_caller]
    fn refused(&mut self, tool: &str, arguments: Value, why: &str) {
        assert_has(&self.text(tool, arguments, true), why);
    }

    /// Starts feature 1.
    #[track_caller]
    fn hand_over(&mut self, tasks: Value, claim: &[&str]) -> Value {
        self.call("create_feature", json!({"request": "Add the files", "plan": plan(tasks), "claim": claim}))
    }

    /// Calls a tool that waits, and waits on for as long as a slow machine needs.
    #[track_caller]
    fn settle(&mut self, tool: &str, arguments: Value, state: &str) -> Value {
        let task = of(arguments["task"].as_str().unwrap());
        let mut first = Some(self.call(tool, arguments));
        let outcome = eventually("the task comes to rest", || {
            let outcome = first.take().unwrap_or_else(|| self.call("wait_for_task", task.clone()));
            let passing =
                ["reserved", "preparing", "checking", "reviewing"].iter().any(|it| outcome["state"] == *it);
            (!passing || outcome["next"].as_str().unwrap().contains("Nothing moves")).then_some(outcome)
        });
        assert_eq!(outcome["state"], state, "{outcome:#}");
        outcome
    }
}

impl Drop for Chat {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking(), "{status}");
    }
}

fn hello() -> Value {
    json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}})
}

fn plan(tasks: Value) -> Value {
    json!({"document": "The plan.", "criteria": ["The files exist."], "tasks": filled(tasks)})
}

/// Gives each task a title and a body.
fn filled(mut tasks: Value) -> Value {
    for task in tasks.as_array_mut().unwrap() {
        task["title"] = json!(format!("Do {}", task["id"].as_str().unwrap()));
        task["body"] = json!("Do it.");
    }
    tasks
}

/// A task of feature 1.
fn of(task: &str) -> Value {
    json!({"feature": 1, "task": task})
}

fn with(mut arguments: Value, name: &str, value: impl Into<Value>) -> Value {
    arguments[name] = value.into();
    arguments
}

fn finished(task: &str) -> Value {
    with(of(task), "summary", "Written in the chat.")
}

fn put(claim: &Value, path: &str, text: &str) {
    write(&Path::new(claim["worktree"].as_str().unwrap()).join(path), text);
}

//! Codex, against the mock of the Responses API.

use std::any::Any;

use super::Driver;
use super::script::{Move, Script, Seen};
use crate::codex::model::{Model, Reply};
use crate::world::World;

pub struct Codex;

impl Driver for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn connect(&self, world: &mut World, script: Script) -> Box<dyn Any> {
        let agent = self.name();
        Box::new(Model::start(world, move |request| {
            let (step, text, latest) = (request.step(), request.text(), request.latest());
            let seen = Seen { agent, step, text, latest, body: request.body.clone() };
            // No command stays in the foreground for ever, so a model that wants its end has to wait again.
            let waiting = request.wait_for_command().filter(|_| !seen.is_resumption());
            waiting.unwrap_or_else(|| reply(script(seen)))
        }))
    }

    fn states_reset_time(&self) -> bool {
        true
    }

    fn hears_mid_turn(&self) -> bool {
        true
    }
}

fn reply(next: Move) -> Reply {
    match next {
        Move::Say(text) => Reply::say(&text),
        Move::Shell(command) => Reply::shell(&command),
        Move::Write { path, text } => Reply::add_file(&path, &text),
        Move::Cogway { tool, payload } => Reply::mcp("cogway", tool, payload),
        Move::Mcp { server, tool, input } => Reply::mcp(server, tool, input),
        Move::Native { tool, input } => Reply::call(tool, input),
        Move::Unauthorized => Reply::error(401, "invalid_request_error"),
        Move::UsageLimit { resets_at } => Reply::error(429, "usage_limit_reached").quota(100, resets_at),
    }
}

//! Claude Code, against the mock of the Messages API.

use std::any::Any;

use serde_json::json;

use super::Driver;
use super::script::{Move, Script, Seen};
use crate::model::{Model, Reply};
use crate::world::World;

pub struct Claude;

impl Driver for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn connect(&self, world: &mut World, script: Script) -> Box<dyn Any> {
        let agent = self.name();
        let model = Model::start(world, move |request| {
            let (step, text, latest) = (request.step(), request.text(), request.latest());
            reply(script(Seen { agent, step, text, latest, body: request.body.clone() }))
        });
        // Only a subscription's usage limit has a reset time.
        world.env.remove("ANTHROPIC_API_KEY");
        world.set("CLAUDE_CODE_OAUTH_TOKEN", "dummy");
        Box::new(model)
    }

    fn settings(&self) -> String {
        "[agents.claude]\nmodel = \"opus\"".to_owned()
    }

    fn states_reset_time(&self) -> bool {
        true
    }

    fn hears_mid_turn(&self) -> bool {
        true
    }
}

pub fn reply(next: Move) -> Reply {
    match next {
        Move::Say(text) => Reply::say(&text),
        Move::Shell(command) => Reply::bash(&command),
        Move::Write { path, text } => Reply::call("Write", json!({"file_path": path, "content": text})),
        Move::Cogway { tool, payload } => Reply::cogway(tool, payload),
        Move::Mcp { server, tool, input } => Reply::call(&format!("mcp__{server}__{tool}"), input),
        Move::Native { tool, input } => Reply::call(tool, input),
        Move::Unauthorized => Reply::error(401, "authentication_error", "The token is not valid."),
        Move::UsageLimit { resets_at } => Reply::usage_limit(resets_at),
    }
}

//! What comes before the first prompt: a greeting, a session, and the choice of model and effort.

use anyhow::Context;
use serde_json::{Value, json};

use super::Program;
use super::opencode::Plugin;
use super::wire::{self, Failure, items};
use crate::agent::bridge::SERVER;
use crate::agent::{Effect, Image, Turn, TurnEnd, notice, shortened};
use crate::lifecycle::Unavailable;

const VERSION: u64 = 1;
const NEW: &str = "session/new";
const LOAD: &str = "session/load";
const SET_OPTION: &str = "session/set_config_option";

/// The categories of the options that we set.
const MODEL: &str = "model";
const EFFORT: &str = "thought_level";

pub struct Setup {
    program: Program,
    /// Its effort is taken out once it is set.
    turn: Turn,
    model_chosen: bool,
    servers: Vec<Value>,
    session: String,
    /// The session's settings, as the agent last listed them. Which there are depends on the model.
    options: Value,
    remarks: Vec<Effect>,
}

pub enum Next {
    Request(&'static str, Value),
    Prompt { session: String, text: String, images: Vec<Image> },
    End(TurnEnd),
}

/// We offer no files and no terminal, so the agent uses its own.
pub fn greeting() -> Value {
    let client = json!({"name": "cogway", "version": env!("CARGO_PKG_VERSION")});
    json!({"protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": client})
}

impl Setup {
    pub fn new(program: Program, turn: Turn) -> anyhow::Result<Self> {
        let mut servers = vec![server(SERVER, &turn.bridge, Vec::new())?];
        for own in &turn.servers {
            let env = own.env.iter().map(|(name, value)| json!({"name": name, "value": value}));
            servers.push(server(&own.name, &own.command, env.collect())?);
        }
        // Gemini CLI has it from its command line.
        let model_chosen = program == Program::Gemini;
        let session = turn.resume.clone().unwrap_or_default();
        Ok(Self { program, turn, model_chosen, servers, session, options: Value::Null, remarks: Vec::new() })
    }

    pub fn add_to_message(&mut self, text: &str) {
        self.turn.message = format!("{}\n\n{text}", self.turn.message);
    }

    pub fn on_reply(
        &mut self,
        method: &str,
        outcome: Result<Value, Failure>,
        plugin: &Plugin,
    ) -> (Vec<Effect>, Next) {
        let next = match outcome {
            Ok(result) if method == wire::INITIALIZE => self.open_session(&result),
            Ok(result) => self.on_session(result, plugin),
            Err(Failure { code: wire::AUTHENTICATION_REQUIRED, message }) => {
                Next::End(TurnEnd::Unavailable(Unavailable::LoggedOut { message: shortened(&message) }))
            }
            // The protocol has no code for a session that is not there.
            Err(_) if method == LOAD => Next::End(TurnEnd::UnknownConversation),
            Err(Failure { message, .. }) => fail(format!("It refused `{method}`: {}", shortened(&message))),
        };
        (std::mem::take(&mut self.remarks), next)
    }

    fn open_session(&mut self, greeting: &Value) -> Next {
        let (version, abilities) = (&greeting["protocolVersion"], &greeting["agentCapabilities"]);
        if version != VERSION {
            return fail(format!("It speaks version {version} of ACP, and cogway speaks version {VERSION}."));
        }
        if abilities["promptCapabilities"]["image"] != true && !self.turn.images.is_empty() {
            self.turn.images.clear();
            self.remarks.push(notice("The agent takes no images, so it is not shown any.".to_owned()));
        }
        let mut params =
            json!({"cwd": self.turn.policy.worktree.to_string_lossy(), "mcpServers": self.servers});
        match &self.turn.resume {
            None => Next::Request(NEW, params),
            Some(session) if abilities["loadSession"] == true => {
                params["sessionId"] = json!(session);
                Next::Request(LOAD, params)
            }
            Some(_) => Next::End(TurnEnd::UnknownConversation),
        }
    }

    /// The session has been opened, or one of its options set.
    fn on_session(&mut self, mut result: Value, plugin: &Plugin) -> Next {
        if let Some(session) = result["sessionId"].as_str() {
            session.clone_into(&mut self.session);
        }
        if result["configOptions"].is_array() {
            self.options = result["configOptions"].take();
        }
        self.choose_model(plugin).or_else(|| self.choose_effort()).unwrap_or_else(|| Next::Prompt {
            session: self.session.clone(),
            text: std::mem::take(&mut self.turn.message),
            images: std::mem::take(&mut self.turn.images),
        })
    }

    fn choose_model(&mut self, plugin: &Plugin) -> Option<Next> {
        if std::mem::replace(&mut self.model_chosen, true) {
            return None;
        }
        if self.program == Program::Opencode {
            let default = self.option(MODEL).and_then(|option| option["currentValue"].as_str());
            if let Some(end) = plugin.objection(default.filter(|_| self.turn.agent.model.is_none())) {
                return Some(Next::End(end));
            }
        }
        let model = self.turn.agent.model.as_ref()?;
        // Agents that are older than options have a method for this one.
        let older =
            || Next::Request("session/set_model", json!({"sessionId": self.session, "modelId": model}));
        Some(self.set(MODEL, model).unwrap_or_else(older))
    }

    fn choose_effort(&mut self) -> Option<Next> {
        let effort = self.turn.agent.effort.take()?;
        let request = self.set(EFFORT, &effort);
        if request.is_none() {
            self.remarks
                .push(notice(format!("The agent offers no choice of effort, so `{effort}` is not set.")));
        }
        request
    }

    fn set(&self, category: &str, value: &str) -> Option<Next> {
        let id = &self.option(category)?["id"];
        Some(Next::Request(SET_OPTION, json!({"sessionId": self.session, "configId": id, "value": value})))
    }

    fn option(&self, category: &str) -> Option<&Value> {
        items(&self.options).find(|option| option["category"] == category)
    }
}

fn server(name: &str, command: &[String], env: Vec<Value>) -> anyhow::Result<Value> {
    let (program, arguments) =
        command.split_first().with_context(|| format!("The MCP server `{name}` has no command line."))?;
    Ok(json!({"name": name, "command": program, "args": arguments, "env": env}))
}

fn fail(why: String) -> Next {
    Next::End(TurnEnd::Failed(why))
}

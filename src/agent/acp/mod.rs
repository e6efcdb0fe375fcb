//! OpenCode, Gemini CLI and any other agent, over the Agent Client Protocol.
//!
//! One of our turns may be several prompts: a `tell` is one, and so is the reason for a denial, which the
//! protocol has no other place for. Ours ends when each has been answered.

mod calls;
mod gate;
mod gemini;
mod meter;
mod opencode;
mod setup;
#[cfg(test)]
mod tests;
mod wire;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Adapter, Effect, Image, Launch, Turn, TurnEnd, notice, shortened};
use crate::job::Entry;
use crate::lifecycle::{AgentKind, Unavailable};
use calls::Calls;
use gate::Gate;
pub use gemini::TRAITS as GEMINI;
use meter::Meter;
pub use opencode::TRAITS as OPENCODE;
use setup::{Next, Setup};
use wire::{Failure, Message, Update};

pub struct Acp {
    program: Program,
    launch: Launch,
    stage: Stage,
    /// The method of each of our requests that has no reply yet.
    unanswered: BTreeMap<u64, &'static str>,
    requests_made: u64,
    calls: Calls,
    gate: Gate,
    meter: Meter,
    plugin: opencode::Plugin,
    /// What the model has said since the last entry. It comes a few words at a time.
    prose: String,
    /// A conversation is worth resuming once the model has answered in it.
    announced: bool,
}

/// Whose ways are allowed for, beyond the standard.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Program {
    Opencode,
    Gemini,
    Other,
}

enum Stage {
    SettingUp(Box<Setup>),
    Working {
        session: String,
    },
    /// We have cancelled the turn, and end this way once the agent has stated what it used.
    Stopping(TurnEnd),
    Ended,
}

impl Adapter for Acp {
    fn launch(&self) -> Launch {
        self.launch.clone()
    }

    fn open(&mut self) -> Vec<Effect> {
        vec![self.meter.report(), self.request(wire::INITIALIZE, setup::greeting())]
    }

    fn on_line(&mut self, line: &str) -> Vec<Effect> {
        match Message::parse(line) {
            Some(Message::Reply { id, outcome }) => self.on_reply(id, outcome),
            Some(Message::Request { id, method, params }) if method == "session/request_permission" => {
                self.on_permission_request(id, params)
            }
            // OpenCode sends each edit for an editor to show, and prints a stack trace if that is refused.
            Some(Message::Request { id, method, .. })
                if method == "fs/write_text_file" && self.program == Program::Opencode =>
            {
                vec![wire::result(&id, json!({}))]
            }
            Some(Message::Request { id, .. }) => vec![wire::method_not_found(&id)],
            Some(Message::Notification { method, mut params }) => match method.as_str() {
                "session/update" => self.on_update(wire::read(params["update"].take())),
                opencode::NEWS => self.on_news(wire::read(params)),
                _ => Vec::new(),
            },
            None => {
                let output = Effect::Record(Entry::Output { text: shortened(line) });
                [output].into_iter().chain(wire::refuse_unreadable(line)).collect()
            }
        }
    }

    fn on_decision(&mut self, request: u32, decision: Result<(), String>) -> Vec<Effect> {
        self.gate.on_decision(request, decision)
    }

    /// OpenCode shows a second prompt to the model at its next step. Gemini CLI would drop the first.
    fn tell(&mut self, text: &str) -> Option<Vec<Effect>> {
        match &mut self.stage {
            Stage::SettingUp(setup) => {
                setup.add_to_message(text);
                Some(Vec::new())
            }
            Stage::Working { .. } if self.program == Program::Opencode => Some(vec![self.prompt(text, &[])?]),
            Stage::Working { .. } | Stage::Stopping(_) | Stage::Ended => None,
        }
    }

    fn interrupt(&mut self) -> Option<Vec<Effect>> {
        Some(self.stop(TurnEnd::Interrupted))
    }

    fn tool_running(&self) -> bool {
        self.calls.any_running()
    }
}

impl Acp {
    pub fn new(turn: Turn) -> anyhow::Result<Self> {
        let (program, launch) = match turn.agent.kind {
            AgentKind::Opencode => (Program::Opencode, opencode::launch(&turn)?),
            AgentKind::Gemini => (Program::Gemini, gemini::launch(&turn)?),
            _ => (Program::Other, Launch { command: turn.agent.command.clone(), ..Launch::default() }),
        };
        Ok(Self {
            program,
            launch,
            unanswered: BTreeMap::new(),
            requests_made: 0,
            calls: Calls::new(program, server_names(&turn).map(str::to_owned).collect()),
            gate: Gate::new(program, turn.policy.clone()),
            meter: Meter::new(program, turn.resume.is_some()),
            plugin: opencode::Plugin::default(),
            prose: String::new(),
            announced: false,
            stage: Stage::SettingUp(Box::new(Setup::new(program, turn)?)),
        })
    }

    fn on_reply(&mut self, id: u64, outcome: Result<Value, Failure>) -> Vec<Effect> {
        let Some(method) = self.unanswered.remove(&id) else { return Vec::new() };
        let Stage::SettingUp(setup) = &mut self.stage else { return self.on_prompt_over(outcome) };
        let (mut effects, next) = setup.on_reply(method, outcome, &self.plugin);
        match next {
            Next::Request(method, params) => effects.push(self.request(method, params)),
            Next::Prompt { session, text, images } => {
                self.stage = Stage::Working { session };
                effects.extend(self.prompt(&text, &images));
            }
            Next::End(end) => effects.extend(self.end(end)),
        }
        effects
    }

    fn on_prompt_over(&mut self, outcome: Result<Value, Failure>) -> Vec<Effect> {
        let mut effects = Vec::from_iter(self.take_prose());
        let (usage, end) = match outcome {
            Ok(mut result) => (wire::read(result["usage"].take()), ending(result["stopReason"].as_str())),
            Err(failure) => (None, self.failure(failure)),
        };
        effects.push(self.meter.on_prompt_over(usage, end == TurnEnd::Completed));
        if !self.unanswered.is_empty() && end == TurnEnd::Completed {
            return effects;
        }
        self.calls.finish_all();
        let (end, follow_up) = match &self.stage {
            Stage::Stopping(end) => (end.clone(), None),
            _ if end == TurnEnd::Completed => (end, self.gate.take_unexplained()),
            _ => (end, None),
        };
        effects.extend(follow_up.and_then(|text| self.prompt(&text, &[])).or_else(|| self.end(end)));
        effects
    }

    /// Goes by the status of the model's service, where the agent passes it on, and never by a text.
    fn failure(&mut self, Failure { code, message }: Failure) -> TurnEnd {
        let message = shortened(&message);
        let status = match self.program {
            Program::Opencode => self.plugin.take_status().unwrap_or(code),
            Program::Gemini | Program::Other => code,
        };
        TurnEnd::Unavailable(match status {
            wire::AUTHENTICATION_REQUIRED | 401 => Unavailable::LoggedOut { message },
            402 => Unavailable::Billing { message },
            429 => Unavailable::UsageLimit { resets_at: None },
            500..600 => Unavailable::Outage { message },
            _ => return TurnEnd::Failed(message),
        })
    }

    fn on_update(&mut self, update: Update) -> Vec<Effect> {
        if let Stage::SettingUp(_) = self.stage {
            // A conversation that is being loaded is replayed. Only what it has cost so far is news.
            if let Update::Usage { cost, .. } = update {
                self.meter.on_earlier_cost(cost);
            }
            return Vec::new();
        }
        match update {
            Update::AgentMessageChunk { content } => {
                self.prose.push_str(&content.text);
                self.on_work()
            }
            Update::ToolCall(change) => {
                let mut effects = self.on_work();
                effects.extend(self.take_prose());
                let id = change.tool_call_id.clone();
                effects.extend(self.calls.on_change(*change).into_iter().map(Effect::Record));
                effects.extend(self.gate.on_call_changed(&id, &self.calls));
                effects
            }
            Update::Usage { used, size, cost } => {
                vec![self.meter.on_usage_update(used, cost), Effect::Context { used, window: size }]
            }
            Update::Unknown => Vec::new(),
        }
    }

    fn on_permission_request(&mut self, id: Value, params: Value) -> Vec<Effect> {
        match self.stage {
            Stage::Working { .. } => self.gate.on_request(id, wire::read(params), &self.calls),
            _ => vec![gate::cancelled(&id)],
        }
    }

    fn on_news(&mut self, news: opencode::News) -> Vec<Effect> {
        match self.plugin.on_news(news) {
            Some(opencode::Event::Step(step)) => {
                let context = Effect::Context { used: step.input + step.output, window: step.window };
                vec![self.meter.on_step(&step), context]
            }
            Some(opencode::Event::Retrying(text)) => vec![notice(text)],
            Some(opencode::Event::Unavailable(why)) => self.stop(TurnEnd::Unavailable(why)),
            None => Vec::new(),
        }
    }

    /// The model has said or done something.
    fn on_work(&mut self) -> Vec<Effect> {
        let conversation = match &self.stage {
            Stage::Working { session } if !std::mem::replace(&mut self.announced, true) => {
                Some(Effect::Conversation(session.clone()))
            }
            _ => None,
        };
        conversation.into_iter().chain(self.meter.on_work()).collect()
    }

    fn take_prose(&mut self) -> Option<Effect> {
        let text = std::mem::take(&mut self.prose);
        (!text.trim().is_empty()).then_some(Effect::Record(Entry::Text { text }))
    }

    fn prompt(&mut self, text: &str, images: &[Image]) -> Option<Effect> {
        let Stage::Working { session } = &self.stage else { return None };
        let params = json!({"sessionId": session, "prompt": wire::prompt(text, images)});
        Some(self.request("session/prompt", params))
    }

    fn request(&mut self, method: &'static str, params: Value) -> Effect {
        self.requests_made += 1;
        self.unanswered.insert(self.requests_made, method);
        wire::request(self.requests_made, method, params)
    }

    fn stop(&mut self, end: TurnEnd) -> Vec<Effect> {
        match &self.stage {
            Stage::SettingUp(_) => Vec::from_iter(self.end(end)),
            Stage::Working { session } => {
                let cancel = wire::notification("session/cancel", json!({"sessionId": session}));
                self.stage = Stage::Stopping(end);
                [cancel].into_iter().chain(self.gate.cancel_all()).collect()
            }
            Stage::Stopping(_) | Stage::Ended => Vec::new(),
        }
    }

    fn end(&mut self, end: TurnEnd) -> Option<Effect> {
        self.unanswered.clear();
        let before = std::mem::replace(&mut self.stage, Stage::Ended);
        (!matches!(before, Stage::Ended)).then_some(Effect::Ended(end))
    }
}

/// `end_turn` is also said of an answer that was cut off. Whether the job is done is for `submit` to show.
fn ending(stop_reason: Option<&str>) -> TurnEnd {
    match stop_reason {
        Some("end_turn") => TurnEnd::Completed,
        Some("cancelled") => TurnEnd::Interrupted,
        reason => TurnEnd::Failed(format!("It stopped early ({}).", reason.unwrap_or("no reason given"))),
    }
}

/// The MCP servers whose tools need no permission.
fn server_names(turn: &Turn) -> impl Iterator<Item = &str> {
    [super::bridge::SERVER].into_iter().chain(turn.servers.iter().map(|server| server.name.as_str()))
}

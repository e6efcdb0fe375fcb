//! Codex, over the JSON-RPC protocol of `codex app-server`.
//!
//! The opening is a chain of calls, each made when the last is answered: initialise, find the guard, try
//! the sandbox, open the thread, start the turn.

mod failure;
mod gate;
pub mod guard;
mod items;
mod launch;
mod meter;
#[cfg(test)]
mod tests;
mod wire;

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Adapter, Effect, Launch, Turn, TurnEnd, notice, shortened};
use crate::job::Entry;
use crate::lifecycle::PermissionMode;
use gate::Gate;
use items::Item;
pub use launch::TRAITS;
use meter::Meter;
use wire::{Call, CallError, Message, Notification, TurnState};

pub struct Codex {
    turn: Turn,
    launch: Launch,
    gate: Gate,
    meter: Meter,
    stage: Stage,
    /// The setting under which Codex runs the guard.
    trust: Value,
    /// What is to be said as soon as Codex can hear it.
    unsaid: Vec<Value>,
    running_tools: BTreeSet<String>,
    /// The thread's id, until the model has answered and there is something to resume.
    unreported_thread: Option<String>,
}

enum Stage {
    Opening,
    Starting {
        thread: String,
    },
    Working(Place),
    /// We have interrupted Codex, which has yet to say what it used.
    Stopping(Place),
    Ended,
}

/// Codex's ids for the running turn.
#[derive(Clone)]
struct Place {
    thread: String,
    turn: String,
}

impl Adapter for Codex {
    fn launch(&self) -> Launch {
        self.launch.clone()
    }

    fn open(&mut self) -> Vec<Effect> {
        let client = json!({"name": "cogway", "version": env!("CARGO_PKG_VERSION")});
        let params = json!({"clientInfo": client, "capabilities": {"experimentalApi": true}});
        vec![self.meter.report(true), wire::call(Call::Initialize, params)]
    }

    fn on_line(&mut self, line: &str) -> Vec<Effect> {
        match Message::parse(line) {
            Some(Message::Reply { call, result }) => self.on_reply(call, result),
            Some(Message::Request { id, request }) => self.gate.on_request(id, request, self.stage.place()),
            Some(Message::Notification(notification)) => self.on_notification(notification),
            Some(Message::Unknown) => Vec::new(),
            None => {
                let output = Effect::Record(Entry::Output { text: shortened(line) });
                [output].into_iter().chain(wire::refuse_unreadable(line)).collect()
            }
        }
    }

    fn on_decision(&mut self, request: u32, decision: Result<(), String>) -> Vec<Effect> {
        Vec::from_iter(self.gate.on_decision(request, decision, self.stage.place()))
    }

    fn tell(&mut self, text: &str) -> Option<Vec<Effect>> {
        if matches!(self.stage, Stage::Stopping(_) | Stage::Ended) {
            return None;
        }
        self.unsaid.push(wire::text(text));
        Some(Vec::from_iter(self.steer()))
    }

    fn interrupt(&mut self) -> Option<Vec<Effect>> {
        Some(match &self.stage {
            Stage::Opening | Stage::Starting { .. } => self.end(TurnEnd::Interrupted),
            Stage::Working(place) => {
                let params = json!({"threadId": place.thread, "turnId": place.turn});
                self.stage = Stage::Stopping(place.clone());
                vec![wire::call(Call::Interrupt, params)]
            }
            Stage::Stopping(_) | Stage::Ended => Vec::new(),
        })
    }

    fn tool_running(&self) -> bool {
        !self.running_tools.is_empty()
    }
}

impl Codex {
    pub fn new(turn: Turn) -> anyhow::Result<Self> {
        Ok(Self {
            launch: launch::launch(&turn)?,
            gate: Gate::new(turn.policy.clone()),
            meter: Meter::default(),
            stage: Stage::Opening,
            trust: Value::Null,
            unsaid: [wire::text(&turn.message)]
                .into_iter()
                .chain(turn.images.iter().map(wire::image))
                .collect(),
            running_tools: BTreeSet::new(),
            unreported_thread: None,
            turn,
        })
    }

    fn on_reply(&mut self, call: Call, result: Result<Value, CallError>) -> Vec<Effect> {
        if matches!(self.stage, Stage::Ended) {
            return Vec::new();
        }
        match (call, result) {
            (Call::Initialize, Ok(_)) => vec![wire::initialized(), wire::call(Call::ListHooks, json!({}))],
            (Call::ListHooks, Ok(hooks)) => self.on_hooks(&hooks),
            (Call::TrySandbox, result) => self.on_sandbox_tried(result),
            (Call::StartThread | Call::ResumeThread, Ok(opened)) => self.start_turn(&opened["thread"]["id"]),
            (Call::ResumeThread, Err(error)) if failure::thread_is_unknown(&error) => {
                self.end(TurnEnd::UnknownConversation)
            }
            (Call::StartTurn, Ok(started)) => match TurnState::deserialize(&started["turn"]) {
                Ok(turn) => self.on_turn_started(turn),
                Err(error) => self.end(TurnEnd::Failed(format!("Codex started no turn: {error}"))),
            },
            (Call::Explain(request), _) => Vec::from_iter(self.gate.on_explained(request)),
            (Call::Steer, Err(error)) => {
                vec![notice(format!("Codex did not take that in: {}", error.message))]
            }
            // An interruption is refused only when the turn is ending anyway.
            (Call::Steer, Ok(_)) | (Call::Interrupt, _) => Vec::new(),
            (_, Err(error)) => self.end(TurnEnd::Failed(format!("Codex did not start: {}", error.message))),
        }
    }

    fn on_hooks(&mut self, hooks: &Value) -> Vec<Effect> {
        let Some(trust) = guard::trust(hooks) else {
            let why =
                "Codex is set to run no hook of cogway's, so commands that are denied could not be stopped.";
            return self.end(TurnEnd::Failed(why.to_owned()));
        };
        self.trust = trust;
        vec![match self.gate.mode() {
            PermissionMode::Sandbox => {
                let trial = json!({"command": ["true"], "sandboxPolicy": {"type": "readOnly"}});
                wire::call(Call::TrySandbox, trial)
            }
            PermissionMode::Ask | PermissionMode::Allow => self.open_thread(),
        }]
    }

    /// Left on, a sandbox that cannot start would fail every command.
    fn on_sandbox_tried(&mut self, result: Result<Value, CallError>) -> Vec<Effect> {
        let complaint = match result {
            Ok(ran) if ran["exitCode"] == 0 => return vec![self.open_thread()],
            Ok(ran) => shortened(ran["stderr"].as_str().unwrap_or_default().trim()),
            Err(error) => shortened(&error.message),
        };
        self.gate.give_up_sandbox();
        let text =
            format!("Codex's sandbox is unavailable, so commands are treated as under `ask`: {complaint}");
        vec![notice(text), self.open_thread()]
    }

    fn open_thread(&self) -> Effect {
        let mut params = launch::thread(&self.turn, self.gate.mode(), &self.trust);
        let Some(thread) = &self.turn.resume else { return wire::call(Call::StartThread, params) };
        params["threadId"] = json!(thread);
        params["excludeTurns"] = json!(true);
        wire::call(Call::ResumeThread, params)
    }

    fn start_turn(&mut self, thread: &Value) -> Vec<Effect> {
        let Some(thread) = thread.as_str() else {
            return self.end(TurnEnd::Failed("Codex opened a thread with no id.".to_owned()));
        };
        self.stage = Stage::Starting { thread: thread.to_owned() };
        self.unreported_thread = Some(thread.to_owned());
        let input = std::mem::take(&mut self.unsaid);
        let params = json!({"threadId": thread, "input": input, "effort": self.turn.agent.effort});
        vec![wire::call(Call::StartTurn, params)]
    }

    /// The reply and the notification say the same, in either order.
    fn on_turn_started(&mut self, turn: TurnState) -> Vec<Effect> {
        let Stage::Starting { thread } = &self.stage else { return Vec::new() };
        self.stage = Stage::Working(Place { thread: thread.clone(), turn: turn.id });
        Vec::from_iter(self.steer())
    }

    fn on_notification(&mut self, notification: Notification) -> Vec<Effect> {
        let is_ours = |turn: &str| self.stage.place().is_some_and(|place| place.turn == turn);
        match notification {
            Notification::TurnStarted { turn } => self.on_turn_started(turn),
            Notification::TurnCompleted { turn } if is_ours(&turn.id) => {
                self.end(failure::turn_end(turn, self.meter.limits()))
            }
            Notification::ItemStarted { item } => self.on_item_started(item),
            Notification::ItemCompleted { item } => {
                self.running_tools.remove(&item.id);
                self.gate.forget(&item);
                Vec::from_iter(item.outcome().map(Effect::Record))
            }
            Notification::TokenUsage { turn_id, token_usage } if is_ours(&turn_id) => {
                let conversation = self.unreported_thread.take().map(Effect::Conversation);
                conversation.into_iter().chain(self.meter.on_usage(token_usage)).collect()
            }
            Notification::TokenUsage { token_usage, .. } => {
                self.meter.on_earlier_usage(token_usage);
                Vec::new()
            }
            Notification::RateLimits { rate_limits } => Vec::from_iter(self.meter.on_limits(rate_limits)),
            Notification::RequestResolved { request_id } => self.gate.on_resolved(&request_id),
            Notification::HookCompleted { run } => Vec::from_iter(run.refusal().map(Effect::Record)),
            Notification::Error { error, will_retry: true } => {
                vec![notice(format!("A call to the model failed: {}", shortened(&error.message)))]
            }
            Notification::Warning { message } => vec![notice(shortened(&message))],
            Notification::TurnCompleted { .. } | Notification::Error { .. } => Vec::new(),
        }
    }

    fn on_item_started(&mut self, item: Item) -> Vec<Effect> {
        if !item.is_the_models() {
            return Vec::new();
        }
        self.gate.remember(&item);
        let call = item.call().map(Effect::Record);
        if call.is_some() {
            self.running_tools.insert(item.id);
        }
        let conversation = self.unreported_thread.take().map(Effect::Conversation);
        [conversation, self.meter.on_work(), call].into_iter().flatten().collect()
    }

    fn steer(&mut self) -> Option<Effect> {
        let place = self.stage.place().filter(|_| !self.unsaid.is_empty())?;
        Some(place.steer(Call::Steer, std::mem::take(&mut self.unsaid)))
    }

    fn end(&mut self, end: TurnEnd) -> Vec<Effect> {
        self.stage = Stage::Ended;
        self.running_tools.clear();
        vec![self.meter.close(), Effect::Ended(end)]
    }
}

impl Stage {
    fn place(&self) -> Option<&Place> {
        match self {
            Self::Working(place) | Self::Stopping(place) => Some(place),
            Self::Opening | Self::Starting { .. } | Self::Ended => None,
        }
    }
}

impl Place {
    fn steer(&self, call: Call, input: Vec<Value>) -> Effect {
        wire::call(call, json!({"threadId": self.thread, "expectedTurnId": self.turn, "input": input}))
    }
}

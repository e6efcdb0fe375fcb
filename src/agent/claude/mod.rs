//! Claude Code, over its stream-json protocol.
//!
//! One of our turns may be several of Claude's, each with a `result`: a `tell` can start another, and so
//! does each background task when it finishes. Ours ends when Claude goes idle with nothing left to wake it.

mod gate;
mod launch;
mod litter;
mod meter;
#[cfg(test)]
mod tests;
mod tools;
mod wire;

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::json;

use super::bridge::SERVER;
use super::{Adapter, Effect, Image, Launch, Turn, TurnEnd, notice, shortened};
use crate::job::Entry;
use crate::lifecycle::Unavailable;
use gate::Gate;
pub use launch::TRAITS;
pub use litter::remove_litter;
use meter::Meter;
use wire::{Assistant, BackgroundTask, Block, Event, Stream, System, TurnResult};

/// One retry lets Claude Code refresh a token. It would go on to ten, over three minutes.
const LOGIN_RETRIES: u32 = 1;

const WINDOW_QUERY: &str = "window";

pub struct Claude {
    launch: Launch,
    message: String,
    images: Vec<Image>,
    gate: Gate,
    meter: Meter,
    stage: Stage,
    conversation: Option<String>,
    /// The ids of our messages that Claude has not finished with.
    unanswered: BTreeSet<String>,
    running_tools: BTreeSet<String>,
    background: Vec<BackgroundTask>,
    /// The kind of error with which the latest call to the model failed.
    model_error: Option<String>,
    limit_resets_at: Option<Timestamp>,
    /// The size of the model's context, once Claude has said.
    window: Option<u64>,
}

#[derive(PartialEq)]
enum Stage {
    /// Claude has not said whether it is busy, and some versions never do.
    Starting,
    Working,
    /// Claude is idle, and a background task or a message of ours will wake it.
    Waiting,
    /// We have interrupted Claude, and end this way once it has stated its cost.
    Stopping(TurnEnd),
    Ended,
}

impl Adapter for Claude {
    fn launch(&self) -> Launch {
        self.launch.clone()
    }

    fn open(&mut self) -> Vec<Effect> {
        let (message, images) = (std::mem::take(&mut self.message), std::mem::take(&mut self.images));
        let mut effects = self.gate.open();
        effects.extend(self.meter.open());
        effects
            .push(wire::request(WINDOW_QUERY, json!({"subtype": "get_context_usage", "detail": "summary"})));
        effects.push(self.say(&message, &images));
        effects
    }

    fn on_line(&mut self, line: &str) -> Vec<Effect> {
        match serde_json::from_str(line) {
            Ok(event) => self.on_event(event),
            Err(error) => {
                let is_json = error.is_data() && line.starts_with('{');
                let output = (!is_json).then(|| Effect::Record(Entry::Output { text: shortened(line) }));
                output.into_iter().chain(self.gate.on_unreadable(line)).collect()
            }
        }
    }

    fn on_decision(&mut self, request: u32, decision: Result<(), String>) -> Vec<Effect> {
        Vec::from_iter(self.gate.on_decision(request, decision))
    }

    fn tell(&mut self, text: &str) -> Option<Vec<Effect>> {
        let listening = !matches!(self.stage, Stage::Stopping(_) | Stage::Ended);
        listening.then(|| vec![self.say(text, &[])])
    }

    fn interrupt(&mut self) -> Option<Vec<Effect>> {
        Some(self.stop(TurnEnd::Interrupted))
    }

    fn tool_running(&self) -> bool {
        !self.running_tools.is_empty() || !self.background.is_empty()
    }
}

impl Claude {
    pub fn new(turn: Turn) -> anyhow::Result<Self> {
        Ok(Self {
            launch: launch::launch(&turn)?,
            message: turn.message,
            images: turn.images,
            gate: Gate::new(turn.policy, turn.sandbox.network),
            meter: Meter::new(),
            stage: Stage::Starting,
            conversation: None,
            unanswered: BTreeSet::new(),
            running_tools: BTreeSet::new(),
            background: Vec::new(),
            model_error: None,
            limit_resets_at: None,
            window: None,
        })
    }

    fn on_event(&mut self, event: Event) -> Vec<Effect> {
        match event {
            Event::Assistant(assistant) => return self.on_assistant(assistant),
            Event::User { message } => return self.on_tool_results(message.content.into_blocks()),
            Event::Stream { event: Stream::MessageStop } => return Vec::from_iter(self.poll_cost()),
            Event::Stream { event } => return Vec::from_iter(self.meter.on_stream(&event)),
            Event::System(system) => return self.on_system(system),
            Event::Result(result) => return self.on_result(result),
            Event::ControlRequest { request_id, request } => {
                return self.gate.on_request(request_id, request);
            }
            Event::ControlCancelRequest { request_id } => return self.gate.on_cancel(&request_id),
            Event::ControlResponse { response } if response.request_id == WINDOW_QUERY => {
                self.window = response.response["maxTokens"].as_u64();
            }
            Event::ControlResponse { response } => {
                return Vec::from_iter(
                    self.meter.on_response(&response).or_else(|| self.gate.on_response(response)),
                );
            }
            Event::CommandLifecycle { command_uuid, state } if state != "queued" && state != "started" => {
                self.unanswered.remove(&command_uuid);
            }
            Event::RateLimit { rate_limit_info: limit } => {
                let seconds = limit.resets_at.filter(|_| limit.status == "rejected");
                self.limit_resets_at = seconds.and_then(|seconds| Timestamp::from_second(seconds).ok());
                return Vec::from_iter(limit.quota().map(Effect::Quota));
            }
            Event::CommandLifecycle { .. } | Event::Unknown => {}
        }
        Vec::new()
    }

    fn on_assistant(&mut self, assistant: Assistant) -> Vec<Effect> {
        let Assistant { message, session_id, parent_tool_use_id, error } = assistant;
        if parent_tool_use_id.is_none() {
            self.model_error.clone_from(&error);
        }
        if error.is_some() {
            return vec![notice(message.content.into_text())];
        }
        let mut effects = Vec::from_iter(self.meter.on_work());
        if let (Some(usage), Some(window), None) = (&message.usage, self.window, &parent_tool_use_id) {
            effects.push(Effect::Context { used: usage.context(), window });
        }
        // A subagent's responses are not streamed.
        effects.extend(parent_tool_use_id.and_then(|_| self.poll_cost()));
        // The id is known from the start, but there is nothing to resume until the model has answered.
        if self.conversation.as_ref() != Some(&session_id) {
            self.conversation = Some(session_id.clone());
            effects.push(Effect::Conversation(session_id));
        }
        for block in message.content.into_blocks() {
            match block {
                Block::Text { text } => effects.push(Effect::Record(Entry::Text { text })),
                Block::ToolUse { id, name, input } => {
                    self.running_tools.insert(id);
                    effects.push(Effect::Record(tools::call_entry(&name, &input)));
                }
                Block::ToolResult { .. } | Block::Unknown => {}
            }
        }
        effects
    }

    fn on_tool_results(&mut self, blocks: Vec<Block>) -> Vec<Effect> {
        let record = |block| {
            let Block::ToolResult { tool_use_id, content, is_error } = block else { return None };
            self.running_tools.remove(&tool_use_id);
            let text = shortened(&content.map(wire::Content::into_text).unwrap_or_default());
            Some(Effect::Record(Entry::ToolResult { text, failed: is_error }))
        };
        blocks.into_iter().filter_map(record).collect()
    }

    fn on_system(&mut self, system: System) -> Vec<Effect> {
        match system {
            System::Init { mcp_servers } => match mcp_servers.iter().find(|server| server.name == SERVER) {
                Some(server) if server.status != "failed" => Vec::new(),
                _ => self.stop(TurnEnd::Failed(
                    "Claude Code did not start cogway's MCP server, so the agent could hand nothing in."
                        .to_owned(),
                )),
            },
            System::SessionStateChanged { state } if state == "idle" => Vec::from_iter(self.on_idle()),
            System::SessionStateChanged { .. } => {
                if matches!(self.stage, Stage::Starting | Stage::Waiting) {
                    self.stage = Stage::Working;
                }
                Vec::new()
            }
            System::BackgroundTasksChanged { tasks } => {
                self.background = tasks.into_iter().filter(|task| !task.ambient).collect();
                Vec::new()
            }
            System::ApiRetry { attempt, error }
                if error == "authentication_failed" && attempt > LOGIN_RETRIES =>
            {
                let message = "The model service refused Claude Code's login or API key.".to_owned();
                self.stop(TurnEnd::Unavailable(Unavailable::LoggedOut { message }))
            }
            System::ApiRetry { attempt, error } => {
                vec![notice(format!("A call to the model failed ({error}). This is retry {attempt}."))]
            }
            System::CompactBoundary => {
                vec![notice("The conversation was summarised to make room.".to_owned())]
            }
            System::Informational { content, tag } => {
                let broken = tag.as_deref() == Some("sandbox_commands_refused");
                [notice(content)]
                    .into_iter()
                    .chain(broken.then(|| self.gate.give_up_sandbox()).flatten())
                    .collect()
            }
            System::Unknown => Vec::new(),
        }
    }

    fn on_result(&mut self, result: TurnResult) -> Vec<Effect> {
        self.running_tools.clear();
        self.unanswered.retain(|uuid| !result.user_message_uuids.contains(uuid));
        let subagent_running = self.background.iter().any(|task| task.task_type != "local_bash");
        let usage = self.meter.on_result(&result, subagent_running);
        let ended = match (&self.stage, self.failure(result)) {
            (Stage::Stopping(end), _) => self.end(end.clone()),
            (_, Some(failure)) => self.end(failure),
            (Stage::Starting, None) if self.nothing_left() => self.end(TurnEnd::Completed),
            (_, None) => None,
        };
        [usage].into_iter().chain(ended).collect()
    }

    fn on_idle(&mut self) -> Option<Effect> {
        match &self.stage {
            Stage::Stopping(end) => self.end(end.clone()),
            Stage::Working if self.nothing_left() => self.end(TurnEnd::Completed),
            Stage::Working => {
                self.stage = Stage::Waiting;
                None
            }
            Stage::Starting | Stage::Waiting | Stage::Ended => None,
        }
    }

    /// Goes by the protocol's own fields. The text, which may be the model's, is only passed on.
    fn failure(&self, result: TurnResult) -> Option<TurnEnd> {
        if result.startup_failure_reason.as_deref() == Some("resume_target_not_found") {
            return Some(TurnEnd::UnknownConversation);
        }
        if result.subtype == "error_max_budget_usd" {
            return Some(TurnEnd::OutOfBudget);
        }
        if !result.is_error {
            let reason = result.terminal_reason.filter(|reason| reason != "completed")?;
            return Some(TurnEnd::Failed(format!("Claude Code stopped early ({reason}).")));
        }
        let message = shortened(&result.result.unwrap_or_else(|| result.errors.join("\n")));
        Some(TurnEnd::Unavailable(match self.model_error.as_deref() {
            Some("rate_limit") => Unavailable::UsageLimit { resets_at: self.limit_resets_at },
            Some("server_error" | "overloaded") => Unavailable::Outage { message },
            Some("billing_error" | "account_on_hold") => Unavailable::Billing { message },
            Some(
                "authentication_failed"
                | "oauth_org_not_allowed"
                | "verification_required"
                | "cloud_credential_error",
            ) => Unavailable::LoggedOut { message },
            _ => return Some(TurnEnd::Failed(format!("Claude Code failed: {message}"))),
        }))
    }

    fn poll_cost(&self) -> Option<Effect> {
        (self.stage != Stage::Ended).then(|| self.meter.poll())
    }

    fn nothing_left(&self) -> bool {
        self.unanswered.is_empty() && self.background.is_empty()
    }

    fn say(&mut self, text: &str, images: &[Image]) -> Effect {
        let uuid = uuid::Uuid::new_v4().to_string();
        let message = wire::user_message(&uuid, text, images);
        self.unanswered.insert(uuid);
        message
    }

    fn stop(&mut self, end: TurnEnd) -> Vec<Effect> {
        let interrupt = wire::request("interrupt", json!({"subtype": "interrupt", "cancel_queued": true}));
        match self.stage {
            Stage::Stopping(_) | Stage::Ended => Vec::new(),
            Stage::Waiting if self.unanswered.is_empty() => {
                [interrupt].into_iter().chain(self.end(end)).collect()
            }
            Stage::Starting | Stage::Working | Stage::Waiting => {
                self.stage = Stage::Stopping(end);
                vec![interrupt]
            }
        }
    }

    fn end(&mut self, end: TurnEnd) -> Option<Effect> {
        (std::mem::replace(&mut self.stage, Stage::Ended) != Stage::Ended).then_some(Effect::Ended(end))
    }
}

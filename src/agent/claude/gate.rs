//! Applies the permission rules to Claude Code's tool calls.
//!
//! A call passes two points. A hook sees every call and only ever denies, so that neither the sandbox nor
//! an allow rule lets a denied command through. Claude Code then applies the user's own rules, and
//! prompts for what they leave open.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::tools;
use super::wire::{self, HookInput, Prompt, Request, Response};
use crate::agent::Effect;
use crate::agent::rules::{Action, Ruling, judge};
use crate::job::{Entry, Policy};
use crate::lifecycle::PermissionMode;

const SANDBOX_QUERY: &str = "sandbox";

pub struct Gate {
    policy: Policy,
    /// Whether sandboxed commands may reach any host.
    network: bool,
    /// What Claude Code last said of its sandbox.
    sandbox: Option<Sandbox>,
    requests_made: u32,
    /// Claude Code's id for each request that a person has yet to decide.
    waiting: BTreeMap<u32, String>,
}

#[derive(Default, Deserialize)]
struct Sandbox {
    enabled: bool,
    /// Patterns of commands that the user lets run outside it.
    excluded_commands: Vec<String>,
    /// Whether the user lets any command run outside it.
    unsandboxed_fallback: bool,
    unavailable_reason: Option<String>,
}

impl Gate {
    pub fn new(policy: Policy, network: bool) -> Self {
        Self { policy, network, sandbox: None, requests_made: 0, waiting: BTreeMap::new() }
    }

    pub fn open(&self) -> Vec<Effect> {
        let hooks = json!({"PreToolUse": [{"hookCallbackIds": ["gate"]}]});
        let initialize = wire::request("initialize", json!({"subtype": "initialize", "hooks": hooks}));
        [initialize].into_iter().chain(self.query_sandbox()).collect()
    }

    pub fn on_request(&mut self, id: String, request: Request) -> Vec<Effect> {
        match request {
            Request::HookCallback { input } => self.on_hook(&id, &input),
            Request::CanUseTool(prompt) => vec![self.on_prompt(id, &prompt)],
            Request::Unknown => {
                vec![wire::error_response(&id, "cogway does not answer this kind of request.")]
            }
        }
    }

    /// Denies a request that was cut short or is malformed. Claude Code would wait for its answer for ever.
    pub fn on_unreadable(&self, line: &str) -> Option<Effect> {
        const REASON: &str = "This call is too large or malformed to be checked. Do it in smaller steps.";
        let (id, rest) = line.strip_prefix(r#"{"type":"control_request","request_id":""#)?.split_once('"')?;
        let is_hook = rest.contains(r#""subtype":"hook_callback""#);
        Some(if is_hook { hook_denial(id, REASON) } else { answer(id, Err(REASON.to_owned())) })
    }

    pub fn on_cancel(&mut self, id: &str) -> Vec<Effect> {
        let cancelled = self.waiting.extract_if(.., |_, waiting| waiting == id);
        cancelled.map(|(request, _)| Effect::Withdraw { request }).collect()
    }

    pub fn on_decision(&mut self, request: u32, decision: Result<(), String>) -> Option<Effect> {
        Some(answer(&self.waiting.remove(&request)?, decision))
    }

    pub fn on_response(&mut self, response: Response) -> Option<Effect> {
        if response.request_id != SANDBOX_QUERY {
            return None;
        }
        // A version that cannot say is taken to have no sandbox.
        let sandbox = Sandbox::deserialize(response.response).unwrap_or_default();
        let first_report = self.sandbox.is_none();
        let reason = self.sandbox.insert(sandbox).unavailable_reason.as_ref().filter(|_| first_report)?;
        let text =
            format!("Claude Code's sandbox is unavailable, so commands are treated as under `ask`: {reason}");
        Some(Effect::Record(Entry::Notice { text }))
    }

    /// A sandbox that is installed may still be unable to start, as in most containers. Left on, it would
    /// fail every command, so the rest of the turn goes as under `ask`.
    pub fn give_up_sandbox(&mut self) -> Option<Effect> {
        self.sandbox.as_ref().filter(|sandbox| sandbox.unsandboxed_fallback)?;
        self.policy.mode = PermissionMode::Ask;
        let settings = json!({"sandbox": {"enabled": false}});
        Some(wire::request("unsandbox", json!({"subtype": "apply_flag_settings", "settings": settings})))
    }

    fn on_hook(&self, id: &str, call: &HookInput) -> Vec<Effect> {
        let action = tools::action(&call.tool_name, &call.tool_input);
        if let Some(Ruling::Deny(reason)) = action.as_ref().map(|action| judge(&self.policy, action)) {
            return vec![hook_denial(id, &reason)];
        }
        // A sandbox can drop out after the start, as when the user edits their settings.
        let query = self.query_sandbox().filter(|_| matches!(action, Some(Action::Command(_))));
        query.into_iter().chain([wire::response(id, json!({}))]).collect()
    }

    fn on_prompt(&mut self, id: String, prompt: &Prompt) -> Effect {
        let action = match tools::action(&prompt.tool_name, &prompt.input) {
            Some(Action::Command(line)) if self.confines(prompt, &line) => Action::Sandboxed(line),
            Some(action) => action,
            None => return answer(&id, Ok(())),
        };
        match judge(&self.policy, &action) {
            Ruling::Allow => answer(&id, Ok(())),
            Ruling::Deny(reason) => answer(&id, Err(reason)),
            Ruling::Ask if self.network && prompt.tool_name == tools::NETWORK => answer(&id, Ok(())),
            Ruling::Ask => {
                self.requests_made += 1;
                self.waiting.insert(self.requests_made, id);
                Effect::Ask { request: self.requests_made, permission: action.permission() }
            }
        }
    }

    /// Claude Code prompts even for a sandboxed command when it cannot analyse it, as with most loops.
    fn confines(&self, prompt: &Prompt, line: &str) -> bool {
        let may_exclude =
            |pattern: &String| line.contains(pattern.split([' ', ':', '*']).next().unwrap_or(""));
        let holds = |sandbox: &Sandbox| sandbox.enabled && !sandbox.excluded_commands.iter().any(may_exclude);
        self.sandbox.as_ref().is_some_and(holds)
            && matches!(prompt.input["dangerouslyDisableSandbox"], Value::Null | Value::Bool(false))
            && prompt.decision_reason_type.as_deref() == Some("other")
            && prompt.matched_ask_rule.is_none()
    }

    fn query_sandbox(&self) -> Option<Effect> {
        let wanted = self.policy.mode == PermissionMode::Sandbox;
        wanted.then(|| wire::request(SANDBOX_QUERY, json!({"subtype": "get_sandbox_dialog"})))
    }
}

/// Never takes up the prompt's suggestions, which would write rules into the user's checkout.
fn answer(id: &str, decision: Result<(), String>) -> Effect {
    match decision {
        Ok(()) => wire::response(id, json!({"behavior": "allow"})),
        Err(reason) => wire::response(id, json!({"behavior": "deny", "message": reason})),
    }
}

fn hook_denial(id: &str, reason: &str) -> Effect {
    let output = json!({"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason});
    wire::response(id, json!({"hookSpecificOutput": output}))
}

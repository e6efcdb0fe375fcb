//! Applies the permission rules to what the agent asks about. No agent here has a sandbox, so nothing is
//! judged as confined.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Program;
use super::calls::Calls;
use super::wire::{self, PermissionOption, PermissionRequest};
use crate::agent::Effect;
use crate::agent::rules::{Action, Ruling, first_denial, judge};
use crate::job::Policy;
use crate::lifecycle::Permission;

pub struct Gate {
    program: Program,
    policy: Policy,
    requests_made: u32,
    /// The requests on which a person has yet to decide, each with what they were asked.
    waiting: BTreeMap<u32, (Request, Permission)>,
    /// What a person has allowed, by call. OpenCode asks twice about one that reaches outside the worktree.
    allowed: Vec<(String, Permission)>,
    /// Denials whose reasons the model has not heard, by call.
    unexplained: Vec<(String, String)>,
}

struct Request {
    id: Value,
    call: String,
    options: Vec<PermissionOption>,
    actions: Vec<Action>,
}

impl Gate {
    pub fn new(program: Program, policy: Policy) -> Self {
        let (waiting, allowed, unexplained) = Default::default();
        Self { program, policy, requests_made: 0, waiting, allowed, unexplained }
    }

    pub fn on_request(&mut self, id: Value, asked: PermissionRequest, calls: &Calls) -> Vec<Effect> {
        let PermissionRequest { tool_call, options } = asked;
        if options.is_empty() {
            return vec![cancelled(&id)];
        }
        let actions = calls.actions(&tool_call, &self.policy.worktree);
        vec![self.settle(Request { id, call: tool_call.tool_call_id, options, actions })]
    }

    pub fn on_decision(&mut self, number: u32, decision: Result<(), String>) -> Vec<Effect> {
        let Some((request, permission)) = self.waiting.remove(&number) else { return Vec::new() };
        vec![match decision {
            Ok(()) => {
                self.allowed.push((request.call.clone(), permission));
                self.settle(request)
            }
            Err(reason) => self.deny(request, &reason),
        }]
    }

    pub fn on_call_changed(&mut self, call: &str, calls: &Calls) -> Vec<Effect> {
        // A denial ends OpenCode's turn. An agent that goes on to another call has found its own way.
        if self.program != Program::Opencode {
            self.unexplained.retain(|(denied, _)| denied == call);
        }
        if calls.is_running(call) {
            return Vec::new();
        }
        self.allowed.retain(|(allowed, _)| allowed != call);
        self.cancel(|request| request.call == call)
    }

    /// An agent does not stop until each of its requests has an answer.
    pub fn cancel_all(&mut self) -> Vec<Effect> {
        self.cancel(|_| true)
    }

    /// A message for a model that has ended its turn without knowing why it was denied something.
    pub fn take_unexplained(&mut self) -> Option<String> {
        let denials: Vec<_> = self.unexplained.drain(..).map(|(_, denial)| denial).collect();
        (!denials.is_empty()).then(|| format!("{}\n\nGo on with the job.", denials.join("\n\n")))
    }

    /// Answers, or asks a person about the first action that is still open. A denial wins over both.
    fn settle(&mut self, request: Request) -> Effect {
        if let Some(reason) = first_denial(&self.policy, &request.actions) {
            return self.deny(request, &reason);
        }
        let asked = request.actions.iter().filter(|action| judge(&self.policy, action) == Ruling::Ask);
        let open = asked
            .map(Action::permission)
            .find(|permission| !self.allowed.contains(&(request.call.clone(), permission.clone())));
        let Some(permission) = open else { return request.select("allow_once") };
        self.requests_made += 1;
        self.waiting.insert(self.requests_made, (request, permission.clone()));
        Effect::Ask { request: self.requests_made, permission }
    }

    fn deny(&mut self, request: Request, reason: &str) -> Effect {
        // Gemini CLI fails the call with an error's text, if the error is nothing but a text.
        if self.program == Program::Gemini {
            return wire::error(&request.id, json!(reason));
        }
        let details: Vec<_> = request.actions.iter().map(|action| action.permission().detail).collect();
        let denial = format!("This was denied: {}\n{reason}", details.join(", "));
        self.unexplained.push((request.call.clone(), denial));
        request.select("reject_once")
    }

    fn cancel(&mut self, is_meant: impl Fn(&Request) -> bool) -> Vec<Effect> {
        let ended = self.waiting.extract_if(.., |_, (request, _)| is_meant(request));
        ended.flat_map(|(request, (asked, _))| [cancelled(&asked.id), Effect::Withdraw { request }]).collect()
    }
}

impl Request {
    /// Never one of the `always` options, which would write a rule into the user's settings.
    fn select(&self, kind: &str) -> Effect {
        let Some(option) = self.options.iter().find(|option| option.kind == kind) else {
            return cancelled(&self.id);
        };
        wire::result(&self.id, json!({"outcome": {"outcome": "selected", "optionId": option.option_id}}))
    }
}

pub fn cancelled(id: &Value) -> Effect {
    wire::result(id, json!({"outcome": {"outcome": "cancelled"}}))
}

//! Applies the permission rules to Codex's requests for approval.
//!
//! With its sandbox Codex asks only before leaving it, and without it before every command and edit.
//! Either way, nothing confines what is approved here.

use std::collections::{BTreeMap, VecDeque};

use serde_json::{Value, json};

use super::Place;
use super::items::{self, Item};
use super::wire::{self, Call, CommandRequest, Request};
use crate::agent::Effect;
use crate::agent::rules::{Action, Ruling, first_denial, judge};
use crate::job::Policy;
use crate::lifecycle::{Permission, PermissionMode};

/// Codex asks about `rm -f` even inside its sandbox, in the very form in which it asks to leave the sandbox
/// when the model gives no reason. The model can mend either without a person.
const UNJUSTIFIED: &str = "Remove files with `rm` or `rm -r`, without `-f`. \
                           If the command has to leave the sandbox, ask again with a `justification`.";

pub struct Gate {
    policy: Policy,
    /// What each edit under way would do. A request names only its item.
    edits: BTreeMap<String, Vec<Action>>,
    requests_made: u32,
    /// Approvals whose first action a person has yet to decide.
    waiting: BTreeMap<u32, Approval>,
    refusals_made: u32,
    /// Approvals that are declined as soon as the model has been told why.
    refused: BTreeMap<u32, Approval>,
}

/// A request of Codex's that has no answer yet.
struct Approval {
    id: Value,
    /// The name of the answer's one field.
    field: &'static str,
    /// What is still to be allowed. One edit may touch many files.
    actions: VecDeque<Action>,
}

impl Gate {
    pub fn new(policy: Policy) -> Self {
        Self {
            policy,
            edits: BTreeMap::new(),
            requests_made: 0,
            waiting: BTreeMap::new(),
            refusals_made: 0,
            refused: BTreeMap::new(),
        }
    }

    pub fn mode(&self) -> PermissionMode {
        self.policy.mode
    }

    pub fn give_up_sandbox(&mut self) {
        self.policy.mode = PermissionMode::Ask;
    }

    pub fn remember(&mut self, item: &Item) {
        let writes: Vec<_> = item.written().cloned().map(Action::Write).collect();
        if !writes.is_empty() {
            self.edits.insert(item.id.clone(), writes);
        }
    }

    pub fn forget(&mut self, item: &Item) {
        self.edits.remove(&item.id);
    }

    pub fn on_request(&mut self, id: Value, request: Option<Request>, place: Option<&Place>) -> Vec<Effect> {
        let approval =
            |field, actions: Vec<Action>| Approval { id: id.clone(), field, actions: actions.into() };
        let effect = match request {
            Some(Request::Command(request)) => self.command(&request).map(|action| {
                let unjustified = self.policy.mode == PermissionMode::Sandbox
                    && request.reason.is_none()
                    && matches!(action, Action::Command(_))
                    && judge(&self.policy, &action) == Ruling::Ask;
                let approval = approval("decision", vec![action]);
                if unjustified {
                    self.refuse(approval, UNJUSTIFIED, place)
                } else {
                    self.settle(approval, place)
                }
            }),
            Some(Request::FileChange { item_id }) => self
                .edits
                .get(&item_id)
                .cloned()
                .map(|writes| self.settle(approval("decision", writes), place)),
            // A tool of a server in Codex's own settings. A server's own questions have nobody to answer them.
            Some(Request::Elicitation { server_name, message, meta })
                if meta["codex_approval_kind"] == "mcp_tool_call" =>
            {
                let call =
                    Permission { tool: server_name, detail: format!("{message} {}", meta["tool_params"]) };
                Some(self.settle(approval("action", vec![Action::Other(call)]), place))
            }
            Some(Request::Elicitation { .. }) | None => None,
        };
        vec![effect.unwrap_or_else(|| wire::unsupported(&id))]
    }

    pub fn on_decision(
        &mut self,
        request: u32,
        decision: Result<(), String>,
        place: Option<&Place>,
    ) -> Option<Effect> {
        let mut approval = self.waiting.remove(&request)?;
        Some(match decision {
            Ok(()) => {
                approval.actions.pop_front();
                self.settle(approval, place)
            }
            Err(reason) => self.refuse(approval, &reason, place),
        })
    }

    pub fn on_explained(&mut self, refusal: u32) -> Option<Effect> {
        Some(self.refused.remove(&refusal)?.answer("decline"))
    }

    pub fn on_resolved(&mut self, id: &Value) -> Vec<Effect> {
        let resolved = self.waiting.extract_if(.., |_, approval| approval.id == *id);
        resolved.map(|(request, _)| Effect::Withdraw { request }).collect()
    }

    /// Goes as far through the approval's actions as the rules can by themselves.
    fn settle(&mut self, mut approval: Approval, place: Option<&Place>) -> Effect {
        if let Some(reason) = first_denial(&self.policy, &approval.actions) {
            return self.refuse(approval, &reason, place);
        }
        while let Some(action) = approval.actions.front() {
            match judge(&self.policy, action) {
                Ruling::Allow => approval.actions.pop_front(),
                Ruling::Deny(reason) => return self.refuse(approval, &reason, place),
                Ruling::Ask => {
                    let permission = action.permission();
                    self.requests_made += 1;
                    self.waiting.insert(self.requests_made, approval);
                    return Effect::Ask { request: self.requests_made, permission };
                }
            };
        }
        approval.answer("accept")
    }

    /// A refusal has no room for a reason, so that goes ahead as a message, which the model reads with it.
    fn refuse(&mut self, approval: Approval, reason: &str, place: Option<&Place>) -> Effect {
        let Some(place) = place else { return approval.answer("decline") };
        self.refusals_made += 1;
        self.refused.insert(self.refusals_made, approval);
        place
            .steer(Call::Explain(self.refusals_made), vec![wire::text(&format!("That was denied. {reason}"))])
    }

    fn command(&self, request: &CommandRequest) -> Option<Action> {
        let other = |tool: &str, detail: &str| {
            Some(Action::Other(Permission { tool: tool.to_owned(), detail: detail.to_owned() }))
        };
        if let Some(destination) = &request.network_approval_context {
            return other("network", &destination.host);
        }
        let command = request.command.as_ref()?;
        if request.kind.as_ref().is_some_and(|kind| kind != "command") {
            return other("input", command);
        }
        let worktree = &self.policy.worktree;
        // The model may name a shell, and one from the worktree could be anything.
        let script = items::unwrapped(command)
            .filter(|(shell, _)| shell.is_absolute() && !shell.starts_with(worktree))
            .map_or_else(|| command.clone(), |(_, script)| script);
        Some(Action::command_in(worktree, request.cwd.as_deref(), script))
    }
}

impl Approval {
    fn answer(&self, answer: &str) -> Effect {
        wire::reply(&self.id, json!({self.field: answer}))
    }
}

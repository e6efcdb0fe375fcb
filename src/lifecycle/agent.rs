//! An agent as the machine knows it: a program, and how it is to be used.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{AgentKind, ContextMode, Prices, Role};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Agent {
    pub name: String,
    pub kind: AgentKind,
    /// The program and its first arguments. Never empty.
    pub command: Vec<String>,
    pub model: Option<String>,
    /// The model for small roles, where `model` leaves the choice open.
    pub small_model: Option<String>,
    /// How hard to think, in the agent's own words for it.
    pub effort: Option<String>,
    pub context: ContextMode,
    /// For an agent that reports tokens and no dollars.
    pub prices: Option<Prices>,
    /// The percentage of a subscription's quota that the user keeps for themselves.
    pub keep_quota: u8,
}

impl Agent {
    pub fn new(name: &str, kind: AgentKind, command: Vec<String>) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            command,
            model: None,
            small_model: None,
            effort: None,
            context: ContextMode::Fresh,
            prices: None,
            keep_quota: 0,
        }
    }

    pub(super) fn in_role(&self, role: Role) -> Self {
        let small = self.small_model.as_ref().filter(|_| role.is_small());
        Self { model: self.model.as_ref().or(small).cloned(), ..self.clone() }
    }
}

/// What commands inside an agent's sandbox may reach beyond the worktree.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sandbox {
    pub writable: Vec<PathBuf>,
    pub network: bool,
}

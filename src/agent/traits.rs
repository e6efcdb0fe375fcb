//! What there is to know about each kind of agent program, beside its protocol.

use crate::lifecycle::{Agent, AgentKind};
use crate::process::Environment;

pub struct Traits {
    /// Files and folders of a checkout that hold a user's set-up, which the program looks for only where
    /// it runs. A worktree needs a copy of whatever in them git does not track.
    pub local_files: &'static [&'static str],
    /// The version that the real-client tests run. The program says its own when given `--version`.
    pub tested_version: Option<&'static str>,
    /// How to tell whether there are credentials, without calling a model.
    pub login: Login,
    /// Who pays in an environment, as a sentence. An inherited key can silently override a subscription.
    pub billing: fn(&Environment) -> Option<String>,
    /// Commands that all pass where the agent's sandbox works, or none if it has no sandbox.
    pub sandbox_probes: fn(&Agent) -> Vec<Vec<String>>,
    /// The command that opens a conversation in the agent's own interactive program.
    pub interactive: fn(&Agent, &str) -> Option<Vec<String>>,
}

pub enum Login {
    Unknown,
    /// The program itself, given these arguments, passes when it is logged in.
    Probe(&'static [&'static str]),
}

impl Traits {
    /// Of a program about which nothing is known.
    pub const UNKNOWN: Self = Self {
        local_files: &[],
        tested_version: None,
        login: Login::Unknown,
        billing: |_| None,
        sandbox_probes: |_| vec![],
        interactive: |_, _| None,
    };
}

pub fn traits(kind: AgentKind) -> &'static Traits {
    match kind {
        AgentKind::Claude => &super::claude::TRAITS,
        AgentKind::Codex => &super::codex::TRAITS,
        AgentKind::Command => &Traits::UNKNOWN,
        AgentKind::Acp => &Traits::UNKNOWN,
        AgentKind::Opencode => &super::acp::OPENCODE,
        AgentKind::Gemini => &super::acp::GEMINI,
    }
}

//! Agents' protocols, the tools that they call back with, and the rules on what they may do.
//!
//! An adapter only translates. It does no I/O: the runner owns the process, the clocks and the limits.

pub mod bridge;
mod claude;
mod command;
pub mod rules;

use std::path::Path;

use crate::job::{Entry, Policy};
use crate::lifecycle::{Agent, AgentKind, Permission, Unavailable, Usage, Usd};
use crate::process::Environment;
pub use claude::TESTED_VERSION as TESTED_CLAUDE;

/// The adapter for the protocol of the turn's agent.
pub fn adapter(turn: Turn) -> anyhow::Result<Box<dyn Adapter>> {
    Ok(match turn.agent.kind {
        AgentKind::Claude => Box::new(claude::Claude::new(turn)?),
        AgentKind::Command => Box::new(command::Command::new(turn)),
    })
}

/// Files and folders of a checkout that hold a user's set-up for an agent, which looks for them only
/// where it runs. A worktree needs a copy of whatever in them git does not track.
pub fn local_files(kind: AgentKind) -> &'static [&'static str] {
    match kind {
        AgentKind::Claude => claude::LOCAL_FILES,
        AgentKind::Command => &[],
    }
}

/// Removes what an agent that was killed leaves lying in its worktree and in the repository's common git
/// folder. Call it once the job's processes are gone, and before a checkpoint.
pub fn remove_litter(kind: AgentKind, worktree: &Path, git_dir: &Path) -> anyhow::Result<()> {
    match kind {
        AgentKind::Claude => claude::remove_litter(worktree, git_dir),
        AgentKind::Command => Ok(()),
    }
}

/// Who pays for an agent's work in `env`. An inherited key silently overrides a subscription.
pub fn billing(kind: AgentKind, env: &Environment) -> Option<String> {
    (kind == AgentKind::Claude).then(|| format!("Claude Code bills {}", claude::payer(env)))
}

/// The command that opens a conversation in the agent's own interactive program, if it has one.
pub fn interactive(agent: &Agent, conversation: &str) -> Option<Vec<String>> {
    match agent.kind {
        AgentKind::Claude => Some(claude::command_line(agent, Some(conversation))),
        AgentKind::Command => None,
    }
}

/// One turn for an agent to take.
#[derive(Clone, Debug)]
pub struct Turn {
    pub agent: Agent,
    /// The whole prompt, or the next message when `resume` is set.
    pub message: String,
    /// The conversation to continue.
    pub resume: Option<String>,
    /// Image files to show with the message.
    pub images: Vec<Image>,
    pub policy: Policy,
    /// The most that this turn may spend.
    pub budget: Usd,
    /// The command line of the MCP server that offers `submit`, `ask_human` and `note`.
    pub bridge: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Image {
    pub media_type: String,
    pub base64: String,
}

/// How to start an agent's program.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Launch {
    /// The program and all of its arguments.
    pub command: Vec<String>,
    pub env: Vec<(String, String)>,
}

/// Speaks one agent protocol for one turn. The runner calls `launch`, then `open`, then the rest as
/// things happen, and carries out the effects in order.
pub trait Adapter {
    fn launch(&self) -> Launch;
    /// The process has started.
    fn open(&mut self) -> Vec<Effect>;
    /// A line of the process's standard output. It may be cut short, or not of the protocol at all.
    fn on_line(&mut self, line: &str) -> Vec<Effect>;
    /// A person has decided on an `Effect::Ask`. A denial carries its reason.
    fn on_decision(&mut self, request: u32, decision: Result<(), String>) -> Vec<Effect>;
    /// A person's words for the running turn, or `None` if the agent cannot be given them.
    fn tell(&mut self, text: &str) -> Option<Vec<Effect>>;
    /// Asks the agent to end its turn now and report its cost, or `None` if only a signal will do.
    fn interrupt(&mut self) -> Option<Vec<Effect>>;
    /// Whether one of the agent's tools is running, so that silence is to be expected.
    fn tool_running(&self) -> bool;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Write this to the process's standard input, as it is.
    Send(String),
    CloseInput,
    Record(Entry),
    /// The conversation now exists under this id, and can be resumed.
    Conversation(String),
    Usage(Usage),
    /// The rules leave this to a person. The adapter numbers its requests from 1.
    Ask {
        request: u32,
        permission: Permission,
    },
    Withdraw {
        request: u32,
    },
    /// The turn is over, along with anything that the agent ran in the background.
    Ended(TurnEnd),
}

#[derive(Clone, Debug, PartialEq)]
pub enum TurnEnd {
    Completed,
    Interrupted,
    OutOfBudget,
    /// The agent does not know the conversation that it was asked to resume.
    UnknownConversation,
    Unavailable(Unavailable),
    Failed(String),
}

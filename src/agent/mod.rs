//! Agents' protocols, the tools that they call back with, and the rules on what they may do.
//!
//! An adapter only translates. It does no I/O: the runner owns the process, the clocks and the limits.

mod acp;
pub mod bridge;
mod browser;
mod claude;
mod codex;
mod command;
pub mod rules;
mod traits;
mod transcript;

use std::path::{Path, PathBuf};

use crate::config::McpServer;
use crate::job::{Entry, Policy};
use crate::lifecycle::{Agent, AgentKind, Permission, Quota, Sandbox, Tokens, Unavailable, Usage, Usd};
use crate::process::Environment;
pub use browser::browser;
pub use codex::guard::answer as answer_codex_hook;
pub use traits::{Login, Traits, traits};
use transcript::{notice, shortened};

/// The adapter for the protocol of the turn's agent.
pub fn adapter(turn: Turn) -> anyhow::Result<Box<dyn Adapter>> {
    Ok(match turn.agent.kind {
        AgentKind::Claude => Box::new(claude::Claude::new(turn)?),
        AgentKind::Codex => Box::new(codex::Codex::new(turn)?),
        AgentKind::Command => Box::new(command::Command::new(turn)),
        AgentKind::Acp | AgentKind::Opencode | AgentKind::Gemini => Box::new(acp::Acp::new(turn)?),
    })
}

/// Removes what an agent that was killed leaves lying in its worktree and in the repository's common git
/// folder. Call it once the job's processes are gone, and before a checkpoint.
pub fn remove_litter(kind: AgentKind, worktree: &Path, git_dir: &Path) -> anyhow::Result<()> {
    match kind {
        AgentKind::Claude => claude::remove_litter(worktree, git_dir),
        _ => Ok(()),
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
    /// cogway's own program, for an agent that has to run it as a hook.
    pub cogway: PathBuf,
    /// The user's own MCP servers for this role, and its browser. Their tools need no permission.
    pub servers: Vec<McpServer>,
    pub sandbox: Sandbox,
    /// The environment that `Launch::env` is added to.
    pub env: Environment,
    /// A folder of the job's own, for `Launch::files`.
    pub scratch: PathBuf,
}

impl Turn {
    /// A first turn with nothing but the essentials.
    pub fn new(agent: Agent, message: &str, policy: Policy, budget: Usd, bridge: Vec<String>) -> Self {
        Self {
            agent,
            message: message.to_owned(),
            resume: None,
            images: vec![],
            policy,
            budget,
            bridge,
            cogway: PathBuf::new(),
            servers: vec![],
            sandbox: Sandbox::default(),
            env: Environment::default(),
            scratch: PathBuf::new(),
        }
    }

    /// The tools of `servers` that the agent is not to have, each after its server's name.
    fn withheld_tools(&self) -> impl Iterator<Item = (&str, &str)> {
        let names = self.servers.iter().map(|server| server.name.as_str());
        names.flat_map(|name| browser::withheld_tools(name).iter().map(move |&tool| (name, tool)))
    }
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
    /// Written before the program starts, and deleted when the turn is over.
    pub files: Vec<(PathBuf, String)>,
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
    /// The job's total so far, from an agent that knows what it costs.
    Usage(Usage),
    /// The job's total so far, from one that does not.
    Tokens(Tokens),
    /// How full the model's context window is, in tokens.
    Context {
        used: u64,
        window: u64,
    },
    Quota(Quota),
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

//! All that a runner knows of its job. It never sees the database.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Place, Policy};
use crate::lifecycle::payload::Contract;
use crate::lifecycle::{Agent, AgentKind, JobId, Limits, Oid, Position, Revision, Sandbox, Settling, Usd};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    pub job: JobId,
    pub action: Action,
    pub place: Place,
    /// Where the machine believes the worktree to be.
    pub position: Position,
    /// Whether to do nothing if it is elsewhere.
    pub needs_known_position: bool,
    /// What becomes of the job's changes to the worktree, even if the job is lost.
    pub settling: Option<Settling>,
    /// Set for an agent's job, even when there is only cleaning up to do.
    pub agent_kind: Option<AgentKind>,
    /// `COGWAY_ROLE` and its kin.
    pub variables: BTreeMap<String, String>,
    pub wrap: Vec<String>,
    pub limits: Limits,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Action {
    Prepare {
        copy: Vec<String>,
    },
    Setup {
        command: String,
    },
    Branch {
        wanted: String,
    },
    Agent(Box<Assignment>),
    Commit {
        parent: Revision,
        base: Oid,
        message: String,
    },
    /// With a policy, the command runs only if that permits it.
    Shell {
        command: String,
        policy: Option<Policy>,
    },
    /// Nothing but the settling.
    Settle,
    Publish {
        remote: Option<String>,
        base_branch: Option<String>,
        title: String,
        body: String,
    },
    Rebase {
        old_base: Oid,
        onto: String,
    },
    Merge {
        into: String,
    },
    Remove,
    /// The job has been started before, so all that is left is to clean up after it.
    CleanUp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub agent: Agent,
    /// All that a fresh conversation needs.
    pub prompt: String,
    /// What to try first, in place of the prompt.
    pub resume: Option<Resumption>,
    pub images: Vec<PathBuf>,
    /// Files to put in the material folder, by name.
    pub material: BTreeMap<String, Material>,
    pub contract: Contract,
    pub policy: Policy,
    pub sandbox: Sandbox,
    pub budget: Usd,
    /// What the job may use of tokens that have no price.
    pub budget_tokens: u64,
    /// What to tell the agent when its context window is nearly full.
    pub wind_up: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resumption {
    pub conversation: String,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Material {
    Text(String),
    Diff {
        from: Oid,
        to: Oid,
    },
    /// What another job's command printed.
    Output {
        folder: PathBuf,
    },
}

/// The media type of a file that models can be shown, going by its name.
pub fn image_type(path: &Path) -> Option<&'static str> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "png" => Some("image/png"),
        "jpg" | "jpeg" => Some("image/jpeg"),
        "gif" => Some("image/gif"),
        "webp" => Some("image/webp"),
        _ => None,
    }
}

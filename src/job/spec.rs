//! All that a runner knows of its job. It never sees the database.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Goal, Place, Policy};
use crate::lifecycle::payload::Contract;
use crate::lifecycle::{
    Agent, AgentKind, Conflict, JobId, Limits, MergeMethod, Oid, Position, Replay, Revision, Sandbox,
    Settling, Usd,
};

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
    /// The agent that may leave litter: the job's own, or that of the panel that it clears up after.
    pub agent_kind: Option<AgentKind>,
    /// Other jobs are at work in the worktree, so this one clears nothing away.
    pub shares_worktree: bool,
    /// The user's globs, for a job whose changes may have to wait for a person.
    pub gate_paths: Option<Vec<String>>,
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
        commands: Vec<String>,
        /// The commit that conflicted with `parent`, and where. No marker of that may be left.
        resolved: Option<(Oid, Vec<String>)>,
    },
    Inspect {
        base: Oid,
        head: Oid,
        commands: Vec<String>,
    },
    /// With a policy, the command runs only if that permits it.
    Shell {
        command: String,
        policy: Option<Policy>,
        on_old_code: Option<OldCode>,
    },
    /// Nothing but the settling.
    Settle,
    Revert {
        paths: Vec<String>,
        to: Oid,
    },
    Preserve {
        name: String,
    },
    /// With no route there is no remote, and the branch is all there is to publish.
    Publish {
        route: Option<Route>,
        branch: String,
        /// The remote branch's tip when it was last seen.
        seen: Option<Oid>,
        proposal: Option<Box<Proposal>>,
    },
    Reply {
        route: Route,
        number: u64,
        discussion: String,
        key: String,
        text: String,
    },
    PlanRebase {
        head: Revision,
        base: Revision,
        goal: Goal,
    },
    Rebase {
        replay: Box<Replay>,
        resolved: Option<Conflict>,
    },
    Merge {
        into: String,
    },
    MergePull {
        route: Route,
        number: u64,
        method: Option<MergeMethod>,
    },
    Remove,
    /// The job has been started before, so all that is left is to clean up after it.
    CleanUp,
}

/// The code as it was before a task, and the task's new tests to lay over it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OldCode {
    pub parent: Revision,
    pub tests: Vec<String>,
}

/// The remote that has the base, and the one that is pushed to. They differ in a fork.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    pub base_remote: String,
    pub push_remote: String,
}

/// What a pull request should say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    /// The pull request, where it is known already.
    pub number: Option<u64>,
    /// The branch with the work, already pushed.
    pub head: String,
    pub base: String,
    pub title: String,
    pub body: String,
    /// The one section that stays cogway's, and is renewed each time.
    pub evidence: String,
    /// The issue that it closes, such as `#12`.
    pub closes: Option<String>,
    pub draft: bool,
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
    /// The product, to run for as long as the agent does.
    pub serve: Option<Serve>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Serve {
    pub command: String,
    pub port: u16,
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

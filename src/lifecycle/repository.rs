//! What the machine knows about git: names of things, never their content.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The full hexadecimal name of a commit or a tree.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Oid(pub String);

impl Oid {
    pub fn short(&self) -> &str {
        self.0.get(..10).unwrap_or(&self.0)
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A commit together with its tree, since evidence is keyed by tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Revision {
    pub commit: Oid,
    pub tree: Oid,
}

/// Where a worktree stands: the commit that is checked out, and the tree that its files make.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub head: Oid,
    pub tree: Oid,
}

impl From<&Revision> for Position {
    /// A clean checkout of the revision.
    fn from(revision: &Revision) -> Self {
        Self { head: revision.commit.clone(), tree: revision.tree.clone() }
    }
}

/// The repository that a feature was started in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repo {
    /// The top of the user's checkout, which may itself be a linked worktree.
    pub checkout: PathBuf,
    /// The git directory that all of its worktrees share.
    pub git_dir: PathBuf,
}

/// What a feature starts from and is meant to land on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Base {
    /// `None` when the user had a detached HEAD and no remote to name a branch.
    pub branch: Option<String>,
    pub revision: Revision,
    /// The name of the remote to publish to.
    pub remote: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DiffStat {
    pub files: u32,
    pub added: u32,
    pub removed: u32,
}

/// A task's work as one commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    /// The parent itself when nothing changed.
    pub revision: Revision,
    /// The paths that differ from the parent. A rename counts under both names.
    pub changed: Vec<String>,
}

/// Where a feature's branch went.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "to", rename_all = "snake_case")]
pub enum Publication {
    /// There is no remote.
    Local,
    /// Pushed to a remote that is not a known forge.
    Remote {
        remote: String,
    },
    PullRequest {
        number: u64,
        url: String,
    },
}

/// Commits being moved, or joined, to others. It is a value and not a state of the worktree, so a
/// rebase that is stopped half way goes on from here whatever became of the folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replay {
    /// The result so far.
    pub head: Revision,
    /// What is still to apply, in order.
    pub steps: Vec<ReplayStep>,
    /// Each commit that was picked, with what it became. One that came out empty became its new parent.
    pub rewritten: Vec<(Oid, Revision)>,
    /// The base once every step is applied.
    pub base: Revision,
    /// The remote branch's tip and the commits of others on it, if the result takes them in.
    pub theirs: Option<Theirs>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReplayStep {
    Pick(Oid),
    Merge(Oid),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Theirs {
    pub tip: Oid,
    /// Oldest first, leaving out merges and what they brought in.
    pub commits: Vec<Oid>,
}

/// Why the first of a replay's steps could not be applied.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conflict {
    pub paths: Vec<String>,
    /// The message of the commit being applied.
    pub incoming: String,
    /// The messages of the latest few commits on the other side that changed those paths.
    pub present: Vec<String>,
}

impl Publication {
    pub fn pull_number(&self) -> Option<u64> {
        match self {
            Self::PullRequest { number, .. } => Some(*number),
            Self::Local | Self::Remote { .. } => None,
        }
    }
}

//! Where a job does its work.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::lifecycle::Repo;

/// A feature's worktree, and the names in the repository that belong to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub repo: Repo,
    pub path: PathBuf,
    /// The full name of the private ref that holds the checkpoints.
    pub checkpoint_ref: String,
    /// `None` while the worktree is detached.
    pub branch: Option<String>,
    /// Untracked `copy` paths and what set-up made. They enter no commit or checkpoint, whoever stages
    /// them, and restoring leaves them alone.
    pub excluded: Vec<String>,
}

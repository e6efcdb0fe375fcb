//! The facts from which a runner decides what its agent may do. `agent::rules` has the logic.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::lifecycle::{Permission, PermissionMode};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub mode: PermissionMode,
    /// Whether the role may edit the worktree.
    pub may_write: bool,
    pub worktree: PathBuf,
    /// Folders outside the worktree that hold what the prompt points to.
    pub readable: Vec<PathBuf>,
    /// The repository's checks and set-up command, and the task checks that a person approved.
    pub checks: Vec<String>,
    /// What a person has already allowed, exactly as it was asked.
    pub granted: Vec<Permission>,
    /// What a person has denied for good. It wins over everything that would allow it.
    pub denied: Vec<Permission>,
}

/// Nothing is allowed unasked.
impl Default for Policy {
    fn default() -> Self {
        Self {
            mode: PermissionMode::Ask,
            may_write: false,
            worktree: PathBuf::new(),
            readable: vec![],
            checks: vec![],
            granted: vec![],
            denied: vec![],
        }
    }
}

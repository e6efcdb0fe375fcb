//! The kinds of job, and what each may do to the worktree.

use super::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Work {
    /// Make the worktree, or make it again from the last checkpoint.
    Prepare,
    Setup {
        command: String,
    },
    Branch,
    Agent {
        role: Role,
        agent: Agent,
        task: Option<TaskId>,
        /// Set for a member of a panel, which shares the worktree with the others.
        concern: Option<Concern>,
    },
    Commit {
        task: TaskId,
    },
    Check {
        command: String,
        task: Option<TaskId>,
        on: Subject,
    },
    /// Apply a lane's commit to the feature's own worktree.
    Land {
        task: TaskId,
        commit: Oid,
    },
    /// Look for tampering and secrets in the whole change.
    Inspect,
    Settle {
        how: Settling,
    },
    /// Undo the guarded changes that a person refused.
    Revert,
    Publish,
    /// Answer the comment that the task was made for.
    Reply {
        task: TaskId,
    },
    /// Find out what a rebase has to do, and pin it.
    PlanRebase {
        aim: Aim,
    },
    Rebase,
    Merge,
    /// Save the worktree to a ref of its own, ahead of a rewind.
    Preserve,
    Teardown {
        command: String,
    },
    Remove,
}

/// What a check is run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The latest commit, where it has to pass.
    Work,
    /// The base, before the first task.
    Base,
    /// The tree that its task starts from, where it should fail.
    Before,
    /// That tree with the task's new tests, where it should fail too.
    OldCode,
}

impl Work {
    pub fn role(&self) -> Option<Role> {
        match self {
            Self::Agent { role, .. } => Some(*role),
            _ => None,
        }
    }

    pub fn agent(&self) -> Option<&Agent> {
        match self {
            Self::Agent { agent, .. } => Some(agent),
            _ => None,
        }
    }

    pub fn concern(&self) -> Option<Concern> {
        match self {
            Self::Agent { concern, .. } => *concern,
            _ => None,
        }
    }

    pub fn task(&self) -> Option<&TaskId> {
        match self {
            Self::Agent { task, .. } | Self::Check { task, .. } => task.as_ref(),
            Self::Commit { task } | Self::Land { task, .. } | Self::Reply { task } => Some(task),
            _ => None,
        }
    }

    /// What becomes of the job's changes to the worktree, or `None` if it makes none or sees to them
    /// itself. A panel's are undone by one job, once its last member has ended.
    pub fn settling(&self) -> Option<Settling> {
        use Work::*;
        match self {
            Agent { concern: Some(_), .. } => None,
            Agent { role, .. } if role.writes() => Some(Settling::Save),
            Commit { .. } | Revert | Preserve => Some(Settling::Save),
            Settle { how } => Some(*how),
            Agent { .. } | Setup { .. } | Check { .. } | Land { .. } | Publish | Rebase => {
                Some(Settling::Restore)
            }
            Prepare
            | Branch
            | Inspect
            | Reply { .. }
            | PlanRebase { .. }
            | Merge
            | Teardown { .. }
            | Remove => None,
        }
    }

    /// Whether the job may only run on the worktree exactly as the machine left it. Such a job would
    /// otherwise undo a person's edits, or vouch for a commit while looking at other files.
    pub fn needs_known_position(&self) -> bool {
        match self {
            Self::Settle { .. } => false,
            Self::Merge => true,
            _ => self.settling() == Some(Settling::Restore),
        }
    }

    pub fn reaches_the_network(&self) -> bool {
        matches!(self, Self::Publish | Self::Reply { .. } | Self::PlanRebase { .. } | Self::Merge)
    }

    /// Whether the job's outcome means nothing once the worktree has gone.
    pub(crate) fn bears_only_on_the_worktree(&self) -> bool {
        matches!(self, Self::Setup { .. } | Self::Check { .. } | Self::Land { .. } | Self::Rebase)
            || self.settling() == Some(Settling::Save)
    }

    /// A few words for a list or a timeline.
    pub fn label(&self) -> String {
        let fixed = match self {
            Self::Agent { role, concern: Some(concern), .. } => return format!("{role} ({concern})"),
            Self::Agent { role, task: Some(task), .. } => return format!("{role} {task}"),
            Self::Agent { role, .. } => return role.to_string(),
            Self::Commit { task } => return format!("commit {task}"),
            Self::Land { task, .. } => return format!("land {task}"),
            Self::Reply { task } => return format!("reply for {task}"),
            Self::Check { command, on, .. } => return format!("{command}{}", on.suffix()),
            Self::Setup { command } | Self::Teardown { command } => command,
            Self::Prepare => "make the worktree",
            Self::Branch => "make the branch",
            Self::Inspect => "inspect the change",
            Self::Settle { how: Settling::Save } => "save the worktree",
            Self::Settle { how: Settling::Restore } => "put the worktree back",
            Self::Revert => "undo the refused changes",
            Self::Publish => "publish",
            Self::PlanRebase { aim: Aim::Base } => "look at the base",
            Self::PlanRebase { .. } => "look for others' commits",
            Self::Rebase => "rebase",
            Self::Merge => "merge",
            Self::Preserve => "save the present",
            Self::Remove => "remove the worktree",
        };
        fixed.to_owned()
    }
}

impl Subject {
    /// What follows the command wherever a run is named.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Work => "",
            Self::Base => " (on the base)",
            Self::Before => " (before the work)",
            Self::OldCode => " (new tests, old code)",
        }
    }
}

//! What a job tells the machine.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::payload::{Question, Submission};
use super::*;

/// One line of a job's reports.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "report", rename_all = "snake_case")]
pub enum Report {
    Started,
    /// The agent's own name for this conversation, by which it can be resumed.
    Conversation {
        id: String,
    },
    Note {
        text: String,
    },
    Usage(Usage),
    Quota(Quota),
    PermissionAsked {
        request: u32,
        permission: Permission,
    },
    PermissionWithdrawn {
        request: u32,
    },
    /// The job's one accepted `submit` or `ask_human`. It takes effect with the outcome.
    Accepted {
        delivery: Delivery,
    },
    Observed(Observation),
    Pushed {
        commit: Oid,
    },
    Finished(Outcome),
}

/// What a runner found that a job had done, whatever the job said of itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    /// Changed paths that a person must see before anything runs on them.
    pub guarded: Vec<String>,
    /// Changed git hooks that no checkpoint holds.
    pub hooks: Vec<String>,
    /// Files that were changed by a job that may not, and have been put back.
    pub undone: Vec<String>,
    pub screenshots: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub ending: Ending,
    pub worktree: Left,
}

/// How a job left the worktree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Left {
    /// Where it was when the job was opened.
    Unchanged,
    /// Somewhere else, and saved in a checkpoint.
    At(Position),
    /// It could not be saved or put back, which must be tried again before anything else.
    Unsettled {
        error: String,
    },
    Missing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "ending", rename_all = "snake_case")]
pub enum Ending {
    Delivered {
        delivery: Delivery,
    },
    /// The agent ended its turn without `submit` or `ask_human`.
    Undelivered,
    /// Nobody answered a permission request in time, so the process was ended.
    Parked,
    /// The agent's spending reached what the job was allowed.
    OutOfBudget,
    Unavailable {
        why: Unavailable,
    },

    Ran(CommandResult),
    /// A set-up command passed, leaving these untracked paths that no commit may take in.
    SetUp {
        made: Vec<String>,
    },
    /// The check was proposed by an agent, and no rule lets it run.
    NotPermitted,

    /// A git step with nothing more to say has been carried out.
    Done,
    Branched {
        branch: String,
    },
    Committed {
        commit: Commit,
        total: DiffStat,
        inspection: Arc<Inspection>,
    },
    Inspected {
        inspection: Arc<Inspection>,
    },
    HookRejected {
        output: String,
    },
    Published {
        publication: Publication,
    },
    /// The branch to merge into has commits that the feature lacks.
    BaseMoved,
    /// The remote's branch has commits that the feature lacks.
    BranchMoved,
    ReplayPlanned {
        replay: Arc<Replay>,
    },
    Conflicted {
        replay: Arc<Replay>,
        conflict: Conflict,
    },
    MarkersRemain {
        paths: Vec<String>,
    },
    /// `changed` and `total` are of the whole feature on its new base.
    Rebased {
        replay: Arc<Replay>,
        changed: Vec<String>,
        total: DiffStat,
    },

    /// Nothing was done, since the worktree was not as the machine had left it.
    Preempted,
    Stopped,
    /// The runner died, and another cleaned up after it.
    Lost,
    /// Something broke that may work if tried again.
    Fault {
        error: Refusal,
    },
    /// The forge has asked for a rest.
    Throttled {
        until: Option<Timestamp>,
    },
    /// Something is in the way that only a person can move.
    Obstructed {
        error: Refusal,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    Submission(Submission),
    Questions(Vec<Question>),
}

/// Why an agent can do no job for now, whatever the feature.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "reason", rename_all = "snake_case")]
pub enum Unavailable {
    UsageLimit {
        resets_at: Option<Timestamp>,
    },
    /// What is left of the subscription is the share that the user keeps.
    QuotaKept {
        resets_at: Option<Timestamp>,
    },
    /// The model service is down or overloaded.
    Outage {
        message: String,
    },
    LoggedOut {
        message: String,
    },
    /// The account has no credit.
    Billing {
        message: String,
    },
    MissingProgram {
        program: String,
    },
}

/// Something that an agent may do only with a person's leave.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Permission {
    /// `command`, `read`, `write`, or the agent's name for another tool.
    pub tool: String,
    /// The exact command, path or input.
    pub detail: String,
}

impl Permission {
    pub fn command(line: &str) -> Self {
        Self { tool: "command".to_owned(), detail: line.to_owned() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommandResult {
    pub exit: Exit,
    /// The useful part of what a failing command printed. The job's transcript has the rest.
    pub excerpt: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
}

impl Exit {
    pub fn passed(self) -> bool {
        self == Self::Code(0)
    }
}

impl std::fmt::Display for Exit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Code(code) => write!(formatter, "exit code {code}"),
            Self::Signal(signal) => write!(formatter, "killed by signal {signal}"),
            Self::TimedOut => write!(formatter, "timed out"),
        }
    }
}

/// What the machine tells a running job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "control", rename_all = "snake_case")]
pub enum Control {
    Stop,
    Tell { text: String },
    Permit { request: u32 },
    Deny { request: u32, reason: String },
}

impl Ending {
    pub fn status(&self) -> JobStatus {
        match self {
            Self::Stopped | Self::Parked | Self::Preempted | Self::OutOfBudget | Self::Unavailable { .. } => {
                JobStatus::Stopped
            }
            Self::Fault { .. } | Self::Throttled { .. } | Self::Obstructed { .. } => JobStatus::Failed,
            Self::Lost => JobStatus::Lost,
            _ => JobStatus::Finished,
        }
    }

    /// A few words for the timeline.
    pub fn summary(&self) -> String {
        let fixed = match self {
            Self::Delivered { delivery: Delivery::Questions(_) } => "asked a question",
            Self::Delivered { delivery: Delivery::Submission(submission) } => match submission {
                Submission::Work(handoff) => return handoff.status.to_string(),
                Submission::Review(review) if review.blocks() => "asked for changes",
                Submission::Review(_) => "approved",
                _ => "delivered",
            },
            Self::Undelivered => "submitted nothing",
            Self::Parked => "waits for a permission",
            Self::OutOfBudget => "ran out of budget",
            Self::Unavailable { why } => return why.to_string(),
            Self::Ran(result) if !result.exit.passed() => return format!("failed ({})", result.exit),
            Self::Ran(_) | Self::SetUp { .. } => "passed",
            Self::NotPermitted => "needs a permission",
            Self::Done | Self::Published { .. } => "done",
            Self::Branched { branch } => branch,
            Self::Committed { commit, .. } if commit.changed.is_empty() => "nothing changed",
            Self::Committed { commit, .. } => commit.revision.commit.short(),
            Self::HookRejected { .. } => "rejected",
            Self::BaseMoved => "the base has moved",
            Self::BranchMoved => "someone else has pushed",
            Self::ReplayPlanned { .. } => "there is something new",
            Self::Conflicted { conflict, .. } => {
                return format!("conflicts in {}", conflict.paths.join(", "));
            }
            Self::MarkersRemain { .. } => "conflict markers remain",
            Self::Rebased { replay, .. } => replay.head.commit.short(),
            Self::Inspected { inspection } if !inspection.secrets.is_empty() => "found a likely secret",
            Self::Inspected { inspection } if !inspection.flags.is_empty() => {
                "flagged files for the reviewer"
            }
            Self::Inspected { .. } => "nothing to flag",
            Self::Preempted => "found the worktree changed",
            Self::Stopped => "stopped",
            Self::Throttled { .. } => "the forge's rate limit is reached",
            Self::Lost => "lost",
            Self::Fault { error } | Self::Obstructed { error } => {
                error.message.lines().next().unwrap_or_default()
            }
        };
        fixed.to_owned()
    }
}

impl std::fmt::Display for Unavailable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::UsageLimit { .. } => "usage limit",
            Self::QuotaKept { .. } => "the rest of the quota is yours",
            Self::Outage { .. } => "service outage",
            Self::LoggedOut { .. } => "not logged in",
            Self::Billing { .. } => "no credit",
            Self::MissingProgram { .. } => "program not found",
        })
    }
}

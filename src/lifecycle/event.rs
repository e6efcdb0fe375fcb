//! The facts that a feature's log is made of.
//!
//! This is a storage format: add variants and defaulted fields, and never change what one means.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::payload::{Description, Design, Handoff, Inquiry, Plan, Research, Review, TaskSpec};
use super::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Event<F = Fact> {
    pub at: Timestamp,
    pub fact: F,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames)]
#[serde(tag = "fact", rename_all = "snake_case")]
pub enum Fact {
    Created {
        origin: Arc<Origin>,
        settings: Arc<Settings>,
    },
    SettingsChanged {
        settings: Arc<Settings>,
    },
    PhaseEntered {
        phase: Phase,
    },
    Paused,
    Resumed,
    Cancelled,
    /// The feature that this one was to come after no longer holds it back.
    Released,
    Postponed {
        until: Timestamp,
    },
    Woke,

    JobOpened {
        job: JobId,
        work: Work,
    },
    /// A job that has not begun goes to another agent, since its own is held.
    JobReassigned {
        job: JobId,
        agent: Agent,
    },
    JobStarted {
        job: JobId,
    },
    JobUsed {
        job: JobId,
        usage: Usage,
    },
    JobControlled {
        job: JobId,
        control: Control,
    },
    JobClosed {
        job: JobId,
        status: JobStatus,
        summary: String,
    },
    Faulted {
        error: Refusal,
    },
    FaultsCleared,

    WorktreeMade,
    WorktreeSetUp {
        made: Vec<String>,
    },
    SetupOutdated,
    Branched {
        branch: String,
    },
    /// The worktree was found at `position`, and saved.
    WorktreeMoved {
        position: Position,
    },
    /// Something outside cogway changed the worktree between jobs.
    WorktreeDisturbed,
    /// The worktree must be saved, or put back, before it is used again.
    WorktreeUnsettled {
        needs: Settling,
    },
    /// The worktree is to be put at `position`.
    WorktreeRewound {
        position: Position,
    },
    WorktreeSettled,
    WorktreeGone,
    RemovalRequested,
    RemovalAbandoned,
    TornDown,

    ConversationNamed {
        conversation: Conversation,
    },
    ConversationDropped,
    /// The conversation's next turn has to be told this.
    Cued {
        cue: Cue,
    },
    /// A turn ran to its end, so it has seen its cues.
    CuesHeard,
    Noted {
        text: String,
    },
    Told {
        text: String,
    },
    Answered {
        answers: Vec<Answer>,
    },
    Granted {
        permission: Permission,
    },

    ItemOpened {
        item: ItemNumber,
        need: Need,
    },
    ItemClosed {
        item: ItemNumber,
        by: Decider,
    },

    Inquired {
        inquiry: Arc<Inquiry>,
    },
    Researched {
        research: Arc<Research>,
    },
    Designed {
        design: Arc<Design>,
    },
    Planned {
        plan: Arc<Plan>,
    },
    Described {
        description: Arc<Description>,
    },
    ShortcutChosen {
        taken: bool,
    },
    GatePassed {
        gate: Gate,
        by: Decider,
    },
    /// A person sent the phase's document back to its author.
    GateReplied {
        gate: Gate,
        text: String,
    },

    TasksAdded {
        tasks: Vec<TaskSpec>,
        source: TaskSource,
    },
    TaskStarted {
        task: TaskId,
    },
    TaskCheckChanged {
        task: TaskId,
        check: Option<String>,
    },
    CheckApproved {
        command: String,
    },
    HandedOff {
        handoff: Arc<Handoff>,
    },
    /// An implementer's turn ended, at a tree that was new to the task or not.
    TurnMeasured {
        progressed: bool,
    },
    CommitWanted,
    Committed {
        commit: Commit,
        total: DiffStat,
    },
    SetBack {
        setback: Setback,
    },
    TaskDone,
    TaskDropped,

    CheckRan {
        job: JobId,
        tree: Oid,
        command: String,
        result: CommandResult,
    },
    TaskReviewed {
        review: Arc<Review>,
    },
    FeatureReviewed {
        review: Arc<Review>,
    },
    /// A person accepted the work over the reviewer's objections.
    ReviewOverruled,

    Published {
        publication: Publication,
    },
    MergeRequested,
    MergeAbandoned,
    BaseMoved,
    Rebased {
        base: Revision,
        head: Revision,
    },
}

/// Who settled something that could have gone to a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decider {
    Person,
    Machine,
}

//! The facts that a feature's log is made of.
//!
//! This is a storage format: add variants and defaulted fields, and never change what one means.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::payload::{
    Condensed, Description, Design, Finding, Handoff, Inquiry, Plan, Research, Review, Submission, TaskSpec,
};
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
    /// The first task of a new project has given it commands of its own.
    ScaffoldAdopted {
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
    /// The open jobs are being stopped, and this is to happen once they have.
    Interrupted {
        by: Interruption,
    },
    InterruptionEnded,

    /// A fact about the work in one lane.
    InLane {
        lane: LaneId,
        what: Box<Fact>,
    },
    /// The lane is put at the feature's head, for the task that it is about to start.
    LaneOpened {
        lane: LaneId,
    },
    ReadyToLand,
    /// The lane's commit has been applied to the feature's own worktree, where its task goes on.
    Landed {
        lane: LaneId,
    },
    Claimed {
        until: Timestamp,
    },
    ClaimLapsed,
    ClaimEnded,
    /// No implementer takes the task, and it is claimed as soon as it can start.
    Reserved {
        task: TaskId,
    },
    Unreserved {
        task: TaskId,
    },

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
    /// An agent changed what must wait for a person. `since` is the tree from before.
    Guarded {
        job: JobId,
        since: Oid,
        paths: Vec<String>,
        hooks: Vec<String>,
    },
    GuardRefused,
    GuardLifted,
    EditsUndone {
        by: Role,
        paths: Vec<String>,
    },

    /// A fact about the conversation of one member of a panel.
    AtSeat {
        concern: Concern,
        what: Box<Fact>,
    },
    SeatFilled {
        concern: Concern,
        review: Arc<Review>,
    },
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

    LessonsCondensed {
        condensed: Vec<Condensed>,
    },
    LearningEnded {
        learned: Learned,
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
    /// A further part of the plan.
    PlanExtended {
        part: Arc<Plan>,
    },
    PlanCriticised {
        review: Arc<Review>,
        revise: bool,
    },
    RefactorWanted {
        request: String,
    },
    RefactorBegun,
    RefactorPlanned {
        plan: Arc<Plan>,
    },
    RefactorAdopted,
    /// A person changed the document of a phase that is over.
    DocumentEdited {
        document: Submission,
    },
    DescriptionClaimed,
    /// The text that there is will do.
    DescriptionKept,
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
    TaskEdited {
        spec: TaskSpec,
    },
    /// The active task has been reworded, so it needs a fresh implementer and new evidence.
    TaskRestarted,
    TaskMoved {
        task: TaskId,
        before: TaskId,
    },
    /// Tasks that had not begun.
    TasksDropped {
        tasks: Vec<TaskId>,
    },
    /// Later work has broken the task's check.
    TaskReopened {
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
        inspection: Arc<Inspection>,
    },
    /// Whether the commit's new tests fail on the code as it was.
    NewTestsTried {
        failed: bool,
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
        on: Subject,
        result: CommandResult,
    },
    /// The check fails on the base, as `job` has shown, which may be another feature's.
    BaselineRed {
        job: JobId,
        command: String,
        result: CommandResult,
    },
    BaselineRetried,
    BaselineSettled {
        waived: bool,
    },
    Inspected {
        inspection: Arc<Inspection>,
    },
    SecretsWaived {
        secrets: Vec<Secret>,
    },
    ScreenshotsKept {
        job: JobId,
        files: Vec<PathBuf>,
    },
    TaskReviewed {
        by: Role,
        review: Arc<Review>,
    },
    FeatureReviewed {
        by: Role,
        review: Arc<Review>,
    },
    /// A person accepted the work over the reviewer's objections.
    ReviewOverruled,
    /// `by` is `None` for a person's.
    FindingsRaised {
        by: Option<Role>,
        findings: Vec<Finding>,
    },
    FindingsClosed {
        numbers: Vec<u32>,
        state: FindingState,
    },

    /// This comes first, since the forge may then refuse the pull request.
    Pushed {
        commit: Oid,
    },
    Published {
        publication: Publication,
    },
    PullSeen {
        state: Arc<PullState>,
    },
    /// The red CI run on the published commit has become a task, or a person has let it be.
    CiAnswered {
        fixing: bool,
    },
    CommentTaken {
        discussion: String,
        remarks: Vec<String>,
        task: TaskId,
        by: Decider,
    },
    CommentAnswered {
        task: TaskId,
    },
    Stacked {
        on: Stack,
        base: Revision,
    },
    Unstacked,
    MergeRequested,
    MergeAbandoned,
    /// A push or a merge was overtaken by someone else's commits.
    Overtaken,

    RebaseWanted {
        aim: Aim,
    },
    RebaseBegun {
        aim: Aim,
        replay: Arc<Replay>,
    },
    RebaseConflicted {
        replay: Arc<Replay>,
        conflict: Arc<Conflict>,
    },
    ConflictResolved,
    Rebased {
        replay: Arc<Replay>,
        changed: Vec<String>,
        total: DiffStat,
    },
    /// There was nothing to do, or it has been given up.
    RebaseDropped {
        aim: Aim,
    },
    /// `saved` is the ref that holds the work as it was.
    Rewound {
        to: Waypoint,
        saved: String,
    },
}

impl Fact {
    /// The lane that the fact is about, and the fact itself.
    pub fn by_lane(&self) -> (Option<LaneId>, &Self) {
        match self {
            Self::InLane { lane, what } => (Some(*lane), what),
            _ => (None, self),
        }
    }

    pub(super) fn is_of_a_conversation(&self) -> bool {
        use Fact::*;
        matches!(
            self,
            ConversationNamed { .. }
                | ConversationDropped
                | Cued { .. }
                | CuesHeard
                | Noted { .. }
                | Answered { .. }
                | Granted { .. }
        )
    }
}

/// Who settled something that could have gone to a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decider {
    Person,
    Machine,
}

//! What clients are shown. `--json` prints these, so a field may be added but never changed.
//!
//! Any text here may come from an agent. Pass it through [`super::text`] before it reaches a terminal.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::lifecycle::payload::{Question, TaskSpec};
use crate::lifecycle::*;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub features: Vec<FeatureSummary>,
    pub shared: Shared,
    /// When a dashboard was last open.
    pub last_watched: Option<Timestamp>,
}

/// What belongs to no one feature.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shared {
    /// Oldest first.
    pub inbox: Vec<ItemView>,
    pub spent_today_usd: Usd,
    pub daily_budget_usd: Usd,
    /// What the daemon cannot do or read, such as a database on a full disk.
    pub troubles: Vec<String>,
    /// By agent, for those that have reported one for a window that is still open.
    pub quotas: BTreeMap<String, Quota>,
    /// Who pays for the work in flight, where that can be told.
    pub billing: Option<String>,
    /// Whether the person has asked not to be disturbed at this hour.
    pub quiet: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Update {
    /// Comes first, and again if the subscriber has fallen behind.
    Everything(Overview),
    /// For a watching subscriber, features that ended long ago are not in `Everything`, and follow in batches.
    Archive(Vec<FeatureSummary>),
    /// A feature has changed. If it has new inbox items, they came just before.
    Feature(Box<FeatureSummary>),
    Shared(Shared),
    /// A job's transcript has grown.
    Transcript(JobId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FeatureSummary {
    pub id: FeatureId,
    pub title: String,
    pub slug: String,
    pub phase: Phase,
    pub status: Status,
    pub repo: PathBuf,
    pub worktree: Option<PathBuf>,
    /// The further worktrees, of tasks that are done side by side or claimed.
    pub lanes: Vec<PathBuf>,
    pub branch: Option<String>,
    pub base_branch: Option<String>,
    pub base: Oid,
    /// The tip of the finished tasks.
    pub head: Oid,
    /// The remote that has the base.
    pub remote: Option<String>,
    /// What the branch is called on the remote. For adopted work it differs from `branch`.
    pub remote_branch: Option<String>,
    /// A rewind has been asked for, and has yet to happen.
    pub rewinding: bool,
    /// The ref that holds the work from before the latest rewind.
    pub saved_before_rewind: Option<String>,
    pub stacked_on: Option<FeatureId>,
    /// The pull request as it was last seen.
    pub pull: Option<PullSummary>,
    /// What it would conflict with if it were merged now.
    pub clashes: Vec<Clash>,
    /// The pull request's address.
    pub pull_request: Option<String>,
    pub publication: Option<Publication>,
    pub published_at: Option<Timestamp>,
    pub cost_usd: Usd,
    pub cost_complete: bool,
    pub budget_usd: Usd,
    /// The phases that this feature goes through, up to publishing.
    pub phases: Vec<Phase>,
    pub tasks_finished: usize,
    pub tasks_total: usize,
    pub stat: DiffStat,
    /// False when nothing but reviews stands behind the work.
    pub has_checks: bool,
    /// Whether it has a job open. A paused or cancelled feature does until its processes are gone.
    pub busy: bool,
    pub activity: Option<Activity>,
    /// Why it is queued or held.
    pub wait: Option<Wait>,
    pub port: u16,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// The length of its log. A view of the feature is out of date when this has moved.
    pub version: u64,
}

impl FeatureSummary {
    /// Whether its pull request was closed without being merged.
    pub fn was_closed(&self) -> bool {
        self.pull.as_ref().is_some_and(|pull| pull.standing == PullStanding::Closed)
    }

    /// Merged, closed or cancelled.
    pub fn is_over(&self) -> bool {
        self.phase == Phase::Done || self.status == Status::Cancelled
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PullSummary {
    pub standing: PullStanding,
    /// `None` where there is no CI, or none has reported on the latest commit.
    pub ci: Option<CiState>,
    pub conflicts: bool,
    /// Those that are neither resolved nor made into tasks.
    pub open_comments: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clash {
    /// Another feature in flight, or `None` for the base branch.
    pub with: Option<FeatureId>,
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommentView {
    /// From 1, in the order in which the discussions began.
    pub number: usize,
    #[serde(flatten)]
    pub discussion: Discussion,
    /// The task that its latest remark has become.
    pub task: Option<TaskId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    pub job: JobId,
    /// The job, such as `implement t2` or `cargo test`.
    pub label: String,
    /// What its agent is doing this second.
    pub detail: Option<String>,
    pub since: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    pub reason: String,
    pub until: Option<Timestamp>,
    /// Nothing but a reply to an inbox item will end it.
    pub needs_person: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FeatureView {
    #[serde(flatten)]
    pub summary: FeatureSummary,
    pub profile: Profile,
    /// `NAME` or `NAME:MODEL`.
    pub agent: String,
    pub auto: bool,
    pub gates: BTreeSet<Gate>,
    pub permissions: PermissionMode,
    /// The repository's checks.
    pub checks: Vec<String>,
    /// It starts from nothing, and its first task has yet to bring the checks.
    pub scaffolding: bool,
    /// The names of the documents that exist so far.
    pub documents: Vec<String>,
    /// Only in a glance: the lists below lack what is far from the work at hand.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    pub tasks: Vec<TaskView>,
    pub jobs: Vec<JobView>,
    /// Oldest first. A run's whole output is its job's transcript.
    pub check_runs: Vec<CheckRunView>,
    /// The tasks that wait for nothing, in the order in which they would start.
    pub ready: Vec<TaskId>,
    pub findings: Vec<Raised>,
    /// What cogway has flagged in the active task's commit, or else in the whole change.
    pub flags: Vec<Flag>,
    pub ci: Vec<CiJob>,
    pub comments: Vec<CommentView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskView {
    pub id: TaskId,
    pub title: String,
    pub status: TaskStatus,
    pub body: String,
    pub check: Option<String>,
    pub after: Vec<TaskId>,
    pub parent: Option<TaskId>,
    /// The unfinished tasks that it waits for.
    pub blockers: Vec<TaskId>,
    /// Lower goes first.
    pub priority: u8,
    pub source: TaskSource,
    /// Its checks have passed and a reviewer has approved it. No agent has a say in this.
    pub passes: bool,
    /// Whether its check failed before the work, if it was run then.
    pub red_before: Option<bool>,
    /// Later work broke its check.
    pub reopened: bool,
    /// Where it is being done, until it lands, if that is not in the feature's own worktree.
    pub worktree: Option<PathBuf>,
    pub claim: Option<ClaimView>,
    pub failed_attempts: u32,
    pub commit: Option<Oid>,
    /// The implementer's last word on it.
    pub summary: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "stage", rename_all = "snake_case")]
pub enum ClaimView {
    /// It cannot start yet, and no implementer will take it.
    Reserved,
    /// Its worktree is being made or put in order, or something holds that up.
    Preparing,
    /// The worktree is ready, and cogway leaves it alone until the task is handed in.
    Yours(Assignment),
    /// It is being committed and checked, or waits for its turn to land.
    HandedIn,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub port: u16,
    /// Of the whole feature.
    pub criteria: Vec<String>,
    /// What cogway will run on it, leaving out checks that depend on which paths change.
    pub checks: Vec<String>,
    /// What the repository's settings add to the meaning of "done".
    pub done_also_means: Option<String>,
    /// When the person is asked what has become of it. `None` once they have been.
    pub lapses_at: Option<Timestamp>,
    /// Why it came back the last time that it was handed in, in Markdown.
    pub setback: Option<String>,
}

impl TaskView {
    /// What `TaskEdit::Replace` takes, to be changed and sent back.
    pub fn spec(&self) -> TaskSpec {
        let Self { id, title, body, check, after, parent, priority, .. } = self.clone();
        TaskSpec { id, title, body, check, after, parent, priority: Some(priority) }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobView {
    pub id: JobId,
    pub kind: JobKind,
    pub role: Option<Role>,
    pub status: JobStatus,
    pub label: String,
    pub task: Option<TaskId>,
    pub phase: Phase,
    pub agent: Option<String>,
    /// How it ended, in a few words.
    pub summary: Option<String>,
    pub started_at: Option<Timestamp>,
    pub closed_at: Option<Timestamp>,
    /// `None` if the job has not said.
    pub cost_usd: Option<Usd>,
    pub cost_complete: bool,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum JobKind {
    Agent,
    Check,
    Setup,
    Git,
    Forge,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckRunView {
    pub job: JobId,
    pub command: String,
    pub task: Option<TaskId>,
    /// A run `before` the work or on the `old_code` is meant to fail.
    pub on: Subject,
    pub exit: Exit,
    pub flaky: bool,
    /// Whether it ran on the feature's latest commit.
    pub current: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ItemView {
    pub id: ItemId,
    pub feature: Option<FeatureId>,
    pub title: String,
    pub opened_at: Timestamp,
    #[serde(flatten)]
    pub ask: Ask,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Ask {
    Question {
        questions: Vec<Question>,
    },
    Gate {
        gate: Gate,
        /// The very thing to be approved, in Markdown. At the task and publish gates a diff goes with it.
        document: String,
        /// A unified diff from the version that the person saw before.
        changes: Option<String>,
        /// At the task gate, whose diff to show.
        task: Option<TaskId>,
        /// At the plan gate. It is shown above the document.
        forecast: Option<Box<super::Forecast>>,
    },
    Permission {
        permission: Permission,
        /// Who asks, and what an answer will do.
        context: String,
    },
    Stuck {
        /// What happened, in Markdown.
        account: String,
        choices: Vec<Choice>,
    },
}

/// Taken with `Reply::Answer`, as its name and then any text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub name: Remedy,
    pub label: String,
    /// What text may go with it.
    pub takes: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Created {
    #[serde(flatten)]
    pub feature: FeatureView,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    /// As `git diff` prints it.
    pub diff: String,
    /// Whether it was too long to send whole.
    pub cut: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub moments: Vec<Moment>,
    pub phases: Vec<PhaseTotal>,
    /// Whether the earlier moments are left out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    pub at: Timestamp,
    pub phase: Phase,
    pub text: String,
    pub job: Option<JobId>,
    pub seconds: Option<u64>,
    pub cost_usd: Option<Usd>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PhaseTotal {
    pub phase: Phase,
    /// The time for which jobs ran.
    pub working_seconds: u64,
    /// That, and the time spent waiting.
    pub elapsed_seconds: u64,
    pub cost_usd: Usd,
    pub cost_complete: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workbench {
    pub worktree: PathBuf,
    /// `COGWAY_PORT` and its kin.
    pub variables: BTreeMap<String, String>,
    /// The command that opens the agent's own program on the present conversation.
    pub interactive: Option<Vec<String>>,
    /// The command that runs the product.
    pub serve: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    pub checkout: PathBuf,
    /// Tracked paths, for completion.
    pub files: Vec<String>,
    /// The agents that can be chosen, the default first.
    pub agents: Vec<String>,
    pub profile: Profile,
    pub budget_usd: Usd,
    pub checks: Vec<String>,
    /// Why a feature could not start here as things are.
    pub obstacle: Option<Refusal>,
    /// Settings for a repository that has none, if any could be told from its files.
    pub proposal: Option<Proposal>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub setup: Option<String>,
    pub checks: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnosis {
    pub subject: String,
    pub health: Health,
    pub detail: String,
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ok,
    Warning,
    Failed,
}

/// Something that a person has allowed or denied for good in one repository.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// The repository's git directory.
    pub repo: PathBuf,
    pub permission: Permission,
    pub stance: commons::Stance,
}

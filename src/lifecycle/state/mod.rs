//! A feature as the fold of its events.

mod apply;
mod documents;
mod effort;
mod evidence;
mod graph;
mod jobs;
mod thread;
mod workspace;

use std::path::PathBuf;
use std::sync::Arc;

use imbl::{OrdSet, Vector};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::payload::{Decision, Handoff};
use super::*;
pub use documents::*;
pub use effort::*;
pub use evidence::*;
pub use graph::*;
pub use jobs::*;
pub use thread::*;
pub use workspace::*;

/// Cloning is cheap whatever the feature's size, since `decide` works on a copy.
#[derive(Clone, Debug, PartialEq)]
pub struct Feature {
    pub origin: Arc<Origin>,
    pub settings: Arc<Settings>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub phase: Phase,
    pub standing: Standing,
    pub waits_for: Option<FeatureId>,
    pub wakes_at: Option<Timestamp>,
    /// The commit that the work sits on. A rebase moves it from `origin.base`.
    pub base: Revision,
    /// The tip of the finished tasks.
    pub head: Revision,
    /// The paths that finished tasks have changed.
    pub changed: OrdSet<String>,
    /// The size of the whole change at the latest commit.
    pub stat: DiffStat,
    /// What `stat` goes back to when the active task is dropped.
    stat_at_head: DiffStat,
    pub workspace: Workspace,
    pub documents: Documents,
    pub graph: Graph,
    /// The task being worked on.
    pub effort: Option<Effort>,
    pub last_handoff: Option<Arc<Handoff>>,
    pub decisions: Vector<Decision>,
    pub evidence: Evidence,
    pub thread: Thread,
    /// The latest conversation of an implementer, whatever its task.
    pub implementer: Option<Conversation>,
    pub interview: Vector<Answer>,
    /// What the person has said with `tell`, or as advice.
    pub messages: Vector<Message>,
    pub jobs: Jobs,
    pub inbox: Inbox,
    /// Faults since the last job that got somewhere, oldest first.
    pub faults: Vec<Refusal>,
    /// A person has just unblocked the feature, so its next agent goes first.
    pub just_answered: bool,
    pub publication: Option<Publication>,
    pub merging: Option<Merging>,
    /// Rebases since a person last asked for a merge.
    pub rebases: u32,
}

/// What is fixed when a feature is created.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub id: FeatureId,
    pub title: String,
    pub slug: String,
    pub request: String,
    pub attachments: Vec<PathBuf>,
    pub repo: Repo,
    pub base: Base,
    pub worktree: PathBuf,
    /// The first of ten ports that are this worktree's own.
    pub port: u16,
    pub after: Option<FeatureId>,
    pub not_before: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Going,
    Paused,
    Cancelled,
}

/// How far a requested merge has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merging {
    Ready,
    NeedsRebase,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Message {
    pub text: String,
    pub phase: Phase,
    /// The task that was active when it was said.
    pub task: Option<TaskId>,
}

impl Feature {
    /// Folds a whole log, or gives `None` if it does not begin with the feature's creation.
    pub fn fold<'a>(events: impl IntoIterator<Item = &'a Event>) -> Option<Self> {
        let mut events = events.into_iter();
        let Event { at, fact: Fact::Created { origin, settings } } = events.next()? else { return None };
        let mut feature = Self::new(origin.clone(), settings.clone(), *at);
        events.for_each(|event| feature.apply(event));
        Some(feature)
    }

    pub(super) fn new(origin: Arc<Origin>, settings: Arc<Settings>, at: Timestamp) -> Self {
        let base = origin.base.revision.clone();
        Self {
            created_at: at,
            updated_at: at,
            phase: Phase::Inquiring,
            standing: Standing::Going,
            waits_for: origin.after,
            wakes_at: origin.not_before,
            workspace: Workspace::at(Position::from(&base)),
            head: base.clone(),
            base,
            changed: OrdSet::new(),
            stat: DiffStat::default(),
            stat_at_head: DiffStat::default(),
            documents: Documents::default(),
            graph: Graph::default(),
            effort: None,
            last_handoff: None,
            decisions: Vector::new(),
            evidence: Evidence::default(),
            thread: Thread::default(),
            implementer: None,
            interview: Vector::new(),
            messages: Vector::new(),
            jobs: Jobs::default(),
            inbox: Inbox::default(),
            faults: Vec::new(),
            just_answered: false,
            publication: None,
            merging: None,
            rebases: 0,
            origin,
            settings,
        }
    }

    pub fn id(&self) -> FeatureId {
        self.origin.id
    }

    /// The status as far as the feature itself knows. Only the scheduler can tell whether an open job
    /// is running, queued or held.
    pub fn status(&self) -> Status {
        match self.standing {
            Standing::Cancelled => Status::Cancelled,
            Standing::Paused => Status::Paused,
            Standing::Going if !self.inbox.is_empty() => Status::NeedsYou,
            Standing::Going if self.jobs.any_open() => Status::Running,
            Standing::Going if self.waits_for.is_some() => Status::Queued,
            Standing::Going if self.wakes_at.is_some() => Status::Held,
            Standing::Going => Status::Idle,
        }
    }

    /// Merged or cancelled: nothing is left but to clear away the worktree.
    pub fn is_over(&self) -> bool {
        self.phase == Phase::Done || self.standing == Standing::Cancelled
    }

    /// Whether nothing will happen to the feature unless a person asks for it.
    pub fn is_dormant(&self) -> bool {
        let at_rest = self.is_over() || self.phase == Phase::Published;
        at_rest && !self.jobs.any_open() && self.inbox.is_empty() && self.wakes_at.is_none()
    }

    pub fn active_task(&self) -> Option<&Task> {
        self.graph.get(&self.effort.as_ref()?.task)
    }

    /// The latest commit: the active task's if it has one, else the tip of the finished tasks.
    pub fn tip(&self) -> &Revision {
        self.effort.as_ref().and_then(Effort::commit).map_or(&self.head, |commit| &commit.revision)
    }

    /// Untracked paths that belong to the worktree and never to a commit.
    pub fn excluded_paths(&self) -> Vec<String> {
        self.settings.copy.iter().chain(&self.workspace.made_by_setup).cloned().collect()
    }

    pub fn wanted_branch(&self) -> String {
        self.settings.branch.replace("{id}", &self.id().to_string()).replace("{slug}", &self.origin.slug)
    }

    /// Whether `command` may run as a check without going by the rules.
    pub fn is_vetted(&self, command: &str) -> bool {
        self.evidence.approved_checks.contains(command)
            || self.settings.checks.iter().any(|check| check.run == command)
    }
}

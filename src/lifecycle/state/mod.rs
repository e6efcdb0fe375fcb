//! A feature as the fold of its events.

mod apply;
mod documents;
mod effort;
mod evidence;
mod findings;
mod following;
mod graph;
mod jobs;
mod lanes;
mod proof;
mod rebase;
mod rewind;
mod scaffold;
mod thread;
mod work;
mod workspace;

use std::path::PathBuf;
use std::sync::Arc;

use imbl::{OrdMap, OrdSet, Vector};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::payload::{Decision, Handoff, Plan, TaskSpec};
use super::*;
pub use documents::*;
pub use effort::*;
pub use evidence::*;
pub use findings::*;
pub use following::*;
pub use graph::*;
pub use jobs::*;
pub use lanes::*;
pub use rebase::*;
pub use rewind::*;
pub use thread::*;
pub use work::*;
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
    pub interruption: Option<Interruption>,
    /// The commit that the work sits on. A rebase moves it from `origin.base`.
    pub base: Revision,
    /// The tip of the finished tasks.
    pub head: Revision,
    /// Each finished task's commit, oldest first.
    pub landings: Vector<Landing>,
    /// The paths that finished tasks have changed.
    pub changed: OrdSet<String>,
    /// The size of the whole change at the latest commit.
    pub stat: DiffStat,
    /// What `stat` goes back to when the active task is dropped.
    stat_at_head: DiffStat,
    pub workspace: Workspace,
    pub documents: Documents,
    pub graph: Graph,
    /// The tasks that were claimed before they could start.
    pub reserved: OrdSet<TaskId>,
    /// The task being worked on.
    pub effort: Option<Effort>,
    pub lanes: OrdMap<LaneId, Lane>,
    /// The lane whose worktree and task the feature has in hand. See [`Feature::in_lane`].
    pub lane: Option<LaneId>,
    pub last_handoff: Option<Arc<Handoff>>,
    pub decisions: Vector<Decision>,
    pub evidence: Evidence,
    pub findings: Findings,
    pub thread: Thread,
    /// The panel that is sitting, if one is.
    pub seats: OrdMap<Concern, Seat>,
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
    pub following: Following,
    /// A person has asked for the work to be merged as it is.
    pub merging: bool,
    pub rebasing: Rebasing,
    /// The feature as it was before the latest rewind, and the ref that holds its worktree.
    pub before_rewind: Option<(String, Arc<Feature>)>,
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
    /// Whether to build on the branch of the feature that it comes after.
    pub stack: bool,
    pub not_before: Option<Timestamp>,
    /// Where the branch is pushed, which in a fork is not where the base is.
    pub push_remote: Option<String>,
    /// Whether the remote is a forge that cogway knows.
    pub has_forge: bool,
    /// The base has no files, so the first task is the scaffold.
    pub from_nothing: bool,
    /// The forge's issue that the pull request closes, such as `#12`.
    pub issue: Option<String>,
    pub pull_template: Option<String>,
    pub adopted: Option<Adopted>,
    pub tracked: Option<Tracked>,
    pub learning: Option<LearningDue>,
}

/// Work that was begun elsewhere.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adopted {
    /// The branch that is pushed to. The worktree has a local one of its own, since the user may have
    /// this one checked out.
    pub branch: String,
    pub head: Revision,
    pub pushed: Option<Oid>,
    pub changed: Vec<String>,
    pub stat: DiffStat,
    pub pull: Option<Publication>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Going,
    Paused,
    Cancelled,
}

/// Something that can only happen while no job is open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Interruption {
    /// A person has reworded the active task.
    Reworded,
    Drop,
    Rewind {
        to: Waypoint,
    },
    /// The pull request was merged or closed on the forge.
    End,
}

impl Interruption {
    pub fn is_of_every_lane(&self) -> bool {
        matches!(self, Self::Rewind { .. } | Self::End)
    }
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
        let (base, adopted) = (origin.base.revision.clone(), origin.adopted.as_ref());
        let head = adopted.map_or(&base, |adopted| &adopted.head).clone();
        let stat = adopted.map(|adopted| adopted.stat).unwrap_or_default();
        Self {
            created_at: at,
            updated_at: at,
            phase: Phase::Inquiring,
            standing: Standing::Going,
            waits_for: origin.after,
            wakes_at: origin.not_before,
            interruption: None,
            workspace: Workspace::at(Position::from(&head)),
            head,
            base,
            landings: Vector::new(),
            changed: adopted.iter().flat_map(|adopted| adopted.changed.iter().cloned()).collect(),
            stat,
            stat_at_head: stat,
            documents: Documents::default(),
            graph: Graph::default(),
            reserved: OrdSet::new(),
            effort: None,
            lanes: OrdMap::new(),
            lane: None,
            last_handoff: None,
            decisions: Vector::new(),
            evidence: Evidence::default(),
            findings: Findings::default(),
            thread: Thread::default(),
            seats: OrdMap::new(),
            implementer: None,
            interview: Vector::new(),
            messages: Vector::new(),
            jobs: Jobs::default(),
            inbox: Inbox::default(),
            faults: Vec::new(),
            just_answered: false,
            publication: None,
            following: Following {
                pushed: adopted.and_then(|adopted| adopted.pushed.clone()),
                ..Following::default()
            },
            merging: false,
            rebasing: Rebasing::default(),
            before_rewind: None,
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
            Standing::Going if self.next_deadline().is_some() => Status::Held,
            Standing::Going => Status::Idle,
        }
    }

    /// Merged, closed or cancelled: nothing is left but to clear away the worktree.
    pub fn is_over(&self) -> bool {
        self.phase == Phase::Done || self.standing == Standing::Cancelled
    }

    /// Whether nothing will happen to the feature unless a person asks for it.
    pub fn is_dormant(&self) -> bool {
        let at_rest = self.is_over() || self.phase == Phase::Published;
        at_rest && !self.jobs.any_open() && self.inbox.is_empty() && self.next_deadline().is_none()
    }

    pub fn active_task(&self) -> Option<&Task> {
        self.graph.get(&self.effort.as_ref()?.task)
    }

    pub fn task(&self, id: &TaskId) -> Result<&Task, Refusal> {
        self.graph.get(id).ok_or_else(|| {
            Refusal::new(format!("Feature {} has no task `{id}`.", self.id()))
                .hint(format!("Run `cogway tasks {}`.", self.id()))
        })
    }

    pub fn active_id(&self) -> Option<TaskId> {
        self.effort.as_ref().map(|effort| effort.task.clone())
    }

    /// The plan that is being drafted or worked to, with its tasks as a person has since edited them.
    pub fn plan_at_hand(&self) -> Option<Plan> {
        if let Some(refactor) = &self.documents.refactor {
            return refactor.plan.as_deref().cloned();
        }
        let Plan { document, criteria, more, .. } = self.documents.plan.as_deref()?;
        let planned = self
            .graph
            .iter()
            .filter(|task| task.source == TaskSource::Plan && task.state != TaskState::Dropped);
        let mut tasks: Vec<_> = planned.map(|task| TaskSpec::clone(&task.spec)).collect();
        let ids: std::collections::BTreeSet<_> = tasks.iter().map(|task| task.id.clone()).collect();
        for task in &mut tasks {
            task.after.retain(|id| ids.contains(id));
            task.parent.take_if(|id| !ids.contains(id));
        }
        Some(Plan { document: document.clone(), criteria: criteria.clone(), tasks, more: *more })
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
            || self.is_scaffold_command(command)
            || self.settings.checks.iter().any(|check| check.run == command)
    }
}

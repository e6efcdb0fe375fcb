//! Every request, with the reply that it gets.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::*;
use crate::lifecycle::payload::Plan;
use crate::lifecycle::{
    BeadsEpic, Editable, FeatureId, ItemId, JobId, Lesson, Permission, Profile, Refusal, Reply, TaskEdit,
    TaskId, Tracked, Usd, Waypoint,
};

/// How much is wanted of something that may be large.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    Whole,
    /// What a screen shows of it first, which costs the same however large it is.
    Glance,
}

/// Declares each request once, as a variant of [`Request`] and as a method of [`Client`].
macro_rules! requests {
    ($($(#[$doc:meta])* $variant:ident $method:ident($($field:ident: $type:ty),*) -> $reply:ty;)*) => {
        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Request {
            /// Answered by a stream of [`Update`]s. `watching` says that a person is looking.
            Subscribe { watching: bool },
            $($(#[$doc])* $variant { $($field: $type),* },)*
        }

        impl Client {
            $($(#[$doc])* pub async fn $method(&self, $($field: $type),*) -> Result<$reply, Refusal> {
                self.call(Request::$variant { $($field),* }).await
            })*
        }
    };
}

requests! {
    Overview overview() -> Overview;
    /// Finds a feature by its id, or by a unique prefix of its slug.
    Find find(name: String) -> FeatureId;
    Show show(feature: FeatureId) -> FeatureView;
    /// As `show`, but of a large feature only what is near the work at hand.
    Glance glance(feature: FeatureId) -> FeatureView;
    /// One of `FeatureView::documents`, in Markdown.
    Document document(feature: FeatureId, name: String) -> String;
    /// The change of one task, or of the whole feature as far as its last checkpoint.
    Diff diff(feature: FeatureId, task: Option<TaskId>, extent: Extent) -> Diff;
    /// The issue in a tracker that the feature was started from.
    Tracked tracked(feature: FeatureId) -> Option<Tracked>;
    History history(feature: FeatureId, extent: Extent) -> History;
    Transcript transcript(job: JobId, window: Window) -> Page;
    /// Exactly what an agent's job was sent.
    Prompt prompt(job: JobId) -> String;
    /// The document at a gate, in the form that `Reply::Edit` takes back.
    Editable editable(item: ItemId) -> Editable;
    /// One of the feature's documents, in the form that `Steering::EditDocument` takes back.
    EditableDocument editable_document(feature: FeatureId, name: String) -> Editable;
    /// Asks the forge about the feature's pull request now, and not when its turn comes.
    Refresh refresh(feature: FeatureId) -> FeatureView;
    /// Brings every `FeatureSummary::clashes` up to date.
    Foresee foresee() -> ();
    /// What it takes to work in a feature's worktree by hand.
    Workbench workbench(feature: FeatureId) -> Workbench;
    /// What a new feature would get in the repository around `dir`.
    Survey survey(dir: PathBuf) -> Survey;
    Doctor doctor(dir: PathBuf) -> Vec<Diagnosis>;
    Stats stats(query: StatsQuery) -> Stats;
    Rules rules() -> Vec<Rule>;
    /// Of the repository around `dir`.
    Knowledge knowledge(dir: PathBuf) -> KnowledgeView;
    /// With `about`, only those that match it, best first.
    Lessons lessons(dir: PathBuf, about: Option<String>) -> Vec<Lesson>;

    Create create(new: Box<NewFeature>) -> Created;
    /// Writes `Survey::proposal` to the repository's settings file, and gives that file's path.
    AdoptProposal adopt_proposal(dir: PathBuf) -> PathBuf;
    Respond respond(item: ItemId, reply: Reply) -> ();
    Steer steer(feature: FeatureId, steering: Steering) -> FeatureSummary;
    /// Changes one setting of a feature. Keys and values are spelled as in the settings file.
    Set set(feature: FeatureId, key: String, value: String) -> FeatureSummary;
    Forget forget(repo: PathBuf, permission: Permission) -> ();
    /// Gives the lessons that it has added, changed or removed.
    EditMemory edit_memory(dir: PathBuf, edit: MemoryEdit) -> Vec<Lesson>;
    /// Ends the daemon, and leaves running jobs alone.
    Shutdown shutdown() -> ();

    /// A runner has written reports or transcript, and this is what its job is doing.
    Poke poke(job: JobId, activity: Option<String>) -> ();
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Steering {
    Pause,
    Resume,
    Cancel,
    Tell(String),
    Merge,
    RemoveWorktree,
    /// All of them, or none.
    Tasks(Vec<TaskEdit>),
    /// The same from the user's own agent, whose checks go by the rules.
    ProposeTasks(Vec<TaskEdit>),
    Claim(TaskId),
    HandIn {
        task: TaskId,
        summary: String,
    },
    Release(TaskId),
    EditDocument {
        name: String,
        text: String,
    },
    /// Takes a finding's number.
    Overrule(u32),
    Tweak(String),
    Refactor(String),
    /// Takes the ids of the remarks that the person has read and picked.
    TakeRemarks(Vec<String>),
    Rebase,
    /// With `pause`, nothing follows until the person resumes.
    Rewind {
        to: Waypoint,
        pause: bool,
    },
}

/// Paths are absolute, since the daemon has a working directory of its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NewFeature {
    pub request: String,
    pub title: Option<String>,
    /// Any folder in the repository.
    pub dir: PathBuf,
    /// Make `dir` a repository with a first commit, if it is not one.
    pub init: bool,
    pub base: Option<String>,
    pub profile: Option<Profile>,
    pub agent: Option<String>,
    pub auto: bool,
    pub budget: Option<Usd>,
    pub plan: Option<Plan>,
    /// The plan is only a list of behaviours, so in an empty repository a scaffold has to come first.
    pub plan_is_a_list: bool,
    /// The plan is from the user's own agent, so no person has seen its checks.
    pub plan_is_an_agents: bool,
    /// Tasks of the plan that no implementer is to take.
    pub claims: Vec<TaskId>,
    pub attachments: Vec<PathBuf>,
    pub after: Option<FeatureId>,
    /// Build on the branch of `after`.
    pub stack: bool,
    pub not_before: Option<Timestamp>,
    /// The issue to resolve: its number on the forge, its key in Linear, or its address.
    pub issue: Option<String>,
    /// The epic that the request and the plan were read from.
    pub epic: Option<BeadsEpic>,
    /// A branch, or a pull request's number or address, to take through checks and review.
    pub adopt: Option<String>,
}

impl Request {
    /// Whether it changes anything, which a job's own processes may not.
    pub fn steers(&self) -> bool {
        matches!(
            self,
            Self::Create { .. }
                | Self::AdoptProposal { .. }
                | Self::Respond { .. }
                | Self::Steer { .. }
                | Self::Set { .. }
                | Self::Forget { .. }
                | Self::EditMemory { .. }
                | Self::Shutdown { .. }
        )
    }
}

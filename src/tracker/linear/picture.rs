//! What Linear ought to show of a feature.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::SIGNATURE;
use crate::api::{Ask, FeatureSummary};
use crate::lifecycle::payload::TaskSpec;
use crate::lifecycle::{Feature, Phase, Status, Task, TaskStatus};

#[derive(Clone, PartialEq)]
pub struct Picture {
    pub(super) stage: Stage,
    /// Each group before its members. `None` while the plan is a draft.
    pub(super) tasks: Option<Vec<(Arc<TaskSpec>, Stage)>>,
    pub(super) comment: String,
    pub(super) pull_request: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    /// For an issue that a person made: the state that they left it in.
    Untouched,
    Started,
    InReview,
    Done,
    Dropped,
    /// The feature has ended unmerged, or has another plan. The work is still wanted if a person asked for it.
    Abandoned,
}

impl Picture {
    /// `asks` are the feature's inbox items.
    pub fn of(feature: &Feature, summary: &FeatureSummary, asks: &[Ask]) -> Self {
        let is_abandoned = summary.status == Status::Cancelled || summary.was_closed() && summary.is_over();
        let stage = match feature.phase {
            _ if is_abandoned => Stage::Abandoned,
            _ if feature.jobs.iter().next().is_none() => Stage::Untouched,
            Phase::Done => Stage::Done,
            _ if feature.publication.is_some() => Stage::InReview,
            _ => Stage::Started,
        };
        let is_draft = feature.phase <= Phase::Planning && feature.documents.refactor.is_none();
        let tasks = if is_abandoned { Some(vec![]) } else { (!is_draft).then(|| tasks(feature)) };
        let comment = comment(summary, asks, !is_draft);
        Self { stage, tasks, comment, pull_request: summary.pull_request.clone() }
    }
}

fn tasks(feature: &Feature) -> Vec<(Arc<TaskSpec>, Stage)> {
    let graph = &feature.graph;
    let begun =
        graph.iter().filter(|task| matches!(graph.status(task), TaskStatus::Active | TaskStatus::Done));
    let begun: std::collections::BTreeSet<_> =
        begun.flat_map(|task| graph.lineage(task)).map(|task| &task.spec.id).collect();
    let stage = |task: &Task| match graph.status(task) {
        TaskStatus::Done => Stage::Done,
        TaskStatus::Dropped => Stage::Dropped,
        _ if feature.phase == Phase::Done => Stage::Abandoned,
        _ if begun.contains(&task.spec.id) => Stage::Started,
        _ => Stage::Untouched,
    };
    let mut tasks: Vec<_> = graph.iter().collect();
    tasks.sort_by_cached_key(|task| graph.lineage(task).count());
    tasks.into_iter().map(|task| (task.spec.clone(), stage(task))).collect()
}

/// All in cogway's own words: a question or a command may hold what is not for the whole team.
fn comment(summary: &FeatureSummary, asks: &[Ask], has_plan: bool) -> String {
    let FeatureSummary { id, phase, tasks_finished, tasks_total, .. } = summary;
    let standing = match (summary.status, phase) {
        (Status::Cancelled, _) => "was cancelled".to_owned(),
        (_, Phase::Done) if summary.was_closed() => "was closed without being merged".to_owned(),
        (_, Phase::Done) => "is merged".to_owned(),
        (Status::Paused, _) => "is paused".to_owned(),
        (Status::Queued | Status::Held, _) => "is waiting".to_owned(),
        (_, phase) => format!("is {phase}"),
    };
    let mut comment = format!("{SIGNATURE}: feature {id} {standing}.");
    if has_plan && *tasks_total > 0 {
        comment += &format!(" Tasks finished: {tasks_finished} of {tasks_total}.");
    }
    if let Some(ask) = asks.first() {
        let need = match ask {
            Ask::Question { .. } => "an agent has a question".to_owned(),
            Ask::Gate { gate, .. } => format!("it waits at the {gate} gate"),
            Ask::Permission { .. } => "an agent asks for a permission".to_owned(),
            Ask::Stuck { .. } => "it is stuck".to_owned(),
        };
        comment += &format!("\n\n**Needs you:** {need}. Run `cogway inbox`.");
    }
    comment
}

//! From the machines' state to what clients are shown.

mod detail;
mod history;
mod items;
mod moments;

pub use self::detail::feature;
pub use self::history::Timeline;
pub use self::items::{halt, item};
use super::ledger::Versioned;
use crate::api::*;
use crate::lifecycle::*;

pub fn summary(Versioned { feature, version, .. }: &Versioned) -> FeatureSummary {
    let Feature { origin, workspace, jobs, graph, .. } = feature;
    let running = || jobs.open_ones().filter(|job| job.started_at.is_some());
    let activity = running().next().or(jobs.open_ones().next()).map(|job| Activity {
        job: job.id,
        label: match running().filter(|other| other.lane != job.lane).count() {
            0 => job.work.label(),
            others => format!("{} +{others}", job.work.label()),
        },
        detail: None,
        since: job.started_at.unwrap_or(job.opened_at),
    });
    let lanes = feature.every_lane().flatten().map(|lane| feature.in_lane(Some(lane)));
    let published =
        || jobs.iter().rfind(|job| job.work == Work::Publish && job.status() == JobStatus::Finished);
    FeatureSummary {
        id: origin.id,
        title: origin.title.clone(),
        slug: origin.slug.clone(),
        phase: feature.phase,
        status: feature.status(),
        repo: origin.repo.checkout.clone(),
        worktree: workspace.exists().then(|| origin.worktree.clone()),
        lanes: lanes.filter(|lane| lane.workspace.takes_room).map(|lane| lane.worktree()).collect(),
        branch: workspace.branch.clone(),
        base_branch: feature.base_branch().cloned(),
        base: feature.base.commit.clone(),
        head: feature.head.commit.clone(),
        remote: origin.base.remote.clone(),
        remote_branch: feature.remote_branch().cloned(),
        rewinding: matches!(feature.interruption, Some(Interruption::Rewind { .. })),
        saved_before_rewind: feature.before_rewind.as_ref().map(|(saved, _)| saved.clone()),
        stacked_on: feature.following.stack.as_ref().map(|stack| stack.feature),
        pull: feature.following.state.as_ref().map(|state| pull(feature, state)),
        clashes: vec![],
        pull_request: match feature.publication.as_ref().or_else(|| origin.adopted.as_ref()?.pull.as_ref()) {
            Some(Publication::PullRequest { url, .. }) => Some(url.clone()),
            _ => None,
        },
        publication: feature.publication.clone(),
        published_at: feature.publication.as_ref().and_then(|_| Some(published()?.closed.as_ref()?.at)),
        cost_usd: jobs.spent(),
        cost_complete: jobs.cost_complete() && jobs.open_ones().all(Job::cost_complete),
        budget_usd: feature.settings.limits.budget_usd,
        phases: phases(feature),
        tasks_finished: graph.finished(),
        tasks_total: graph.total(),
        stat: feature.stat,
        has_checks: !feature.has_no_checks(),
        busy: jobs.any_open(),
        activity,
        wait: wait(feature),
        port: origin.port,
        created_at: feature.created_at,
        updated_at: feature.updated_at,
        version: *version,
    }
}

fn pull(feature: &Feature, state: &PullState) -> PullSummary {
    // What was seen of an earlier commit says nothing about the one that has just been pushed.
    let current = !feature.following.outdated;
    PullSummary {
        standing: state.standing,
        ci: state.ci_state().filter(|_| current),
        conflicts: state.conflicts && current,
        open_comments: comments(feature).filter(|it| !it.discussion.resolved && it.task.is_none()).count(),
    }
}

fn comments(feature: &Feature) -> impl Iterator<Item = CommentView> {
    let discussions = feature.following.state.iter().flat_map(|state| &state.discussions);
    discussions.zip(1..).map(|(discussion, number)| {
        let task = discussion.remarks.last().and_then(|last| feature.following.taken.get(&last.id));
        CommentView { number, discussion: discussion.clone(), task: task.cloned() }
    })
}

fn wait(feature: &Feature) -> Option<Wait> {
    let claimed = feature.efforts().find(|effort| effort.claim.is_some());
    let (reason, until) = match (feature.waits_for, feature.next_deadline(), claimed) {
        (Some(predecessor), until, _) => (format!("after feature {predecessor}"), until),
        (None, None, _) => return None,
        (None, Some(_), _) if feature.jobs.any_open() => return None,
        (None, Some(_), Some(effort)) => (format!("task {} is claimed", effort.task), None),
        (None, until, None) if feature.jobs.iter().next().is_none() => ("scheduled".to_owned(), until),
        (None, until, None) => ("retrying after a fault".to_owned(), until),
    };
    Some(Wait { reason, until, needs_person: false })
}

/// The phases behind the feature, and those that lie ahead as far as is known.
fn phases(feature: &Feature) -> Vec<Phase> {
    let Feature { documents, settings, phase, .. } = feature;
    let drafting = [
        (Phase::Inquiring, documents.inquiry.is_some(), true),
        (Phase::Researching, documents.research.is_some(), true),
        (Phase::Designing, documents.design.is_some(), settings.designs()),
        (Phase::Planning, documents.plan.is_some(), true),
    ];
    let taken = drafting.into_iter().filter(|&(one, delivered, expected)| {
        delivered || one == *phase || (one > *phase && expected && feature.origin.adopted.is_none())
    });
    let learning = feature.jobs.iter().next().map_or(*phase, |first| first.phase) == Phase::Learning;
    learning
        .then_some(Phase::Learning)
        .into_iter()
        .chain(taken.map(|(one, ..)| one))
        .chain([Phase::Implementing, Phase::Reviewing, Phase::Publishing])
        .collect()
}

pub fn published(publication: &Publication, has_checks: bool) -> String {
    let unchecked = if has_checks { "" } else { " (it has no checks)" };
    format!("Published: {}{unchecked}", text::publication(publication))
}

pub fn agent_name(agent: &Agent) -> String {
    agent.model.as_ref().map_or_else(|| agent.name.clone(), |model| format!("{}:{model}", agent.name))
}

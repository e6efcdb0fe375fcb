//! One feature with its tasks, jobs and check runs.

use std::collections::BTreeSet;

use super::{agent_name, comments};
use crate::api::*;
use crate::lifecycle::*;

/// How many tasks a glance has on either side of the work at hand, and how many of the latest check runs.
const GLANCE: usize = 100;
const JOBS_IN_A_TASK: usize = 5;

pub fn feature(feature: &Feature, summary: FeatureSummary, extent: Extent) -> FeatureView {
    let Feature { settings, graph, jobs, evidence, .. } = feature;
    let is_large = graph.total() > GLANCE || jobs.iter().nth(GLANCE * JOBS_IN_A_TASK).is_some();
    let partial = extent == Extent::Glance && is_large;
    let most = if partial { GLANCE } else { usize::MAX };
    let run = |run: &CheckRun| CheckRunView {
        job: run.job,
        command: run.command.clone(),
        task: feature.jobs.get(run.job).and_then(|job| job.work.task().cloned()),
        on: run.on,
        exit: run.result.exit,
        flaky: run.flaky,
        current: run.tree == feature.tip().tree,
    };
    let proven: BTreeSet<_> = feature.proven_tasks().rev().take(most).collect();
    let tasks = graph.around(feature.efforts().map(|effort| &effort.task), most);
    let mut runs: Vec<_> = evidence.runs.iter().rev().take(most).map(run).collect();
    runs.reverse();
    FeatureView {
        summary,
        profile: settings.profile,
        agent: agent_name(&settings.agent),
        auto: settings.auto,
        gates: settings.gates.clone(),
        permissions: settings.permissions,
        checks: settings.checks.iter().map(|check| check.run.clone()).collect(),
        scaffolding: feature.is_scaffolding(),
        documents: feature.document_names().map(str::to_owned).collect(),
        partial,
        tasks: tasks.map(|one| task(feature, one, proven.contains(&one.spec.id))).collect(),
        jobs: jobs.open_and_latest(most.saturating_mul(JOBS_IN_A_TASK)).map(job).collect(),
        check_runs: runs,
        ready: if partial { vec![] } else { graph.ready().map(|task| task.spec.id.clone()).collect() },
        findings: feature.findings.iter().cloned().collect(),
        flags: feature.flags().into_iter().collect(),
        ci: feature.following.state.iter().flat_map(|state| state.ci.clone()).collect(),
        comments: comments(feature).collect(),
    }
}

fn task(feature: &Feature, task: &Task, passes: bool) -> TaskView {
    let spec = &task.spec;
    let effort = feature.efforts().find(|effort| effort.task == spec.id);
    let lane = feature.lane_of(&spec.id).map(|lane| feature.in_lane(Some(lane)));
    let handoff = effort.and_then(|effort| effort.handoff.as_ref());
    TaskView {
        id: spec.id.clone(),
        title: spec.title.clone(),
        status: feature.graph.status(task),
        body: spec.body.clone(),
        check: spec.check.clone(),
        after: spec.after.clone(),
        parent: spec.parent.clone(),
        blockers: feature.graph.blockers(task).into_iter().cloned().collect(),
        priority: feature.graph.priority(task),
        source: task.source,
        passes,
        red_before: task.before.as_ref().map(|result| !result.exit.passed()),
        reopened: task.reopened,
        worktree: lane.as_ref().map(Feature::worktree),
        claim: lane.as_ref().and_then(claim).or(feature.is_reserved(task).then_some(ClaimView::Reserved)),
        failed_attempts: effort.map_or(task.failed_attempts, |effort| effort.attempts),
        commit: match &task.state {
            TaskState::Done { parent, commit } if parent != commit => Some(commit.clone()),
            _ => None,
        },
        summary: handoff
            .map(|handoff| handoff.summary.as_str())
            .or(task.summary.as_deref())
            .map(str::to_owned),
    }
}

fn claim(lane: &Feature) -> Option<ClaimView> {
    let effort = lane.effort.as_ref().filter(|effort| effort.claim.is_some())?;
    Some(match effort.stage {
        Stage::Implement if lane.is_with_its_claimant() => ClaimView::Yours(Assignment {
            port: lane.port(),
            criteria: lane.documents.criteria(),
            checks: lane.required_checks(),
            done_also_means: lane.settings.done.clone(),
            lapses_at: effort.claimed_until(),
            setback: markdown::last_setback(effort),
        }),
        Stage::Implement => ClaimView::Preparing,
        Stage::Commit | Stage::Verify(_) => ClaimView::HandedIn,
    })
}

fn job(job: &Job) -> JobView {
    JobView {
        id: job.id,
        kind: match job.work {
            Work::Agent { .. } => JobKind::Agent,
            Work::Check { .. } => JobKind::Check,
            Work::Setup { .. } | Work::Teardown { .. } => JobKind::Setup,
            Work::Publish | Work::Reply { .. } => JobKind::Forge,
            _ => JobKind::Git,
        },
        role: job.work.role(),
        status: job.status(),
        label: job.work.label(),
        task: job.work.task().cloned(),
        phase: job.phase,
        agent: job.work.agent().map(agent_name),
        summary: job.closed.as_ref().map(|closed| closed.summary.clone()),
        started_at: job.started_at,
        closed_at: job.closed.as_ref().map(|closed| closed.at),
        cost_usd: job.usage.map(|usage| usage.cost),
        cost_complete: job.cost_complete(),
        input_tokens: job.usage.map(|usage| usage.input_tokens),
        output_tokens: job.usage.map(|usage| usage.output_tokens),
    }
}

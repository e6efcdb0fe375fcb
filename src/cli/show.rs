//! `cogway show`, `tasks` and `path`.

use anyhow::Result;
use serde::Serialize;

use super::output::{self, fields, table};
use super::{Context, Target};
use crate::api::{FeatureSummary, FeatureView, TaskView, text};
use crate::lifecycle::{DiffStat, Phase, TaskId, Tracked, markdown};

#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    feature: FeatureView,
    #[serde(skip_serializing_if = "Option::is_none")]
    issue: Option<Issue>,
}

#[derive(Serialize)]
struct Issue {
    tracker: &'static str,
    key: String,
    url: Option<String>,
}

pub async fn run(context: &Context, target: &Target) -> Result<()> {
    context.client.foresee().await?;
    let feature = context.client.show(context.find(target).await?).await?;
    let issue = context.client.tracked(feature.summary.id).await?.map(|tracked| match tracked {
        Tracked::Beads(epic) => Issue { tracker: "beads", key: epic.id, url: None },
        Tracked::Linear(issue) => Issue { tracker: "linear", key: issue.key, url: Some(issue.url) },
    });
    context.output.show(&Shown { feature, issue }, |Shown { feature, issue }| {
        let summary = &feature.summary;
        let DiffStat { files, added, removed } = summary.stat;
        let cost = markdown::cost(summary.cost_usd, summary.cost_complete);
        let gates: Vec<_> = feature.gates.iter().map(ToString::to_string).collect();
        let flags: Vec<_> = feature.flags.iter().map(|flag| format!("{}: {}", flag.path, flag.why)).collect();
        let clashes = summary.clashes.iter().map(|clash| {
            let rival = clash.with.map(|other| format!("feature {other}")).or(summary.base_branch.clone());
            format!("with {}: {}", rival.unwrap_or_default(), text::line(&clash.paths.join(", "), 200))
        });
        let clashes = clashes.collect::<Vec<_>>().join("\n");
        let outlook = text::outlook(&FeatureSummary { clashes: vec![], ..summary.clone() });
        // A branch that is being worked on again is not ready, but a pull request stays where it is.
        let result_stands = summary.phase == Phase::Published || summary.pull_request.is_some();
        let facts = fields([
            ("phase", Some(summary.phase.to_string())),
            ("status", Some(output::standing(summary))),
            ("result", summary.publication.as_ref().filter(|_| result_stands).map(text::publication)),
            ("outlook", Some(outlook.join(", ")).filter(|words| !words.is_empty())),
            ("conflicts", Some(clashes).filter(|lines| !lines.is_empty())),
            ("flagged", Some(flags.join("\n")).filter(|lines| !lines.is_empty())),
            (
                "issue",
                issue.as_ref().map(|it| format!("{} ({})", it.key, it.url.as_deref().unwrap_or(it.tracker))),
            ),
            ("repo", Some(summary.repo.display().to_string())),
            ("base", Some(base(summary))),
            ("branch", summary.branch.clone()),
            ("worktree", summary.worktree.as_ref().map(|path| path.display().to_string())),
            (
                "change",
                (files > 0).then(|| {
                    format!("+{added} −{removed} in {files} file{}", if files == 1 { "" } else { "s" })
                }),
            ),
            ("checks", Some(checks(feature))),
            ("agent", Some(feature.agent.clone())),
            (
                "gates",
                Some(if feature.auto || gates.is_empty() { "none".to_owned() } else { gates.join(", ") }),
            ),
            ("cost", Some(format!("{cost}, of a budget of {}", summary.budget_usd))),
            ("documents", Some(feature.documents.join(", "))),
        ]);
        let tasks = if feature.tasks.is_empty() { String::new() } else { task_table(&feature.tasks) };
        format!("Feature {}: {}\n{facts}\n\n{tasks}", summary.id, summary.title)
    })
}

pub async fn tasks(context: &Context, target: &Target) -> Result<()> {
    let feature = context.client.show(context.find(target).await?).await?;
    context.output.show(feature.tasks.as_slice(), |tasks| match tasks {
        [] => "There are no tasks yet.".to_owned(),
        tasks => task_table(tasks),
    })
}

pub async fn path(context: &Context, target: &Target) -> Result<()> {
    let workbench = context.client.workbench(context.find(target).await?).await?;
    context.output.show(&workbench.worktree, |path| path.display().to_string())
}

pub fn task_table(tasks: &[TaskView]) -> String {
    let header = ["TASK", "STATUS", "FAILED", "WAITS FOR", "TITLE"].map(String::from);
    let rows = tasks.iter().map(|task| {
        let blockers: Vec<_> = task.blockers.iter().map(TaskId::to_string).collect();
        let failed = if task.failed_attempts == 0 { String::new() } else { task.failed_attempts.to_string() };
        [
            task.id.to_string(),
            task.status.to_string(),
            failed,
            text::line(&blockers.join(", "), 30),
            task.title.clone(),
        ]
    });
    table([header].into_iter().chain(rows))
}

pub fn base(feature: &FeatureSummary) -> String {
    format!("{} at {}", feature.base_branch.as_deref().unwrap_or("no branch"), feature.base.short())
}

pub fn checks(feature: &FeatureView) -> String {
    match (feature.checks.is_empty(), feature.summary.has_checks) {
        (false, _) => feature.checks.join("\n"),
        _ if feature.scaffolding => "those that the first task sets up".to_owned(),
        (true, true) => "only the tasks' own".to_owned(),
        (true, false) => "none: this feature has no checks (`cogway init` proposes some)".to_owned(),
    }
}

//! The tools that start features and read them.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::replies::{PAGE_CHARS, TITLE_WIDTH, any, next_offset, page};
use super::tasks;
use super::tools::{CreateFeature, GivenPlan, ListFeatures, OneFeature, ReadDocument};
use crate::api::{Client, Created, FeatureSummary, NewFeature, text};
use crate::cli::{current_dir, output, show};
use crate::lifecycle::payload::Plan;
use crate::lifecycle::{FeatureId, Phase, Refusal, Status, TaskId, TaskStatus, markdown};

pub async fn create(client: &Client, arguments: CreateFeature) -> Result<Value> {
    let CreateFeature { request, title, repo, base, plan, claim } = arguments;
    let is_planned = |id: &TaskId| plan.iter().flat_map(|plan| &plan.tasks).any(|task| task.id == *id);
    ensure!(
        claim.iter().all(is_planned),
        Refusal::new("`claim` names a task that is not in `plan`.").hint("Nothing was made.")
    );
    let next = if claim.is_empty() {
        "Tell the user the feature's id. They can watch it with `cogway`, and you need not wait."
    } else {
        "Call wait_for_task for a task that you claimed, to get its worktree."
    };
    let new = NewFeature {
        request,
        title,
        dir: repo.map_or_else(current_dir, |dir| Ok(std::path::absolute(dir)?))?,
        base,
        plan: plan.map(|GivenPlan { document, criteria, tasks }| Plan {
            document,
            criteria,
            tasks,
            more: false,
        }),
        plan_is_an_agents: true,
        claims: claim,
        ..NewFeature::default()
    };
    let Created { feature, warnings } = client.create(Box::new(new)).await?;
    let mut result = row(&feature.summary);
    result["base"] = json!(show::base(&feature.summary));
    result["checks"] = json!(show::checks(&feature));
    result["budget"] = json!(feature.summary.budget_usd.to_string());
    result["warnings"] = json!(any(warnings));
    result["next"] = json!(next);
    Ok(result)
}

pub async fn list(client: &Client, ListFeatures { include_finished, offset }: ListFeatures) -> Result<Value> {
    let mut features = client.overview().await?.features;
    features.retain(|feature| include_finished || !feature.is_over());
    features.sort_by_key(|feature| std::cmp::Reverse(feature.id));
    Ok(page("features", &features, offset, row))
}

pub async fn show(client: &Client, OneFeature { feature }: OneFeature) -> Result<Value> {
    let feature = client.show(FeatureId(feature)).await?;
    let summary = &feature.summary;
    let in_progress =
        feature.tasks.iter().filter(|task| task.status == TaskStatus::Active || task.claim.is_some());
    let cost = markdown::cost(summary.cost_usd, summary.cost_complete);
    // A branch that is being worked on again is not ready, but a pull request stays where it is.
    let result_stands = summary.phase == Phase::Published || summary.pull_request.is_some();
    let mut result = row(summary);
    result["needs_user"] = needs_user(client, summary.id).await?;
    result["in_progress"] = json!(any(in_progress.map(tasks::row)));
    result["branch"] = json!(summary.branch);
    result["published_as"] =
        json!(summary.publication.as_ref().filter(|_| result_stands).map(text::publication));
    result["outlook"] = json!(any(text::outlook(summary)));
    result["checks"] = json!(show::checks(&feature));
    result["cost"] = json!(format!("{cost}, of a budget of {}", summary.budget_usd));
    result["documents"] = json!(feature.documents);
    Ok(result)
}

pub async fn document(
    client: &Client,
    ReadDocument { feature, name, offset }: ReadDocument,
) -> Result<Value> {
    let whole = client.document(FeatureId(feature), name).await?;
    let text: String = whole.chars().skip(offset).take(PAGE_CHARS).collect();
    Ok(json!({ "text": text, "next_offset": next_offset(offset, PAGE_CHARS, whole.chars().count()) }))
}

/// The inbox items that hold the feature up, or null.
pub async fn needs_user(client: &Client, feature: FeatureId) -> Result<Value> {
    let overview = client.overview().await?;
    let is_held =
        overview.features.iter().any(|summary| summary.id == feature && summary.status == Status::Held);
    let items =
        overview.shared.inbox.iter().filter(|item| item.feature.map_or(is_held, |owner| owner == feature));
    Ok(json!(any(items.map(|item| json!({
        "item": item.id,
        "kind": item.ask.to_string(),
        "title": text::line(&item.title, TITLE_WIDTH),
        "user_runs": format!("cogway inbox {}", item.id),
    })))))
}

fn row(feature: &FeatureSummary) -> Value {
    let tasks = format!("{} of {} finished", feature.tasks_finished, feature.tasks_total);
    let detail = match feature.status {
        Status::NeedsYou => None,
        status => Some(output::standing(feature)).filter(|detail| *detail != status.to_string()),
    };
    json!({
        "feature": feature.id,
        "title": text::line(&feature.title, TITLE_WIDTH),
        "repo": feature.repo,
        "phase": feature.phase,
        // To a model, "you" would be itself.
        "status": if feature.status == Status::NeedsYou { json!("needs_user") } else { json!(feature.status) },
        "detail": detail,
        "tasks": (feature.tasks_total > 0).then_some(tasks),
    })
}

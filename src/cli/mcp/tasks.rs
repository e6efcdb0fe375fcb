//! The tools that read, add, edit and claim tasks.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::features::needs_user;
use super::replies::{TITLE_WIDTH, any, page};
use super::tools::{AddTasks, EditTask, HandIn, ListTasks, OneTask, WaitForTask};
use crate::api::{Client, Steering, TaskView, text};
use crate::cli::claim::{Outcome, State, find_task, follow};
use crate::lifecycle::payload::TaskSpec;
use crate::lifecycle::{FeatureId, Refusal, TaskEdit, TaskId};

/// MCP clients commonly give up on a call after a minute.
const LONGEST_WAIT: Duration = Duration::from_secs(45);
const BLOCKERS_IN_A_ROW: usize = 5;

pub async fn list(client: &Client, ListTasks { feature, status, offset }: ListTasks) -> Result<Value> {
    let mut tasks = client.show(FeatureId(feature)).await?.tasks;
    tasks.retain(|task| status.is_none_or(|status| task.status == status));
    Ok(page("tasks", &tasks, offset, row))
}

pub async fn show(client: &Client, OneTask { feature, task }: OneTask) -> Result<Value> {
    let feature = client.show(FeatureId(feature)).await?;
    let task = find_task(&feature, &task)?;
    let mut result = row(task);
    result["title"] = json!(task.title);
    result["body"] = json!(task.body);
    result["check"] = json!(task.check);
    result["after"] = json!(any(&task.after));
    result["priority"] = json!(task.priority);
    result["commit"] = json!(task.commit);
    result["summary"] = json!(task.summary);
    Ok(result)
}

pub async fn add(client: &Client, AddTasks { feature, tasks, claim }: AddTasks) -> Result<Value> {
    ensure!(!tasks.is_empty(), Refusal::new("`tasks` is empty.").hint("Give at least one task."));
    let feature = FeatureId(feature);
    let added: Vec<_> = tasks.iter().map(|task| task.id.clone()).collect();
    let next =
        (!claim.is_empty()).then_some("Call wait_for_task for a task that you claimed, to get its worktree.");
    let edits = tasks.into_iter().map(TaskEdit::Add).chain(claim.into_iter().map(TaskEdit::Claim));
    client.steer(feature, Steering::ProposeTasks(edits.collect())).await?;
    Ok(json!({ "added": added, "needs_user": needs_user(client, feature).await?, "next": next }))
}

pub async fn edit(client: &Client, arguments: EditTask) -> Result<Value> {
    let EditTask { feature, task, title, body, check, after, priority } = arguments;
    let old = find_task(&client.show(FeatureId(feature)).await?, &task)?.spec();
    let new = TaskSpec {
        title: title.unwrap_or(old.title),
        body: body.unwrap_or(old.body),
        check: check.or(old.check),
        after: after.unwrap_or(old.after),
        priority: priority.or(old.priority),
        ..old
    };
    client.steer(FeatureId(feature), Steering::ProposeTasks(vec![TaskEdit::Replace(new)])).await?;
    show(client, OneTask { feature, task }).await
}

pub async fn claim(client: &Client, OneTask { feature, task }: OneTask) -> Result<Value> {
    let feature = FeatureId(feature);
    client.steer(feature, Steering::Claim(task.clone())).await?;
    // Other tasks take far longer than a call may, and some of them may be the caller's own.
    let is_ready = Outcome::now(client, feature, &task).await?.waits_for.is_empty();
    report(client, feature, &task, if is_ready { LONGEST_WAIT } else { Duration::ZERO }).await
}

pub async fn hand_in(client: &Client, HandIn { feature, task, summary }: HandIn) -> Result<Value> {
    client.steer(FeatureId(feature), Steering::HandIn { task: task.clone(), summary }).await?;
    report(client, FeatureId(feature), &task, LONGEST_WAIT).await
}

pub async fn wait(client: &Client, WaitForTask { feature, task, seconds }: WaitForTask) -> Result<Value> {
    let patience = seconds.map_or(LONGEST_WAIT, Duration::from_secs).min(LONGEST_WAIT);
    report(client, FeatureId(feature), &task, patience).await
}

pub async fn release(client: &Client, OneTask { feature, task }: OneTask) -> Result<Value> {
    client.steer(FeatureId(feature), Steering::Release(task.clone())).await?;
    report(client, FeatureId(feature), &task, Duration::ZERO).await
}

async fn report(client: &Client, feature: FeatureId, task: &TaskId, patience: Duration) -> Result<Value> {
    let outcome = follow(client, feature, task, patience).await?;
    let mut result = serde_json::to_value(&outcome)?;
    result["needs_user"] = needs_user(client, feature).await?;
    result["next"] = json!(format!("{} {}", outcome.account(), advice(&outcome)));
    Ok(result)
}

fn advice(outcome: &Outcome) -> &'static str {
    match outcome.state {
        state if state.is_passing() && outcome.halt.is_some() => {
            "Tell the user, and call wait_for_task once they have seen to it."
        }
        State::Reserved if !outcome.waits_for.is_empty() => {
            "Call wait_for_task once the tasks in `waits_for` are done, or release_task if you will not be there."
        }
        State::Reserved | State::Preparing => "Call wait_for_task to get the worktree.",
        State::Yours => {
            "Do it in `worktree`, using absolute paths, and run `checks` there. Do not push, switch branches or \
             weaken a test. read_document has the feature's `request` and `plan`, and any `decisions`. Then call \
             hand_in_task."
        }
        State::CameBack => {
            "Mend what `setback` names in `worktree` and call hand_in_task again, or call release_task."
        }
        State::Checking => {
            "Leave the worktree alone, and call wait_for_task: if a check fails, the task comes back to you."
        }
        State::Reviewing => {
            "Nothing more is needed of you, since cogway's agent makes any changes from here on. wait_for_task \
             gives the verdict."
        }
        State::WithImplementer => {
            "That is cogway's own agent, which finishes the task. Leave the worktree alone."
        }
        State::Unclaimed => "Call claim_task only if you are to do it yourself.",
        State::Done | State::Dropped => "Leave its worktree alone, since cogway uses it again or removes it.",
    }
}

pub fn row(task: &TaskView) -> Value {
    let blockers = task.blockers.iter().take(BLOCKERS_IN_A_ROW).map(TaskId::to_string);
    let more = task.blockers.len().checked_sub(BLOCKERS_IN_A_ROW).filter(|count| *count > 0);
    json!({
        "id": task.id,
        "title": text::line(&task.title, TITLE_WIDTH),
        "status": task.status,
        "waits_for": any(blockers.chain(more.map(|count| format!("[and {count} more]")))),
        "parent": task.parent,
        "claimed": task.claim.is_some().then_some(true),
        "failed_attempts": (task.failed_attempts > 0).then_some(task.failed_attempts),
    })
}

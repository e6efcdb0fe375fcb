//! Inbox items, each with all that a person needs in order to answer it.

use crate::api::{Ask, Choice, ItemView, text};
use crate::lifecycle::commons::Halt;
use crate::lifecycle::markdown::{self, join, section};
use crate::lifecycle::payload::Question;
use crate::lifecycle::*;

const TITLE_COLUMNS: usize = 200;

pub fn item(id: ItemId, item: &Item, feature: &Feature) -> ItemView {
    let questions = |questions: Vec<Question>| {
        (questions.first().map(|first| first.text.clone()).unwrap_or_default(), Ask::Question { questions })
    };
    let (title, ask) = match &item.need {
        Need::Questions { questions: asked, .. } => questions(asked.clone()),
        Need::Shortcut => questions(vec![Question::shortcut()]),
        Need::Gate { gate } => at_gate(*gate, feature),
        Need::Permission { permission, asker } => (
            format!("Allow {}: {}", permission.tool, text::spelled_out(&permission.detail)),
            Ask::Permission { permission: permission.clone(), context: permission_context(asker, feature) },
        ),
        Need::Stuck { cause } => (
            cause.title(feature),
            Ask::Stuck { account: cause.account(feature), choices: choices(cause.remedies(feature)) },
        ),
    };
    ItemView {
        id,
        feature: Some(feature.id()),
        title: text::line(&title, TITLE_COLUMNS),
        opened_at: item.opened_at,
        ask,
    }
}

pub fn halt(id: ItemId, item: &Item<Halt>) -> ItemView {
    let mut choices = choices(vec![item.need.remedy()]);
    // There is no one agent's turn for advice to go to.
    for choice in choices.iter_mut().filter(|choice| choice.name == Remedy::Retry) {
        (choice.label, choice.takes) = ("Try again".to_owned(), None);
    }
    let ask = Ask::Stuck { account: item.need.account(), choices };
    ItemView { id, feature: None, title: item.need.title(), opened_at: item.opened_at, ask }
}

fn choices(remedies: Vec<Remedy>) -> Vec<Choice> {
    let choice = |name: Remedy| Choice {
        name,
        label: name.label().to_owned(),
        takes: name.takes().map(str::to_owned),
    };
    remedies.into_iter().map(choice).collect()
}

fn at_gate(gate: Gate, feature: &Feature) -> (String, Ask) {
    let current = feature.phase_document().unwrap_or_default();
    let changes = feature.documents.superseded.as_ref().map(|before| {
        let (before, after) = (format!("{before}\n"), format!("{current}\n"));
        similar::TextDiff::from_lines(&before, &after).unified_diff().to_string()
    });
    let task = feature.active_task().filter(|_| gate == Gate::Task).map(|task| task.spec.id.clone());
    let (title, document) = match (gate, &task) {
        (Gate::Task, Some(task)) => (format!("Approve task {task}"), task_report(feature)),
        (Gate::Publish, _) => {
            let DiffStat { added, removed, .. } = feature.stat;
            let unchecked = if feature.has_no_checks() { ", with no checks" } else { "" };
            let evidence = feature.document("evidence").unwrap_or_default();
            (
                format!("Ready to publish: +{added} −{removed}{unchecked}"),
                join([current, "---".to_owned(), evidence]),
            )
        }
        (Gate::Inquiry, _) => ("Approve the brief".to_owned(), current),
        _ => (format!("Approve the {gate}"), current),
    };
    (title, Ask::Gate { gate, document, changes, task })
}

fn task_report(feature: &Feature) -> String {
    let (Some(task), Some(effort)) = (feature.active_task(), &feature.effort) else { return String::new() };
    let approval = effort.verification().and_then(|verification| verification.approval.as_ref());
    join([
        format!("# {}: {}", task.spec.id, task.spec.title),
        section(
            "The implementer's report",
            effort.handoff.as_deref().map(markdown::handoff).unwrap_or_default(),
        ),
        section("Checks run by cogway", feature.check_results()),
        section("Review", approval.map(|review| markdown::review_document(review, &[])).unwrap_or_default()),
        section("The task", task.spec.body.clone()),
    ])
}

fn permission_context(asker: &Asker, feature: &Feature) -> String {
    match asker {
        Asker::Check { task } => format!(
            "An agent proposed this as the check of task {task}. cogway would run it outside any sandbox. If you deny \
             it, the task goes without."
        ),
        Asker::Job { job, .. } => {
            let who = feature.jobs.get(*job).map_or_else(|| job.to_string(), |job| job.work.label());
            let state =
                if feature.jobs.is_open(*job) { "is waiting" } else { "will be resumed with your answer" };
            format!("The agent ({who}) asks for this, and {state}.")
        }
    }
}

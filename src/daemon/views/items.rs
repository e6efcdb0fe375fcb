//! Inbox items, each with all that a person needs in order to answer it.

use std::collections::BTreeSet;

use crate::api::{Ask, Choice, Forecast, ItemView, text};
use crate::lifecycle::commons::Halt;
use crate::lifecycle::markdown::{self, join, section};
use crate::lifecycle::payload::Question;
use crate::lifecycle::*;

const TITLE_COLUMNS: usize = 200;

pub fn item(
    id: ItemId,
    item: &Item,
    feature: &Feature,
    forecast: impl FnOnce() -> Option<Forecast>,
) -> ItemView {
    let questions = |questions: Vec<Question>| {
        (questions.first().map(|first| first.text.clone()).unwrap_or_default(), Ask::Question { questions })
    };
    let (title, ask) = match &item.need {
        Need::Questions { questions: asked, .. } => questions(asked.clone()),
        Need::Shortcut => questions(vec![Question::shortcut()]),
        Need::Gate { gate } => at_gate(*gate, feature, (*gate == Gate::Plan).then(forecast).flatten()),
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

fn at_gate(gate: Gate, feature: &Feature, forecast: Option<Forecast>) -> (String, Ask) {
    let current = feature.phase_document().unwrap_or_default();
    let changes = feature.documents.superseded.as_ref().map(|before| {
        let (before, after) = (format!("{before}\n"), format!("{current}\n"));
        similar::TextDiff::from_lines(&before, &after).unified_diff().to_string()
    });
    let task = feature
        .active_task()
        .filter(|_| matches!(gate, Gate::Task | Gate::Paths))
        .map(|task| task.spec.id.clone());
    let (title, document) = match (gate, &task) {
        (Gate::Task, Some(task)) => (format!("Approve task {task}"), task_report(feature)),
        (Gate::Publish, _) => {
            let DiffStat { added, removed, .. } = feature.stat;
            let unchecked = if feature.has_no_checks() { ", with no checks" } else { "" };
            let evidence = feature.document("evidence").unwrap_or_default();
            (
                format!("Ready to publish: +{added} −{removed}{unchecked}"),
                join([current, "---".to_owned(), evidence, section("Commits", commits(feature))]),
            )
        }
        (Gate::Paths, _) => guarded(feature),
        (Gate::Plan, _) => {
            ("Approve the plan".to_owned(), join([current, added_tasks(feature), open_critique(feature)]))
        }
        (Gate::Inquiry, _) => ("Approve the brief".to_owned(), current),
        _ => (format!("Approve the {gate}"), current),
    };
    (title, Ask::Gate { gate, document, changes, task, forecast: forecast.map(Box::new) })
}

fn commits(feature: &Feature) -> String {
    let adopted = feature.origin.adopted.iter().map(|adopted| {
        format!("Those of {}, up to {}", markdown::code(&adopted.branch), adopted.head.commit.short())
    });
    let own = feature.landings.iter().filter_map(|landing| {
        let (made, task) = (&landing.proof.commit.revision, feature.graph.get(&landing.task)?);
        (*made != landing.parent).then(|| format!("{} {}", made.commit.short(), task.spec.title))
    });
    markdown::bullets(adopted.chain(own))
}

fn added_tasks(feature: &Feature) -> String {
    let added =
        feature.graph.iter().filter(|task| task.source.is_a_persons() && task.state == TaskState::Pending);
    let lines = added.map(|task| format!("{}: {}", task.spec.id, task.spec.title));
    section("Also to be done, added by you or your own agent", markdown::bullets(lines))
}

fn open_critique(feature: &Feature) -> String {
    let last = feature.documents.open_critique();
    section(
        "What the critics still object to",
        last.map(|it| markdown::objections(it, &[])).unwrap_or_default(),
    )
}

fn guarded(feature: &Feature) -> (String, String) {
    let Some(Guard { job, paths, hooks, .. }) = &feature.workspace.guard else { return Default::default() };
    let list = |paths: &BTreeSet<String>| markdown::bullets(paths.iter().map(|path| markdown::code(path)));
    let outside = (!hooks.is_empty()).then(|| {
        format!(
            "{}\n\nThese are outside the worktree, so they are in no diff, and cogway will not put them back: look at \
             them, and mend them before you reply. The earlier ones are in `jobs/{}/{}/hooks` in cogway's home.",
            list(hooks), job.feature, job.number
        )
    });
    let names: Vec<_> = paths.iter().chain(hooks).map(String::as_str).collect();
    let document = join([
        "These changed while an agent or a check ran. No hook, check or agent of this feature runs until you have \
         decided. If you reject them, the guarded files are put back and the rest of the work stays."
            .to_owned(),
        section("Guarded files", list(paths)),
        section("Git hooks", outside.unwrap_or_default()),
    ]);
    (format!("Allow the change to {}", names.join(", ")), document)
}

fn task_report(feature: &Feature) -> String {
    let (Some(task), Some(effort)) = (feature.active_task(), &feature.effort) else { return String::new() };
    let verification = effort.verification();
    let shown =
        |review: Option<_>| review.map(|review| markdown::review_document(review, &[])).unwrap_or_default();
    join([
        format!("# {}: {}", task.spec.id, task.spec.title),
        section(
            "The implementer's report",
            effort.handoff.as_deref().map(markdown::handoff).unwrap_or_default(),
        ),
        section(
            "Flagged by cogway",
            join([markdown::flags(&feature.flags()), markdown::bullets(feature.idle_checks())]),
        ),
        section("Checks run by cogway", feature.check_results()),
        section("QA", shown(verification.and_then(|it| it.qa.as_deref()))),
        section("Review", shown(verification.and_then(|it| it.approval.as_deref()))),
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

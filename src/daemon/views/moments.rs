//! The facts of a log, in words.

use super::published;
use crate::lifecycle::*;

/// What a person would call the fact, given the feature just before it. Most facts are bookkeeping.
pub fn describe(fact: &Fact, feature: &Feature) -> Option<String> {
    let task = || feature.effort.as_ref().map(|effort| effort.task.to_string());
    Some(match fact {
        Fact::Created { .. } => "Created".to_owned(),
        Fact::AtSeat { what, .. } => return describe(what, feature),
        Fact::InLane { lane, what } => return describe(what, &feature.in_lane(Some(*lane))),
        Fact::LearningEnded { learned: Learned::Nothing } => {
            "Went on without learning the repository".to_owned()
        }
        Fact::LearningEnded { learned: Learned::ByAnother } => {
            "Left the learning to another feature".to_owned()
        }
        Fact::Claimed { .. } if feature.effort.as_ref()?.claim.is_none() => {
            format!("Task {} was claimed", task()?)
        }
        Fact::Reserved { task } => format!("Task {task} was reserved"),
        Fact::ClaimEnded => format!("Task {} was given to an implementer", task()?),
        Fact::PhaseEntered { phase: Phase::Done } if feature.was_closed() => "Closed on the forge".to_owned(),
        Fact::PhaseEntered { phase: Phase::Done } => "Merged".to_owned(),
        Fact::PhaseEntered { phase } if *phase != Phase::Published => format!("Began {phase}"),
        Fact::JobClosed { job, summary, .. } => {
            format!("{}: {summary}", feature.jobs.get(*job)?.work.label())
        }
        Fact::JobReassigned { job, agent } => {
            let work = &feature.jobs.get(*job)?.work;
            format!("{}: {} takes over while {} is held", work.label(), agent.name, work.agent()?.name)
        }
        Fact::SettingsChanged { .. } => "You changed the settings".to_owned(),
        Fact::Paused => "You paused it".to_owned(),
        Fact::Resumed => "You resumed it".to_owned(),
        Fact::Cancelled => "You cancelled it".to_owned(),
        Fact::Told { text } => format!("You said: {text}"),
        Fact::Answered { answers } => {
            let who = if answers.iter().any(|answer| answer.assumed) { "Assumed" } else { "You answered" };
            format!(
                "{who}: {}",
                answers.iter().map(|answer| answer.answer.as_str()).collect::<Vec<_>>().join("; ")
            )
        }
        Fact::Granted { permission } => format!("You allowed: {}", permission.detail),
        Fact::Cued { cue: Cue::Denied { permission, .. } } => format!("You denied: {}", permission.detail),
        Fact::GatePassed { gate, by: Decider::Person } => format!("You approved at the {gate} gate"),
        Fact::GateReplied { gate, text } => format!("You replied at the {gate} gate: {text}"),
        Fact::ItemOpened { need: Need::Stuck { cause }, .. } => format!("Stuck: {}", cause.title(feature)),
        Fact::SetBack { setback } => format!("Task {} goes round again. {}", task()?, setback.headline()),
        Fact::TaskDone => format!("Task {} is done", task()?),
        Fact::TaskDropped => format!("You dropped task {}", task()?),
        Fact::ReviewOverruled => "You overruled the reviewer".to_owned(),
        Fact::Published { publication } => published(publication, !feature.has_no_checks()),
        Fact::TasksAdded { tasks, source } if !matches!(source, TaskSource::Plan | TaskSource::Request) => {
            format!("Added {}", listed(tasks.iter().map(|task| format!("{} ({})", task.id, task.title))))
        }
        Fact::TaskEdited { spec } => format!("Task {} was edited", spec.id),
        Fact::TasksDropped { tasks } if !tasks.is_empty() => format!("You dropped {}", listed(tasks)),
        Fact::TaskReopened { task } => format!("Task {task} is reopened: later work broke its check"),
        Fact::RefactorWanted { request } => format!("You asked for a refactoring: {request}"),
        Fact::DocumentEdited { .. } => "You edited a document".to_owned(),
        Fact::BaselineSettled { waived: true } => "You waived the checks that fail on the base".to_owned(),
        Fact::SecretsWaived { .. } => "You waived what looks like a secret".to_owned(),
        Fact::Guarded { paths, hooks, .. } => format!("Waits for you: {}", listed(paths.iter().chain(hooks))),
        Fact::EditsUndone { by, paths } => format!("Undid the edits of `{by}` to {}", listed(paths)),
        Fact::PullSeen { state } => {
            let before = feature.following.state.as_ref().map(|it| (&it.head, it.ci_state()));
            let ci = state.ci_state().filter(|_| before != Some((&state.head, state.ci_state())))?;
            format!("CI on {}: {ci}", state.head.short())
        }
        Fact::Stacked { on, .. } => format!("Stacked on feature {}", on.feature),
        Fact::Rewound { to, saved } => {
            let what = match to {
                Waypoint::Phase(phase) => format!("You rewound to {phase}"),
                Waypoint::Task(task) => format!("You rewound to task {task}"),
                Waypoint::Undo => "You undid the rewind".to_owned(),
            };
            format!("{what}. The work as it was is in {saved}")
        }
        _ => return None,
    })
}

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

//! What can be done to the selected feature as a whole.

use super::*;
use crate::api::{Steering, text};
use crate::lifecycle::markdown::NO_CHECKS;
use crate::lifecycle::{Phase, Publication, Status, Waypoint};
use crate::tui::views::{Confirm, Outcome, Prompt, Rewind, Switches};

pub fn can_steer(feature: &FeatureSummary, action: Action) -> bool {
    let published = feature.phase == Phase::Published;
    match action {
        Action::RemoveWorktree => feature.worktree.is_some() && (feature.is_over() || published),
        _ if feature.is_over() => false,
        Action::Merge => published && feature.status == Status::Idle,
        Action::Resume => feature.status == Status::Paused,
        Action::Pause => feature.status != Status::Paused && !views::is_at_rest(feature),
        Action::Tell => !views::is_at_rest(feature),
        Action::Take | Action::Try => feature.worktree.is_some(),
        Action::Tweak | Action::Refactor => feature.phase >= Phase::Implementing,
        Action::Rebase => feature.base_branch.is_some(),
        Action::UndoRewind => feature.saved_before_rewind.is_some(),
        _ => true,
    }
}

/// `None` for an action that is about something else.
pub fn steer(feature: &FeatureSummary, action: Action) -> Option<Outcome> {
    let (id, name) = (feature.id, format!("{} {}", feature.id, feature.title));
    let base = feature.base_branch.as_deref().unwrap_or("its base");
    let ask = |purpose, verb: &str, about: &str| {
        Outcome::Ask(Prompt::new(purpose, format!("{verb} {name}"), about))
    };
    let confirm = |verb: &str, consequence: &str, steering| {
        Confirm::steering(format!("{verb} {name}?"), consequence, id, steering)
    };
    Some(match action {
        Action::Take => Outcome::Do(Effect::HandOver("take", id)),
        Action::Try => Outcome::Do(Effect::HandOver("try", id)),
        Action::Gates => Outcome::Open(Box::new(Dialog::Switches(Switches::new(id)))),
        Action::Rewind => Outcome::Open(Box::new(Dialog::Rewind(Rewind::to_a_phase(feature)))),
        Action::Pause => Outcome::Send(Command::Steer(id, Steering::Pause)),
        Action::Resume => Outcome::Send(Command::Steer(id, Steering::Resume)),
        Action::Tell => {
            ask(Purpose::Tell(id), "Tell", "A running agent hears it now. Otherwise the next one does.")
        }
        Action::Budget => {
            ask(Purpose::Budget(id), "Budget of", &format!("In dollars. It is {} now.", feature.budget_usd))
        }
        Action::Tweak => {
            ask(Purpose::Tweak(id), "Tweak", "One small change. It becomes a task, with checks and review.")
        }
        Action::Refactor => ask(
            Purpose::Refactor(id),
            "Refactor",
            "What to restructure. It is planned first, and behaviour must stay.",
        ),
        Action::Merge => confirm("Merge", &merging(feature, base), Steering::Merge),
        Action::Rebase => {
            let consequence = format!(
                "Its commits are made again on the latest {base}, between tasks. An agent resolves any conflict, \
                 and the checks run again."
            );
            confirm("Rebase", &consequence, Steering::Rebase)
        }
        Action::UndoRewind => confirm(
            "Undo the rewind of",
            "It goes back to how it was before its last rewind. What has been done since is saved to a ref first.",
            Steering::Rewind { to: Waypoint::Undo, pause: false },
        ),
        Action::Cancel => {
            confirm("Cancel", "Its agents are stopped, and it cannot be resumed.", Steering::Cancel)
        }
        Action::RemoveWorktree => confirm(
            "Remove the worktree of",
            "What is in it is saved in a checkpoint first, but for ignored files.",
            Steering::RemoveWorktree,
        ),
        _ => return None,
    })
}

fn merging(feature: &FeatureSummary, base: &str) -> String {
    let what = match feature.publication {
        Some(Publication::PullRequest { number, .. }) => {
            format!("Pull request #{number} is merged into {base} on the forge.")
        }
        _ => format!("Its branch lands on {base}."),
    };
    let unchecked = if feature.has_checks { "" } else { NO_CHECKS };
    match text::outlook(feature).as_slice() {
        [] => format!("{what} {unchecked}"),
        outlook => format!("{what} {unchecked}\n\nAs it stands: {}.", outlook.join(", ")),
    }
}

//! The graph of tasks, as a tree.

use std::collections::BTreeMap;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Confirm, Dialog, Outcome, Prompt, Purpose, Rewind, Scene, View};
use crate::api::{FeatureView, Steering, TaskView};
use crate::lifecycle::markdown::{code, join};
use crate::lifecycle::{TaskEdit, TaskId, TaskSource, TaskStatus};
use crate::tui::app::{Command, Effect, Paper};
use crate::tui::cache::Query;
use crate::tui::keys::{Action, Change, Motion};
use crate::tui::paint::*;

const USUAL_PRIORITY: u8 = 2;

#[derive(Default)]
pub struct Tasks {
    /// `None` stays on the active task.
    marked: Option<TaskId>,
    pager: Pager,
    about: Prose,
}

impl Tasks {
    pub fn marked<'a>(&self, feature: &'a FeatureView) -> Option<&'a TaskView> {
        let is_marked = |task: &&TaskView| match &self.marked {
            Some(id) => task.id == *id,
            None => task.status == TaskStatus::Active,
        };
        let top = || feature.tasks.iter().find(|task| task.parent.is_none());
        feature.tasks.iter().find(is_marked).or_else(top)
    }

    fn position(&self, tree: &[(String, &TaskView)], feature: &FeatureView) -> usize {
        let place = |marked| tree.iter().position(|&(_, task)| std::ptr::eq(task, marked));
        self.marked(feature).and_then(|marked| place(marked)).unwrap_or(0)
    }
}

impl View for Tasks {
    fn wants(&self, _: &FeatureView) -> Option<Query> {
        None
    }

    fn offers(&self, action: Action, feature: &FeatureView) -> bool {
        match (action, self.marked(feature)) {
            (Action::Ask(_), _) if feature.summary.is_over() => false,
            (Action::Ask(Change::Add), _) => true,
            (Action::Ask(Change::Rewind), Some(task)) => {
                task.status == TaskStatus::Active || task.commit.is_some()
            }
            (Action::Ask(change @ (Change::Raise | Change::Lower)), Some(task)) => {
                moved(feature, task, change).is_some()
            }
            (Action::Ask(_), Some(task)) => !matches!(task.status, TaskStatus::Done | TaskStatus::Dropped),
            (_, task) => task.is_some(),
        }
    }

    fn change(&mut self, change: Change, feature: &FeatureView) -> Outcome {
        let id = feature.summary.id;
        if change == Change::Add {
            let about = "The first line is its title. Any more say what to achieve, and where.";
            return Outcome::Ask(Prompt::new(
                Purpose::NewTask(id),
                format!("Add a task to {id} {}", feature.summary.title),
                about,
            ));
        }
        let Some(task) = self.marked(feature) else { return Outcome::Nothing };
        self.marked = Some(task.id.clone());
        match change {
            Change::Edit => editing(feature, task),
            Change::Drop => dropping(feature, task),
            Change::Rewind => {
                Outcome::Open(Box::new(Dialog::Rewind(Rewind::to_task(&feature.summary, task))))
            }
            _ => moved(feature, task, change).map_or(Outcome::Nothing, |edit| {
                Outcome::Send(Command::Steer(id, Steering::Tasks(vec![edit])))
            }),
        }
    }

    fn act(&mut self, action: Action, scene: &Scene) {
        let tree = tree(&scene.feature.tasks);
        let index = match action {
            Action::Move(motion @ (Motion::PageUp | Motion::PageDown)) => {
                return self.about.pager.scroll(motion);
            }
            Action::Move(motion) => {
                motion.apply(self.position(&tree, scene.feature), tree.len(), self.pager.page())
            }
            Action::Point(index) => index,
            _ => return,
        };
        self.about = Prose::default();
        self.marked = tree.get(index).map(|(_, task)| task.id.clone());
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, scene: &Scene) {
        let tree = tree(&scene.feature.tasks);
        let marked = self.position(&tree, scene.feature);
        let Some((_, task)) = tree.get(marked) else {
            return canvas.remark(area, "There are no tasks until the plan is approved.");
        };
        let height = tree.len().min(usize::from(area.height) * 2 / 3 + 1);
        let top = take_top(&mut area, height);
        self.pager.reveal(marked);
        let rows = self.pager.draw(canvas, top, tree.len(), |_, index| {
            let (branches, task) = &tree[index];
            vec![row(branches, task, index == marked, usize::from(top.width).min(110))]
        });
        canvas.targets.extend(rows.into_iter().map(|(row, index)| (row, Action::Point(index))));
        take_top(&mut area, 1);
        canvas.rule(take_top(&mut area, 1), span(format!("{} · {}", task.id, task.status), ACCENT));
        self.about.draw(canvas, area, &about(task));
    }
}

fn editing(feature: &FeatureView, task: &TaskView) -> Outcome {
    let effect = Effect::Draft(Paper::Task(feature.summary.id, task.id.clone()));
    if task.status != TaskStatus::Active {
        return Outcome::Do(effect);
    }
    let consequence =
        "It is being worked on. A new title, body or check stops its agent and starts it again.";
    Outcome::Confirm(Confirm::new(
        format!("Edit task {}: {}?", task.id, task.title),
        consequence.to_owned(),
        effect,
    ))
}

fn dropping(feature: &FeatureView, task: &TaskView) -> Outcome {
    let consequence = match task.status {
        _ if feature.tasks.iter().any(|other| other.parent.as_ref() == Some(&task.id)) => {
            "Its unfinished members are dropped with it. Any work on one of them is stopped and undone."
        }
        TaskStatus::Active => "Its agent is stopped, and its work is undone.",
        _ => "It will not be done, and nothing waits for it any more.",
    };
    let steering = Steering::Tasks(vec![TaskEdit::Drop(task.id.clone())]);
    Confirm::steering(
        format!("Drop task {}: {}?", task.id, task.title),
        consequence,
        feature.summary.id,
        steering,
    )
}

/// What makes `task` change places with the next one of its group that has not begun.
fn moved(feature: &FeatureView, task: &TaskView, change: Change) -> Option<TaskEdit> {
    let is_peer = |other: &&TaskView| {
        other.parent == task.parent && matches!(other.status, TaskStatus::Ready | TaskStatus::Waiting)
    };
    let peers: Vec<_> = feature.tasks.iter().filter(is_peer).map(|peer| &peer.id).collect();
    let index = peers.iter().position(|id| **id == task.id)?;
    let upper = if change == Change::Raise { index.checked_sub(1)? } else { index };
    Some(TaskEdit::Move { task: TaskId::clone(peers.get(upper + 1)?), before: peers[upper].clone() })
}

/// Each task under its parent, with the lines that lead to it.
fn tree(tasks: &[TaskView]) -> Vec<(String, &TaskView)> {
    if tasks.iter().all(|task| task.parent.is_none()) {
        return tasks.iter().map(|task| (String::new(), task)).collect();
    }
    let mut children = BTreeMap::<_, Vec<_>>::new();
    tasks.iter().for_each(|task| children.entry(task.parent.as_ref()).or_default().push(task));
    let roots = children.remove(&None).unwrap_or_default();
    let mut to_visit: Vec<_> = roots.into_iter().rev().map(|task| (String::new(), task)).collect();
    let mut rows = Vec::new();
    while let Some((branches, task)) = to_visit.pop() {
        let above = branches.replace("├ ", "│ ").replace("└ ", "  ");
        let own = children.remove(&Some(&task.id)).unwrap_or_default().into_iter().rev().enumerate();
        to_visit.extend(
            own.map(|(index, child)| (format!("{above}{}", if index == 0 { "└ " } else { "├ " }), child)),
        );
        rows.push((branches, task));
    }
    rows
}

fn row(branches: &str, task: &TaskView, marked: bool, width: usize) -> Line<'static> {
    let (sign, style) = match task.status {
        TaskStatus::Done => (Span::styled("✓ ", GOOD), PLAIN),
        TaskStatus::Active => (Span::styled("● ", ACCENT), STRONG),
        TaskStatus::Ready => (Span::raw("○ "), PLAIN),
        TaskStatus::Waiting => (Span::styled("◌ ", QUIET), PLAIN),
        TaskStatus::Dropped => (Span::styled("✗ ", QUIET), QUIET.crossed_out()),
    };
    let blockers: Vec<_> = task.blockers.iter().map(TaskId::to_string).collect();
    let notes = [
        (task.status == TaskStatus::Dropped).then(|| Span::styled("dropped", QUIET)),
        task.claim.as_ref().map(|_| Span::styled("claimed", ACCENT)),
        task.reopened.then(|| Span::styled("reopened", CAUTION)),
        task.red_before.map(|red| match red {
            true => Span::styled("check red before", QUIET),
            false => Span::styled("! check green before", CAUTION),
        }),
        (task.priority != USUAL_PRIORITY).then(|| Span::raw(format!("priority {}", task.priority))),
        (!blockers.is_empty()).then(|| span(format!("waits for {}", blockers.join(", ")), QUIET)),
        (task.failed_attempts > 0)
            .then(|| Span::styled(format!("attempt {}", task.failed_attempts + 1), CAUTION)),
    ];
    let id = span(format!("{} ", task.id), QUIET);
    let name =
        vec![marker(marked), Span::styled(branches.to_owned(), QUIET), sign, id, span(&task.title, style)];
    spread(name, dotted(notes.into_iter().flatten()), width)
}

fn about(task: &TaskView) -> String {
    let source = match task.source {
        TaskSource::Plan | TaskSource::Request => "",
        TaskSource::Agent => "*Added by an implementer.*",
        TaskSource::Fix => "*Mends what a check, a review or a person found.*",
        TaskSource::Hand => "*Carries changes that were made by hand.*",
        TaskSource::Baseline => "*Mends checks that fail on the base.*",
        TaskSource::Person | TaskSource::Tweak => "*Added by you.*",
        TaskSource::Refactor => "*Part of a refactoring: behaviour must stay.*",
        TaskSource::Ci => "*Mends a failed CI job.*",
        TaskSource::Comment => "*Answers a comment on the pull request.*",
        TaskSource::Conflict => "*Resolves a conflict of a rebase.*",
    };
    let before = match task.red_before {
        Some(true) => " (it failed before the work, as it should)",
        Some(false) => " (it passed before the work, so it proves nothing)",
        None => "",
    };
    let facts = [
        task.reopened.then(|| "**Reopened:** later work broke its check.".to_owned()),
        task.worktree.as_ref().map(|path| format!("**Worktree:** {}", code(&path.display().to_string()))),
        task.check.as_ref().map(|check| format!("**Check:** {}{before}", code(check))),
        task.summary.as_ref().map(|summary| format!("**Report:** {summary}")),
        task.commit.as_ref().map(|commit| format!("**Commit:** {}", code(commit.short()))),
    ];
    join([source.to_owned(), task.body.clone()].into_iter().chain(facts.into_iter().flatten()))
}

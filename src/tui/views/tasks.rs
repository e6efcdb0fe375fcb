//! The graph of tasks, as a tree.

use std::collections::BTreeMap;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Scene, View};
use crate::api::{FeatureView, TaskView};
use crate::lifecycle::markdown::{code, join};
use crate::lifecycle::{TaskId, TaskSource, TaskStatus};
use crate::tui::cache::Query;
use crate::tui::keys::{Action, Motion};
use crate::tui::paint::*;

#[derive(Default)]
pub struct Tasks {
    /// `None` stays on the active task.
    marked: Option<TaskId>,
    pager: Pager,
    about: Prose,
}

impl Tasks {
    pub fn marked<'a>(&self, feature: &'a FeatureView) -> Option<&'a TaskView> {
        let tree = tree(&feature.tasks);
        tree.get(self.position(&tree)).map(|(_, task)| *task)
    }

    fn position(&self, tree: &[(String, &TaskView)]) -> usize {
        let is_marked = |task: &TaskView| match &self.marked {
            Some(id) => task.id == *id,
            None => task.status == TaskStatus::Active,
        };
        tree.iter().position(|(_, task)| is_marked(task)).unwrap_or(0)
    }
}

impl View for Tasks {
    fn wants(&self, _: &FeatureView) -> Option<Query> {
        None
    }

    fn act(&mut self, action: Action, scene: &Scene) {
        let tree = tree(&scene.feature.tasks);
        let index = match action {
            Action::Move(motion @ (Motion::PageUp | Motion::PageDown)) => {
                return self.about.pager.scroll(motion);
            }
            Action::Move(motion) => motion.apply(self.position(&tree), tree.len(), self.pager.page()),
            Action::Point(index) => index,
            _ => return,
        };
        self.about = Prose::default();
        self.marked = tree.get(index).map(|(_, task)| task.id.clone());
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, scene: &Scene) {
        let tree = tree(&scene.feature.tasks);
        let marked = self.position(&tree);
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

/// Each task under its parent, with the lines that lead to it.
fn tree(tasks: &[TaskView]) -> Vec<(String, &TaskView)> {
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
    let facts = [
        task.check.as_ref().map(|check| format!("**Check:** {}", code(check))),
        task.summary.as_ref().map(|summary| format!("**Report:** {summary}")),
        task.commit.as_ref().map(|commit| format!("**Commit:** {}", code(commit.short()))),
    ];
    join([source.to_owned(), task.body.clone()].into_iter().chain(facts.into_iter().flatten()))
}

//! What others have said of the work: the pull request's comments, and the ledger of findings.

use std::collections::{BTreeMap, BTreeSet};

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Confirm, Outcome, Scene, View};
use crate::api::{CommentView, FeatureView, Steering, text};
use crate::lifecycle::markdown::{code, join};
use crate::lifecycle::{FindingState, Raised, Remark};
use crate::tui::app::Command;
use crate::tui::cache::Query;
use crate::tui::keys::{Action, Change, Motion};
use crate::tui::paint::*;

const MEASURE: usize = 110;

#[derive(Default)]
pub struct Review {
    /// Never a position, so that what arrives cannot slip under the mark.
    marked: Option<Key>,
    /// The ids of the discussions that are to become tasks.
    picked: BTreeSet<String>,
    /// Each remark that has been on the screen, as it read then. No other reaches an agent.
    seen: BTreeMap<String, Remark>,
    list: Pager,
    text: Prose,
}

#[derive(PartialEq)]
enum Key {
    Comment(String),
    Finding(u32),
}

#[derive(Clone, Copy)]
enum Entry<'a> {
    Comment(&'a CommentView),
    Finding(&'a Raised),
}

impl Review {
    fn position(&self, entries: &[Entry]) -> usize {
        entries.iter().position(|entry| Some(entry.key()) == self.marked).unwrap_or(0)
    }

    fn marked<'a>(&self, feature: &'a FeatureView) -> Option<Entry<'a>> {
        entries(feature).into_iter().find(|entry| Some(entry.key()) == self.marked)
    }

    /// Those that are picked, or else the marked one.
    fn to_take<'a>(&self, feature: &'a FeatureView) -> Vec<&'a CommentView> {
        let free = || feature.comments.iter().filter(|comment| comment.task.is_none());
        let picked: Vec<_> = free().filter(|comment| self.picked.contains(&comment.discussion.id)).collect();
        let marked = free().filter(|comment| Some(Entry::Comment(comment).key()) == self.marked);
        if picked.is_empty() { marked.collect() } else { picked }
    }

    fn take(&self, feature: &FeatureView) -> Outcome {
        let comments = self.to_take(feature);
        let remarks = comments.iter().flat_map(|comment| &comment.discussion.remarks);
        let (seen, unseen): (Vec<_>, Vec<_>) =
            remarks.partition(|remark| self.seen.get(&remark.id) == Some(*remark));
        if seen.is_empty() {
            return Outcome::Say("Only what has been on the screen can become a task. Read it first.");
        }
        let numbers: Vec<_> = comments.iter().map(|comment| comment.number.to_string()).collect();
        let question = match numbers.as_slice() {
            [only] => format!("Make a task of comment {only}?"),
            several => format!("Make tasks of comments {}?", several.join(", ")),
        };
        let mut consequence =
            "An agent does what is asked there. Once that is pushed, cogway replies on the forge.".to_owned();
        if !unseen.is_empty() {
            consequence +=
                &format!("\n\nThis leaves out {} that you have not seen.", plural(unseen.len(), "remark"));
        }
        let ids = seen.into_iter().map(|remark| remark.id.clone()).collect();
        Confirm::steering(question, consequence, feature.summary.id, Steering::TakeRemarks(ids))
    }

    fn row(&self, entry: Entry, marked: bool, width: usize) -> Line<'static> {
        let style = if entry.is_open() { PLAIN } else { QUIET };
        let (sign, number, words, notes) = match entry {
            Entry::Comment(CommentView { number, discussion, task }) => {
                let sign = match task {
                    Some(_) => Span::styled(" ✓  ", GOOD),
                    None => checkbox(self.picked.contains(&discussion.id)),
                };
                let opening =
                    discussion.remarks.first().map(|first| format!("{}: {}", first.author, first.body));
                let notes = [
                    (discussion.remarks.len() > 1).then(|| plural(discussion.remarks.len(), "remark")),
                    task.as_ref().map(|task| format!("task {task}")),
                    discussion.resolved.then(|| "resolved".to_owned()),
                ];
                (sign, number.to_string(), opening.unwrap_or_default(), notes.into_iter().flatten().collect())
            }
            Entry::Finding(Raised { number, state, finding, .. }) => {
                let sign = match state {
                    FindingState::Open => Span::styled(" ●  ", CAUTION),
                    FindingState::Fixed => Span::styled(" ✓  ", GOOD),
                    FindingState::Overruled => Span::styled(" –  ", QUIET),
                };
                let notes = vec![finding.severity.to_string(), state.to_string()];
                (sign, number.to_string(), finding.title.clone(), notes)
            }
        };
        let words = Span::styled(text::line(&words, width), style);
        let name = vec![marker(marked), sign, Span::styled(format!("{number} "), QUIET), words];
        spread(name, dotted(notes.into_iter().map(|note: String| span(note, QUIET))), width)
    }

    fn draw_comment(&mut self, canvas: &mut Canvas, mut area: Rect, comment: &CommentView) {
        let discussion = &comment.discussion;
        let on = place(discussion.path.as_deref(), discussion.line).map(|place| format!(" on {place}"));
        canvas.rule(
            take_top(&mut area, 1),
            span(format!("Comment {}{}", comment.number, on.unwrap_or_default()), ACCENT),
        );
        let (remarks, width) = (&discussion.remarks, usize::from(area.width).min(MEASURE).saturating_sub(2));
        // Not as Markdown, which could hide what an agent would read, and indented, so that no text passes for a name.
        let rows = self.text.pager.draw(canvas, area, remarks.len(), |_, index| {
            let Remark { author, body, .. } = &remarks[index];
            let body = body.trim().lines().flat_map(|line| wrap(vec![Span::raw(exact(line))], width));
            [Line::from(span(author, STRONG))]
                .into_iter()
                .chain(hang(vec![Span::raw("  ")], body.collect()))
                .collect()
        });
        // A name alone on the last row is not yet its remark.
        let shown = rows.chunk_by(|one, other| one.1 == other.1).filter(|rows| rows.len() > 1);
        self.seen
            .extend(shown.map(|rows| &remarks[rows[0].1]).map(|remark| (remark.id.clone(), remark.clone())));
    }
}

impl View for Review {
    fn wants(&self, _: &FeatureView) -> Option<Query> {
        None
    }

    fn offers(&self, action: Action, feature: &FeatureView) -> bool {
        match (action, self.marked(feature)) {
            _ if feature.summary.is_over() => false,
            (Action::Ask(Change::Refresh), _) => feature.summary.pull_request.is_some(),
            (Action::Ask(Change::TakeComments), _) => !self.to_take(feature).is_empty(),
            (Action::Toggle, Some(Entry::Comment(comment))) => comment.task.is_none(),
            (Action::Ask(Change::Overrule), Some(entry @ Entry::Finding(_))) => entry.is_open(),
            _ => false,
        }
    }

    fn act(&mut self, action: Action, scene: &Scene) {
        let entries = entries(scene.feature);
        let index = match (action, self.marked(scene.feature)) {
            (Action::Toggle, Some(Entry::Comment(comment))) => {
                return self.picked = &self.picked ^ &BTreeSet::from([comment.discussion.id.clone()]);
            }
            (Action::Move(motion @ (Motion::PageUp | Motion::PageDown)), _) => {
                return self.text.pager.scroll(motion);
            }
            (Action::Move(motion), _) => motion.apply(self.position(&entries), entries.len(), 1),
            (Action::Point(index), _) => index,
            _ => return,
        };
        (self.marked, self.text) = (entries.get(index).map(Entry::key), Prose::default());
    }

    fn change(&mut self, change: Change, feature: &FeatureView) -> Outcome {
        let id = feature.summary.id;
        match (change, self.marked(feature)) {
            (Change::Refresh, _) => Outcome::Send(Command::Refresh(id)),
            (Change::TakeComments, _) => self.take(feature),
            (Change::Overrule, Some(Entry::Finding(Raised { number, finding, .. }))) => Confirm::steering(
                format!("Overrule finding {number}: {}?", text::line(&finding.title, 200)),
                "No reviewer may raise it again, and the evidence says that you overruled it.",
                id,
                Steering::Overrule(*number),
            ),
            _ => Outcome::Nothing,
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, scene: &Scene) {
        let entries = entries(scene.feature);
        let marked = self.position(&entries);
        let Some(&entry) = entries.get(marked) else {
            return canvas.remark(area, "No review has found anything, and nobody has commented.");
        };
        self.marked = Some(entry.key());
        let heading = |index: usize| {
            let (name, before) = (entries[index].heading(), index.checked_sub(1));
            (before.map(|before| entries[before].heading()) != Some(name)).then_some(name)
        };
        let wanted = entries.len() + (0..entries.len()).filter_map(heading).count();
        let height = wanted.min(usize::from(area.height / 2).max(2));
        let (top, mut list) = (take_top(&mut area, height), std::mem::take(&mut self.list));
        list.reveal(marked);
        let rows = list.draw(canvas, top, entries.len(), |_, index| {
            let row = self.row(entries[index], index == marked, usize::from(top.width).min(MEASURE));
            heading(index).map(|name| Line::styled(name, QUIET.bold())).into_iter().chain([row]).collect()
        });
        self.list = list;
        canvas.targets.extend(rows.into_iter().map(|(row, index)| (row, Action::Point(index))));
        take_top(&mut area, 1);
        match entry {
            Entry::Comment(comment) => self.draw_comment(canvas, area, comment),
            Entry::Finding(Raised { number, by, task, finding, .. }) => {
                let by = by.map_or("you".to_owned(), |role| role.to_string());
                let task = task.as_ref().map(|task| format!(", on task {task}")).unwrap_or_default();
                canvas.rule(take_top(&mut area, 1), span(format!("Finding {number} by {by}{task}"), ACCENT));
                let at =
                    place(finding.path.as_deref(), finding.line).map(|place| format!(" ({})", code(&place)));
                let title = format!("{}{}", finding.title, at.unwrap_or_default());
                self.text.draw(canvas, area, &join([title, finding.detail.clone()]));
            }
        }
    }
}

/// Comments and then findings, and of each the open ones first.
fn entries(feature: &FeatureView) -> Vec<Entry<'_>> {
    let comments = feature.comments.iter().map(Entry::Comment);
    let mut entries: Vec<_> = comments.chain(feature.findings.iter().map(Entry::Finding)).collect();
    entries.sort_by_key(|entry| (matches!(entry, Entry::Finding(_)), !entry.is_open()));
    entries
}

fn place(path: Option<&str>, line: Option<u32>) -> Option<String> {
    Some(format!("{}{}", path?, line.map(|line| format!(":{line}")).unwrap_or_default()))
}

impl Entry<'_> {
    fn key(&self) -> Key {
        match self {
            Self::Comment(comment) => Key::Comment(comment.discussion.id.clone()),
            Self::Finding(raised) => Key::Finding(raised.number),
        }
    }

    fn is_open(&self) -> bool {
        match self {
            Self::Comment(comment) => comment.task.is_none() && !comment.discussion.resolved,
            Self::Finding(raised) => raised.state == FindingState::Open,
        }
    }

    fn heading(&self) -> &'static str {
        match self {
            Self::Comment(_) => "COMMENTS ON THE PULL REQUEST",
            Self::Finding(_) => "FINDINGS",
        }
    }
}

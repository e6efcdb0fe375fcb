//! A gate: the very thing to be approved, beside the code and the checks that go with it.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Outcome, Words, respond};
use crate::api::{Ask, FeatureView, ItemView, text};
use crate::lifecycle::markdown::{fenced, join, section};
use crate::lifecycle::payload::{Finding, Severity};
use crate::lifecycle::{Gate, Reply};
use crate::tui::app::{Command, Effect, Order, Paper, Source};
use crate::tui::cache::{Cache, Loading, Query};
use crate::tui::keys::{Action, Motion, Pane};
use crate::tui::paint::*;
use crate::tui::patch::{Kind, Patch, Rest};
use crate::tui::views::diff::PatchRows;
use crate::tui::views::{Confirm, Prompt, Purpose, checks};

const ROOM_FOR_COLUMNS: u16 = 116;
const MOST_CHECK_LINES: usize = 4;

#[derive(Default)]
pub struct Desk {
    document: Prose,
    rows: PatchRows,
    /// Whether the keys go to the diff, and not to the document.
    in_changes: bool,
    /// What changed in the document since the person last saw it.
    revision: Option<Patch>,
    /// Where the comment that is being written goes.
    place: (String, Option<u32>),
    /// Whether the report, the diff and the checks have been on the screen together.
    seen: bool,
}

pub struct Exhibit<'a> {
    pub item: &'a ItemView,
    /// `None` until it is up to date.
    pub feature: Option<&'a FeatureView>,
    pub cache: &'a Cache,
    pub opened: bool,
}

/// The code that goes with an item, if it is a gate that has any.
pub fn diff_at_gate(item: &ItemView) -> Option<Query> {
    let Ask::Gate { gate: Gate::Task | Gate::Paths | Gate::Publish, task, .. } = &item.ask else {
        return None;
    };
    Some(Query::Diff { feature: item.feature?, task: task.clone(), gate: Some(item.id) })
}

impl Desk {
    pub fn offers(&self, action: Action, item: &ItemView) -> bool {
        let has_code = diff_at_gate(item).is_some();
        match action {
            Action::Comment => has_code && self.in_changes,
            Action::SendBack => has_code,
            Action::OtherPane => has_code || matches!(item.ask, Ask::Gate { changes: Some(_), .. }),
            Action::Reply | Action::Edit => !is_at(item, Gate::Task) && !is_at(item, Gate::Paths),
            _ => true,
        }
    }

    pub fn act(&mut self, action: Action, item: &ItemView, cache: &Cache) -> Outcome {
        let ask = |words, title: &str, about: &str| Prompt::new(Purpose::Item(item.id, words), title, about);
        let code = diff_at_gate(item).and_then(|query| cache.patch(&query).ready());
        match (action, code) {
            (Action::Approve, _) => return self.approve(item),
            (Action::Edit | Action::Reply, _) if !self.rows.comments.is_empty() => {
                return Outcome::Say(
                    "That would lose your comments. Send the code back first, or remove them.",
                );
            }
            (Action::Edit, _) => return Outcome::Do(Effect::Draft(Paper::Gate(item.id))),
            (Action::Reply, _) => {
                let about = "Its author takes up the conversation again, and the gate comes back.";
                return Outcome::Ask(ask(Words::ToAuthor, "Reply", about));
            }
            (Action::SendBack, _) if is_at(item, Gate::Paths) => {
                let about = "The guarded files are put back, and the rest of the work stays. Say why.";
                return Outcome::Ask(ask(Words::SendingBack, "Refuse the change", about));
            }
            (Action::SendBack, _) => {
                let about = match self.rows.comments.len() {
                    0 => "What should change?".to_owned(),
                    count => format!("With {} on the diff. Anything to add?", plural(count, "comment")),
                };
                return Outcome::Ask(ask(Words::SendingBack, "Send the code back", &about));
            }
            (Action::Comment, Some(patch)) => {
                let Some(row) = patch.rows.get(self.rows.cursor) else { return Outcome::Nothing };
                self.place =
                    (patch.files[row.file].path.clone(), row.kind.is_code().then_some(row.line.max(1)));
                let line = self.place.1.map(|line| format!(":{line}")).unwrap_or_default();
                let code =
                    if row.kind == Kind::File { "The whole file.".to_owned() } else { patch.text(row) };
                let title = format!("Comment on {}{line}", self.place.0);
                let mut prompt = ask(Words::Comment(self.rows.cursor), &title, code.trim());
                prompt.field.paste(self.rows.comments.get(&self.rows.cursor).map_or("", |one| &one.detail));
                return Outcome::Ask(prompt);
            }
            (Action::OtherPane, _) => self.in_changes = !self.in_changes,
            (Action::Focus(pane @ (Pane::Document | Pane::Changes)), _) => {
                self.in_changes = pane == Pane::Changes
            }
            (Action::Point(row), _) => self.rows.cursor = row,
            (Action::Move(motion), Some(patch)) if self.in_changes => self.rows.move_cursor(motion, patch),
            (Action::Move(motion), _) => {
                self.scroll(if self.in_changes { Pane::Changes } else { Pane::Document }, motion);
            }
            _ => {}
        }
        Outcome::Nothing
    }

    fn approve(&self, item: &ItemView) -> Outcome {
        if is_at(item, Gate::Paths) && !self.seen {
            return Outcome::Say("A change is allowed only once its diff has been shown.");
        }
        if is_at(item, Gate::Task) && !self.seen {
            return Outcome::Say("A task is approved only once its diff and checks have been shown.");
        }
        if self.rows.comments.is_empty() {
            return respond(item, Reply::Approve);
        }
        let order = Order { command: Command::Respond(item.id, Reply::Approve), source: Source::Key };
        let lost = format!("Your {} would not be sent.", plural(self.rows.comments.len(), "comment"));
        Outcome::Confirm(Confirm::new("Approve as it is?".to_owned(), lost, Effect::Send(order)))
    }

    pub fn scroll(&mut self, pane: Pane, motion: Motion) {
        if pane == Pane::Changes { &mut self.rows.pager } else { &mut self.document.pager }.scroll(motion);
    }

    /// An empty text takes the comment away.
    pub fn comment(&mut self, row: usize, words: &str) {
        let (words, (path, line)) = (words.trim(), self.place.clone());
        self.rows.comments.remove(&row);
        if !words.is_empty() {
            let (title, detail) = (text::line(words, 60), words.to_owned());
            self.rows.comments.insert(
                row,
                Finding { severity: Severity::Major, title, detail, path: Some(path), line, repeats: None },
            );
        }
        self.rows.pager.reveal(row);
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.rows.comments.values().cloned().collect()
    }

    pub fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, exhibit: &Exhibit) {
        let Exhibit { item, feature, cache, opened } = *exhibit;
        let Ask::Gate { document, changes, forecast, .. } = &item.ask else { return };
        let with_forecast = forecast.as_ref().map(|forecast| forecast.above(document));
        let document = with_forecast.as_ref().unwrap_or(document);
        canvas.line(take_top(&mut area, 1), span(&item.title, ATTENTION));
        let query = diff_at_gate(item);
        if query.is_none() && changes.is_none() {
            take_top(&mut area, 1);
            canvas.targets.push((area, Action::Focus(Pane::Document)));
            return self.document.draw(canvas, area, document);
        }
        // No check runs while a guarded change waits.
        if query.is_some() && !is_at(item, Gate::Paths) {
            let width = usize::from(area.width).min(110);
            let mut results =
                feature.map_or(vec![Line::styled("Loading…", QUIET)], |one| checks::results(one, width));
            if results.len() > MOST_CHECK_LINES {
                let more = results.drain(MOST_CHECK_LINES - 1..).count();
                results.push(Line::styled(format!("and {more} more, under Checks"), QUIET));
            }
            canvas.lines(take_top(&mut area, results.len()), results);
        }
        let gap = usize::from(area.height > 18);
        take_top(&mut area, gap);
        let wanted = changes.as_ref().filter(|_| query.is_none()).map(|changes| changes.lines().count() + 2);
        let (mut first, mut second) = self.split(area, document, wanted);
        let names = match (is_at(item, Gate::Task), &query) {
            _ if is_at(item, Gate::Paths) => ["Why it waits", "Diff"],
            (true, _) => ["Report", "Diff"],
            (false, Some(_)) => ["Description", "Diff"],
            (false, None) => ["Document", "What changed"],
        };
        for (pane, area, name) in
            [(Pane::Document, &mut first, names[0]), (Pane::Changes, &mut second, names[1])]
        {
            canvas.targets.push((*area, Action::Focus(pane)));
            let focused = opened && self.in_changes == (pane == Pane::Changes);
            let label =
                if focused { Span::styled(format!("▸ {name}"), ACCENT.bold()) } else { Span::raw(name) };
            canvas.rule(take_top(area, 1), label);
        }
        // Where the other pane is taken by code, the document itself tells what changed in it.
        match changes.as_ref().filter(|_| query.is_some()) {
            Some(changes) => {
                let changes = section("Changed since you last saw it", fenced(changes));
                self.document.draw(canvas, first, &join([changes, "---".to_owned(), document.clone()]));
            }
            None => self.document.draw(canvas, first, document),
        }
        let patch = match &query {
            Some(query) => cache.patch(query),
            None => Loading::Ready(&*self.revision.get_or_insert_with(|| revision(changes.as_deref()))),
        };
        if let Some(patch) = canvas.loaded(second, patch) {
            self.rows.draw(canvas, second, patch, opened && self.in_changes && query.is_some());
            self.seen |= opened && feature.is_some() && !first.is_empty() && !second.is_empty();
        }
    }

    /// Side by side if there is room. Otherwise the pane with the keys gets the larger share.
    fn split(&mut self, mut area: Rect, document: &str, rows_of_changes: Option<usize>) -> (Rect, Rect) {
        if area.width >= ROOM_FOR_COLUMNS {
            let width = area.width * 2 / 5;
            let first = take_left(&mut area, width.into());
            take_left(&mut area, 3);
            return (first, area);
        }
        let share = usize::from(area.height) * if self.in_changes { 1 } else { 2 } / 4 + 1;
        let spare = rows_of_changes.map_or(0, |rows| usize::from(area.height).saturating_sub(rows));
        let height = share.max(spare).min(self.document.height(document, area.width) + 1);
        (take_top(&mut area, height), area)
    }
}

fn is_at(item: &ItemView, wanted: Gate) -> bool {
    matches!(item.ask, Ask::Gate { gate, .. } if gate == wanted)
}

fn revision(changes: Option<&str>) -> Patch {
    Patch::parse(format!("diff --git a/document b/document\n{}", changes.unwrap_or_default()), Rest::Nothing)
}

//! What each action does.

use strum::VariantArray;

use super::*;
use crate::tui::keys::{Motion, Pane};
use crate::tui::paint::Field;
use crate::tui::views::{Confirm, Outcome, Palette};

impl App {
    pub(super) fn act(&mut self, action: Action) {
        if let Some(dialog) = self.dialog.take() {
            return self.act_in_dialog(dialog, action);
        }
        if let Some(outcome) = self.summary().and_then(|feature| steering::steer(feature, action)) {
            return self.follow(outcome, Source::Key);
        }
        match action {
            Action::NextItem => self.open_next_item(),
            Action::New => self.dialog = Some(Dialog::Form),
            Action::Palette => self.dialog = Some(Dialog::Palette(Palette::new(self.bindings()))),
            Action::Help => self.dialog = Some(Dialog::Help(Pager::default())),
            Action::Suspend => self.effects.push(Effect::Suspend),
            Action::Quit => self.quit(),
            Action::Filter => self.dialog = Some(Dialog::Filter(Field::line(&self.board.filter))),
            Action::ClearFilter => self.filter(String::new()),
            Action::Search => {
                self.act_in_tab(action);
                self.dialog = Some(Dialog::Search(Field::line("")));
            }
            Action::Select(subject) => self.select(subject),
            Action::Open => self.open(),
            Action::Focus(Pane::Detail) if !self.inside => self.open(),
            Action::Back | Action::Focus(Pane::List) => self.leave(),
            Action::Move(motion) if !self.inside => self.move_selection(motion),
            Action::Show(tab) => self.show(tab),
            Action::NextTab => self.show(Tab::VARIANTS[(self.tab() as usize + 1) % Tab::VARIANTS.len()]),
            Action::PreviousTab => {
                self.show(
                    Tab::VARIANTS[(self.tab() as usize).checked_sub(1).unwrap_or(Tab::VARIANTS.len() - 1)],
                );
            }
            Action::TaskDiff => {
                let task = self.feature().and_then(|feature| self.tabs.tasks.marked(feature));
                self.tabs.diff.show(task.map(|task| task.id.clone()));
                self.show(Tab::Diff);
            }
            Action::Ask(change) => self.change_in_tab(change),
            _ if self.tab() == Tab::Inbox && self.opened.is_some() => self.answer(action),
            _ => self.act_in_tab(action),
        }
    }

    pub(super) fn select(&mut self, subject: Subject) {
        if self.selected != Some(subject) {
            (self.selected, self.tabs) = (Some(subject), Tabs::default());
            self.leave();
        }
    }

    pub(super) fn move_selection(&mut self, motion: Motion) {
        let position = self.selected.and_then(|subject| self.board.position(subject));
        let page = self.list.page() / 2 + 1;
        let index = position.map_or(0, |index| motion.apply(index, self.board.rows.len(), page));
        if let Some(&(_, subject)) = self.board.rows.get(index) {
            self.select(subject);
        }
    }

    pub(super) fn filter(&mut self, filter: String) {
        self.board.filter = filter;
        self.board.arrange();
        if self.selected.is_none_or(|subject| self.board.position(subject).is_none()) {
            self.selected = None;
            self.move_selection(Motion::Top);
        }
    }

    fn open(&mut self) {
        if self.opened.is_some() && self.opened_item().is_none() {
            self.toast = Some(Toast::Refused(Refusal::new(views::ANSWERED_ALREADY)));
            return self.leave();
        }
        self.inside = self.selected.is_some();
        self.show(self.tab());
    }

    pub(super) fn leave(&mut self) {
        (self.inside, self.opened) = (false, None);
        self.chosen_tab = self.chosen_tab.filter(|tab| !matches!(tab, Tab::Inbox | Tab::Live));
    }

    fn show(&mut self, tab: Tab) {
        self.chosen_tab = Some(tab);
        if self.inside && tab == Tab::Inbox {
            self.opened = self.opened_item().map(|item| item.id);
            self.opened = self.item().map(|item| item.id);
            if let Some(id) = self.opened {
                self.answering.entry(id).or_default();
            }
        }
    }

    /// Goes round the open items, the oldest first.
    fn open_next_item(&mut self) {
        let inbox = &self.board.shared.inbox;
        let after = inbox.iter().position(|item| Some(item.id) == self.opened).map_or(0, |index| index + 1);
        let Some(item) = inbox.get(after).or(inbox.first()) else {
            return self.toast = Some(Toast::Note("Nothing needs you.".to_owned()));
        };
        let (subject, id) = (Subject::of(item), item.id);
        if self.board.position(subject).is_none() {
            self.filter(String::new());
        }
        self.select(subject);
        (self.inside, self.opened) = (true, Some(id));
        self.show(Tab::Inbox);
    }

    pub(super) fn mark_option(&mut self, index: usize) {
        let Some(item) = self.opened.and_then(|id| self.board.item(id)) else { return };
        self.answering.entry(item.id).or_default().mark(index, item);
    }

    fn answer(&mut self, action: Action) {
        let Some(item) = self.opened.and_then(|id| self.board.item(id)) else { return };
        if self.is_answering(item.id) {
            return;
        }
        let outcome = self.answering.entry(item.id).or_default().act(action, item, &self.cache);
        self.follow(outcome, Source::Key);
    }

    pub(super) fn follow(&mut self, outcome: Outcome, source: Source) {
        match outcome {
            Outcome::Nothing => {}
            Outcome::Send(command) => self.send(command, source),
            Outcome::Ask(mut prompt) => {
                if let Some(draft) = self.drafts.get(&prompt.purpose) {
                    prompt.field = Field::lines(draft);
                }
                self.dialog = Some(Dialog::Prompt(prompt));
            }
            Outcome::Confirm(confirm) => self.dialog = Some(Dialog::Confirm(confirm)),
            Outcome::Open(dialog) => self.dialog = Some(*dialog),
            Outcome::Do(effect) => self.effects.push(effect),
            Outcome::Say(note) => self.toast = Some(Toast::Note(note.to_owned())),
        }
    }

    fn quit(&mut self) {
        let has_unsent =
            self.answering.iter().any(|(id, one)| one.has_unsent() && self.board.item(*id).is_some());
        if self.drafts.is_empty() && !self.form.has_request() && !has_unsent {
            return self.effects.push(Effect::Quit);
        }
        let consequence = "Something that you wrote has not been sent, and would be lost.".to_owned();
        self.dialog = Some(Dialog::Confirm(Confirm::new("Quit?".to_owned(), consequence, Effect::Quit)));
    }
}

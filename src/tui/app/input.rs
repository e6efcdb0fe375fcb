//! Finding out what a key, a click or a paste means.

use crossterm::event::{KeyCode, KeyEvent, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::steering::can_steer;
use super::*;
use crate::api::Ask;
use crate::tui::keys::{self, Binding, Change, Motion, Pane, Scope};
use crate::tui::views::Scene;

const ROWS_PER_NOTCH: usize = 3;

impl App {
    pub(super) fn on_key(&mut self, key: KeyEvent) {
        self.toast = None;
        // What a click meant on the last frame, it may not mean after this key.
        self.targets.clear();
        self.cache.outdate_failures();
        let name = keys::name(key);
        if name == "ctrl-z" {
            return self.act(Action::Suspend);
        }
        let binding = self.bindings().find(|binding| binding.keys.contains(&name.as_str()));
        match (binding.map(|binding| binding.action), key.code) {
            (Some(Action::Number), KeyCode::Char(digit)) => self.mark_option(digit as usize - '1' as usize),
            (Some(action), _) => self.act(action),
            (None, _) => {
                match &mut self.dialog {
                    Some(Dialog::Form) => self.form.key(key, &self.cache),
                    Some(dialog) => dialog.field().into_iter().for_each(|field| field.key(key)),
                    None => {}
                }
                self.on_typed();
            }
        }
    }

    pub(super) fn on_paste(&mut self, text: &str) {
        let field = match &mut self.dialog {
            Some(Dialog::Form) => self.form.field(),
            dialog => dialog.as_mut().and_then(Dialog::field),
        };
        match field {
            Some(field) => field.paste(text),
            None => self.toast = Some(Toast::Note("There is nowhere to paste that just now.".to_owned())),
        }
        self.on_typed();
    }

    fn on_typed(&mut self) {
        match &mut self.dialog {
            Some(Dialog::Filter(field)) => {
                let filter = field.text();
                self.filter(filter);
            }
            Some(Dialog::Palette(palette)) => palette.narrow(),
            _ => {}
        }
    }

    pub(super) fn on_mouse(&mut self, mouse: MouseEvent) {
        let at = Position::new(mouse.column, mouse.row);
        let under = self.targets.iter().filter(|(area, _)| area.contains(at));
        let under: Vec<_> = under.map(|(_, action)| *action).collect();
        let motion = match mouse.kind {
            MouseEventKind::Down(MouseButton::Left) => {
                self.toast = None;
                return under.into_iter().for_each(|action| self.act(action));
            }
            MouseEventKind::ScrollUp => Motion::Up,
            MouseEventKind::ScrollDown => Motion::Down,
            _ => return,
        };
        if self.dialog.is_some() {
            return self.act(Action::Move(motion));
        }
        match under.into_iter().rfind(|action| matches!(action, Action::Focus(_))) {
            Some(Action::Focus(Pane::List)) => self.move_selection(motion),
            Some(Action::Focus(pane)) => (0..ROWS_PER_NOTCH).for_each(|_| self.scroll(pane, motion)),
            _ => {}
        }
    }

    /// The bindings that would do something now, in the order in which they get a key.
    pub fn bindings(&self) -> impl Iterator<Item = &'static Binding> {
        let bindings: Vec<_> = keys::within(&self.scopes()).collect();
        bindings.into_iter().filter(|binding| self.offers(binding))
    }

    fn scopes(&self) -> Vec<Scope> {
        if let Some(dialog) = &self.dialog {
            return dialog.scopes();
        }
        let narrowest = match self.tab() {
            _ if !self.inside => Some(Scope::List),
            Tab::Inbox => self.opened_item().map(|item| match item.ask {
                Ask::Gate { .. } => Scope::Gates,
                _ => Scope::Menu,
            }),
            Tab::Live => Some(Scope::Live),
            Tab::Tasks => Some(Scope::Tasks),
            Tab::Docs => Some(Scope::Docs),
            Tab::Diff => Some(Scope::Diff),
            Tab::Checks => Some(Scope::Checks),
            Tab::Review => Some(Scope::Review),
            Tab::History => None,
        };
        narrowest.into_iter().chain([Scope::Tabs, Scope::Global, Scope::Feature, Scope::Moving]).collect()
    }

    fn offers(&self, binding: &Binding) -> bool {
        match (binding.scope, binding.action) {
            (Scope::Feature, action) => self.summary().is_some_and(|feature| can_steer(feature, action)),
            (Scope::Menu | Scope::Gates, action) => self.opened_item().is_some_and(|item| {
                self.answering.get(&item.id).is_some_and(|answering| answering.offers(action, item))
            }),
            (Scope::Live, action) => self.tabs.live.offers(action),
            (Scope::Tasks | Scope::Docs | Scope::Review, action) => {
                self.feature().is_some_and(|feature| self.tabs.get(self.tab()).offers(action, feature))
            }
            (Scope::List, Action::Open) => self.selected.is_some(),
            (Scope::List, Action::Filter) => !self.board.features.is_empty(),
            (Scope::Tabs, Action::Open) => {
                let unanswerable = self.opened.is_some() || self.item().is_some();
                self.inside && self.tab() == Tab::Inbox && self.opened_item().is_none() && unanswerable
            }
            (Scope::Tabs, Action::Back) => self.inside,
            (Scope::Tabs, _) => self.summary().is_some(),
            (_, Action::ClearFilter) => !self.board.filter.is_empty(),
            _ => true,
        }
    }

    pub(super) fn opened_item(&self) -> Option<&ItemView> {
        self.board.item(self.opened?)
    }

    /// Hands an action to the tab that is shown.
    pub(super) fn act_in_tab(&mut self, action: Action) {
        let tab = self.tab();
        if let Some(feature) = self.summary().and_then(|it| self.cache.most_of_feature(it.id).ready()) {
            self.tabs.get_mut(tab).act(action, &Scene { feature, cache: &self.cache });
        }
    }

    pub(super) fn change_in_tab(&mut self, change: Change) {
        let tab = self.tab();
        if let Some(feature) = self.summary().and_then(|it| self.cache.most_of_feature(it.id).ready()) {
            let outcome = self.tabs.get_mut(tab).change(change, feature);
            self.follow(outcome, Source::Key);
        }
    }

    fn scroll(&mut self, pane: Pane, motion: Motion) {
        let shown = self.item().filter(|_| self.tab() == Tab::Inbox).map(|item| item.id);
        match shown.and_then(|id| self.answering.get_mut(&id)) {
            Some(answering) => answering.scroll(pane, motion),
            None => self.act_in_tab(Action::Move(motion)),
        }
    }
}

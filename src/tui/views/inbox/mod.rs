//! Answering an item.

mod gate;
mod menu;

use ratatui::layout::Rect;

use super::{Confirm, Dialog, Prompt};
use crate::api::{Ask, ItemView};
use crate::lifecycle::{Refusal, Reply};
use crate::tui::app::{App, Command, Effect};
use crate::tui::cache::Cache;
use crate::tui::keys::{Action, Motion, Pane};
use crate::tui::paint::*;
pub use gate::diff_at_gate;

pub const ANSWERED_ALREADY: &str = "That item was already answered, or no longer needs an answer.";

/// How far the person has come with one item. It is kept while they look at something else.
#[derive(Default)]
pub struct Answering {
    menu: menu::Menu,
    gate: gate::Desk,
}

/// What an action leads to.
pub enum Outcome {
    Nothing,
    Send(Command),
    Ask(Box<Prompt>),
    Confirm(Confirm),
    Open(Box<Dialog>),
    Do(Effect),
    Say(&'static str),
}

/// What a text that is written for an item is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Words {
    /// To the question, or with the choice, at this index.
    Answer(usize),
    Denial,
    LastingDenial,
    ToAuthor,
    SendingBack,
    /// On this row of the diff.
    Comment(usize),
}

impl Answering {
    pub fn offers(&self, action: Action, item: &ItemView) -> bool {
        match item.ask {
            Ask::Gate { .. } => self.gate.offers(action, item),
            _ => self.menu.offers(action),
        }
    }

    pub fn act(&mut self, action: Action, item: &ItemView, cache: &Cache) -> Outcome {
        match item.ask {
            Ask::Gate { .. } => self.gate.act(action, item, cache),
            _ => self.menu.act(action, item),
        }
    }

    pub fn take_words(&mut self, words: Words, text: String, item: &ItemView) -> Result<Outcome, Refusal> {
        match words {
            Words::Answer(index) => self.menu.take_answer(index, text, item),
            Words::Denial => Ok(respond(item, Reply::reject(text))),
            Words::LastingDenial => Ok(respond(item, Reply::DenyAlways { text })),
            Words::ToAuthor => Ok(respond(item, Reply::Answer { texts: vec![text] })),
            Words::SendingBack => Ok(respond(item, Reply::Reject { text, findings: self.gate.findings() })),
            Words::Comment(row) => {
                self.gate.comment(row, &text);
                Ok(Outcome::Nothing)
            }
        }
    }

    pub fn mark(&mut self, option: usize, item: &ItemView) {
        self.menu.mark(option, item);
    }

    pub fn scroll(&mut self, pane: Pane, motion: Motion) {
        match pane {
            Pane::Detail => self.menu.text.scroll(motion),
            _ => self.gate.scroll(pane, motion),
        }
    }

    pub fn has_unsent(&self) -> bool {
        !self.gate.findings().is_empty() || self.menu.has_answers()
    }
}

pub fn draw(app: &mut App, canvas: &mut Canvas, area: Rect) {
    if app.opened.is_some_and(|id| app.is_answering(id)) && app.dialog.is_none() {
        return canvas.remark(area, "Sending…");
    }
    let Some(item) = app.item().and_then(|item| app.board.item(item.id)) else {
        return canvas.lines(area, paragraph(ANSWERED_ALREADY, STRONG, area.width.into()));
    };
    let opened = app.opened == Some(item.id);
    let version = app.summary().map(|feature| feature.version);
    let feature = item.feature.and_then(|id| app.cache.most_of_feature(id).ready());
    let answering = app.answering.entry(item.id).or_default();
    let targets = canvas.targets.len();
    match item.ask {
        Ask::Gate { .. } => {
            let feature = feature.filter(|feature| Some(feature.summary.version) >= version);
            answering.gate.draw(canvas, area, &gate::Exhibit { item, feature, cache: &app.cache, opened });
        }
        _ => answering.menu.draw(canvas, area, item, opened),
    }
    // The first click only opens an item.
    if !opened {
        let rows = canvas.targets.split_off(targets).into_iter();
        canvas.targets.extend(rows.filter(|(_, action)| matches!(action, Action::Focus(_))));
    }
}

fn respond(item: &ItemView, reply: Reply) -> Outcome {
    Outcome::Send(Command::Respond(item.id, reply))
}

//! A file for each thing on the screen, and how they are put together.

mod checks;
mod chrome;
mod detail;
mod dialog;
mod diff;
mod docs;
mod form;
mod help;
mod history;
mod inbox;
mod list;
mod live;
mod outcome;
mod outlook;
mod palette;
mod picker;
mod reader;
mod review;
mod rewind;
mod switches;
mod tasks;
mod welcome;

use ratatui::layout::Rect;

use super::app::App;
use super::cache::{Cache, Query};
use super::keys::{Action, Change, Tab};
use super::paint::{Canvas, take_bottom, take_left, take_top};
use crate::api::FeatureView;
pub use dialog::{Confirm, Dialog, Prompt, Purpose};
pub use form::Form;
pub use inbox::{ANSWERED_ALREADY, Answering, Outcome, diff_at_gate};
pub use list::standing;
pub use outcome::is_at_rest;
pub use palette::Palette;
pub use rewind::Rewind;
pub use switches::Switches;

/// In fewer columns than this, an opened feature has the screen to itself.
const ROOM_FOR_BOTH: u16 = 130;
/// In fewer than this, so has the list.
const ROOM_FOR_PREVIEW: u16 = 72;

pub fn draw(app: &mut App, canvas: &mut Canvas) {
    let mut body = canvas.buffer.area;
    let footer = take_bottom(&mut body, 1);
    chrome::header(app, canvas, take_top(&mut body, 1));
    chrome::warnings(app, canvas, &mut body);
    if app.board.counts.is_empty() {
        welcome::draw(app, canvas, body);
    } else {
        let list_width = match body.width {
            width if app.inside && width < ROOM_FOR_BOTH => 0,
            width if width < ROOM_FOR_PREVIEW => width,
            width => (width * 3 / 10).clamp(34, 58),
        };
        let mut rest = body;
        list::draw(app, canvas, take_left(&mut rest, list_width.into()));
        detail::draw(app, canvas, rest);
    }
    if app.dialog.is_some() {
        canvas.targets.clear();
    }
    chrome::footer(app, canvas, footer);
    dialog::draw(app, canvas, body, footer);
    chrome::toast(app, canvas, body);
}

/// A tab of the selected feature.
pub trait View {
    /// What it needs besides the feature itself.
    fn wants(&self, feature: &FeatureView) -> Option<Query>;
    /// Whether one of its own keys would do something now.
    fn offers(&self, _: Action, _: &FeatureView) -> bool {
        true
    }
    fn act(&mut self, action: Action, scene: &Scene);
    fn change(&mut self, _: Change, _: &FeatureView) -> Outcome {
        Outcome::Nothing
    }
    fn draw(&mut self, canvas: &mut Canvas, area: Rect, scene: &Scene);
}

pub struct Scene<'a> {
    pub feature: &'a FeatureView,
    pub cache: &'a Cache,
}

/// Where the person is in each tab. It starts afresh with each selection.
#[derive(Default)]
pub struct Tabs {
    /// What the inbox tab shows while there is no item.
    outcome: outcome::Overview,
    pub live: live::Live,
    pub tasks: tasks::Tasks,
    docs: docs::Docs,
    pub diff: diff::DiffTab,
    checks: checks::Checks,
    review: review::Review,
    history: history::Timeline,
}

impl Tabs {
    pub fn get(&self, tab: Tab) -> &dyn View {
        match tab {
            Tab::Inbox => &self.outcome,
            Tab::Live => &self.live,
            Tab::Tasks => &self.tasks,
            Tab::Docs => &self.docs,
            Tab::Diff => &self.diff,
            Tab::Checks => &self.checks,
            Tab::Review => &self.review,
            Tab::History => &self.history,
        }
    }

    pub fn get_mut(&mut self, tab: Tab) -> &mut dyn View {
        match tab {
            Tab::Inbox => &mut self.outcome,
            Tab::Live => &mut self.live,
            Tab::Tasks => &mut self.tasks,
            Tab::Docs => &mut self.docs,
            Tab::Diff => &mut self.diff,
            Tab::Checks => &mut self.checks,
            Tab::Review => &mut self.review,
            Tab::History => &mut self.history,
        }
    }

    /// What shows the transcript in `tab`.
    pub fn reader(&mut self, tab: Tab) -> &mut reader::Reader {
        if tab == Tab::Checks { &mut self.checks.reader } else { &mut self.live.reader }
    }
}

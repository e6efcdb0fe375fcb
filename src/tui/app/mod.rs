//! The dashboard's state. Call [`App::handle`] for each event and [`App::draw`] for each frame, and
//! after either, carry out [`App::effects`].

mod actions;
mod editing;
mod input;
mod news;
mod orders;
mod steering;

use std::collections::BTreeMap;
use std::path::PathBuf;

use crossterm::event::{KeyEvent, MouseEvent};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Color;

use super::board::{Board, Subject};
use super::cache::{Cache, Data, Fetch, Query};
use super::keys::{Action, Tab};
use super::paint::{Canvas, Pager};
use super::views::{self, Answering, Dialog, Form, Purpose, Tabs};
use crate::api::{Created, FeatureSummary, FeatureView, ItemView, Update};
use crate::lifecycle::{Editable, FeatureId, ItemId, Refusal};
pub use editing::{Draft, Paper};
use news::Bell;
pub use news::Toast;
pub use orders::{Command, Order, Source};

pub enum Event {
    Key(KeyEvent),
    Mouse(MouseEvent),
    Paste(String),
    /// Time has passed, or the terminal has another size.
    Tick,
    Update(Update),
    Disconnected(Option<Refusal>),
    Fetched(Fetch, Result<Data, Refusal>),
    Done(Order, Result<Option<Box<Created>>, Refusal>),
    Drafted(Draft),
    /// The editor has closed on a changed document, which `file` keeps until it is accepted.
    Edited {
        paper: Paper,
        text: String,
        file: PathBuf,
    },
    Said(Toast),
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    Fetch(Fetch),
    Send(Order),
    /// Fetches a text, for editing.
    Draft(Paper),
    Edit(Draft),
    /// Runs one of cogway's own commands on a feature, with the terminal handed over.
    HandOver(&'static str, FeatureId),
    Ring(String),
    Suspend,
    Quit,
}

/// What does not change while the dashboard is open.
pub struct Setting {
    pub dir: PathBuf,
    /// What `~` stands for.
    pub user_home: Option<PathBuf>,
    pub banner: Option<String>,
    pub zone: TimeZone,
    pub colour: bool,
}

pub enum Link {
    Connecting,
    Up,
    Down(Option<Refusal>),
}

pub struct App {
    pub setting: Setting,
    pub link: Link,
    pub board: Board,
    pub cache: Cache,
    pub list: Pager,
    pub selected: Option<Subject>,
    /// Whether the keys go to the selected feature, and not to the list.
    pub inside: bool,
    /// `None` shows whichever tab matters most.
    chosen_tab: Option<Tab>,
    pub tabs: Tabs,
    /// The item that the keys answer. Only the person opens one, so that a key meant for something
    /// else never answers what has just arrived.
    pub opened: Option<ItemId>,
    pub answering: BTreeMap<ItemId, Answering>,
    pub dialog: Option<Dialog>,
    /// Kept while it is closed, like the drafts.
    pub form: Form,
    drafts: BTreeMap<Purpose, String>,
    pub toast: Option<Toast>,
    underway: Vec<Order>,
    bell: Bell,
    now: Timestamp,
    targets: Vec<(Rect, Action)>,
    frame_expires_at: Option<Timestamp>,
    effects: Vec<Effect>,
}

impl App {
    pub fn new(setting: Setting, now: Timestamp) -> Self {
        Self {
            link: Link::Connecting,
            board: Board::default(),
            cache: Cache::default(),
            list: Pager::default(),
            selected: None,
            inside: false,
            chosen_tab: None,
            tabs: Tabs::default(),
            opened: None,
            answering: BTreeMap::new(),
            dialog: None,
            form: Form::new(&setting),
            drafts: BTreeMap::new(),
            toast: None,
            underway: Vec::new(),
            bell: Bell::default(),
            now,
            targets: Vec::new(),
            frame_expires_at: None,
            effects: Vec::new(),
            setting,
        }
    }

    pub fn handle(&mut self, event: Event, now: Timestamp) {
        self.now = now;
        match event {
            Event::Key(key) => self.on_key(key),
            Event::Mouse(mouse) => self.on_mouse(mouse),
            Event::Paste(text) => self.on_paste(&text),
            Event::Tick => {}
            Event::Update(update) => self.on_update(update),
            Event::Disconnected(why) => self.link = Link::Down(why),
            Event::Fetched(fetch, reply) => self.on_fetched(&fetch, reply),
            Event::Done(order, result) => self.on_done(order, result),
            Event::Drafted(draft) => self.on_drafted(draft),
            Event::Edited { paper, text, file } => self.on_edited(paper, text, file),
            Event::Said(toast) => self.toast = Some(toast),
        }
        self.ring_if_due();
    }

    pub fn draw(&mut self, buffer: &mut Buffer, now: Timestamp) {
        let zone = self.setting.zone.clone();
        let mut canvas = Canvas { buffer, now, zone, targets: Vec::new(), expires_at: None };
        views::draw(self, &mut canvas);
        (self.targets, self.frame_expires_at) = (canvas.targets, canvas.expires_at);
        if !self.setting.colour {
            buffer.content.iter_mut().for_each(|cell| (cell.fg, cell.bg) = (Color::Reset, Color::Reset));
        }
    }

    pub fn effects(&mut self) -> Vec<Effect> {
        if matches!(self.link, Link::Up) {
            let wanted = self.wanted();
            let version = self.summary().map_or(0, |feature| feature.version);
            self.effects.extend(self.cache.want(wanted, version).into_iter().map(Effect::Fetch));
        }
        std::mem::take(&mut self.effects)
    }

    /// When to send [`Event::Tick`], if ever.
    pub fn wakes_at(&self) -> Option<Timestamp> {
        self.frame_expires_at.into_iter().chain(self.bell.due).min()
    }

    pub fn tab(&self) -> Tab {
        match (self.chosen_tab, self.summary()) {
            (_, None) => Tab::Inbox,
            (Some(tab), _) => tab,
            (None, Some(feature)) if self.item().is_some() || views::is_at_rest(feature) => Tab::Inbox,
            (None, Some(_)) => Tab::Live,
        }
    }

    pub fn summary(&self) -> Option<&FeatureSummary> {
        self.board.feature(self.selected?)
    }

    pub fn feature(&self) -> Option<&FeatureView> {
        self.cache.most_of_feature(self.summary()?.id).ready()
    }

    /// What the inbox tab shows: the opened item for as long as it lasts, or else the oldest.
    pub fn item(&self) -> Option<&ItemView> {
        match self.opened {
            Some(id) => self.board.item(id),
            None => self.board.items_of(self.selected?).next(),
        }
    }

    pub fn shows_item(&self) -> bool {
        self.tab() == Tab::Inbox && self.item().is_some()
    }

    /// Whether anything but the opened item needs the person.
    pub fn has_other_items(&self) -> bool {
        self.board.shared.inbox.iter().any(|item| Some(item.id) != self.opened)
    }

    fn wanted(&mut self) -> Vec<Query> {
        let mut wanted = Vec::from_iter(self.summary().map(|feature| Query::Feature(feature.id)));
        let glance = wanted.first().and_then(|query| self.cache.feature(query).ready());
        let browsed = glance.filter(|glance| glance.partial && self.inside);
        wanted.extend(browsed.map(|glance| Query::WholeFeature(glance.summary.id)));
        match (self.tab(), self.feature()) {
            (Tab::Inbox, _) if self.item().is_some() => {
                wanted.extend(self.item().and_then(views::diff_at_gate))
            }
            (tab, Some(feature)) => wanted.extend(self.tabs.get(tab).wants(feature)),
            (_, None) => {}
        }
        if let Some(&Query::Transcript(job)) = wanted.last()
            && self.tabs.reader(self.tab()).wants_earlier(job)
        {
            self.cache.want_earlier(job);
        }
        if matches!(self.dialog, Some(Dialog::Form)) || self.board.counts.is_empty() {
            wanted.push(self.form.survey());
        }
        wanted
    }

    fn on_fetched(&mut self, fetch: &Fetch, reply: Result<Data, Refusal>) {
        let prepended = self.cache.arrive(fetch, reply);
        if prepended > 0 {
            self.tabs.reader(self.tab()).shift(prepended);
        }
        if matches!(fetch.query, Query::Survey(_)) && self.form.waits_to_start {
            self.start_feature();
        }
    }
}

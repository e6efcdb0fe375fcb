//! The dashboard without a terminal or a daemon.

mod amending;
mod answering;
mod browsing;
mod screens;
mod terminal;
mod world;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::app::{App, Command, Effect, Event, Order, Paper, Setting};
use super::cache::Fetch;
use crate::api::*;
use crate::lifecycle::*;
use world::World;

/// A dashboard whose requests for data are answered from a [`World`].
struct Bench {
    app: App,
    world: World,
    now: Timestamp,
    buffer: Buffer,
    /// Every effect but fetches.
    effects: Vec<Effect>,
    /// While this is there, fetches pile up in it unanswered.
    held: Option<Vec<Fetch>>,
}

impl Bench {
    fn new() -> Self {
        Self::of(World::busy())
    }

    fn of(world: World) -> Self {
        let setting = Setting {
            dir: "/code/shop".into(),
            user_home: Some("/home".into()),
            banner: None,
            zone: TimeZone::UTC,
            colour: true,
        };
        let (now, buffer) = (world::ago(0), Buffer::empty(Rect::new(0, 0, 80, 24)));
        let mut bench = Self { app: App::new(setting, now), world, now, buffer, effects: vec![], held: None };
        bench.publish();
        bench
    }

    fn publish(&mut self) -> &mut Self {
        self.give(Event::Update(Update::Everything(self.world.overview.clone())))
    }

    fn give(&mut self, event: Event) -> &mut Self {
        self.app.handle(event, self.now);
        loop {
            self.buffer.reset();
            self.app.draw(&mut self.buffer, self.now);
            let effects = self.app.effects();
            if effects.is_empty() {
                return self;
            }
            for effect in effects {
                match (effect, &mut self.held) {
                    (Effect::Fetch(fetch), Some(held)) => held.push(fetch),
                    (Effect::Fetch(fetch), None) => self.app.handle(self.world.answer(fetch), self.now),
                    (effect, _) => self.effects.push(effect),
                }
            }
        }
    }

    fn release(&mut self) -> &mut Self {
        for fetch in self.held.take().unwrap() {
            self.give(self.world.answer(fetch));
        }
        self
    }

    /// Words that name a key are that key, and any other is typed.
    fn press(&mut self, keys: &str) -> &mut Self {
        for word in keys.split_whitespace() {
            let keys: Vec<KeyEvent> = match word {
                "enter" => vec![KeyCode::Enter.into()],
                "esc" => vec![KeyCode::Esc.into()],
                "tab" => vec![KeyCode::Tab.into()],
                "space" => vec![KeyCode::Char(' ').into()],
                "backspace" => vec![KeyCode::Backspace.into()],
                "ctrl-s" => vec![KeyEvent::new(KeyCode::Char('s'), KeyModifiers::CONTROL)],
                _ => word.chars().map(|letter| KeyCode::Char(letter).into()).collect(),
            };
            for key in keys {
                self.give(Event::Key(key));
            }
        }
        self
    }

    fn paste(&mut self, text: &str) -> &mut Self {
        self.give(Event::Paste(text.to_owned()))
    }

    fn mouse(&mut self, kind: MouseEventKind, text: &str) -> &mut Self {
        let screen = self.screen();
        let place = |(row, line): (usize, &str)| Some((line[..line.find(text)?].width() as u16, row as u16));
        let (column, row) = screen.lines().enumerate().find_map(place).expect(&screen);
        self.give(Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }))
    }

    fn click(&mut self, text: &str) -> &mut Self {
        self.mouse(MouseEventKind::Down(MouseButton::Left), text)
    }

    fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.buffer = Buffer::empty(Rect::new(0, 0, width, height));
        self.give(Event::Tick)
    }

    fn wait(&mut self, seconds: i64) -> &mut Self {
        self.now += SignedDuration::from_secs(seconds);
        self.give(Event::Tick)
    }

    /// The one order that has been sent since the last call.
    fn order(&mut self) -> Order {
        match std::mem::take(&mut self.effects).as_slice() {
            [Effect::Send(order)] => order.clone(),
            effects => panic!("Expected one order, and got {effects:?}\n{}", self.screen()),
        }
    }

    fn refuse(&mut self, message: &str) -> &mut Self {
        let order = self.order();
        self.give(Event::Done(order, Err(Refusal::new(message))))
    }

    #[track_caller]
    fn did_nothing(&mut self) -> &mut Self {
        assert_eq!(self.effects, []);
        self
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        assert!(self.screen().contains(text), "No `{text}` in\n{}", self.screen());
        self
    }

    #[track_caller]
    fn hides(&mut self, text: &str) -> &mut Self {
        assert!(!self.screen().contains(text), "`{text}` in\n{}", self.screen());
        self
    }

    /// What a terminal would show: a wide character covers the cell after it.
    fn screen(&self) -> String {
        let row = |cells: &[ratatui::buffer::Cell]| {
            let (mut text, mut column) = (String::new(), 0);
            while let Some(cell) = cells.get(column) {
                text += cell.symbol();
                column += cell.symbol().width().max(1);
            }
            text.trim_end().to_owned() + "\n"
        };
        self.buffer.content.chunks(self.buffer.area.width.max(1).into()).map(row).collect()
    }
}

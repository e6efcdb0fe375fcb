//! The dashboard's I/O: it feeds events to the state, and carries out its effects.

mod calls;
mod handover;
mod screen;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use crossterm::event::{Event as Input, KeyEventKind, MouseEventKind};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::Options;
use super::app::{App, Effect, Event, Setting, Toast};
use crate::api::Update;
use crate::lifecycle::Refusal;
use screen::Screen;

/// The daemon's news shares a frame when it comes faster than this. What a person waits for is drawn at once.
const FRAME: Duration = Duration::from_millis(25);

pub async fn run(options: Options) -> Result<()> {
    if !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
        bail!(Refusal::new("The dashboard needs a terminal.").hint("In a script, use `cogway list`."));
    }
    let env = options.client.env();
    let setting = Setting {
        dir: options.dir.clone(),
        user_home: env.get("HOME").map(PathBuf::from),
        banner: options.banner.clone(),
        zone: TimeZone::system(),
        colour: std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()),
    };
    let (sender, events) = unbounded_channel();
    let mut tasks = JoinSet::new();
    tasks.spawn(calls::listen(options.client.clone(), sender.clone()));
    let mut shell = Shell {
        app: App::new(setting, Timestamp::now()),
        endings: [
            signal(SignalKind::terminate())?,
            signal(SignalKind::hangup())?,
            signal(SignalKind::interrupt())?,
        ],
        screen: Screen::open()?,
        options,
        sender,
        events,
        tasks,
    };
    shell.run().await
}

struct Shell {
    app: App,
    options: Options,
    screen: Screen,
    sender: UnboundedSender<Event>,
    events: UnboundedReceiver<Event>,
    /// The subscription and the requests that are out. They end with the dashboard.
    tasks: JoinSet<()>,
    endings: [Signal; 3],
}

impl Shell {
    async fn run(&mut self) -> Result<()> {
        let mut drawn_at = Instant::now();
        let mut frame_due = Some(drawn_at);
        loop {
            if frame_due.take_if(|due| *due <= Instant::now()).is_some() {
                self.screen.draw(|buffer| self.app.draw(buffer, Timestamp::now()))?;
                drawn_at = Instant::now();
            }
            for effect in self.app.effects() {
                if effect == Effect::Quit {
                    return Ok(());
                }
                self.carry_out(effect).await?;
            }
            let until = |at: Timestamp| Timestamp::now().duration_until(at).try_into().unwrap_or_default();
            let pause = match frame_due {
                Some(due) => Some(due.saturating_duration_since(Instant::now())),
                None => self.app.wakes_at().map(until),
            };
            let Some(event) = self.next_event(pause).await? else { return Ok(()) };
            let can_wait =
                matches!(&event, Event::Update(update) if !matches!(update, Update::Everything(_)));
            frame_due = Some(if can_wait { drawn_at + FRAME } else { drawn_at });
            self.app.handle(event, Timestamp::now());
        }
    }

    /// `None` when the dashboard has been told to end, or its terminal is gone.
    async fn next_event(&mut self, pause: Option<Duration>) -> Result<Option<Event>> {
        let alarm = Instant::now() + pause.unwrap_or_default();
        let [terminate, hangup, interrupt] = &mut self.endings;
        loop {
            return Ok(tokio::select! {
                _ = terminate.recv() => None,
                _ = hangup.recv() => None,
                _ = interrupt.recv() => None,
                () = tokio::time::sleep_until(alarm), if pause.is_some() => Some(Event::Tick),
                event = self.events.recv() => event,
                Some(ended) = self.tasks.join_next() => {
                    ended.context("A request broke down")?;
                    continue;
                }
                input = self.screen.input() => match input {
                    Some(Input::Key(key)) if key.kind != KeyEventKind::Release => Some(Event::Key(key)),
                    Some(Input::Mouse(mouse)) if mouse.kind != MouseEventKind::Moved => Some(Event::Mouse(mouse)),
                    Some(Input::Paste(text)) => Some(Event::Paste(text)),
                    Some(Input::Resize(..)) => Some(Event::Tick),
                    Some(_) => continue,
                    None => None,
                },
            });
        }
    }

    async fn carry_out(&mut self, effect: Effect) -> Result<()> {
        let client = self.options.client.clone();
        match effect {
            Effect::Fetch(fetch) => self.spawn(calls::fetch(client.unasked(), fetch)),
            Effect::Send(order) => self.spawn(calls::send(client, order)),
            Effect::Draft(paper) => self.spawn(calls::draft(client, paper)),
            Effect::Ring(news) => self.screen.ring(&news)?,
            Effect::Edit(draft) => self.step_aside(handover::edit(&client, draft)).await?,
            Effect::HandOver(command, feature) => {
                let program = self.options.program.clone();
                self.step_aside(handover::run(&client, &program, command, feature)).await?;
            }
            Effect::Suspend => self.step_aside(async { handover::suspend() }).await?,
            Effect::Quit => {}
        }
        Ok(())
    }

    fn spawn(&mut self, request: impl Future<Output = Event> + Send + 'static) {
        let sender = self.sender.clone();
        self.tasks.spawn(async move { calls::deliver(&sender, request.await) });
    }

    /// Gives the terminal to `other` until that ends.
    async fn step_aside(&mut self, other: impl Future<Output = Result<Event>>) -> Result<()> {
        self.screen.leave();
        let event = other.await.unwrap_or_else(|error| Event::Said(Toast::Refused(error.into())));
        // A Ctrl-C that was pressed meanwhile was meant for the other program.
        tokio::time::sleep(Duration::from_millis(1)).await;
        self.endings[2] = signal(SignalKind::interrupt())?;
        self.screen.enter()?;
        calls::deliver(&self.sender, event);
        Ok(())
    }
}

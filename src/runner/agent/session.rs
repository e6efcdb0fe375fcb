//! Supervising one agent process, from its start until nothing of it is left.

use anyhow::{Context, Result};
use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdin;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::watch::{Alarm, Watch};
use crate::agent::{Adapter, Effect, TurnEnd};
use crate::job::{Assignment, Entry};
use crate::lifecycle::{AgentKind, Control, Ending, Exit, Refusal, Report, Usage};
use crate::process::Child;
use crate::runner::Job;
use crate::runner::desk::Desk;
use crate::runner::excerpt::Excerpt;
use crate::runner::inbound::{self, Message};
use crate::runner::lines::Lines;
use crate::runner::reporter::LONGEST_ENTRY_BYTES;
use crate::runner::shell::LAST_OUTPUT;

/// Early enough to leave room for a handoff, and to come before an agent compacts its context by itself.
const WIND_UP_PERCENT: u64 = 75;

pub enum Finish {
    /// The runner ended it, for this reason.
    CutShort(Ending),
    Ended(TurnEnd),
    /// It exited without saying that its turn was over.
    Exited {
        exit: Exit,
        complaints: String,
    },
}

/// How far the process is on its way out. Each stage after the first lasts one grace period at most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Working,
    /// It has delivered, and should end its turn.
    Delivered,
    /// It has been asked to stop, which lets it say what it has spent.
    Interrupted,
    /// Its turn is over and its input is closed.
    Leaving,
    /// Only the sweep is left.
    Over,
}

pub struct Session<'a> {
    job: &'a mut Job,
    assignment: &'a Assignment,
    desk: &'a mut Desk,
    adapter: Box<dyn Adapter>,
    /// Dropping it closes the agent's input, once all that was sent is written.
    input: Option<mpsc::UnboundedSender<String>>,
    watch: Watch,
    stage: Stage,
    /// The first reason for which the turn ended.
    finish: Option<Finish>,
    complaints: Excerpt,
    /// It is said once at most.
    wind_up: Option<&'a str>,
}

impl<'a> Session<'a> {
    pub fn new(
        job: &'a mut Job,
        assignment: &'a Assignment,
        desk: &'a mut Desk,
        adapter: Box<dyn Adapter>,
    ) -> Self {
        let watch = Watch::new(job.spec.limits.clone(), Instant::now());
        Self {
            job,
            assignment,
            wind_up: assignment.wind_up.as_deref(),
            desk,
            adapter,
            input: None,
            watch,
            stage: Stage::Working,
            finish: None,
            complaints: Excerpt::default(),
        }
    }

    pub async fn run(mut self, mut child: Child) -> Result<Finish> {
        let output = child.take_stdout().context("The agent has no output")?;
        let mut output = match self.job.spec.agent_kind {
            Some(AgentKind::Command) => Lines::new(output, LONGEST_ENTRY_BYTES),
            _ => Lines::of_json(output),
        };
        let mut errors =
            Lines::new(child.take_stderr().context("The agent has no output")?, LONGEST_ENTRY_BYTES);
        self.input = Some(feed(child.take_stdin().context("The agent has no input")?));
        let opening = self.adapter.open();
        self.carry_out(opening)?;

        let mut exit = None;
        while self.stage != Stage::Over && exit.is_none() {
            let (alarm_at, alarm) = self.watch.next(self.adapter.tool_running());
            tokio::select! {
                lines = output.next(), if output.is_open() => self.on_output(lines?)?,
                lines = errors.next(), if errors.is_open() => self.on_errors(lines?),
                message = self.job.inbound.next() => self.on_message(message?)?,
                () = sleep_until(alarm_at) => self.on_alarm(alarm)?,
                status = child.wait() => exit = Some(status?),
            }
        }

        self.input = None;
        self.job.sweep().await?;
        let last = Instant::now() + LAST_OUTPUT;
        while output.is_open() || errors.is_open() {
            tokio::select! {
                lines = output.next(), if output.is_open() => self.on_output(lines?)?,
                lines = errors.next(), if errors.is_open() => self.on_errors(lines?),
                () = sleep_until(last) => break,
            }
        }
        let exit = exit.unwrap_or(Exit::TimedOut);
        Ok(self.finish.unwrap_or(Finish::Exited { exit, complaints: self.complaints.text() }))
    }

    fn on_output(&mut self, lines: Vec<String>) -> Result<()> {
        self.watch.heard(Instant::now());
        for line in lines {
            let effects = self.adapter.on_line(&line);
            self.carry_out(effects)?;
        }
        Ok(())
    }

    fn on_errors(&mut self, lines: Vec<String>) {
        self.watch.heard(Instant::now());
        for text in lines {
            self.complaints.push(&text);
            self.job.reporter.record(Entry::Output { text });
        }
    }

    fn on_message(&mut self, message: Message) -> Result<()> {
        match message {
            Message::Tool(call, caller) => {
                self.watch.heard(Instant::now());
                inbound::answer(caller, self.desk.receive(call, &mut self.job.reporter)?);
                if self.desk.delivery.is_some() {
                    self.advance_to(Stage::Delivered);
                }
                Ok(())
            }
            Message::Control(Control::Stop) => self.cut_short(Ending::Stopped),
            Message::Control(Control::Permit { request }) => self.decide(request, Ok(())),
            Message::Control(Control::Deny { request, reason }) => self.decide(request, Err(reason)),
            Message::Control(Control::Tell { text }) => self.tell(&text),
        }
    }

    fn tell(&mut self, text: &str) -> Result<()> {
        let effects = if self.stage == Stage::Working { self.adapter.tell(text) } else { None };
        let fate = if effects.is_some() { "You said" } else { "Kept for the next job" };
        self.job.reporter.notice(format!("{fate}: {text}"));
        self.carry_out(effects.unwrap_or_default())
    }

    fn decide(&mut self, request: u32, decision: Result<(), String>) -> Result<()> {
        if !self.watch.answer(request, Instant::now()) {
            return Ok(());
        }
        self.job.reporter.notice(match &decision {
            Ok(()) => "You allowed it.".to_owned(),
            Err(reason) => format!("You denied it: {reason}"),
        });
        let effects = self.adapter.on_decision(request, decision);
        self.carry_out(effects)
    }

    fn on_usage(&mut self, usage: Usage) -> Result<()> {
        self.job.reporter.report(&Report::Usage(usage))?;
        let spent =
            usage.cost >= self.assignment.budget || usage.unpriced_tokens() >= self.assignment.budget_tokens;
        if spent && self.stage == Stage::Working { self.cut_short(Ending::OutOfBudget) } else { Ok(()) }
    }

    fn on_context(&mut self, used: u64, window: u64) -> Result<()> {
        let nearly_full = used.saturating_mul(100) >= window.saturating_mul(WIND_UP_PERCENT) && window > 0;
        let text = self.wind_up.take_if(|_| nearly_full && self.stage == Stage::Working);
        let Some(effects) = text.and_then(|text| self.adapter.tell(text)) else { return Ok(()) };
        self.job.reporter.notice("The context window is nearly full, so the agent is told to hand off.");
        self.carry_out(effects)
    }

    fn on_alarm(&mut self, alarm: Alarm) -> Result<()> {
        let limits = &self.job.spec.limits;
        let fault = |message| Ending::Fault { error: Refusal::new(message) };
        match alarm {
            Alarm::Unanswered => self.cut_short(Ending::Parked),
            Alarm::Silent => self.cut_short(fault(format!("The agent was silent for {:#}.", limits.silence))),
            Alarm::TooLong => {
                self.cut_short(fault(format!("The agent's turn took over {:#}.", limits.turn_timeout)))
            }
            Alarm::GraceOver if self.stage == Stage::Delivered => self.cut_short(Ending::Stopped),
            Alarm::GraceOver => {
                self.advance_to(Stage::Over);
                Ok(())
            }
        }
    }

    fn cut_short(&mut self, ending: Ending) -> Result<()> {
        if self.stage >= Stage::Interrupted {
            return Ok(());
        }
        self.finish.get_or_insert(Finish::CutShort(ending));
        let effects = self.adapter.interrupt();
        self.advance_to(if effects.is_some() { Stage::Interrupted } else { Stage::Over });
        self.carry_out(effects.unwrap_or_default())
    }

    fn advance_to(&mut self, stage: Stage) {
        if stage > self.stage {
            self.stage = stage;
            self.watch.begin_grace(Instant::now());
        }
    }

    fn carry_out(&mut self, effects: Vec<Effect>) -> Result<()> {
        for effect in effects {
            let reporter = &mut self.job.reporter;
            match effect {
                Effect::Send(text) => self.input = self.input.take().filter(|input| input.send(text).is_ok()),
                Effect::CloseInput => self.input = None,
                Effect::Record(entry) => reporter.record(entry),
                Effect::Conversation(id) => reporter.report(&Report::Conversation { id })?,
                Effect::Usage(usage) => self.on_usage(usage)?,
                Effect::Tokens(tokens) => self.on_usage(tokens.at(self.assignment.agent.prices))?,
                Effect::Context { used, window } => self.on_context(used, window)?,
                Effect::Quota(quota) => reporter.report(&Report::Quota(quota))?,
                Effect::Ask { request, .. } if self.stage != Stage::Working => {
                    let effects = self.adapter.on_decision(request, Err("This job is over.".to_owned()));
                    self.carry_out(effects)?;
                }
                Effect::Ask { request, permission } => {
                    self.watch.ask(request, Instant::now());
                    reporter.notice(format!("Waiting for your permission: {}", permission.detail));
                    reporter.report(&Report::PermissionAsked { request, permission })?;
                }
                // A request that an interruption withdraws stays in the inbox, for the resumed conversation.
                Effect::Withdraw { .. } if self.stage != Stage::Working => {}
                Effect::Withdraw { request } => {
                    self.watch.answer(request, Instant::now());
                    reporter.report(&Report::PermissionWithdrawn { request })?;
                }
                Effect::Ended(end) => {
                    self.finish.get_or_insert(Finish::Ended(end));
                    self.input = None;
                    self.advance_to(Stage::Leaving);
                }
            }
        }
        Ok(())
    }
}

/// Writes on a task of its own, so that an agent that does not read cannot block its supervision.
fn feed(mut stdin: ChildStdin) -> mpsc::UnboundedSender<String> {
    let (sender, mut texts) = mpsc::unbounded_channel::<String>();
    tokio::spawn(async move {
        while let Some(text) = texts.recv().await {
            if let Err(error) = stdin.write_all(text.as_bytes()).await {
                return tracing::debug!(%error, "the agent has stopped reading");
            }
        }
    });
    sender
}

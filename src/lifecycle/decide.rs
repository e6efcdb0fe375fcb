//! From an input to the events that it causes.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;

use jiff::Timestamp;

use super::payload::Plan;
use super::*;

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Report {
        job: JobId,
        report: Report,
    },
    /// Time has passed, or the daemon has started.
    Tick,
    /// The job's agent is held, and so are all of these.
    AgentHeld {
        job: JobId,
        held: BTreeSet<String>,
    },
    /// The feature that this one comes after has been published, or else cancelled.
    PredecessorEnded {
        published: bool,
    },

    Reply {
        item: ItemNumber,
        reply: Reply,
    },
    Pause,
    Resume,
    Cancel,
    Tell(String),
    Configure(Arc<Settings>),
    Merge,
    RemoveWorktree,
}

/// The first events of a feature. A `plan` is a person's own, so it needs no gate.
pub fn create(origin: Origin, settings: Settings, plan: Option<Plan>, now: Timestamp) -> Vec<Event> {
    let (origin, settings) = (Arc::new(origin), Arc::new(settings));
    let mut draft =
        Draft { feature: Feature::new(origin.clone(), settings.clone(), now), events: vec![], now };
    draft.emit(Fact::Created { origin, settings });
    draft.begin(plan);
    draft.advance()
}

/// Reacts to `input`, and then goes as far as it can without waiting.
pub fn decide(feature: &Feature, input: Input, now: Timestamp) -> Result<Vec<Event>, Refusal> {
    let mut draft = Draft { feature: feature.clone(), events: vec![], now };
    match input {
        Input::Report { job, report } => draft.on_report(job, report),
        Input::Tick => {}
        Input::AgentHeld { job, held } => draft.on_agent_held(job, &held),
        Input::PredecessorEnded { published } => draft.on_predecessor_ended(published),
        Input::Reply { item, reply } => draft.on_reply(item, reply)?,
        Input::Pause => draft.pause()?,
        Input::Resume => draft.resume()?,
        Input::Cancel => draft.cancel()?,
        Input::Tell(text) => draft.tell(text)?,
        Input::Configure(settings) => draft.configure(settings)?,
        Input::Merge => draft.request_merge()?,
        Input::RemoveWorktree => draft.request_removal()?,
    }
    Ok(draft.advance())
}

/// A decision in the making: the events so far, and the feature as they would leave it.
pub(super) struct Draft {
    feature: Feature,
    events: Vec<Event>,
    pub now: Timestamp,
}

impl Deref for Draft {
    type Target = Feature;

    fn deref(&self) -> &Feature {
        &self.feature
    }
}

impl Draft {
    pub fn emit(&mut self, fact: Fact) {
        let event = Event { at: self.now, fact };
        self.feature.apply(&event);
        self.events.push(event);
    }

    /// The next step follows from the state alone. Going on after a pause, a lost job or an answer is
    /// therefore the same as going on after anything else.
    fn advance(mut self) -> Vec<Event> {
        loop {
            let before = self.events.len();
            self.step();
            if self.events.len() == before {
                return self.events;
            }
        }
    }

    fn step(&mut self) {
        if self.wakes_at.is_some_and(|at| at <= self.now) {
            return self.emit(Fact::Woke);
        }
        let waiting = self.jobs.any_open() || self.wakes_at.is_some() || self.standing == Standing::Paused;
        if waiting || self.inbox.cause().is_some() || self.tend_worktree() {
            return;
        }
        if self.is_over() || self.waits_for.is_some() || self.take_in_hand_edits() || !self.inbox.is_empty() {
            return;
        }
        let at_rest = self.phase == Phase::Published && self.merging.is_none();
        if at_rest || self.ready_worktree() {
            return;
        }
        match self.phase {
            Phase::Inquiring | Phase::Researching | Phase::Designing | Phase::Planning => self.prepare(),
            Phase::Implementing => self.implement(),
            Phase::Reviewing => self.review(),
            Phase::Publishing => self.publish(),
            Phase::Published => self.merge(),
            Phase::Done => {}
        }
    }

    pub fn enter(&mut self, phase: Phase) {
        // A reply that its author has not acted on yet must outlive the phase.
        if self.documents.progress == Progress::Wanted {
            for text in self.documents.replies.clone() {
                self.emit(Fact::Told { text });
            }
        }
        self.emit(Fact::PhaseEntered { phase });
    }

    pub fn open_job(&mut self, work: Work) {
        let job = JobId { feature: self.id(), number: self.jobs.next_number() };
        self.emit(Fact::JobOpened { job, work });
    }

    /// The one way to an agent, and so the one place where the budget is asked.
    pub fn call_agent(&mut self, role: Role) {
        if let Some(cause) = self.spent_budget() {
            return self.get_stuck(cause);
        }
        let agent = self.settings.agent_for(role);
        let task = self.effort.as_ref().map(|effort| effort.task.clone());
        self.open_job(Work::Agent { role, agent, task });
    }

    pub fn open_item(&mut self, need: Need) {
        // A cancelled feature's last job may still report, but nobody wants to hear of it.
        if self.standing != Standing::Cancelled || self.workspace.removal.is_some() {
            self.emit(Fact::ItemOpened { item: self.inbox.next_number(), need });
        }
    }

    /// A feature is only ever stuck on one thing.
    pub fn get_stuck(&mut self, cause: Cause) {
        if self.inbox.cause().is_none() {
            self.open_item(Need::Stuck { cause });
        }
    }

    /// Closes the items that events have overtaken.
    pub fn withdraw_items(&mut self, overtaken: impl Fn(&Need) -> bool) {
        let items: Vec<_> =
            self.inbox.iter().filter(|item| overtaken(&item.need)).map(|item| item.number).collect();
        for item in items {
            self.emit(Fact::ItemClosed { item, by: Decider::Machine });
        }
    }

    pub fn stop_at_gate(&mut self, gate: Gate) {
        if self.settings.stops_at(gate) {
            self.open_item(Need::Gate { gate });
        } else {
            self.emit(Fact::GatePassed { gate, by: Decider::Machine });
        }
    }
}

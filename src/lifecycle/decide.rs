//! From an input to the events that it causes.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;

use jiff::Timestamp;

use super::payload::{Description, Plan, TaskSpec};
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
    /// The feature that this one is to be stacked on has been published, at `head`.
    StackReady {
        on: Stack,
        head: Revision,
    },
    /// The feature that this one is stacked on has been merged, or else given up.
    StackEnded {
        merged: bool,
    },
    /// Another feature's job has already run what this job was to run on the base.
    BaselineKnown {
        job: JobId,
        from: JobId,
        result: CommandResult,
    },
    /// Another feature's learner has had its turn since this job's feature was created.
    LearningTried {
        job: JobId,
    },
    PullSeen(Arc<PullState>),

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
    EditTasks(Vec<TaskEdit>),
    /// The edits of the user's own agent, whose checks no person has seen.
    ProposeTasks(Vec<TaskEdit>),
    Claim(TaskId),
    HandIn {
        task: TaskId,
        summary: String,
    },
    /// Gives a claimed task to an implementer.
    Release(TaskId),
    EditDocument {
        name: String,
        text: String,
    },
    Overrule {
        finding: u32,
    },
    Tweak(String),
    Refactor(String),
    /// Makes tasks of these remarks on the pull request.
    TakeRemarks(Vec<String>),
    Rebase,
    Rewind(Waypoint),
}

/// A person's change to the graph.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskEdit {
    /// An empty id is filled in.
    Add(TaskSpec),
    Replace(TaskSpec),
    Move {
        task: TaskId,
        before: TaskId,
    },
    Drop(TaskId),
    /// Claims a task in the step that adds it, before an implementer can take it.
    Claim(TaskId),
}

/// What a feature is given beside its request.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Outset {
    #[default]
    Request,
    /// A person's own plan, which needs no gate.
    Plan(Plan),
    /// The plan of the user's own agent. It needs no gate either, but no person has seen its checks.
    Proposed(Plan),
    /// The text of the adopted pull request.
    Described(Description),
}

/// The first events of a feature.
pub fn create(origin: Origin, settings: Settings, outset: Outset, now: Timestamp) -> Vec<Event> {
    let (origin, settings) = (Arc::new(origin), Arc::new(settings));
    let mut draft = Draft::of(Feature::new(origin.clone(), settings.clone(), now), now);
    draft.emit(Fact::Created { origin, settings });
    draft.begin(outset);
    draft.advance()
}

/// Reacts to `input`, and then goes as far as it can without waiting.
pub fn decide(feature: &Feature, input: Input, now: Timestamp) -> Result<Vec<Event>, Refusal> {
    let mut draft = Draft::of(feature.clone(), now);
    match input {
        Input::Report { job, report } => {
            let lane = feature.jobs.get(job).and_then(|job| job.lane);
            draft.within(lane, |draft| draft.on_report(job, report))
        }
        Input::Tick => {}
        Input::AgentHeld { job, held } => draft.on_agent_held(job, &held),
        Input::PredecessorEnded { published } => draft.on_predecessor_ended(published),
        Input::StackReady { on, head } => draft.on_stack_ready(on, head),
        Input::StackEnded { merged } => draft.on_stack_ended(merged),
        Input::BaselineKnown { job, from, result } => draft.on_baseline_known(job, from, result),
        Input::LearningTried { job } => draft.spare_learner(job, Learned::ByAnother),
        Input::PullSeen(state) => draft.on_pull_seen(state),
        Input::Reply { item, reply } => {
            draft.within(feature.inbox.get(item)?.lane, |draft| draft.on_reply(item, reply))?
        }
        Input::Pause => draft.pause()?,
        Input::Resume => draft.resume()?,
        Input::Cancel => draft.cancel()?,
        Input::Tell(text) => draft.tell(text)?,
        Input::Configure(settings) => draft.configure(settings)?,
        Input::Merge => draft.request_merge()?,
        Input::RemoveWorktree => draft.request_removal()?,
        Input::EditTasks(edits) => draft.edit_tasks(edits, Decider::Person)?,
        Input::ProposeTasks(edits) => draft.edit_tasks(edits, Decider::Machine)?,
        Input::Claim(task) => draft.claim(task)?,
        Input::HandIn { task, summary } => draft.hand_in(&task, summary)?,
        Input::Release(task) => draft.release(&task)?,
        Input::EditDocument { name, text } => draft.edit_document(&name, &text)?,
        Input::Overrule { finding } => draft.overrule_finding(finding)?,
        Input::Tweak(text) => draft.tweak(text)?,
        Input::Refactor(text) => draft.refactor(text)?,
        Input::TakeRemarks(remarks) => draft.take_remarks(&remarks)?,
        Input::Rebase => draft.request_rebase()?,
        Input::Rewind(to) => draft.request_rewind(to)?,
    }
    Ok(draft.advance())
}

/// A decision in the making: the events so far, and the feature as they would leave it.
pub(super) struct Draft {
    feature: Feature,
    events: Vec<Event>,
    pub now: Timestamp,
    /// The member of a panel that the input is from or for.
    pub seat: Option<Concern>,
}

impl Deref for Draft {
    type Target = Feature;

    fn deref(&self) -> &Feature {
        &self.feature
    }
}

impl Draft {
    fn of(feature: Feature, now: Timestamp) -> Self {
        Self { feature, events: vec![], now, seat: None }
    }

    pub fn emit(&mut self, fact: Fact) {
        let fact = match self.seat {
            Some(concern) if fact.is_of_a_conversation() => Fact::AtSeat { concern, what: Box::new(fact) },
            _ => fact,
        };
        let fact = match self.lane {
            Some(lane) => Fact::InLane { lane, what: Box::new(fact) },
            None => fact,
        };
        let event = Event { at: self.now, fact };
        self.feature.apply(&event);
        self.events.push(event);
    }

    pub fn has_emitted(&self, fact: &Fact) -> bool {
        self.events.iter().any(|event| event.fact == *fact)
    }

    pub fn has_closed_a_job_here(&self) -> bool {
        let mut facts = self.events.iter().map(|event| event.fact.by_lane());
        facts.any(|(lane, fact)| lane == self.lane && matches!(fact, Fact::JobClosed { .. }))
    }

    /// Acts with the worktree and task of `lane` in hand.
    pub fn within<T>(&mut self, lane: Option<LaneId>, act: impl FnOnce(&mut Self) -> T) -> T {
        let present = self.lane;
        self.feature.switch_to(lane);
        let result = act(self);
        self.feature.switch_to(present);
        result
    }

    /// Acts in the feature's own worktree, and then in each lane.
    pub fn everywhere(&mut self, mut act: impl FnMut(&mut Self)) {
        self.every_lane().for_each(|lane| self.within(lane, &mut act));
    }

    /// The next step follows from the state alone. Going on after a pause, a lost job or an answer is
    /// therefore the same as going on after anything else.
    fn advance(mut self) -> Vec<Event> {
        self.seat = None;
        loop {
            let before = self.events.len();
            self.everywhere(Self::step);
            if self.events.len() == before {
                return self.events;
            }
        }
    }

    fn step(&mut self) {
        if self.wakes_at.is_some_and(|at| at <= self.now) {
            return self.emit(Fact::Woke);
        }
        let claimed_until = self.effort.as_ref().and_then(Effort::claimed_until);
        if claimed_until.is_some_and(|until| until <= self.now) && !self.is_over() {
            return self.emit(Fact::ClaimLapsed);
        }
        let held_up = self.is_busy() || self.wakes_at.is_some() || self.cause().is_some();
        if held_up
            || self.awaits_interruption_elsewhere()
            || self.carry_out_interruption()
            || self.standing == Standing::Paused
            || self.tend_worktree()
        {
            return;
        }
        if self.is_over() || self.waits_for.is_some() || self.tend_guard() || self.awaits_hooks_elsewhere() {
            return;
        }
        if self.lane.is_some() {
            return self.work_in_lane();
        }
        if self.take_in_hand_edits() || self.take_up_new_work() || self.own_items().next().is_some() {
            return;
        }
        if self.phase == Phase::Published && (self.answer_the_forge() || self.is_at_rest()) {
            return;
        }
        if self.ready_worktree() || self.ready_branch() || self.rebase() {
            return;
        }
        match self.phase {
            Phase::Learning => self.learn(),
            Phase::Inquiring | Phase::Researching | Phase::Designing | Phase::Planning => self.prepare(),
            Phase::Implementing => self.implement(),
            Phase::Reviewing => self.review(),
            Phase::Publishing => self.publish(),
            Phase::Published => self.follow_up(),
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
        if self.phase == Phase::Implementing && phase != self.phase {
            self.clear_idle_lanes();
        }
        self.emit(Fact::PhaseEntered { phase });
    }

    pub fn open_job(&mut self, work: Work) {
        let job = JobId { feature: self.id(), number: self.jobs.next_number() };
        self.emit(Fact::JobOpened { job, work });
    }

    pub fn call_agent(&mut self, role: Role) {
        self.seat_agent(role, None);
    }

    /// The one way to an agent, and so the one place where the budget is asked.
    pub fn seat_agent(&mut self, role: Role, concern: Option<Concern>) {
        if let Some(cause) = self.spent_budget() {
            // The lanes share one budget, so one item will do.
            if self.inbox.iter().all(|item| item.need.cause() != Some(&cause)) {
                self.get_stuck(cause);
            }
            return;
        }
        let agent = self.settings.agent_for(role);
        self.open_job(Work::Agent { role, agent, task: self.active_id(), concern });
    }

    pub fn open_item(&mut self, need: Need) {
        // A cancelled feature's last job may still report, but nobody wants to hear of it.
        if self.standing != Standing::Cancelled || self.workspace.removal.is_some() {
            self.emit(Fact::ItemOpened { item: self.inbox.next_number(), need });
        }
    }

    /// A worktree is only ever stuck on one thing.
    pub fn get_stuck(&mut self, cause: Cause) {
        if self.cause().is_none() {
            self.open_item(Need::Stuck { cause });
        }
    }

    /// Closes the items that events have overtaken.
    pub fn withdraw_items(&mut self, overtaken: impl Fn(&Need) -> bool) {
        let items: Vec<_> =
            self.own_items().filter(|item| overtaken(&item.need)).map(|item| item.number).collect();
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

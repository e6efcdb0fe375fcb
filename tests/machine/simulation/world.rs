//! The daemon's part: time, the log, and passing inputs to the machine.

use fastrand::Rng;
use jiff::Timestamp;
use strum::EnumCount;

use super::auditor::Auditor;
use super::forge::Forge;
use super::runner::Runner;
use super::scenario::{self, Trouble};
use crate::fixtures::commons::Commons;
use crate::fixtures::*;
use crate::repository::Repository;

/// Far more than the scenario's small limits allow, so only a loop gets here.
const MOST_JOBS_UNATTENDED: u32 = 1_000;
const EVENINGS: u32 = 3;
const MOST_REPLIES_TO_FINISH: u32 = 80;

pub struct World {
    pub rng: Rng,
    odds: [u8; Trouble::COUNT],
    now: Timestamp,
    pub feature: Feature,
    pub commons: Commons,
    /// Whether each event is written and read back, which takes a quarter of a run's time.
    tries_storage: bool,
    pub log: Vec<Event>,
    pub repository: Repository,
    pub forge: Forge,
    pub runners: Vec<Runner>,
    /// Reports that the machine has had, and may get again.
    delivered: Vec<(JobId, Report)>,
    pub auditor: Auditor,
    first_events: Vec<Event>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut repository = Repository::new();
        let origin = scenario::any_origin(&mut rng, &mut repository);
        let plan = (rng.u8(0..4) == 0 && origin.adopted.is_none()).then(|| scenario::any_plan(&mut rng));
        let outset = plan.clone().map(Outset::Plan).unwrap_or_default();
        let first_events = create(origin, scenario::settings(&mut rng), outset, START);
        let feature = Feature::fold(&first_events[..1]).unwrap();
        let mut auditor = Auditor::new(feature.clone());
        auditor.person_vetted(plan.into_iter().flat_map(|plan| plan.tasks).filter_map(|task| task.check));
        Self {
            odds: scenario::odds(&mut rng),
            rng,
            now: START,
            feature,
            commons: Commons::default(),
            tries_storage: seed.is_multiple_of(4),
            log: vec![],
            repository,
            forge: Forge::default(),
            runners: vec![],
            delivered: vec![],
            auditor,
            first_events,
        }
    }

    pub fn run(&mut self) {
        let first_events = std::mem::take(&mut self.first_events);
        self.commit(first_events);
        self.day();
        self.run_unattended();
        // What a person sets going last thing in the evening, such as a merge, must come to rest too.
        for _ in 0..EVENINGS {
            self.help_along();
            self.run_unattended();
        }

        self.odds.fill(0);
        for _ in 0..MOST_REPLIES_TO_FINISH {
            self.run_unattended();
            if !self.help_along() {
                self.restart();
                return self.auditor.at_the_end(&self.feature, &self.repository);
            }
        }
        panic!("Progress: the recommended replies do not finish the feature: {:?}", self.feature.inbox);
    }

    pub fn befalls(&mut self, trouble: Trouble) -> bool {
        self.rng.u8(0..100) < self.odds[trouble as usize]
    }

    fn day(&mut self) {
        let meddling = *self.rng.choice(&[1, 4, 15]).unwrap();
        for _ in 0..self.rng.u32(0..300) {
            match self.rng.u16(0..400) {
                0 => self.restart(),
                1..12 => self.repeat_a_report(),
                roll if roll < 12 + 4 * meddling => self.meddle(),
                _ if self.work() => {}
                _ if self.feature.is_over() && !self.has_worktrees() => return,
                _ => self.attend(),
            }
        }
    }

    fn run_unattended(&mut self) {
        let most_jobs = self.feature.jobs.next_number() + MOST_JOBS_UNATTENDED;
        while self.work() {
            assert!(
                self.feature.jobs.next_number() < most_jobs,
                "Bounds: jobs go on for ever with nobody there."
            );
        }
    }

    /// Takes one step that needs no person, if there is any.
    fn work(&mut self) -> bool {
        self.offer_stand_ins();
        let free: Vec<_> =
            (0..self.runners.len()).filter(|&index| !self.is_held(&self.runners[index])).collect();
        if self.forge.has_news && (free.is_empty() || self.rng.u8(0..8) == 0) {
            self.look_at_the_forge();
        } else if let Some(index) = self.rng.choice(free) {
            self.step_runner(index);
        } else if let Some(deadline) =
            self.feature.next_deadline().into_iter().chain(self.commons.next_deadline()).min()
        {
            self.now = self.now.max(deadline);
            self.tick();
        } else if self.feature.waits_for.is_some() && self.feature.inbox.is_empty() {
            self.end_predecessor();
        } else {
            return false;
        }
        true
    }

    fn offer_stand_ins(&mut self) {
        let held = self.runners.iter().filter(|runner| self.is_held(runner));
        for job in held.map(|runner| runner.job).collect::<Vec<_>>() {
            self.must(Input::AgentHeld { job, held: self.commons.holds.keys().cloned().collect() });
        }
    }

    fn is_held(&self, runner: &Runner) -> bool {
        let Work::Agent { agent, .. } = &runner.work else { return false };
        self.commons.holds.contains_key(&agent.name) && runner.is_queued() && !self.is_stopping(runner.job)
    }

    pub fn is_stopping(&self, job: JobId) -> bool {
        self.feature.jobs.get(job).unwrap().is_stopping()
    }

    pub fn deliver(&mut self, job: JobId, report: Report) {
        self.must(Input::Report { job, report: report.clone() });
        self.delivered.push((job, report));
    }

    fn repeat_a_report(&mut self) {
        let recent = if self.rng.bool() { self.delivered.len().saturating_sub(3) } else { 0 };
        let Some((job, report)) = self.rng.choice(&self.delivered[recent..]).cloned() else { return };
        let (was_open, events) = (self.feature.jobs.is_open(job), self.log.len());
        self.must(Input::Report { job, report });
        assert!(was_open || self.log.len() == events, "Once only: a late report of job {job} had an effect.");
    }

    fn restart(&mut self) {
        let folded = Feature::fold(&self.log).unwrap();
        assert!(folded == self.feature, "Log: a restart changed the feature.");
        self.feature = folded;
        let events = self.log.len();
        self.tick();
        assert_eq!(self.log.len(), events, "Log: a restart found something left to do.");
    }

    fn tick(&mut self) {
        self.tell_commons(commons::Input::Tick { today: jiff::civil::date(2027, 1, 15) });
        self.must(Input::Tick);
    }

    pub fn tell_commons(&mut self, input: commons::Input) {
        for event in commons::decide(&self.commons, input, self.now).unwrap() {
            self.commons.apply(&Event { at: event.at, fact: stored(&event.fact) });
        }
    }

    pub fn must(&mut self, input: Input) {
        self.commit(
            self.decide(input).unwrap_or_else(|refusal| panic!("Progress: refused with `{refusal}`")),
        );
    }

    pub fn decide(&self, input: Input) -> Result<Vec<Event>, Refusal> {
        decide(&self.feature, input, self.now)
    }

    pub fn commit(&mut self, events: Vec<Event>) {
        for event in events {
            self.feature.apply(&event);
            assert!(
                !self.tries_storage || stored(&event.fact) == event.fact,
                "Log: an event changed in storage."
            );
            self.log.push(event.clone());
            self.auditor.on_event(self.log.last().unwrap());
            match event.fact.by_lane() {
                (lane, Fact::JobOpened { job, work }) => {
                    self.runners.push(Runner::new(*job, work.clone(), lane))
                }
                (_, Fact::JobReassigned { job, .. }) => {
                    let runner = self.runners.iter_mut().find(|runner| runner.job == *job).unwrap();
                    runner.work = self.feature.jobs.get(*job).unwrap().work.clone();
                }
                // The machine may spare a job that has not begun.
                (_, Fact::JobClosed { job, .. }) => {
                    self.runners.retain(|runner| runner.job != *job || !runner.is_queued())
                }
                _ => {}
            }
        }
        self.auditor.after_step(&self.feature, self.runners.len());
    }
}

//! A feature in a world where every job goes well, unless a test says otherwise.

use std::sync::Arc;

use jiff::Timestamp;

use super::*;
use crate::repository::Repository;

pub struct Script {
    pub feature: Feature,
    pub repository: Repository,
    pub now: Timestamp,
    /// The jobs that have ended since the trace was last taken, less git's routine ones.
    trace: Vec<String>,
    /// Whether the trace also has the checks that are not of the work: on the base, and those meant to fail.
    pub traces_every_check: bool,
}

/// Adds the check `test`, after each task, and `e2e`, at the end.
pub fn with_checks(settings: &mut Settings) {
    settings.checks = vec![check("test", &[], CheckStage::Task), check("e2e", &[], CheckStage::Final)];
}

impl Script {
    /// A feature with no gates, unless `configure` adds some.
    pub fn start(plan: Option<Plan>, configure: impl FnOnce(&mut Origin, &mut Settings)) -> Self {
        let repository = Repository::new();
        let (mut origin, mut settings) =
            (origin(repository.trunk.clone()), Settings::with_agent(agent("first")));
        settings.gates.clear();
        configure(&mut origin, &mut settings);
        let feature =
            Feature::fold(&create(origin, settings, plan.map(Outset::Plan).unwrap_or_default(), START))
                .unwrap();
        Self { feature, repository, now: START, trace: vec![], traces_every_check: false }
    }

    pub fn standard(configure: impl FnOnce(&mut Settings)) -> Self {
        Self::start(None, |_, settings| configure(settings))
    }

    pub fn quick(configure: impl FnOnce(&mut Settings)) -> Self {
        Self::standard(|settings| {
            settings.profile = Profile::Quick;
            configure(settings);
        })
    }

    pub fn two_tasks(configure: impl FnOnce(&mut Settings)) -> Self {
        Self::start(Some(plan(vec![task("t1"), task("t2")])), |_, settings| configure(settings))
    }

    /// Lets jobs go well until none is open, and gives the trace.
    pub fn run(&mut self) -> String {
        while self.feature.jobs.any_open() {
            self.play(None);
        }
        self.take_trace()
    }

    /// Like `run`, but every job with this label ends as `ending`, and each retry is waited for.
    pub fn run_with(&mut self, label: &str, ending: Ending) -> String {
        for _ in 0..1_000 {
            if self.feature.wakes_at.is_some() {
                self.wake();
            }
            let Some(job) = self.feature.jobs.open_ones().next() else { return self.take_trace() };
            self.play((job.work.label() == label).then(|| ending.clone()));
        }
        panic!("`{label}` goes on for ever.");
    }

    /// Lets jobs go well until one with this label is open, and starts the trace there.
    #[track_caller]
    pub fn reach(&mut self, label: &str) -> &mut Self {
        while self.job().work.label() != label {
            self.play(None);
        }
        self.trace.clear();
        self
    }

    /// Ends the open job. An implementer has edited a file.
    pub fn end(&mut self, ending: Ending) -> &mut Self {
        self.play(Some(ending));
        self
    }

    /// Changes a file in the worktree, as whoever is at work there.
    pub fn editing(&mut self, file: usize) -> &mut Self {
        self.repository.edit(file);
        self
    }

    /// Lets the open job go well.
    pub fn pass(&mut self) -> &mut Self {
        self.play(None);
        self
    }

    #[track_caller]
    pub fn document(&self, name: &str) -> String {
        self.feature.document(name).unwrap_or_else(|| panic!("There is no `{name}`."))
    }

    /// Ends the open job with exactly this outcome, and touches no file.
    pub fn finish(&mut self, ending: Ending, worktree: Left) -> &mut Self {
        self.report(Report::Started).report(Report::Finished(Outcome { ending, worktree }))
    }

    pub fn report(&mut self, report: Report) -> &mut Self {
        self.input(Input::Report { job: self.job().id, report })
    }

    pub fn wake(&mut self) -> &mut Self {
        self.now = self.feature.wakes_at.unwrap();
        self.input(Input::Tick)
    }

    pub fn configure(&mut self, change: impl FnOnce(&mut Settings)) -> &mut Self {
        let mut settings = Settings::clone(&self.feature.settings);
        change(&mut settings);
        self.input(Input::Configure(Arc::new(settings)))
    }

    #[track_caller]
    pub fn reply(&mut self, reply: Reply) -> &mut Self {
        self.input(Input::Reply { item: self.item().number, reply })
    }

    #[track_caller]
    pub fn input(&mut self, input: Input) -> &mut Self {
        for event in decide(&self.feature, input, self.now).unwrap() {
            assert_eq!(stored(&event.fact), event.fact);
            self.feature.apply(&event);
        }
        self
    }

    #[track_caller]
    pub fn refusal(&self, input: Input) -> String {
        decide(&self.feature, input, self.now).unwrap_err().message
    }

    #[track_caller]
    pub fn refusal_of(&self, reply: Reply) -> String {
        self.refusal(Input::Reply { item: self.item().number, reply })
    }

    #[track_caller]
    pub fn job(&self) -> &Job {
        let job = self.feature.jobs.open_ones().next();
        job.unwrap_or_else(|| panic!("No job is open after {:?}: {:?}", self.trace, self.feature.inbox))
    }

    #[track_caller]
    pub fn next_job(&self) -> String {
        self.job().work.label()
    }

    #[track_caller]
    pub fn need(&self) -> &Need {
        &self.item().need
    }

    #[track_caller]
    pub fn cause(&self) -> &Cause {
        self.feature.cause().expect("the feature is not stuck")
    }

    #[track_caller]
    pub fn effort(&self) -> &Effort {
        self.feature.effort.as_ref().expect("no task is active")
    }

    /// The newest item.
    #[track_caller]
    fn item(&self) -> &Item {
        self.feature.inbox.iter().last().expect("the inbox is empty")
    }

    fn play(&mut self, ending: Option<Ending>) {
        let (work, spec) = (self.job().work.clone(), self.feature.clone());
        if let Some(worktree) = self.repository.preempts(&work, &spec) {
            self.report(Report::Finished(Outcome { ending: Ending::Preempted, worktree }));
            return;
        }
        if work.role().is_some_and(Role::writes) {
            self.repository.edit(API);
        }
        let ending = ending.unwrap_or_else(|| self.repository.perform(&work, &spec));
        let seen = self.repository.observe(&work, &spec);
        let worktree = self.repository.settle(&work, &ending, &spec);
        let is_routine = match work {
            Work::Check { on, .. } => on != Subject::Work && !self.traces_every_check,
            Work::Prepare
            | Work::Branch
            | Work::Settle { .. }
            | Work::Commit { .. }
            | Work::Inspect
            | Work::PlanRebase { .. } => true,
            _ => false,
        };
        if !is_routine {
            self.trace.push(work.label());
        }
        if let Some(seen) = seen {
            self.report(Report::Started).report(seen);
        }
        self.finish(ending, worktree);
    }

    fn take_trace(&mut self) -> String {
        std::mem::take(&mut self.trace).join(", ")
    }
}

//! Once a cap is met, no job is opened until a person has chosen a remedy.

use std::collections::BTreeMap;

use crate::fixtures::*;

#[derive(Clone, Default)]
pub struct Bounds {
    task: TaskCounts,
    final_rejections: BTreeMap<Role, u32>,
    /// Jobs in a row that broke down.
    faults: u32,
    cap_met: Option<&'static str>,
}

#[derive(Clone, Default)]
struct TaskCounts {
    attempts: u32,
    rejections: BTreeMap<Role, u32>,
    handoffs: u32,
    idle_turns: u32,
}

impl Bounds {
    pub fn on_fact(&mut self, fact: &Fact, feature: &Feature) {
        let limits = &feature.settings.limits;
        let count = |counter: &mut u32, limit: u32| {
            *counter += 1;
            *counter >= limit
        };
        let mut meet = |cap, met: bool| self.cap_met = self.cap_met.or(met.then_some(cap));
        match fact {
            Fact::TaskStarted { .. } => self.task = TaskCounts::default(),
            Fact::TurnMeasured { progressed: true } => self.task.idle_turns = 0,
            Fact::TurnMeasured { progressed: false } => self.task.idle_turns += 1,
            Fact::SetBack { setback: Setback::Conflict { .. } } => {}
            Fact::SetBack { setback: Setback::Person { .. } } => self.task.attempts += 1,
            Fact::SetBack { .. } => {
                meet("attempts", count(&mut self.task.attempts, limits.attempts));
                meet("no_progress", self.task.idle_turns >= limits.no_progress);
            }
            Fact::HandedOff { handoff } if handoff.status == WorkStatus::Continue => {
                meet("handoffs", count(&mut self.task.handoffs, limits.handoffs));
            }
            Fact::TaskReviewed { review, by } if review.blocks() => {
                meet(
                    "review_rounds",
                    count(self.task.rejections.entry(*by).or_default(), limits.review_rounds),
                );
            }
            Fact::FeatureReviewed { review, by } if review.blocks() => {
                meet(
                    "review_rounds",
                    count(self.final_rejections.entry(*by).or_default(), limits.review_rounds),
                );
            }
            Fact::Published { .. } | Fact::Rewound { .. } => self.final_rejections.clear(),
            Fact::JobClosed { status: JobStatus::Finished, .. } => self.faults = 0,
            // Learning has a bound of its own, and asks nobody when that is met.
            Fact::JobClosed { job, .. } if feature.learns(feature.jobs.get(*job).unwrap()).is_some() => {}
            Fact::JobClosed { status: JobStatus::Lost, .. } if feature.own_jobs().count() == 1 => {
                meet("faults", count(&mut self.faults, limits.faults))
            }
            // Removing the worktree is a new request, and what was met before no longer matters.
            Fact::RemovalRequested => (self.cap_met, self.faults) = (None, 0),
            Fact::JobOpened { work, .. } => self.check_opening(work, feature),
            _ => {}
        }
    }

    pub fn on_remedy(&mut self) {
        (self.cap_met, self.faults) = (None, 0);
    }

    pub fn lift_cap(&mut self) {
        self.cap_met = None;
    }

    /// A task's counts go with it when it lands, and come back with it when a rewind is undone.
    pub fn take_over(&mut self, lane: Self) {
        self.task = lane.task;
    }

    fn check_opening(&self, work: &Work, feature: &Feature) {
        let label = || work.label();
        // Putting the worktree back costs nothing, and cannot wait.
        if *work == (Work::Settle { how: Settling::Restore }) {
            return;
        }
        assert!(self.cap_met.is_none(), "Bounds: `{}` opened past the cap on {:?}.", label(), self.cap_met);
        let rewinds = feature.interruption.is_some()
            && matches!(work, Work::Prepare | Work::Settle { .. } | Work::Preserve);
        assert!(
            feature.standing != Standing::Paused || rewinds,
            "Bounds: `{}` opened during a pause.",
            label()
        );
        let clears_away = matches!(work, Work::Teardown { .. } | Work::Remove);
        assert!(!feature.is_over() || clears_away, "Bounds: `{}` opened after the end.", label());
        let in_budget = feature.jobs.spent() < feature.settings.limits.budget_usd
            && feature.jobs.unpriced_tokens() < feature.settings.limits.budget_tokens;
        assert!(work.role().is_none() || in_budget, "Bounds: `{}` opened with the budget spent.", label());
    }
}

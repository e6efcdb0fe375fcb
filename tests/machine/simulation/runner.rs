//! Runners, which act and report in separate steps, so that anything can come between.

use std::collections::VecDeque;

use jiff::SignedDuration;

use super::scenario::Trouble;
use super::world::World;
use crate::fixtures::*;
use crate::repository::WEB;

pub struct Runner {
    pub job: JobId,
    pub work: Work,
    pub lane: Option<LaneId>,
    /// The feature as it was when the runner began, which is all that a runner knows of it.
    spec: Option<Feature>,
    /// The permission request that the agent is waiting on.
    asking: Option<u32>,
    reports: VecDeque<Report>,
}

impl Runner {
    pub fn new(job: JobId, work: Work, lane: Option<LaneId>) -> Self {
        Self { job, work, lane, spec: None, asking: None, reports: VecDeque::new() }
    }

    pub fn is_queued(&self) -> bool {
        self.spec.is_none() && self.reports.is_empty()
    }

    fn finish(&mut self, ending: Ending, worktree: Left) {
        self.reports.push_back(Report::Finished(Outcome { ending, worktree }));
    }

    fn can_be_stopped(&self) -> bool {
        use Work::*;
        matches!(self.work, Agent { .. } | Check { .. } | Setup { .. } | Teardown { .. } | Commit { .. })
    }
}

impl World {
    pub fn step_runner(&mut self, index: usize) {
        let mut runner = self.runners.remove(index);
        if let Work::Check { command, on: Subject::Base, .. } = &runner.work
            && runner.is_queued()
            && self.rng.u8(0..4) == 0
        {
            let (exit, from) = (
                Exit::Code(self.befalls(Trouble::RedBase).into()),
                JobId { feature: FeatureId(6), number: 2 },
            );
            self.auditor.on_check(&self.feature.base.tree, command, Subject::Base, exit);
            return self.must(Input::BaselineKnown {
                job: runner.job,
                from,
                result: CommandResult { exit, excerpt: String::new() },
            });
        }
        if runner.work.role() == Some(Role::Learn) && runner.is_queued() && self.rng.u8(0..4) == 0 {
            let job = runner.job;
            self.runners.insert(index, runner);
            return self.must(Input::LearningTried { job });
        }
        let (job, report) = (runner.job, runner.reports.pop_front());
        self.repository.switch_to(runner.lane);
        match (&report, runner.spec.clone()) {
            (Some(Report::Finished(outcome)), _) => self.tell_commons_of(&runner.work, &outcome.ending),
            (Some(_), _) => {}
            (None, None) => self.start(&mut runner),
            (None, Some(spec)) => self.go_on(&mut runner, &spec),
        }
        self.repository.switch_to(None);
        if !matches!(report, Some(Report::Finished(_))) {
            self.runners.insert(index, runner);
        }
        if let Some(report) = report {
            self.deliver(job, report);
        }
    }

    fn start(&mut self, runner: &mut Runner) {
        if self.is_stopping(runner.job) {
            return runner.finish(Ending::Stopped, Left::Unchanged);
        }
        let spec = self.feature.in_lane(runner.lane);
        if let Some(found) = self.repository.preempts(&runner.work, &spec) {
            let left =
                if found != Left::Missing && self.befalls(Trouble::Unsettled) { unsettled() } else { found };
            self.auditor.on_settled(runner.lane, &left, false);
            return runner.finish(Ending::Preempted, left);
        }
        runner.reports.push_back(Report::Started);
        self.auditor.on_start(runner.job, &runner.work, &spec, &self.repository);
        runner.spec = Some(spec);
        if runner.work.role().is_some() {
            runner.reports.extend(self.agent_chatter(runner.job));
            if self.befalls(Trouble::Permission) {
                runner.asking = Some(1);
                let permission = Permission::command("curl example.invalid");
                runner.reports.push_back(Report::PermissionAsked { request: 1, permission });
            }
        }
    }

    fn go_on(&mut self, runner: &mut Runner, spec: &Feature) {
        let work = runner.work.clone();
        let controls = &self.feature.jobs.get(runner.job).unwrap().controls;
        let answered =
            controls.iter().any(|control| matches!(control, Control::Permit { .. } | Control::Deny { .. }));
        let ending = match runner.asking.filter(|_| !answered) {
            // An agent may also get its result in just before it hears of the stop.
            _ if self.is_stopping(runner.job) && runner.can_be_stopped() && self.rng.u8(0..4) > 0 => {
                Ending::Stopped
            }
            Some(request) => match self.rng.u8(0..8) {
                0 => {
                    runner.asking = None;
                    return runner.reports.push_back(Report::PermissionWithdrawn { request });
                }
                1 => Ending::Lost,
                2 | 3 => Ending::Parked,
                _ => return,
            },
            None => self.attempt(&work, spec),
        };
        if work == Work::Publish && self.repository.remote.as_ref() == Some(&spec.head) {
            runner.reports.push_back(Report::Pushed { commit: spec.head.commit.clone() });
        }
        let left = match work.settling() {
            Some(_) if self.repository.worktree.is_some() && self.befalls(Trouble::Unsettled) => unsettled(),
            _ => {
                runner.reports.extend(self.repository.observe(&work, spec));
                self.repository.settle(&work, &ending, spec)
            }
        };
        self.auditor.on_ending(&work, &ending, spec);
        self.auditor.on_settled(runner.lane, &left, work.settling() == Some(Settling::Restore));
        runner.finish(ending, left);
    }

    fn attempt(&mut self, work: &Work, spec: &Feature) -> Ending {
        // Anything that runs other people's code may leave a mess, however it ends.
        if matches!(work, Work::Agent { .. } | Work::Check { .. }) && self.befalls(Trouble::Nonsense) {
            self.repository.edit(WEB);
        }
        if self.befalls(Trouble::Fault) {
            return fault();
        }
        if self.befalls(Trouble::Obstructed) && self.rng.bool() {
            return obstructed();
        }
        if self.befalls(Trouble::Nonsense) && self.rng.u8(0..4) == 0 {
            return self
                .rng
                .choice([Ending::Stopped, Ending::OutOfBudget, Ending::Branched { branch: "stray".into() }])
                .unwrap();
        }
        let ending = match work {
            Work::Agent { role, .. } => self.agent_turn(*role, spec),
            Work::Check { command, .. } if !spec.is_vetted(command) => Ending::NotPermitted,
            Work::Check { on: Subject::Before | Subject::OldCode, .. }
                if self.befalls(Trouble::IdleTests) =>
            {
                exited(0)
            }
            Work::Check { on: Subject::Base, .. } if self.befalls(Trouble::RedBase) => exited(1),
            Work::Commit { .. } if has_conflicted(spec) && self.befalls(Trouble::Idle) => {
                Ending::MarkersRemain { paths: vec![] }
            }
            Work::Rebase if spec.effort.is_some() && self.befalls(Trouble::Idle) => {
                Ending::MarkersRemain { paths: vec![] }
            }
            Work::Rebase if self.befalls(Trouble::Conflicts) => self.repository.replay(spec, true),
            Work::Publish if self.befalls(Trouble::Unavailable) => {
                Ending::Throttled { until: Some(START + SignedDuration::from_mins(9)) }
            }
            Work::Publish => self.push(spec),
            Work::Check { .. } if self.befalls(Trouble::RedCheck) => exited(1),
            Work::Setup { .. } if self.befalls(Trouble::RedSetup) => exited(1),
            Work::Teardown { .. } if self.befalls(Trouble::RedTeardown) => exited(1),
            Work::Commit { .. } if self.befalls(Trouble::Hook) => self.commit_with_hooks(work, spec),
            Work::Merge if self.befalls(Trouble::BaseMoves) => {
                self.repository.move_trunk();
                self.repository.perform(work, spec)
            }
            _ => self.repository.perform(work, spec),
        };
        // The runner dies after the effect, and only an accepted payload survives that.
        if self.befalls(Trouble::Lost) && !(matches!(ending, Ending::Delivered { .. }) && self.rng.bool()) {
            return Ending::Lost;
        }
        ending
    }

    fn push(&mut self, spec: &Feature) -> Ending {
        let before = self.repository.remote.clone();
        let ending = self.repository.perform(&Work::Publish, spec);
        if self.repository.remote != before {
            self.auditor.on_push(before.filter(|_| spec.following.pushed.is_some()), spec);
            self.after_push();
        }
        ending
    }

    /// A hook refuses the commit, or reformats a file after it.
    fn commit_with_hooks(&mut self, work: &Work, spec: &Feature) -> Ending {
        if self.rng.bool() {
            return Ending::HookRejected { output: "lint failed".into() };
        }
        let ending = self.repository.perform(work, spec);
        self.repository.edit(WEB);
        ending
    }

    fn tell_commons_of(&mut self, work: &Work, ending: &Ending) {
        let Work::Agent { agent, .. } = work else { return };
        let agent = agent.name.clone();
        match ending {
            Ending::Unavailable { why } => {
                self.auditor.reach("held");
                self.tell_commons(commons::Input::AgentUnavailable { agent, why: why.clone() });
            }
            Ending::Delivered { .. } => self.tell_commons(commons::Input::AgentWorked { agent }),
            _ => {}
        }
    }
}

fn unsettled() -> Left {
    Left::Unsettled { error: "The index is locked.".into() }
}

fn has_conflicted(spec: &Feature) -> bool {
    spec.effort.as_ref().and_then(Effort::conflict).is_some()
}

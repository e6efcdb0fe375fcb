//! From a task's commit to its being done: secrets, checks, its new tests, a trial, a review and the gate.

use super::*;

impl Draft {
    pub fn verify(&mut self, task: &Task, verification: &Verification) {
        let (id, secrets) = (Some(task.spec.id.clone()), self.secrets());
        if !secrets.is_empty() {
            if !self.send_back_once(task, Setback::Secret { secrets }) {
                self.get_stuck(Cause::Secret);
            }
        } else if self.has_untried_tests(task, verification) {
            // First, so that what the checks leave in ignored folders is built from the commit.
            self.try_new_tests(task, verification);
        } else if let Some(command) = self.next_unproven_check() {
            self.open_job(Work::Check { command, task: id, on: Subject::Work });
        } else if self.lane.is_some() {
            if verification.waiting_to_land.is_none() {
                self.offer_to_land();
            }
        } else if verification.qa.is_none() && self.task_has_own_trial(task, verification) {
            self.call_agent(Role::Qa);
        } else if verification.approval.is_none() && self.task_has_own_review(task, verification) {
            self.call_agent(Role::ReviewTask);
        } else if !verification.gate_passed && self.settings.stops_at(Gate::Task) {
            self.stop_at_gate(Gate::Task);
        } else {
            let was_scaffolding = self.is_scaffolding();
            self.emit(Fact::TaskDone);
            if was_scaffolding {
                self.follow_scaffold();
            }
        }
    }

    pub fn on_check(&mut self, job: JobId, command: String, on: Subject, result: CommandResult) {
        let tree = self.tip().tree.clone();
        self.emit(Fact::CheckRan { job, tree, command: command.clone(), on, result: result.clone() });
        let gets_another_run = self.evidence.red_once.is_some();
        match on {
            _ if result.exit.passed() || gets_another_run => {}
            Subject::Base => self.emit(Fact::BaselineRed { job, command, result }),
            Subject::Work if self.required_checks().contains(&command) => {
                if self.effort.is_none() {
                    self.mend_final_check(&command);
                }
                self.set_back(Setback::Check { job, command, result });
            }
            Subject::Work | Subject::Before | Subject::OldCode => {}
        }
    }

    /// Tests of code that was there already, or that must behave as it did, are meant to pass on it.
    fn has_untried_tests(&self, task: &Task, verification: &Verification) -> bool {
        let Inspection { new_tests, only_tests, .. } = &*verification.inspection;
        let exempt =
            matches!(task.source, TaskSource::Refactor | TaskSource::Baseline) || self.is_scaffolding();
        let testable = !new_tests.is_empty() && !only_tests && !exempt;
        testable && verification.new_tests_failed.is_none() && !self.checks_for_new_tests().is_empty()
    }

    fn try_new_tests(&mut self, task: &Task, verification: &Verification) {
        let runs = &verification.on_old_code;
        let failed =
            runs.iter().any(|(command, result)| self.failed_for_the_new_tests(task, command, result));
        let untried =
            self.checks_for_new_tests().into_iter().find(|check| runs.iter().all(|(run, _)| run != check));
        if let Some(command) = untried.filter(|_| !failed) {
            return self.open_job(Work::Check {
                command,
                task: Some(task.spec.id.clone()),
                on: Subject::OldCode,
            });
        }
        let paths = verification.inspection.new_tests.clone();
        if failed || !self.send_back_once(task, Setback::IdleTests { paths }) {
            self.emit(Fact::NewTestsTried { failed });
        }
    }

    /// The task's own check may fail on the old code whatever the tests say. Its output is no guide,
    /// since that has timings in it.
    fn failed_for_the_new_tests(&self, task: &Task, command: &str, result: &CommandResult) -> bool {
        let is_the_repositorys = self.settings.checks.iter().any(|check| check.run == command);
        let green_without = is_the_repositorys || self.evidence.passed(&self.head.tree, command);
        let tests = self.inspection().into_iter().flat_map(|inspection| &inspection.new_tests);
        let mut names = tests.filter_map(|path| path.rsplit('/').next()?.split('.').next());
        let names_one = names.any(|name| !name.is_empty() && command.contains(name));
        let before = task.before.as_ref().filter(|_| !task.reopened);
        let fails_differently =
            before.is_some_and(|before| before.exit != result.exit || (names_one && before != result));
        !result.exit.passed() && (green_without || fails_differently)
    }

    /// For what may be no fault. The implementer hears of it once, and if it insists, someone else judges.
    fn send_back_once(&mut self, task: &Task, setback: Setback) -> bool {
        let kind = std::mem::discriminant(&setback);
        let mut earlier = self.effort.iter().flat_map(|effort| &effort.setbacks);
        let first_time =
            task.source != TaskSource::Hand && !earlier.any(|one| std::mem::discriminant(one) == kind);
        if first_time {
            self.set_back(setback);
        }
        first_time
    }

    /// The last task goes without, since the trial of the whole feature comes next.
    fn task_has_own_trial(&self, task: &Task, verification: &Verification) -> bool {
        let has_something_to_show =
            !verification.commit.changed.is_empty() && task.source != TaskSource::Baseline;
        self.settings.qa_scope() == QaScope::Task
            && has_something_to_show
            && !self.is_at_last_task()
            && !self.is_scaffolding()
    }

    /// A task goes without where the final review comes next and would read the very same change.
    fn task_has_own_review(&self, task: &Task, verification: &Verification) -> bool {
        use TaskSource::*;
        // With no change, the approval of the whole would stand, and nobody would look at the claim.
        if verification.commit.changed.is_empty() && matches!(task.source, Tweak | Comment | Ci) {
            return true;
        }
        let afterthought = task.reopened || matches!(task.source, Fix | Hand | Tweak | Comment | Ci);
        self.settings.review == ReviewScope::Task
            && self.graph.total() > 1
            && !(self.is_at_last_task() && afterthought)
    }

    fn is_at_last_task(&self) -> bool {
        self.graph.finished() + 1 == self.graph.total()
    }

    /// Gives the feature the commands of its scaffold, or takes them away if that has been rewound.
    pub fn follow_scaffold(&mut self) {
        let settings = self.settings_with_scaffold();
        if settings != *self.settings {
            self.emit(Fact::ScaffoldAdopted { settings: Arc::new(settings) });
            self.emit(Fact::SetupOutdated);
        }
    }
}

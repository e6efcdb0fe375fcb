//! The checks on the base, so that the first task starts from a tree that is known to work.

use super::*;

impl Draft {
    /// Says whether the baseline has taken the turn.
    pub fn check_baseline(&mut self) -> bool {
        let (Baseline { red, settled, .. }, base) = (&self.evidence.baseline, &self.base);
        let untouched = self.landings.is_empty() && self.head == *base && self.workspace.is_at(base);
        if *settled || !untouched || !self.settings.baseline || self.origin.from_nothing {
            return false;
        }
        let known = |command: &String| red.contains_key(command) || self.evidence.passed(&base.tree, command);
        match self.settings.checks.iter().map(|check| &check.run).find(|command| !known(command)).cloned() {
            Some(command) => self.open_job(Work::Check { command, task: None, on: Subject::Base }),
            None if red.is_empty() => self.emit(Fact::BaselineSettled { waived: false }),
            None if self.settings.auto => self.mend_baseline(),
            None => self.get_stuck(Cause::Baseline),
        }
        true
    }

    pub fn on_baseline_known(&mut self, id: JobId, from: JobId, result: CommandResult) {
        let waiting =
            self.jobs.get(id).filter(|job| job.status() == JobStatus::Queued).map(|job| job.work.clone());
        let Some(Work::Check { command, on: on @ Subject::Base, .. }) = waiting else { return };
        let summary = format!("{}, in job {from}", Ending::Ran(result.clone()).summary());
        self.emit(Fact::JobClosed { job: id, status: JobStatus::Finished, summary });
        let tree = self.base.tree.clone();
        self.emit(Fact::CheckRan { job: from, tree, command: command.clone(), on, result: result.clone() });
        if !result.exit.passed() {
            self.emit(Fact::BaselineRed { job: from, command, result });
        }
    }

    pub fn mend_baseline(&mut self) {
        let body = format!(
            "These checks fail on the base, before any of the feature's work. Find the cause and mend it with \
             the smallest change that does. Leave the feature itself to the tasks that follow.\n\n{}",
            self.red_baseline()
        );
        let spec =
            TaskSpec::new(self.graph.fresh_id("base"), "Make the checks pass on the base".to_owned(), body);
        let (task, first) = (spec.id.clone(), self.graph.iter().next().map(|task| task.spec.id.clone()));
        self.emit(Fact::BaselineSettled { waived: false });
        self.emit(Fact::TasksAdded {
            tasks: vec![TaskSpec { priority: Some(0), ..spec }],
            source: TaskSource::Baseline,
        });
        if let Some(before) = first {
            self.emit(Fact::TaskMoved { task, before });
        }
    }
}

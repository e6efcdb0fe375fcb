//! Changes that wait for a person before any hook, check or agent runs on them.

use super::*;

impl Draft {
    pub fn on_observed(&mut self, job: &Job, seen: Observation) {
        let Observation { guarded, hooks, undone, screenshots } = seen;
        if !guarded.is_empty() || !hooks.is_empty() {
            let since = self.workspace.position.tree.clone();
            self.emit(Fact::Guarded { job: job.id, since, paths: guarded, hooks });
        }
        // A panel's edits are undone by the job that follows it.
        let member = self.last_job_but_settling();
        let culprit =
            job.work.role().or_else(|| member.filter(|job| job.work.concern().is_some())?.work.role());
        if let Some(by) = culprit.filter(|_| self.phase >= Phase::Implementing && !undone.is_empty()) {
            self.emit(Fact::EditsUndone { by, paths: undone });
        }
        if !screenshots.is_empty() {
            self.emit(Fact::ScreenshotsKept { job: job.id, files: screenshots });
        }
    }

    /// Says whether a guarded change holds everything else up.
    pub fn tend_guard(&mut self) -> bool {
        let Some(guard) = &self.workspace.guard else { return false };
        let gate = Need::Gate { gate: Gate::Paths };
        match guard.refused {
            true if guard.paths.is_empty() => self.emit(Fact::GuardLifted),
            true if self.workspace.exists() => self.open_job(Work::Revert),
            true => self.open_job(Work::Prepare),
            false if self.own_items().any(|item| item.need == gate) => {}
            false => self.open_item(gate),
        }
        true
    }

    pub fn refuse_guarded(&mut self, reason: String) {
        let Some(Guard { paths, hooks, .. }) = self.workspace.guard.clone() else { return };
        let names: Vec<_> = paths.iter().chain(&hooks).map(|path| markdown::code(path)).collect();
        let text = format!("The change to {} was refused, and is undone. {reason}", names.join(", "));
        self.emit(Fact::GuardRefused);
        self.emit(Fact::Told { text: text.clone() });
        if !paths.is_empty() && self.effort.is_some() {
            self.set_back(Setback::Person { text, findings: vec![] });
        }
    }

    /// The guarded files have gone with the rest of the work. Hooks outside the worktree have not.
    pub fn lift_guard_of_discarded_work(&mut self) {
        let Some(Guard { job, hooks, .. }) = self.workspace.guard.clone() else { return };
        self.emit(Fact::GuardLifted);
        if !hooks.is_empty() {
            let since = self.workspace.position.tree.clone();
            self.emit(Fact::Guarded { job, since, paths: vec![], hooks: hooks.into_iter().collect() });
        }
    }
}

//! What has to be shown of the work before it may go on, and how much of that has been.

use std::collections::BTreeSet;

use super::super::payload::Contract;
use super::*;

const MOST_PLAN_PARTS: u32 = 100;

impl Feature {
    /// What an agent in `role` would have to satisfy now.
    pub fn contract(&self, role: Role) -> Contract {
        let Documents { refactor, plan_parts, .. } = &self.documents;
        let (plans_request, continues) =
            (role == Role::Plan && refactor.is_none(), self.documents.awaits_part());
        let stays =
            |task: &&Task| role.writes() || (plans_request && (continues || task.source.is_a_persons()));
        let flags = matches!(role, Role::ReviewTask | Role::Review).then(|| self.flags());
        let overruled = self.findings.with(FindingState::Overruled).filter(|_| role.judges());
        let added = self.graph.count_from(TaskSource::Agent);
        Contract {
            role,
            criteria: self.documents.criteria().len(),
            tasks: self.graph.iter().filter(stays).map(|task| task.spec.id.clone()).collect(),
            new_tasks: (self.settings.limits.new_tasks as usize).saturating_sub(added),
            continues,
            may_continue: plans_request && (!continues || plan_parts + 1 < MOST_PLAN_PARTS),
            flagged: flags.into_iter().flatten().map(|flag| flag.path).collect(),
            overruled: overruled.map(|entry| (entry.number, entry.finding.clone())).collect(),
        }
    }

    /// Whether the finished work has passed every check and has been approved, as it now is.
    pub fn is_proven(&self) -> bool {
        self.effort.is_none()
            && self.next_unproven_check().is_none()
            && self.inspection().is_some()
            && self.secrets().is_empty()
            && self.next_final_judge().is_none()
    }

    /// Who has yet to approve the finished work. A trial comes first, as it costs less than a panel.
    pub fn next_final_judge(&self) -> Option<Role> {
        let qa = (self.settings.qa_scope() != QaScope::Off).then_some(Role::Qa);
        qa.into_iter()
            .chain([Role::Review])
            .find(|&by| self.evidence.approval(by, &self.base, &self.head).is_none())
    }

    /// The commands that must pass on [`Feature::tip`] for the work to go on.
    pub fn required_checks(&self) -> Vec<String> {
        let (task, whole, scaffold) = (self.active_task(), self.faces_final_checks(), self.scaffold_checks());
        let mends_base = task.is_some_and(|task| task.source == TaskSource::Baseline);
        let due = |check: &&Check| {
            let in_turn = whole || check.stage == CheckStage::Task;
            (in_turn && self.is_concerned(check))
                || (mends_base && self.evidence.baseline.red.contains_key(&check.run))
        };
        let repository = self.settings.checks.iter().filter(due).map(|check| &check.run);
        let own = task.into_iter().flat_map(|task| self.graph.finished_with(task));
        let own = own.filter_map(|task| task.spec.check.as_ref());
        let earlier = whole.then(|| self.checks_of_done_tasks()).into_iter().flatten();
        self.distinct_unwaived(scaffold.iter().chain(own).chain(repository).chain(earlier))
    }

    /// Nothing but the final review follows a repair, so it has to pass the final checks itself.
    pub fn faces_final_checks(&self) -> bool {
        self.active_task().is_none_or(|task| task.source.is_a_repair() || task.reopened)
    }

    /// Later work must not break what a task has shown to be true.
    pub fn checks_of_done_tasks(&self) -> impl Iterator<Item = &String> {
        let done = self.graph.iter().filter(|task| self.graph.status(task) == TaskStatus::Done);
        done.filter_map(|task| task.spec.check.as_ref()).filter(|check| self.is_vetted(check))
    }

    pub fn next_unproven_check(&self) -> Option<String> {
        self.required_checks().into_iter().find(|command| !self.evidence.passed(&self.tip().tree, command))
    }

    /// The checks that might run the active task's new tests, the cheapest first.
    pub fn checks_for_new_tests(&self) -> Vec<String> {
        let own = self.active_task().and_then(|task| task.spec.check.as_ref());
        let at = |stage| {
            self.settings.checks.iter().filter(move |check| check.stage == stage && self.is_concerned(check))
        };
        let repository = at(CheckStage::Task).chain(at(CheckStage::Final)).map(|check| &check.run);
        self.distinct_unwaived(own.into_iter().chain(repository))
    }

    /// What the job runs on the base, if it is such a job.
    pub fn base_check(&self, job: &Job) -> Option<commons::BaseCheck> {
        let Work::Check { command, on: Subject::Base, .. } = &job.work else { return None };
        let (repo, tree) = (self.origin.repo.git_dir.clone(), self.base.tree.clone());
        Some(commons::BaseCheck { repo, tree, command: command.clone() })
    }

    /// Of the active task's commit, or else of the whole change.
    pub fn inspection(&self) -> Option<&Inspection> {
        match &self.effort {
            Some(effort) => Some(&effort.verification()?.inspection),
            None => self.evidence.inspection(&self.base, &self.head),
        }
    }

    /// What whoever reviews the work next has to justify.
    pub fn flags(&self) -> BTreeSet<Flag> {
        let proofs: Vec<_> = match &self.effort {
            Some(effort) => effort.verification().into_iter().collect(),
            None => self.landings.iter().map(|landing| &landing.proof).collect(),
        };
        let whole = self.inspection().map_or(&[][..], |inspection| &inspection.flags);
        // A test that one task adds and a later one weakens is merely new to the whole change.
        let on_the_way = proofs.iter().flat_map(|proof| &proof.inspection.flags);
        let on_the_way = on_the_way.filter(|flag| whole.iter().all(|known| known.path != flag.path));
        let idle = proofs.iter().flat_map(|proof| proof.idle_tests());
        let idle = idle.map(|path| Flag { path: path.clone(), why: Suspicion::PassesWithoutChange });
        whole.iter().chain(on_the_way).cloned().chain(idle).collect()
    }

    /// Those that no person has said to be harmless.
    pub fn secrets(&self) -> Vec<Secret> {
        let waived = |secret: &Secret| {
            self.evidence.waived_secrets.iter().any(|one| one.fingerprint == secret.fingerprint)
        };
        let found = self.inspection().into_iter().flat_map(|inspection| &inspection.secrets);
        found.filter(|secret| !waived(secret)).cloned().collect()
    }

    /// The tasks whose checks have passed, and which a reviewer has approved alone or with the rest.
    pub fn proven_tasks(&self) -> impl DoubleEndedIterator<Item = &TaskId> {
        let all = self.is_proven();
        let approved = self.landings.iter().filter(move |landing| all || landing.proof.approval.is_some());
        let is_done = |id: &&TaskId| {
            self.graph.get(id).is_some_and(|task| matches!(task.state, TaskState::Done { .. }))
        };
        approved.map(|landing| &landing.task).filter(is_done)
    }

    /// Whether nothing but reviews stands behind the work.
    pub fn has_no_checks(&self) -> bool {
        self.settings.checks.iter().all(|check| self.evidence.is_waived(&check.run))
            && self.graph.iter().all(|task| task.spec.check.is_none() || task.state == TaskState::Dropped)
    }

    fn is_concerned(&self, check: &Check) -> bool {
        if check.paths.is_empty() {
            return true;
        }
        let by_task = self.effort.iter().filter_map(Effort::commit).flat_map(|commit| &commit.changed);
        let mut changed =
            by_task.chain(self.faces_final_checks().then_some(&self.changed).into_iter().flatten());
        // Globs were validated with the settings. Should one fail here, running the check is the safe side.
        globset::GlobSet::new(check.paths.iter().filter_map(|path| globset::Glob::new(path).ok()))
            .map_or(true, |globs| globs.len() < check.paths.len() || changed.any(|path| globs.is_match(path)))
    }

    fn distinct_unwaived<'a>(&self, commands: impl Iterator<Item = &'a String>) -> Vec<String> {
        let mut seen = BTreeSet::new();
        commands
            .filter(|command| !self.evidence.is_waived(command) && seen.insert(*command))
            .cloned()
            .collect()
    }
}

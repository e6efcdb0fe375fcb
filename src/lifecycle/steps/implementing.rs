//! The loop for one task: implement, commit, check, review, and round again until a cap.

use super::*;

/// Files whose change means that dependencies have to be installed again.
const LOCK_FILES: &[&str] = &[
    "Cargo.lock",
    "Gemfile.lock",
    "Pipfile.lock",
    "bun.lock",
    "bun.lockb",
    "composer.lock",
    "go.sum",
    "mix.lock",
    "package-lock.json",
    "pdm.lock",
    "pnpm-lock.yaml",
    "poetry.lock",
    "requirements.txt",
    "uv.lock",
    "yarn.lock",
];

impl Draft {
    pub fn implement(&mut self) {
        let (Some(effort), Some(task)) = (&self.effort, self.active_task().cloned()) else {
            return self.start_next_task();
        };
        let id = task.spec.id.clone();
        match effort.stage.clone() {
            Stage::Implement => match self.check_to_see_red(&task) {
                Some(command) => self.open_job(Work::Check { command, task: Some(id), on: Subject::Before }),
                None => match effort.claim {
                    None => self.call_agent(Role::Implement),
                    Some(Claim::Until(_)) => {}
                    Some(Claim::Lapsed) => self.get_stuck(Cause::Claim),
                },
            },
            Stage::Commit if task.source == TaskSource::Conflict => self.open_job(Work::Rebase),
            Stage::Commit => self.open_job(Work::Commit { task: id }),
            Stage::Verify(verification) => self.verify(&task, &verification),
        }
    }

    fn start_next_task(&mut self) {
        if self.check_baseline() || self.start_reserved_task() || self.fill_a_lane() || self.land() {
            return;
        }
        let next = self.startable().next().map(|task| (task.spec.id.clone(), self.may_share(task)));
        match next {
            // This worktree is kept free for the lanes to land in.
            Some((_, true)) if self.lanes_at_work() > 0 => {}
            Some((task, _)) => self.emit(Fact::TaskStarted { task }),
            None if self.efforts().next().is_some() || self.graph.ready().next().is_some() => {}
            None if self.documents.wanted_refactors.is_empty() => self.enter(Phase::Reviewing),
            None => {
                self.emit(Fact::RefactorBegun);
                self.enter(Phase::Planning);
            }
        }
    }

    /// The task's own check, while the worktree is still as the task found it.
    fn check_to_see_red(&self, task: &Task) -> Option<String> {
        let meant_to_fail = task.source != TaskSource::Refactor && !task.reopened;
        task.spec
            .check
            .clone()
            .filter(|_| meant_to_fail && task.before.is_none() && self.workspace.is_at(&self.head))
    }

    pub fn on_handoff(&mut self, handoff: Handoff) {
        let handoff = Arc::new(handoff);
        self.emit(Fact::HandedOff { handoff: handoff.clone() });
        let planned_more = !handoff.new_tasks.is_empty();
        if planned_more {
            self.emit(Fact::TasksAdded {
                tasks: self.with_free_ids(&handoff.new_tasks, |_| true),
                source: TaskSource::Agent,
            });
        }
        let progressed = self.measure_turn(planned_more);
        let out_of_handoffs =
            self.effort.as_ref().is_some_and(|effort| effort.handoffs >= self.settings.limits.handoffs);
        match handoff.status {
            WorkStatus::Done => self.emit(Fact::CommitWanted),
            WorkStatus::Blocked => self.set_back(Setback::Blocked { summary: handoff.summary.clone() }),
            // The turn's tree is not known until the worktree has been saved.
            WorkStatus::Continue if !progressed && self.workspace.unsettled.is_none() => {
                self.set_back(Setback::NoProgress)
            }
            WorkStatus::Continue => {}
        }
        if handoff.status == WorkStatus::Continue && out_of_handoffs {
            self.get_stuck(Cause::Handoffs);
        }
    }

    /// Another lane, or a person, may have taken an id since the agent's job began. Only the ids of the tasks
    /// that `stay` are taken.
    pub fn with_free_ids(&self, tasks: &[TaskSpec], stay: impl Fn(&Task) -> bool) -> Vec<TaskSpec> {
        let is_new = |id: &TaskId| tasks.iter().any(|task| task.id == *id);
        let is_free = |id: &TaskId| self.graph.get(id).is_none() && !is_new(id);
        let rename = |id: &TaskId| match self.graph.get(id) {
            Some(other) if is_new(id) && stay(other) => {
                (2..).map(|n| TaskId(format!("{id}~{n}"))).find(is_free).unwrap_or(id.clone())
            }
            _ => id.clone(),
        };
        tasks.iter().map(|task| task.renamed(rename)).collect()
    }

    /// Progress is a tree that the task has not had before, or a new task. Words do not count.
    pub fn measure_turn(&mut self, planned_more: bool) -> bool {
        let tree = &self.workspace.position.tree;
        let progressed =
            planned_more || self.effort.as_ref().is_some_and(|effort| !effort.trees.contains(tree));
        self.emit(Fact::TurnMeasured { progressed });
        progressed
    }

    pub fn on_committed(&mut self, commit: Commit, total: DiffStat, inspection: Arc<Inspection>) {
        let revision = commit.revision.clone();
        let needs_setup = changes_a_lock_file(&commit)
            || self.effort.as_ref().is_some_and(|effort| effort.changed_dependencies);
        self.emit(Fact::Committed { commit, total, inspection });
        // A hook may have left changes behind, and checks must see the commit itself.
        if !self.workspace.is_at(&revision) {
            self.emit(Fact::WorktreeRewound { position: Position::from(&revision) });
        }
        if needs_setup {
            self.emit(Fact::SetupOutdated);
        }
    }

    /// Whether a failing set-up command is down to the commit being verified.
    pub fn task_changed_dependencies(&self) -> bool {
        self.effort.as_ref().and_then(Effort::commit).is_some_and(changes_a_lock_file)
    }

    /// The one way back to the implementer. A person's retry leaves the counters alone, so it buys one
    /// attempt and no more.
    pub fn set_back(&mut self, setback: Setback) {
        self.emit(Fact::SetBack { setback: setback.clone() });
        let Some(effort) = &self.effort else { return };
        let limits = &self.settings.limits;
        let cause = match setback {
            Setback::Person { .. } | Setback::Conflict { .. } => return,
            Setback::Blocked { .. } => Cause::Blocked,
            Setback::Review { .. } if effort.rounds() >= limits.review_rounds as usize => Cause::ReviewRounds,
            _ if effort.attempts >= limits.attempts => Cause::Attempts,
            _ if effort.idle_turns >= limits.no_progress => Cause::NoProgress,
            _ => return,
        };
        self.get_stuck(cause);
    }

    /// Withdraws the checks that could only pass if someone did the dropped task's work after all.
    pub fn excuse(&mut self, dropped: &TaskId) {
        let Some(task) = self.graph.get(dropped).cloned() else { return };
        let groups = self.graph.lineage(&task).skip(1).filter(|group| group.spec.check.is_some());
        for group in groups.map(|group| group.spec.id.clone()).collect::<Vec<_>>() {
            self.emit(Fact::TaskCheckChanged { task: group, check: None });
        }
        if task.source == TaskSource::Baseline {
            self.emit(Fact::BaselineSettled { waived: true });
        }
    }

    pub fn drop_task(&mut self) {
        // Whatever was being asked was about this task.
        self.withdraw_items(|_| true);
        let task = self.active_id();
        let moot = self.findings.with(FindingState::Open).filter(|entry| entry.task == task);
        self.close_findings(moot.map(|entry| entry.number).collect(), FindingState::Overruled);
        task.iter().for_each(|task| self.excuse(task));
        self.emit(Fact::TaskDropped);
        if self.lane.is_none() {
            self.give_up_rebase();
        }
        self.emit(Fact::WorktreeRewound { position: Position::from(&self.head) });
        self.lift_guard_of_discarded_work();
        self.emit(Fact::SetupOutdated);
    }
}

pub(super) fn changes_a_lock_file(commit: &Commit) -> bool {
    commit.changed.iter().filter_map(|path| path.rsplit('/').next()).any(|name| LOCK_FILES.contains(&name))
}

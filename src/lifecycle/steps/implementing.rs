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
        if self.workspace.branch.is_none() {
            return self.open_job(Work::Branch);
        }
        let Some(effort) = &self.effort else {
            return match self.graph.next_ready() {
                Some(task) => self.emit(Fact::TaskStarted { task: task.spec.id.clone() }),
                None => self.enter(Phase::Reviewing),
            };
        };
        let task = effort.task.clone();
        match effort.stage.clone() {
            Stage::Implement => self.call_agent(Role::Implement),
            Stage::Commit => self.open_job(Work::Commit { task }),
            Stage::Verify(verification) => self.verify(task, &verification),
        }
    }

    fn verify(&mut self, task: TaskId, verification: &Verification) {
        if let Some(command) = self.next_unproven_check() {
            self.open_job(Work::Check { command, task: Some(task) });
        } else if verification.approval.is_none() && self.task_has_own_review() {
            self.call_agent(Role::ReviewTask);
        } else if !verification.gate_passed && self.settings.stops_at(Gate::Task) {
            self.stop_at_gate(Gate::Task);
        } else {
            self.emit(Fact::TaskDone);
        }
    }

    /// A task goes without where the final review comes next and would read the very same change.
    fn task_has_own_review(&self) -> bool {
        let last = self.graph.finished() + 1 == self.graph.total();
        let afterthought =
            self.active_task().is_some_and(|task| matches!(task.source, TaskSource::Fix | TaskSource::Hand));
        self.settings.review == ReviewScope::Task && self.graph.total() > 1 && !(last && afterthought)
    }

    pub fn on_handoff(&mut self, handoff: Handoff) {
        let handoff = Arc::new(handoff);
        self.emit(Fact::HandedOff { handoff: handoff.clone() });
        let planned_more = !handoff.new_tasks.is_empty();
        if planned_more {
            self.emit(Fact::TasksAdded { tasks: handoff.new_tasks.clone(), source: TaskSource::Agent });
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

    /// Progress is a tree that the task has not had before, or a new task. Words do not count.
    pub fn measure_turn(&mut self, planned_more: bool) -> bool {
        let tree = &self.workspace.position.tree;
        let progressed =
            planned_more || self.effort.as_ref().is_some_and(|effort| !effort.trees.contains(tree));
        self.emit(Fact::TurnMeasured { progressed });
        progressed
    }

    pub fn on_committed(&mut self, commit: Commit, total: DiffStat) {
        let revision = commit.revision.clone();
        let needs_setup = changes_a_lock_file(&commit)
            || self.effort.as_ref().is_some_and(|effort| effort.changed_dependencies);
        self.emit(Fact::Committed { commit, total });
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

    pub fn on_check(&mut self, job: JobId, command: String, result: CommandResult) {
        let tree = self.tip().tree.clone();
        self.emit(Fact::CheckRan { job, tree, command: command.clone(), result: result.clone() });
        let gets_another_run = self.evidence.red_once.is_some();
        if result.exit.passed() || gets_another_run || !self.required_checks().contains(&command) {
            return;
        }
        if self.effort.is_none() {
            self.mend_final_check(&command);
        }
        self.set_back(Setback::Check { job, command, result });
    }

    pub fn on_task_review(&mut self, review: Review) {
        let setback = review.blocks().then(|| Setback::Review { summary: review.summary.clone() });
        self.emit(Fact::TaskReviewed { review: Arc::new(review) });
        if let Some(setback) = setback {
            self.set_back(setback);
        }
    }

    /// The one way back to the implementer. A person's retry leaves the counters alone, so it buys one
    /// attempt and no more.
    pub fn set_back(&mut self, setback: Setback) {
        self.emit(Fact::SetBack { setback: setback.clone() });
        let Some(effort) = &self.effort else { return };
        let limits = &self.settings.limits;
        let cause = match setback {
            Setback::Person { .. } => return,
            Setback::Blocked { .. } => Cause::Blocked,
            Setback::Review { .. } if effort.rejections.len() >= limits.review_rounds as usize => {
                Cause::ReviewRounds
            }
            _ if effort.attempts >= limits.attempts => Cause::Attempts,
            _ if effort.idle_turns >= limits.no_progress => Cause::NoProgress,
            _ => return,
        };
        self.get_stuck(cause);
    }

    pub fn drop_task(&mut self) {
        // Whatever was being asked was about this task.
        self.withdraw_items(|_| true);
        self.emit(Fact::TaskDropped);
        self.emit(Fact::WorktreeRewound { position: Position::from(&self.head) });
        self.emit(Fact::SetupOutdated);
    }
}

fn changes_a_lock_file(commit: &Commit) -> bool {
    commit.changed.iter().filter_map(|path| path.rsplit('/').next()).any(|name| LOCK_FILES.contains(&name))
}

//! Tasks side by side. A lane implements and checks its task. The commit then lands in the feature's own
//! worktree, one task at a time, and only there is it checked again and reviewed: an approval has to be
//! of the commit that stays.

use super::implementing::changes_a_lock_file;
use super::*;

impl Draft {
    pub fn work_in_lane(&mut self) {
        let held_up = self.effort.is_none()
            || self.take_in_hand_edits()
            || self.own_items().next().is_some()
            || self.ready_worktree();
        if !held_up {
            self.implement();
        }
    }

    /// What an implementer may take.
    pub fn startable(&self) -> impl Iterator<Item = &Task> {
        self.unhindered().filter(|task| !self.is_kept_for_its_claimant(task))
    }

    /// The ready tasks, less those that were added by a task whose work has yet to land.
    pub fn unhindered(&self) -> impl Iterator<Item = &Task> {
        let is_unfinished = |id: &TaskId| self.efforts().any(|effort| effort.task == *id);
        self.graph.ready().filter(move |task| !task.added_by.as_ref().is_some_and(is_unfinished))
    }

    /// How many lanes have a task of cogway's own agents.
    pub fn lanes_at_work(&self) -> usize {
        self.lanes.values().filter_map(|lane| lane.effort.as_ref()).filter(|it| it.claim.is_none()).count()
    }

    /// Says whether it has started a task in a lane. A task with nothing to run beside needs none.
    pub fn fill_a_lane(&mut self) -> bool {
        let (most, at_work) = (usize::from(self.settings.parallel_tasks), self.lanes_at_work());
        if most == 1 || at_work >= most || !self.workspace.is_at(&self.head) {
            return false;
        }
        let next = self.startable().take(2).take_while(|task| self.may_share(task));
        let next: Vec<_> = next.map(|task| task.spec.id.clone()).collect();
        match (next.first(), self.free_lane()) {
            (Some(task), Some(lane)) if at_work + next.len() > 1 => self.start_in_lane(task.clone(), lane),
            _ => return false,
        }
        true
    }

    /// A repair or a scaffold is what the other tasks have to start from.
    pub fn may_share(&self, task: &Task) -> bool {
        !task.source.is_a_repair() && task.source != TaskSource::Baseline && !self.is_scaffolding()
    }

    /// One that has a worktree already, if there is any.
    pub fn free_lane(&self) -> Option<LaneId> {
        let is_free = |id: &LaneId| {
            self.lanes.get(id).is_none_or(|lane| lane.effort.is_none() && self.is_undisturbed(*id, lane))
        };
        let is_absent = |id: &LaneId| self.lanes.get(id).is_none_or(|lane| !lane.workspace.exists());
        (1..=MOST_LANES).map(LaneId).filter(is_free).min_by_key(is_absent)
    }

    pub fn start_in_lane(&mut self, task: TaskId, lane: LaneId) {
        let needs_setup = self.lanes.get(&lane).is_some_and(|lane| self.dependencies_moved_since(&lane.head));
        self.emit(Fact::LaneOpened { lane });
        self.within(Some(lane), |draft| {
            if needs_setup {
                draft.emit(Fact::SetupOutdated);
            }
            draft.emit(Fact::TaskStarted { task });
        });
    }

    /// While the task waited for something, a person may have made an edit that no job has seen.
    pub fn offer_to_land(&mut self) {
        if self.has_closed_a_job_here() || !self.workspace.exists() {
            self.emit(Fact::ReadyToLand);
        } else {
            self.save_edits();
        }
    }

    /// Says whether it has begun to land a task.
    pub fn land(&mut self) -> bool {
        let finished = self.every_lane().flatten().filter_map(|lane| self.finished_in(lane));
        // The longest wait first, so that no lane is overtaken for ever.
        let next = finished.min_by_key(|(_, verification)| verification.waiting_to_land);
        let Some((task, Verification { commit, .. })) = next.map(|(task, it)| (task.clone(), it.clone()))
        else {
            return false;
        };
        match self.lane_of(&task) {
            Some(lane) if commit.changed.is_empty() => self.emit(Fact::Landed { lane }),
            _ => self.open_job(Work::Land { task, commit: commit.revision.commit }),
        }
        true
    }

    /// The task may have been dropped, reworded or edited while its commit was being applied.
    pub fn on_landed(&mut self, task: &TaskId, commit: Oid, conflict: Option<Conflict>) {
        let is_current = |lane: &LaneId| {
            self.finished_in(*lane).is_some_and(|(_, it)| it.commit.revision.commit == commit)
        };
        let Some(lane) = self.lane_of(task).filter(is_current) else {
            return self.emit(Fact::WorktreeRewound { position: Position::from(&self.head) });
        };
        self.emit(Fact::Landed { lane });
        if let Some(conflict) = conflict {
            self.set_back(Setback::Conflict { commit, conflict });
        }
    }

    /// Lanes keep their worktrees from one task to the next, and no longer than that.
    pub fn clear_idle_lanes(&mut self) {
        self.everywhere(|draft| {
            if draft.lane.is_some() && draft.effort.is_none() {
                draft.remove_worktree();
            }
        });
    }

    /// Each agent was allowed all that was left when it began, so together they could spend it many times.
    pub fn stop_agents_past_the_budget(&mut self) {
        if !self.lanes.is_empty() && self.spent_budget().is_some() {
            self.stop(|job| job.work.role().is_some());
        }
    }

    pub fn awaits_interruption_elsewhere(&self) -> bool {
        self.lanes
            .values()
            .filter_map(|other| other.interruption.as_ref())
            .any(Interruption::is_of_every_lane)
    }

    /// All of the worktrees run the same hooks.
    pub fn awaits_hooks_elsewhere(&self) -> bool {
        self.lanes.values().filter_map(|other| other.workspace.guard.as_ref()).any(|it| !it.hooks.is_empty())
    }

    fn finished_in(&self, id: LaneId) -> Option<(&TaskId, &Verification)> {
        let lane = self.lanes.get(&id).filter(|lane| self.is_undisturbed(id, lane))?;
        let effort = lane.effort.as_ref()?;
        let verification = effort.verification().filter(|it| it.waiting_to_land.is_some())?;
        let is_settled = lane.workspace.unsettled.is_none() || !lane.workspace.exists();
        (is_settled && lane.workspace.is_at(&verification.commit.revision))
            .then_some((&effort.task, verification))
    }

    fn is_undisturbed(&self, id: LaneId, Lane { workspace, wakes_at, interruption, .. }: &Lane) -> bool {
        (workspace.guard.is_none()
            && workspace.removal.is_none()
            && wakes_at.is_none()
            && interruption.is_none())
            && self.jobs.open_ones().all(|job| job.lane != Some(id))
            && self.inbox.iter().all(|item| item.lane != Some(id))
    }

    /// After a rebase the landings no longer lead from `earlier`, and anything may have changed.
    fn dependencies_moved_since(&self, earlier: &Revision) -> bool {
        let Some(count) = self.landings.iter().rev().position(|landing| landing.parent == *earlier) else {
            return *earlier != self.head;
        };
        self.landings.iter().rev().take(count + 1).any(|landing| changes_a_lock_file(&landing.proof.commit))
    }
}

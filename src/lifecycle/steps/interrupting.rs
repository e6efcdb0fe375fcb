//! What a person can ask for at any moment, and can only happen once the open jobs have ended.

use super::*;

impl Draft {
    pub fn request_rewind(&mut self, to: Waypoint) -> Result<(), Refusal> {
        self.refuse_new_work()?;
        let id = self.id();
        let cannot = |why: String| Err(Refusal::new(format!("Cannot rewind feature {id}: {why}.")));
        // While a refactoring is planned, the feature itself has come further than its phase says.
        let reached = if self.documents.refactor.is_some() { Phase::Reviewing } else { self.phase };
        let has_begun = |task: &TaskId| {
            self.efforts().any(|it| it.task == *task) || self.landings.iter().any(|it| it.task == *task)
        };
        match &to {
            _ if self.waits_for.is_some() || self.jobs.iter().next().is_none() => {
                return cannot("it has not begun".into());
            }
            Waypoint::Undo if self.before_rewind.is_none() => {
                return cannot("there is no rewind to undo".into());
            }
            Waypoint::Phase(phase)
                if *phase == Phase::Learning || *phase > reached.min(Phase::Publishing) =>
            {
                return cannot(format!("{phase} is not a phase that it can go back to"));
            }
            Waypoint::Phase(phase) if *phase < Phase::Implementing && self.origin.adopted.is_some() => {
                return cannot("it was adopted with its work done".into());
            }
            Waypoint::Task(task) if self.task(task).map(|_| !has_begun(task))? => {
                return cannot(format!("task `{task}` has no work of its own to go back on"));
            }
            _ => {}
        }
        self.abandon_merge();
        self.interrupt(Interruption::Rewind { to });
        Ok(())
    }

    /// The end of the pull request outweighs a rewind, that a dropped task, and that a reworded one.
    pub fn interrupt(&mut self, by: Interruption) {
        let weight = |interruption: &Interruption| match interruption {
            Interruption::Reworded => 0,
            Interruption::Drop => 1,
            Interruption::Rewind { .. } => 2,
            Interruption::End => 3,
        };
        let (own, of_every_lane) = (self.lane, by.is_of_every_lane());
        if self.interruption.as_ref().is_some_and(|earlier| weight(earlier) > weight(&by)) {
            return;
        }
        self.emit(Fact::Interrupted { by });
        self.withdraw_items(|need| matches!(need, Need::Stuck { .. }));
        self.stop(|job| of_every_lane || job.lane == own);
    }

    /// Says whether one has taken the turn. A pause does not hold it up, since it starts no agent.
    pub fn carry_out_interruption(&mut self) -> bool {
        let Some(interruption) = self.interruption.clone() else { return false };
        match interruption {
            _ if self.is_over() => {}
            _ if interruption.is_of_every_lane() && self.jobs.any_open() => return true,
            Interruption::Rewind { .. } => {
                self.open_job(match self.workspace.unsettled {
                    _ if !self.workspace.exists() => Work::Prepare,
                    // Or discarded work would come back, and a guarded change be taken in unseen.
                    Some(how) => Work::Settle { how },
                    None => Work::Preserve,
                });
                return true;
            }
            Interruption::End => self.end_with_the_pull_request(),
            _ if self.effort.is_none() => {}
            Interruption::Drop => self.drop_task(),
            Interruption::Reworded => {
                self.withdraw_items(|_| true);
                self.emit(Fact::TaskRestarted);
            }
        }
        self.emit(Fact::InterruptionEnded);
        true
    }

    pub fn on_preserved(&mut self, job: JobId) {
        let Some(Interruption::Rewind { to }) = self.interruption.clone().filter(|_| !self.is_over()) else {
            return;
        };
        let undoing = to == Waypoint::Undo;
        self.everywhere(|draft| draft.withdraw_items(|_| true));
        self.emit(Fact::InterruptionEnded);
        self.emit(Fact::Rewound { to, saved: rewind_ref(job) });
        self.follow_scaffold();
        self.everywhere(|draft| {
            if !undoing || (draft.lane.is_some() && draft.effort.is_none()) {
                draft.lift_guard_of_discarded_work();
            }
        });
        if self.phase != Phase::Implementing {
            self.clear_idle_lanes();
        }
        // At once, so that a person who has paused finds the worktree as it now is.
        self.open_job(Work::Settle { how: Settling::Restore });
    }

    /// A person who has paused may be at work in the worktree, so then it stays.
    fn end_with_the_pull_request(&mut self) {
        self.everywhere(|draft| draft.withdraw_items(|_| true));
        let (left_out, was_paused) = (self.was_merged_without_some_work(), self.standing == Standing::Paused);
        self.enter(Phase::Done);
        if was_paused {
            self.emit(Fact::Resumed);
        }
        if left_out {
            self.get_stuck(Cause::LeftOut);
        } else if !was_paused {
            self.everywhere(Self::remove_worktree);
        }
    }
}

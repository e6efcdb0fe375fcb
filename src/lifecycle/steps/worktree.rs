//! Keeping the worktree in the state that the other steps assume.
//!
//! A step here that returns `true` has taken the turn, and nothing after it may run.

use super::*;

impl Draft {
    /// Saves, restores or removes the worktree, none of which waits for questions or gates.
    pub fn tend_worktree(&mut self) -> bool {
        let Workspace { removal, unsettled, .. } = self.workspace;
        let work = match (removal, self.settings.teardown.clone(), unsettled) {
            (None, ..) if !self.workspace.exists() => return false,
            _ if !self.workspace.exists() => Work::Remove,
            // A lane's teardown must not run on work that was dropped before anyone had seen it.
            (_, _, Some(how)) if !self.is_over() && (removal.is_none() || self.lane.is_some()) => {
                Work::Settle { how }
            }
            (Some(Removal::Requested), Some(command), _) if self.workspace.guard.is_none() => {
                Work::Teardown { command }
            }
            (Some(_), _, _) => Work::Remove,
            _ => return false,
        };
        self.open_job(work);
        true
    }

    pub fn ready_worktree(&mut self) -> bool {
        match (self.workspace.presence, self.settings.setup.clone()) {
            (Presence::Ready, _) => return false,
            (Presence::Absent, _) => self.open_job(Work::Prepare),
            (Presence::Bare, Some(command)) => self.open_job(Work::Setup { command }),
            (Presence::Bare, None) => self.emit(Fact::WorktreeSetUp { made: vec![] }),
        }
        true
    }

    pub fn ready_branch(&mut self) -> bool {
        let lacking = self.phase >= Phase::Implementing && self.workspace.branch.is_none();
        if lacking {
            self.open_job(Work::Branch);
        }
        lacking
    }

    /// Sends changes that were made after a commit through the same commit, checks and review.
    pub fn take_in_hand_edits(&mut self) -> bool {
        let committed = match &self.effort {
            Some(effort) => effort.commit().is_some(),
            // A task that lands takes the place of whatever is here.
            None => self.phase >= Phase::Reviewing || self.efforts().next().is_some(),
        };
        if !committed || self.workspace.is_at(self.tip()) {
            return false;
        }
        // Whatever was being asked was about the old commit.
        self.withdraw_items(|_| true);
        if self.effort.is_none() {
            let body = "A person changed the worktree by hand. Keep their changes, and mend only what a \
                        check or a review finds wrong with them.";
            let title = "Apply changes made by hand".to_owned();
            let spec = TaskSpec::new(self.graph.fresh_id("edit"), title, body.to_owned());
            self.start_afterthought(spec, TaskSource::Hand);
        }
        self.emit(Fact::CommitWanted);
        true
    }

    /// Records how a job left the worktree.
    pub fn on_left(&mut self, left: &Left, settling: Option<Settling>) {
        match (left, settling) {
            (Left::Missing, _) => self.emit(Fact::WorktreeGone),
            (Left::Unsettled { .. }, Some(needs)) => self.emit(Fact::WorktreeUnsettled { needs }),
            (Left::At(position), _) if *position != self.workspace.position => {
                self.emit(Fact::WorktreeMoved { position: position.clone() });
            }
            _ => {}
        }
    }

    pub fn on_disturbed(&mut self) {
        self.emit(Fact::WorktreeDisturbed);
        if self.workspace.disturbances > self.settings.limits.faults {
            let error = Refusal::new("Something outside cogway keeps changing or deleting the worktree.")
                .hint(format!("Stop whatever writes to {}, and retry.", self.worktree().display()));
            self.get_stuck(Cause::Obstructed { error });
        }
    }

    pub fn on_setup_failed(&mut self, job: JobId, command: String, result: CommandResult) {
        if self.task_changed_dependencies() {
            // The implementer has to be able to start, in order to mend it.
            self.emit(Fact::WorktreeSetUp { made: vec![] });
            self.set_back(Setback::Check { job, command, result });
        } else {
            self.get_stuck(Cause::Setup { command, result });
        }
    }

    pub fn request_removal(&mut self) -> Result<(), Refusal> {
        if !self.is_dormant() {
            return Err(Refusal::new(format!("Feature {} is still using its worktree.", self.id()))
                .hint("Only a published, merged or cancelled feature gives its worktree up."));
        }
        if self.standing == Standing::Paused {
            return Err(Refusal::new(format!(
                "Feature {} is paused, so its worktree may be in use.",
                self.id()
            )));
        }
        self.everywhere(Self::remove_worktree);
        Ok(())
    }

    pub fn remove_worktree(&mut self) {
        if self.workspace.takes_room && self.workspace.removal.is_none() {
            self.emit(Fact::RemovalRequested);
        }
    }

    /// Has whatever a person may have done in the worktree saved.
    pub fn save_edits(&mut self) {
        if self.workspace.exists() && self.workspace.unsettled.is_none() && !self.is_busy() {
            self.emit(Fact::WorktreeUnsettled { needs: Settling::Save });
        }
    }
}

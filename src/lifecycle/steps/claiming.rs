//! A task that the user, or their own agent, does in a lane and hands in to the same checks and review.

use super::steering::check_words;
use super::*;

impl Draft {
    /// A task that cannot start yet is reserved. An implementer takes a task in the very decision that makes
    /// it ready, so nobody could win it by asking afterwards.
    pub fn claim(&mut self, id: TaskId) -> Result<(), Refusal> {
        self.refuse_if_closed()?;
        let (feature, task) = (self.id(), self.task(&id)?);
        let cannot = |why: &str, hint: String| {
            Err(Refusal::new(format!("Cannot claim task `{id}`: {why}.")).hint(hint))
        };
        let another = format!("Take another: `cogway tasks {feature}` lists them.");
        if let Ok(lane) = self.claimed_lane(&id) {
            let worktree = self.in_lane(Some(lane)).worktree();
            return cannot("it is claimed already", format!("Its worktree is {}.", worktree.display()));
        }
        match task.state {
            TaskState::Active => return cannot("it has begun", another),
            TaskState::Done { .. } => return cannot("it is done", another),
            TaskState::Dropped => return cannot("it was dropped", another),
            TaskState::Pending if self.graph.is_group(&id) => {
                return cannot("it only groups other tasks", another);
            }
            TaskState::Pending if !self.may_share(task) => {
                let hint = "An implementer sets up or repairs what the other tasks start from.";
                return cannot("nothing can be done beside the work that is due", hint.to_owned());
            }
            TaskState::Pending if self.standing == Standing::Paused => {
                return cannot("the feature is paused", format!("Run `cogway resume {feature}`."));
            }
            TaskState::Pending => {}
        }
        // The feature's own worktree looks for reserved tasks only between two tasks of its own.
        let is_at_work = self.effort.is_some() && self.interruption.is_none();
        let started = is_at_work && self.start_claim(|ready| *ready == id);
        if !started && !self.reserved.contains(&id) {
            self.emit(Fact::Reserved { task: id });
        }
        Ok(())
    }

    /// Says whether it has given a reserved task its lane.
    pub fn start_reserved_task(&mut self) -> bool {
        let reserved = self.reserved.clone();
        !reserved.is_empty() && self.start_claim(|ready| reserved.contains(ready))
    }

    pub fn is_kept_for_its_claimant(&self, task: &Task) -> bool {
        self.reserved.contains(&task.spec.id) && self.may_share(task)
    }

    /// Says whether one of the `wanted` tasks could start.
    fn start_claim(&mut self, wanted: impl Fn(&TaskId) -> bool) -> bool {
        let due = self.active_task().or_else(|| self.unhindered().next());
        if self.phase != Phase::Implementing || due.is_some_and(|task| !self.may_share(task)) {
            return false;
        }
        let task = self.unhindered().find(|task| wanted(&task.spec.id) && self.may_share(task));
        let Some((task, lane)) = task.map(|task| task.spec.id.clone()).zip(self.free_lane()) else {
            return false;
        };
        self.unreserve(&task);
        self.start_in_lane(task, lane);
        self.within(Some(lane), Self::renew_claim);
        true
    }

    fn unreserve(&mut self, task: &TaskId) {
        if self.reserved.contains(task) {
            self.emit(Fact::Unreserved { task: task.clone() });
        }
    }

    pub fn hand_in(&mut self, task: &TaskId, summary: String) -> Result<(), Refusal> {
        check_words(&summary).map_err(|refusal| refusal.hint("Say in a few lines what changed, and why."))?;
        if matches!(self.task(task)?.state, TaskState::Done { .. }) {
            return Err(
                Refusal::new(format!("Task `{task}` is done already.")).hint("Nothing more is needed.")
            );
        }
        if self.is_reserved(self.task(task)?) {
            return Err(Refusal::new(format!("Task `{task}` is reserved, and has no worktree yet."))
                .hint(format!("Run `cogway tasks {}` to see what it waits for.", self.id())));
        }
        self.within(Some(self.claimed_lane(task)?), |draft| {
            draft.withdraw_items(|need| need.cause() == Some(&Cause::Claim));
            if !draft.is_with_its_claimant() {
                return Err(draft.why_not_hand_in(task));
            }
            draft.renew_claim();
            draft.emit(Fact::WorktreeUnsettled { needs: Settling::Save });
            draft.emit(Fact::HandedOff { handoff: Arc::new(Handoff::done(summary)) });
            draft.emit(Fact::CommitWanted);
            Ok(())
        })
    }

    fn why_not_hand_in(&self, task: &TaskId) -> Refusal {
        let (why, hint) = if self.standing == Standing::Paused {
            ("the feature is paused", format!("Run `cogway resume {}`.", self.id()))
        } else if self.own_items().next().is_some() {
            ("it waits for a person", "See `cogway inbox`.".to_owned())
        } else if self.effort.as_ref().is_some_and(|effort| effort.stage != Stage::Implement) {
            ("it has been handed in already", "Wait for the result of its checks.".to_owned())
        } else {
            ("cogway is at work in its worktree", "Try again in a moment.".to_owned())
        };
        Refusal::new(format!("Cannot hand in task `{task}`: {why}.")).hint(hint)
    }

    pub fn release(&mut self, task: &TaskId) -> Result<(), Refusal> {
        if self.task(task).map(|task| self.is_reserved(task))? {
            self.refuse_if_over("change")?;
            self.unreserve(task);
        } else {
            self.within(Some(self.claimed_lane(task)?), Self::end_claim);
        }
        Ok(())
    }

    /// An implementer goes on from whatever is in the worktree.
    pub fn end_claim(&mut self) {
        self.withdraw_items(|need| need.cause() == Some(&Cause::Claim));
        self.emit(Fact::ClaimEnded);
        self.save_edits();
    }

    fn renew_claim(&mut self) {
        let until = self.now.checked_add(self.settings.limits.turn_timeout).unwrap_or(self.now);
        self.emit(Fact::Claimed { until });
    }

    fn claimed_lane(&self, task: &TaskId) -> Result<LaneId, Refusal> {
        self.refuse_if_over("change")?;
        let is_claimed = self.efforts().any(|effort| effort.task == *task && effort.claim.is_some());
        self.lane_of(task).filter(|_| is_claimed).ok_or_else(|| {
            Refusal::new(format!("Task `{task}` is not claimed."))
                .hint(format!("Run `cogway tasks {}`.", self.id()))
        })
    }
}

impl Feature {
    pub fn is_reserved(&self, task: &Task) -> bool {
        task.state == TaskState::Pending && self.reserved.contains(&task.spec.id)
    }

    /// Whether the task in hand is claimed, and cogway is leaving its worktree alone.
    pub fn is_with_its_claimant(&self) -> bool {
        let waits = |effort: &Effort| effort.claim.is_some() && effort.stage == Stage::Implement;
        self.effort.as_ref().is_some_and(waits)
            && self.standing == Standing::Going
            && self.workspace.presence == Presence::Ready
            && self.wakes_at.is_none()
            && !self.is_busy()
            && self.own_items().all(|item| item.need.cause() == Some(&Cause::Claim))
    }
}

//! A task that the user, or their own agent, does in a lane and hands in to the same checks and review.

use super::steering::check_words;
use super::*;

impl Draft {
    pub fn claim(&mut self, id: TaskId) -> Result<(), Refusal> {
        self.refuse_new_work()?;
        let (feature, task) = (self.id(), self.task(&id)?);
        let cannot = |why: &str, hint: String| {
            Err(Refusal::new(format!("Cannot claim task `{id}`: {why}.")).hint(hint))
        };
        let see_ready = format!("Run `cogway task ready {feature}`.");
        if self.standing == Standing::Paused {
            return cannot("the feature is paused", format!("Run `cogway resume {feature}`."));
        }
        if self.phase != Phase::Implementing || self.waits_for.is_some() || self.interruption.is_some() {
            return cannot("the feature is not implementing", format!("Run `cogway show {feature}`."));
        }
        if self.startable().all(|ready| ready.spec.id != id) {
            return cannot("it is not ready", see_ready);
        }
        if !self.may_share(task) {
            return cannot("nothing can be done beside the work that is due", see_ready);
        }
        let Some(lane) = self.free_lane() else {
            return cannot("every worktree is in use", "Wait for a task to finish.".into());
        };
        self.start_in_lane(id, lane);
        self.within(Some(lane), Self::renew_claim);
        Ok(())
    }

    pub fn hand_in(&mut self, task: &TaskId, summary: String) -> Result<(), Refusal> {
        check_words(&summary)?;
        self.within(Some(self.claimed_lane(task)?), |draft| {
            draft.withdraw_items(|need| need.cause() == Some(&Cause::Claim));
            if !draft.is_with_its_claimant() {
                return Err(Refusal::new(format!("Task `{task}` cannot be handed in now."))
                    .hint(format!("Run `cogway tasks {}` to see what it waits for.", draft.id())));
            }
            draft.renew_claim();
            draft.emit(Fact::WorktreeUnsettled { needs: Settling::Save });
            draft.emit(Fact::HandedOff { handoff: Arc::new(Handoff::done(summary)) });
            draft.emit(Fact::CommitWanted);
            Ok(())
        })
    }

    pub fn release(&mut self, task: &TaskId) -> Result<(), Refusal> {
        self.within(Some(self.claimed_lane(task)?), Self::end_claim);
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

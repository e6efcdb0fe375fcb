//! Rebasing. cogway does it, between tasks, and an agent is called only for a conflict.

use super::*;

impl Draft {
    pub fn request_rebase(&mut self) -> Result<(), Refusal> {
        self.refuse_if_over("rebase")?;
        if self.base_branch().is_none() {
            return Err(Refusal::new(format!(
                "Cannot rebase feature {}: it was started from no branch.",
                self.id()
            )));
        }
        self.emit(Fact::RebaseWanted { aim: Aim::Base });
        // What these are about is about to be replaced.
        self.withdraw_items(|need| {
            matches!(need, Need::Gate { gate: Gate::Publish } | Need::Stuck { cause: Cause::Ci })
        });
        Ok(())
    }

    /// Says whether a rebase has taken the turn.
    pub fn rebase(&mut self) -> bool {
        let between_tasks =
            self.phase >= Phase::Implementing && self.effort.is_none() && self.workspace.is_at(&self.head);
        let Some(aim) = self.next_rebase().filter(|_| between_tasks) else { return false };
        let planned = self.rebasing.going.as_ref().is_some_and(|going| going.from == self.head.commit);
        self.open_job(if planned { Work::Rebase } else { Work::PlanRebase { aim } });
        true
    }

    pub fn on_conflicted(&mut self, replay: Arc<Replay>, conflict: Conflict) {
        self.end_resolving();
        let subject = conflict.incoming.lines().next().unwrap_or_default().trim();
        let title = format!("Resolve the conflicts of: {subject}");
        let spec = TaskSpec::new(self.graph.fresh_id("conflict"), title, markdown::conflict(&conflict));
        let task = spec.id.clone();
        self.emit(Fact::RebaseConflicted { replay, conflict: Arc::new(conflict) });
        self.emit(Fact::TasksAdded { tasks: vec![spec], source: TaskSource::Conflict });
        // No agent's words are merged unless a person has asked since.
        self.abandon_merge();
        if self.phase != Phase::Implementing {
            self.enter(Phase::Implementing);
        }
        self.emit(Fact::TaskStarted { task });
    }

    pub fn on_rebased(&mut self, replay: Arc<Replay>, changed: Vec<String>, total: DiffStat) {
        self.end_resolving();
        self.emit(Fact::Rebased { replay, changed, total });
        self.emit(Fact::SetupOutdated);
        if self.phase > Phase::Implementing {
            self.enter(Phase::Reviewing);
        }
    }

    /// The task that was dropped may have been a conflict's.
    pub fn give_up_rebase(&mut self) {
        if let Some(aim) =
            self.rebasing.going.as_ref().filter(|going| going.conflict.is_some()).map(|going| going.aim)
        {
            self.emit(Fact::RebaseDropped { aim });
        }
    }

    fn end_resolving(&mut self) {
        if self.effort.is_some() {
            self.emit(Fact::ConflictResolved);
        }
    }
}

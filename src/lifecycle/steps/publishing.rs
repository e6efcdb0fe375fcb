//! Publishing proven work, and merging it when a person asks.

use super::*;

impl Draft {
    pub fn publish(&mut self) {
        let Documents { description, described_at, description_is_a_persons, .. } = &self.documents;
        let is_current = description.is_some() && *described_at == self.landings.len();
        let is_written = is_current || *description_is_a_persons || self.has_its_text();
        if !self.is_proven() {
            self.enter(Phase::Reviewing);
        } else if is_written && !self.documents.has_draft() {
            self.emit(Fact::DescriptionKept);
        } else if self.merging || self.draft_document() {
            self.open_job(Work::Publish);
        }
    }

    pub fn on_published(&mut self, publication: Publication) {
        self.emit(Fact::Published { publication });
        self.enter(Phase::Published);
    }

    pub fn is_at_rest(&self) -> bool {
        let work_is_out = self.is_published_as_it_is() || self.pull_number().is_none();
        work_is_out && !self.merging && self.next_rebase().is_none() && self.next_owed_reply().is_none()
    }

    /// A rebase makes a new tree on a new base, so it has passed the checks and review again by now.
    pub fn follow_up(&mut self) {
        let lags = self.pull_number().is_some() && !self.is_published_as_it_is();
        if lags || (self.merging && !self.is_proven()) {
            self.enter(Phase::Reviewing);
        } else if let Some(task) = self.next_owed_reply() {
            self.open_job(Work::Reply { task: task.spec.id.clone() });
        } else if self.merging {
            self.open_job(Work::Merge);
        }
    }

    pub fn request_merge(&mut self) -> Result<(), Refusal> {
        self.refuse_if_over("merge")?;
        let id = self.id();
        let cannot = |why: String, hint: String| {
            Err(Refusal::new(format!("Cannot merge feature {id}: {why}.")).hint(hint))
        };
        if self.standing == Standing::Paused {
            return cannot("it is paused".into(), format!("Run `cogway resume {id}`."));
        }
        if self.merging {
            return Ok(());
        }
        if self.phase != Phase::Published || self.interruption.is_some() {
            return cannot(
                format!("it is still {}", self.phase),
                format!("Run `cogway wait {id}` until it is published."),
            );
        }
        if let Some(Stack { feature, .. }) = self.following.stack {
            return cannot(
                format!("it is stacked on feature {feature}"),
                format!("Merge feature {feature} first."),
            );
        }
        if self.base_branch().is_none() {
            let branch = self.workspace.branch.as_deref().unwrap_or("?");
            return cannot(
                "it was started from no branch".into(),
                format!("Merge its branch yourself: {branch}"),
            );
        }
        self.emit(Fact::MergeRequested);
        Ok(())
    }

    /// A merge that was asked for was of the work as it stood.
    pub fn abandon_merge(&mut self) {
        if self.merging {
            self.emit(Fact::MergeAbandoned);
        }
    }

    /// Each rebase costs a review, so a branch that moves faster than that must not be chased for ever.
    pub fn on_overtaken(&mut self, aim: Aim) {
        if aim == Aim::Colleagues {
            self.abandon_merge();
        }
        self.emit(Fact::Overtaken);
        self.emit(Fact::RebaseWanted { aim });
        if self.following.overtaken > self.settings.limits.faults {
            let branch = if aim == Aim::Base { "The base branch" } else { "The feature's branch" };
            let error = Refusal::new(format!("{branch} keeps moving before the feature can catch up."))
                .hint("Retry when it is quieter.");
            self.get_stuck(Cause::Obstructed { error });
        }
    }

    /// A pause or a cancellation that came too late to stop the merge is void.
    pub fn on_merged(&mut self) {
        self.enter(Phase::Done);
        if self.standing != Standing::Going {
            self.emit(Fact::Resumed);
        }
        self.everywhere(Self::remove_worktree);
    }
}

//! Publishing proven work, and merging it when a person asks.

use super::*;

impl Draft {
    pub fn publish(&mut self) {
        if !self.is_proven() {
            self.enter(Phase::Reviewing);
        } else if self.draft_document() {
            self.open_job(Work::Publish);
        }
    }

    pub fn on_published(&mut self, publication: Publication) {
        self.emit(Fact::Published { publication });
        self.enter(Phase::Published);
    }

    pub fn request_merge(&mut self) -> Result<(), Refusal> {
        self.refuse_if_over("merge")?;
        let cannot = |why: String| Refusal::new(format!("Cannot merge feature {}: {why}.", self.id()));
        if let Some(Publication::PullRequest { url, .. }) = &self.publication {
            return Err(cannot("it has a pull request".into()).hint(format!("Merge it on the forge: {url}")));
        }
        if self.standing == Standing::Paused {
            return Err(cannot("it is paused".into()).hint(format!("Run `cogway resume {}`.", self.id())));
        }
        if self.merging.is_some() {
            return Ok(());
        }
        if self.phase != Phase::Published {
            let hint = format!("Run `cogway wait {}` until it is published.", self.id());
            return Err(cannot(format!("it is still {}", self.phase)).hint(hint));
        }
        if self.origin.base.branch.is_none() {
            let hint =
                format!("Merge its branch yourself: {}", self.workspace.branch.as_deref().unwrap_or("?"));
            return Err(cannot("it was started from no branch".into()).hint(hint));
        }
        self.emit(Fact::MergeRequested);
        Ok(())
    }

    /// A rebase makes a new tree on a new base, so it passes through the checks and review again.
    pub fn merge(&mut self) {
        match self.merging {
            Some(Merging::NeedsRebase) => self.open_job(Work::Rebase),
            Some(Merging::Ready) if !self.is_proven() => self.enter(Phase::Reviewing),
            Some(Merging::Ready) => self.open_job(Work::Merge),
            None => {}
        }
    }

    /// Each rebase costs a review, so a base that moves faster than that must not be chased for ever.
    pub fn on_base_moved(&mut self) {
        self.emit(Fact::BaseMoved);
        if self.rebases >= self.settings.limits.faults {
            let error = Refusal::new("The base branch keeps moving before the feature can be merged.")
                .hint("Retry when it is quieter.");
            self.get_stuck(Cause::Obstructed { error });
        }
    }

    pub fn on_rebased(&mut self, base: Revision, head: Revision) {
        self.emit(Fact::Rebased { base, head });
        self.emit(Fact::SetupOutdated);
        self.enter(Phase::Reviewing);
    }

    /// A pause or a cancellation that came too late to stop the merge is void.
    pub fn on_merged(&mut self) {
        self.enter(Phase::Done);
        if self.standing != Standing::Going {
            self.emit(Fact::Resumed);
        }
        self.emit(Fact::RemovalRequested);
    }
}

//! The final checks and review of the whole change, and the tasks that mend what they find.

use super::*;

impl Draft {
    pub fn review(&mut self) {
        if let Some(command) = self.next_unproven_check() {
            self.open_job(Work::Check { command, task: None });
        } else if !self.is_proven() {
            self.call_agent(Role::Review);
        } else if self.head.tree == self.base.tree {
            self.get_stuck(Cause::NothingChanged);
        } else if self.merging.is_some() {
            self.enter(Phase::Published);
        } else {
            self.enter(Phase::Publishing);
        }
    }

    pub fn on_final_review(&mut self, review: Review) {
        let blocks = review.blocks();
        self.emit(Fact::FeatureReviewed { review: Arc::new(review) });
        if !blocks {
            return;
        }
        if self.evidence.rejections().count() >= self.settings.limits.review_rounds as usize {
            return self.get_stuck(Cause::ReviewRounds);
        }
        self.mend_last_review();
    }

    /// One task takes all of a round's findings, since they often share a cause.
    pub fn mend_last_review(&mut self) {
        let Some(FinalReview { review, .. }) = self.evidence.reviews.back().cloned() else { return };
        let title = match review.findings.iter().filter(|finding| finding.blocks()).collect::<Vec<_>>()[..] {
            [only] => format!("Fix: {}", only.title.lines().next().unwrap_or_default()),
            _ => "Fix what the review found".to_owned(),
        };
        let objections = markdown::objections(&review, self.documents.criteria());
        self.start_fix(title, format!("The review of the whole feature asked for changes.\n\n{objections}"));
    }

    pub fn mend_final_check(&mut self, command: &str) {
        let body = format!(
            "Every task is done, and this check fails on the result. Find the cause and mend it.\n\n{}",
            markdown::fenced(command)
        );
        self.start_fix("Make the final checks pass".to_owned(), body);
    }

    pub fn mend_for_person(&mut self, text: &str, findings: &[Finding]) {
        let body = format!(
            "The person who asked for the feature says:\n\n{text}\n\n{}",
            markdown::findings(findings)
        );
        self.start_fix("Make the requested changes".to_owned(), body.trim_end().to_owned());
    }

    fn start_fix(&mut self, title: String, body: String) {
        self.start_afterthought(TaskSpec::new(self.graph.fresh_id("fix"), title, body), TaskSource::Fix);
    }

    /// Goes back to implementing for one more task. A merge that was asked for was of the old commit.
    pub fn start_afterthought(&mut self, spec: TaskSpec, source: TaskSource) {
        if self.merging.is_some() {
            self.emit(Fact::MergeAbandoned);
        }
        let task = spec.id.clone();
        self.emit(Fact::TasksAdded { tasks: vec![spec], source });
        self.enter(Phase::Implementing);
        self.emit(Fact::TaskStarted { task });
    }
}

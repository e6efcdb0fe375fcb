//! What cogway has itself seen to be true of which tree.

use super::super::payload::Review;
use super::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evidence {
    passes: OrdSet<(Oid, String)>,
    pub runs: Vector<CheckRun>,
    /// A check that has failed once, and gets one more run before anyone is paid to mend it.
    pub red_once: Option<(Oid, String)>,
    /// Commands from agents that a person has agreed to run, or that the rules have let run and pass.
    pub approved_checks: OrdSet<String>,
    /// Every review of the whole feature, oldest first.
    pub reviews: Vector<FinalReview>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CheckRun {
    pub job: JobId,
    pub tree: Oid,
    pub command: String,
    pub result: CommandResult,
    /// It passed on a tree on which it had just failed.
    pub flaky: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FinalReview {
    pub base: Oid,
    pub head: Revision,
    pub review: Arc<Review>,
    pub overruled: bool,
}

impl Evidence {
    pub fn passed(&self, tree: &Oid, command: &str) -> bool {
        self.passes.contains(&(tree.clone(), command.to_owned()))
    }

    /// The review that lets `head` be published on `base`, if there is one.
    pub fn approval(&self, base: &Revision, head: &Revision) -> Option<&FinalReview> {
        let latest =
            self.reviews.iter().rfind(|one| one.base == base.commit && one.head.tree == head.tree)?;
        (latest.overruled || !latest.review.blocks()).then_some(latest)
    }

    pub fn rejections(&self) -> impl DoubleEndedIterator<Item = &FinalReview> {
        self.reviews.iter().filter(|one| one.review.blocks())
    }

    pub(super) fn record(&mut self, job: JobId, tree: Oid, command: String, result: CommandResult) {
        let key = (tree.clone(), command.clone());
        let second_run = self.red_once.take().is_some_and(|red| red == key);
        let passed = result.exit.passed();
        if passed {
            self.passes.insert(key);
            self.approved_checks.insert(command.clone());
        } else if !second_run {
            self.red_once = Some(key);
        }
        self.runs.push_back(CheckRun { job, tree, command, result, flaky: passed && second_run });
    }

    pub(super) fn record_review(&mut self, base: &Revision, head: &Revision, review: Arc<Review>) {
        let (base, head) = (base.commit.clone(), head.clone());
        self.reviews.push_back(FinalReview { base, head, review, overruled: false });
    }

    pub(super) fn overrule(&mut self) {
        if let Some(latest) = self.reviews.back_mut() {
            latest.overruled = true;
        }
    }
}

impl Feature {
    /// The commands that must pass on [`Feature::tip`] for the work to go on.
    pub fn required_checks(&self) -> Vec<String> {
        let task = self.active_task();
        // Nothing but the final review follows these, so they face the final checks themselves.
        let whole = task.is_none_or(|task| matches!(task.source, TaskSource::Fix | TaskSource::Hand));
        let changed = || {
            let by_task = self.effort.iter().filter_map(Effort::commit).flat_map(|commit| &commit.changed);
            by_task.chain(whole.then_some(&self.changed).into_iter().flatten())
        };
        let due = |check: &&Check| (whole || check.stage == CheckStage::Task) && check.concerns(changed());
        let repository = self.settings.checks.iter().filter(due).map(|check| check.run.clone());
        let own = task.into_iter().flat_map(|task| self.graph.finished_with(task));
        let own = own.filter_map(|task| task.spec.check.clone());
        let earlier = whole.then(|| self.checks_of_done_tasks()).into_iter().flatten().cloned();

        let mut seen = std::collections::BTreeSet::new();
        own.chain(repository).chain(earlier).filter(|command| seen.insert(command.clone())).collect()
    }

    /// Later work must not break what a task has shown to be true.
    pub fn checks_of_done_tasks(&self) -> impl Iterator<Item = &String> {
        let done = self.graph.iter().filter(|task| self.graph.status(task) == TaskStatus::Done);
        // A group whose last task was dropped has never had its check run.
        done.filter_map(|task| task.spec.check.as_ref()).filter(|check| self.is_vetted(check))
    }

    pub fn next_unproven_check(&self) -> Option<String> {
        self.required_checks().into_iter().find(|command| !self.evidence.passed(&self.tip().tree, command))
    }

    /// Whether the finished work has passed every check and has been approved, as it now is.
    pub fn is_proven(&self) -> bool {
        self.effort.is_none()
            && self.next_unproven_check().is_none()
            && self.evidence.approval(&self.base, &self.head).is_some()
    }

    /// Whether nothing but reviews stands behind the work.
    pub fn has_no_checks(&self) -> bool {
        self.settings.checks.is_empty()
            && self.graph.iter().all(|task| task.spec.check.is_none() || task.state == TaskState::Dropped)
    }
}

impl Check {
    fn concerns<'a>(&self, mut changed: impl Iterator<Item = &'a String>) -> bool {
        if self.paths.is_empty() {
            return true;
        }
        // Globs were validated with the settings. Should one fail here, running the check is the safe side.
        globset::GlobSet::new(self.paths.iter().filter_map(|path| globset::Glob::new(path).ok()))
            .map_or(true, |globs| globs.len() < self.paths.len() || changed.any(|path| globs.is_match(path)))
    }
}

//! What cogway has itself seen to be true of which tree.

use super::super::payload::Review;
use super::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evidence {
    passes: OrdSet<(Oid, String)>,
    pub(super) failures: OrdSet<(Oid, String)>,
    pub runs: Vector<CheckRun>,
    /// A check that has failed once, and gets one more run before anyone is paid to mend it.
    pub red_once: Option<(Oid, String)>,
    /// Commands from agents that a person has agreed to run, or that the rules have let run and pass.
    pub approved_checks: OrdSet<String>,
    /// Checks that a person has replaced, denied or taken away.
    pub withdrawn_checks: OrdSet<String>,
    pub baseline: Baseline,
    /// The latest inspection of the whole change, and the base and head that it was of.
    inspected: Option<(Oid, Oid, Arc<Inspection>)>,
    pub waived_secrets: Vector<Secret>,
    /// Every review of the whole feature, and every trial of it, oldest first.
    pub reviews: Vector<FinalReview>,
    /// How many of those came before the work was last published.
    pub(super) published_reviews: usize,
    /// The files that an agent changed when it was only to read, and which were put back.
    pub undone: OrdSet<(Role, String)>,
    /// The guarded paths and hooks whose change a person has allowed.
    pub allowed_paths: OrdSet<String>,
    pub screenshots: OrdMap<JobId, Vec<PathBuf>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Baseline {
    /// The checks that fail on the base, each with the job that showed it.
    pub red: OrdMap<String, (JobId, CommandResult)>,
    /// A person has asked for the checks to be run again, so another feature's word will not do.
    pub retried: bool,
    pub settled: bool,
    /// The red checks are not required of this feature.
    pub waived: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CheckRun {
    pub job: JobId,
    pub tree: Oid,
    pub command: String,
    pub on: Subject,
    pub result: CommandResult,
    /// It passed on a tree on which it had failed.
    pub flaky: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FinalReview {
    /// `Review` or `Qa`.
    pub by: Role,
    pub base: Oid,
    pub head: Revision,
    pub review: Arc<Review>,
    pub overruled: bool,
}

impl Evidence {
    pub fn passed(&self, tree: &Oid, command: &str) -> bool {
        self.passes.contains(&(tree.clone(), command.to_owned()))
    }

    pub fn is_waived(&self, command: &str) -> bool {
        self.baseline.waived && self.baseline.red.contains_key(command)
    }

    /// The verdict of `by` that lets `head` be published on `base`, if there is one.
    pub fn approval(&self, by: Role, base: &Revision, head: &Revision) -> Option<&FinalReview> {
        let is_of_this =
            |one: &&FinalReview| one.by == by && one.base == base.commit && one.head.tree == head.tree;
        let latest = self.reviews.iter().rfind(is_of_this)?;
        (latest.overruled || !latest.review.blocks()).then_some(latest)
    }

    /// Since the work was last published.
    pub fn rejections(&self) -> impl DoubleEndedIterator<Item = &FinalReview> {
        self.reviews.iter().skip(self.published_reviews).filter(|one| one.review.blocks())
    }

    /// It is of commits and not of trees, since a secret in any of them would be pushed.
    pub fn inspection(&self, base: &Revision, head: &Revision) -> Option<&Inspection> {
        let (from, to, inspection) = self.inspected.as_ref()?;
        (*from == base.commit && *to == head.commit).then_some(inspection)
    }

    pub(super) fn record(
        &mut self,
        job: JobId,
        tree: Oid,
        command: String,
        on: Subject,
        result: CommandResult,
    ) {
        let key = (tree.clone(), command.clone());
        let second_run = self.red_once.take().is_some_and(|red| red == key);
        let passed = result.exit.passed();
        let flaky = passed && on != Subject::OldCode && self.failures.contains(&key);
        if on == Subject::OldCode {
            // What the command builds is now of the old code, until it has run again.
            self.passes.remove(&key);
        } else if passed {
            self.passes.insert(key);
            self.approved_checks.insert(command.clone());
        } else {
            self.failures.insert(key.clone());
            self.red_once = (!second_run && on != Subject::Before).then_some(key);
        }
        self.runs.push_back(CheckRun { job, tree, command, on, result, flaky });
    }

    pub(super) fn record_inspection(
        &mut self,
        base: &Revision,
        head: &Revision,
        inspection: Arc<Inspection>,
    ) {
        self.inspected = Some((base.commit.clone(), head.commit.clone(), inspection));
    }

    pub(super) fn record_review(&mut self, by: Role, base: &Revision, head: &Revision, review: Arc<Review>) {
        let (base, head) = (base.commit.clone(), head.clone());
        self.reviews.push_back(FinalReview { by, base, head, review, overruled: false });
    }

    pub(super) fn overrule(&mut self) {
        if let Some(latest) = self.reviews.back_mut() {
            latest.overruled = true;
        }
    }
}

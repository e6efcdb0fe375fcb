//! Nothing runs on a guarded change, no secret goes out, no stranger is obeyed, and no colleague's work is lost.

use std::collections::BTreeSet;

use crate::fixtures::*;
use crate::repository::{DOCS, FILES, GUARDED, Repository, SECRET, TEST, version};

#[derive(Default)]
pub struct Outside {
    /// Versions of the guarded file, and of the secret, that a person has let through.
    allowed: BTreeSet<char>,
    /// A person is choosing comments in this very step.
    pub picking: bool,
    answered: BTreeSet<TaskId>,
}

impl Outside {
    pub fn on_fact(&mut self, fact: &Fact, feature: &Feature) {
        match fact {
            Fact::TasksAdded { tasks, source: TaskSource::Comment } => {
                assert!(
                    self.picking || !tasks[0].body.contains("stranger"),
                    "Trust: a stranger's words reached an agent."
                );
            }
            Fact::JobOpened { work: Work::Publish, .. } => {
                let secret = version(&feature.head.tree, SECRET);
                assert!(secret == 'a' || self.allowed.contains(&secret), "Proof: a secret is going out.");
            }
            Fact::JobOpened { work: Work::Reply { task }, .. } => {
                assert!(
                    feature.following.pushed.as_ref() == Some(&feature.head.commit),
                    "Proof: a reply names a commit that is not pushed."
                );
                assert!(!self.answered.contains(task), "Once only: a comment is answered twice.");
            }
            Fact::CommentAnswered { task } => drop(self.answered.insert(task.clone())),
            _ => {}
        }
    }

    pub fn on_start(&self, work: &Work, spec: &Feature, repository: &Repository) {
        let runs_code = matches!(
            work,
            Work::Agent { .. }
                | Work::Check { .. }
                | Work::Commit { .. }
                | Work::Setup { .. }
                | Work::Publish
        );
        let guarded = repository.worktree.as_ref().map_or('a', |position| version(&position.tree, GUARDED));
        assert!(
            !runs_code || guarded == 'a' || self.allowed.contains(&guarded),
            "Trust: `{}` runs on a guarded change.",
            work.label()
        );

        let (before, after) = (version(&spec.head.tree, TEST), version(&spec.tip().tree, TEST));
        if work.role() == Some(Role::ReviewTask) && before != 'a' && before != after {
            assert!(
                spec.contract(Role::ReviewTask).flagged.contains(FILES[TEST]),
                "Proof: a weakened test need not be justified."
            );
        }
    }

    pub fn on_reply(&mut self, need: &Need, reply: &Reply, remedy: Option<Remedy>, feature: &Feature) {
        match (need, reply, remedy) {
            (Need::Gate { gate: Gate::Paths }, Reply::Approve, _) => {
                self.allowed.insert(version(&feature.workspace.position.tree, GUARDED));
            }
            (Need::Stuck { cause: Cause::Secret }, _, Some(Remedy::Waive)) => {
                self.allowed.insert(version(&feature.tip().tree, SECRET));
            }
            _ => {}
        }
    }

    pub fn on_push(&self, replaced: Option<Revision>, spec: &Feature) {
        let kept = replaced.is_none_or(|tip| version(&tip.tree, DOCS) == version(&spec.head.tree, DOCS));
        assert!(kept, "Nothing lost: a push dropped a colleague's commit.");
    }
}

//! Rebases that are wanted, and the one that is under way.

use std::collections::BTreeMap;

use super::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rebasing {
    pub wanted: OrdSet<Aim>,
    pub going: Option<Rebase>,
    /// Every commit by someone else that has been taken in from the remote's branch.
    pub theirs: Vector<Oid>,
    /// How many of those the work has now. A rewind can leave some out.
    pub theirs_held: usize,
}

/// In the order in which they are done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aim {
    /// Put back the commits of others that a rewind left out.
    Restore,
    /// Take in what others have pushed to the branch.
    Colleagues,
    /// Catch up with the base branch.
    Base,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rebase {
    pub aim: Aim,
    /// The feature's head when the rebase was planned, and the commit that it starts to build on.
    pub from: Oid,
    pub onto: Revision,
    pub replay: Arc<Replay>,
    pub conflict: Option<Arc<Conflict>>,
}

impl Feature {
    /// Giving this up would have the next push erase others' commits, so it is never offered.
    pub fn is_restoring_theirs(&self) -> bool {
        self.next_rebase() == Some(Aim::Restore)
            && (self.effort.is_none()
                || self.rebasing.going.as_ref().is_some_and(|going| going.conflict.is_some()))
    }

    pub fn next_rebase(&self) -> Option<Aim> {
        let Rebasing { wanted, going, theirs, theirs_held } = &self.rebasing;
        // Others' commits were made on the finished work, so they go back once that is there again.
        let restore = (*theirs_held < theirs.len() && self.phase >= Phase::Reviewing).then_some(Aim::Restore);
        going.as_ref().map(|going| going.aim).or(restore).or(wanted.get_min().copied())
    }

    pub(super) fn begin_rebase(&mut self, aim: Aim, replay: Arc<Replay>) {
        let (from, onto) = (self.head.commit.clone(), replay.head.clone());
        self.rebasing.wanted.remove(&aim);
        self.rebasing.going = Some(Rebase { aim, from, onto, replay, conflict: None });
    }

    pub(super) fn finish_rebase(&mut self, replay: &Replay, changed: Vec<String>, total: DiffStat) {
        let Some(Rebase { aim, onto, .. }) = self.rebasing.going.take() else { return };
        if let Some(theirs) = &replay.theirs {
            self.following.pushed = Some(theirs.tip.clone());
            self.rebasing.theirs.extend(theirs.commits.iter().cloned());
        }
        if aim != Aim::Base {
            self.rebasing.theirs_held = self.rebasing.theirs.len();
        }
        self.follow_rewritten_commits(aim, onto, replay);
        (self.base, self.head) = (replay.base.clone(), replay.head.clone());
        (self.changed, self.stat, self.stat_at_head) = (changed.into(), total, total);
        self.workspace.position = Position::from(&self.head);
    }

    /// Tasks keep pointing at their commits, which diffs, replies and rewinds rely on.
    fn follow_rewritten_commits(&mut self, aim: Aim, onto: Revision, replay: &Replay) {
        let parents = [&onto].into_iter().chain(replay.rewritten.iter().map(|(_, new)| new));
        let mut moved: BTreeMap<_, _> = replay
            .rewritten
            .iter()
            .zip(parents)
            .map(|((old, new), parent)| (old.clone(), (parent, new)))
            .collect();
        if aim == Aim::Base && onto != self.head {
            moved.insert(self.base.commit.clone(), (&onto, &onto));
        }
        for landing in self.landings.iter_mut() {
            let revision = &mut landing.proof.commit.revision;
            let Some(&(parent, new)) = moved.get(&revision.commit) else { continue };
            landing.parent = if landing.parent == *revision { new } else { parent }.clone();
            (*revision, landing.base) = (new.clone(), replay.base.clone());
            if aim == Aim::Colleagues {
                landing.mark.theirs = self.rebasing.theirs.len();
            }
            let state = landing.state();
            self.graph.update(&landing.task, |task| {
                if matches!(task.state, TaskState::Done { .. }) {
                    task.state = state;
                }
            });
        }
    }
}

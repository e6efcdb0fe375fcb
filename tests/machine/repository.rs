//! A model of git and a remote, and of a runner for which nothing goes wrong.
//!
//! A tree's name is its content: one letter for the version of each of [`FILES`], where `a` is the base's.

use std::collections::BTreeMap;

use crate::fixtures::*;

pub const FILES: [&str; 8] =
    ["api/lib.rs", "web/app.ts", "Cargo.lock", "NEWS", "tests/new.rs", ".env", "migrations/1.sql", "DOCS"];
pub const API: usize = 0;
pub const WEB: usize = 1;
pub const LOCK_FILE: usize = 2;
/// Only the base branch changes this one.
const NEWS: usize = 3;
/// Its first version is a new test, and each later one loses lines.
pub const TEST: usize = 4;
/// Every version but the base's is a secret.
pub const SECRET: usize = 5;
pub const GUARDED: usize = 6;
/// Only colleagues change this one.
pub const DOCS: usize = 7;

pub struct Repository {
    /// The worktree in hand.
    pub worktree: Option<Position>,
    lane: Option<LaneId>,
    elsewhere: BTreeMap<Option<LaneId>, Position>,
    /// The tip of the branch that the feature is merged into.
    pub trunk: Revision,
    /// The feature's branch on the remote.
    pub remote: Option<Revision>,
    /// Each commit's tree and parent.
    commits: BTreeMap<Oid, (Oid, Revision)>,
    names_used: u32,
}

impl Repository {
    pub fn new() -> Self {
        let trunk = Revision { commit: Oid("c0".into()), tree: Oid("a".repeat(FILES.len())) };
        let (elsewhere, commits) = Default::default();
        Self { worktree: None, lane: None, elsewhere, trunk, remote: None, commits, names_used: 0 }
    }

    pub fn switch_to(&mut self, lane: Option<LaneId>) {
        self.elsewhere.extend(self.worktree.take().map(|position| (self.lane, position)));
        (self.worktree, self.lane) = (self.elsewhere.remove(&lane), lane);
    }

    pub fn has_worktrees(&self) -> bool {
        self.worktree.is_some() || !self.elsewhere.is_empty()
    }

    /// Gives a file in the worktree a content that it has never had.
    pub fn edit(&mut self, file: usize) {
        let version = self.new_version();
        self.write(file, version);
    }

    pub fn write(&mut self, file: usize, version: char) {
        if let Some(position) = &mut self.worktree {
            position.tree = with_version(&position.tree, file, version);
        }
    }

    /// Commits the worktree as a person or an agent would, behind cogway's back.
    pub fn commit_by_hand(&mut self) {
        if let Some(Position { tree, .. }) = self.worktree.take() {
            self.worktree = Some(Position::from(&self.commit(tree, &self.trunk.clone())));
        }
    }

    pub fn move_trunk(&mut self) {
        self.trunk = self.change(&self.trunk.clone(), NEWS);
    }

    pub fn push_as_colleague(&mut self) {
        self.remote = self.remote.clone().map(|tip| self.change(&tip, DOCS));
    }

    /// A commit on `parent` that changes one file.
    pub fn change(&mut self, parent: &Revision, file: usize) -> Revision {
        let version = self.new_version();
        self.commit(with_version(&parent.tree, file, version), parent)
    }

    /// What the runner finds, if that keeps it from starting.
    pub fn preempts(&self, work: &Work, feature: &Feature) -> Option<Left> {
        match &self.worktree {
            None if matches!(work, Work::Prepare | Work::Remove) => None,
            None => Some(Left::Missing),
            Some(found) if work.needs_known_position() && *found != feature.workspace.position => {
                Some(Left::At(found.clone()))
            }
            Some(_) => None,
        }
    }

    /// Does the work well, except that an agent edits nothing. A check fails where it is meant to.
    pub fn perform(&mut self, work: &Work, feature: &Feature) -> Ending {
        match work {
            Work::Agent { role, .. } => submitted(good_work(*role)),
            Work::Setup { .. } => Ending::SetUp { made: vec!["node_modules".into()] },
            Work::Check { on: Subject::Before, .. } => exited(2),
            Work::Check { on: Subject::OldCode, .. } => exited(1),
            Work::Check { .. } | Work::Teardown { .. } => exited(0),
            Work::Branch => Ending::Branched { branch: feature.wanted_branch() },
            Work::Commit { .. } => self.commit_task(feature),
            Work::Inspect => {
                Ending::Inspected { inspection: inspect(&feature.base.tree, &feature.head.tree).into() }
            }
            Work::Settle { .. } | Work::Preserve | Work::Reply { .. } => Ending::Done,
            Work::Revert => {
                self.write(GUARDED, version(&feature.workspace.guard.as_ref().unwrap().since, GUARDED));
                Ending::Done
            }
            Work::Prepare => {
                self.worktree = Some(feature.workspace.position.clone());
                Ending::Done
            }
            Work::Remove => {
                self.worktree = None;
                Ending::Done
            }
            Work::Publish => self.publish(feature),
            Work::Merge if self.trunk == feature.head => Ending::Done,
            Work::Merge if feature.pull_number().is_some() && self.remote.as_ref() != Some(&feature.head) => {
                Ending::BranchMoved
            }
            Work::Merge if self.trunk != feature.base => Ending::BaseMoved,
            Work::Merge => {
                self.trunk = feature.head.clone();
                Ending::Done
            }
            Work::PlanRebase { aim } => self
                .plan_replay(*aim, feature)
                .map_or(Ending::Done, |replay| Ending::ReplayPlanned { replay: replay.into() }),
            Work::Rebase => self.replay(feature, false),
            Work::Land { commit, .. } => self.land(commit, feature),
        }
    }

    /// With `conflict`, the first step that has not had one meets a conflict.
    pub fn replay(&mut self, feature: &Feature, conflict: bool) -> Ending {
        let going = feature.rebasing.going.as_ref().unwrap();
        let resolved =
            going.conflict.as_ref().and(self.worktree.as_ref()).map(|position| position.tree.clone());
        self.pick(Replay::clone(&going.replay), resolved, conflict)
    }

    /// A lane's commit conflicts if it changes a file that has changed since its parent.
    fn land(&mut self, commit: &Oid, feature: &Feature) -> Ending {
        let (tree, parent) = &self.commits[commit];
        let conflict = changed_files(&parent.tree, tree)
            .any(|file| changed_files(&parent.tree, &feature.head.tree).any(|other| other == file));
        self.pick(feature.landing_of(commit.clone()), None, conflict)
    }

    fn pick(&mut self, mut replay: Replay, mut resolved: Option<Oid>, conflict: bool) -> Ending {
        while let Some(ReplayStep::Pick(commit)) = replay.steps.first().cloned() {
            let (tree, parent) = &self.commits[&commit];
            let changed = |file: &usize| version(tree, *file) != version(&parent.tree, *file);
            let picked = (0..FILES.len())
                .filter(changed)
                .fold(replay.head.tree.clone(), |onto, file| with_version(&onto, file, version(tree, file)));
            if conflict && resolved.is_none() {
                self.worktree =
                    self.worktree.take().map(|_| Position { head: replay.head.commit.clone(), tree: picked });
                let (incoming, present) = ("Ours".into(), vec!["Theirs".into()]);
                return Ending::Conflicted {
                    replay: replay.into(),
                    conflict: Conflict { paths: vec![FILES[API].into()], incoming, present },
                };
            }
            replay.head = self.commit(resolved.take().unwrap_or(picked), &replay.head);
            replay.rewritten.push((commit, replay.head.clone()));
            replay.steps.remove(0);
        }
        self.worktree = self.worktree.take().map(|_| Position::from(&replay.head));
        let changed = changed_files(&replay.base.tree, &replay.head.tree).map(str::to_owned).collect();
        Ending::Rebased { replay: replay.into(), changed, total: DiffStat::default() }
    }

    /// What the runner would find that the job had done, before it settles the worktree.
    pub fn observe(&self, work: &Work, feature: &Feature) -> Option<Report> {
        let changed: Vec<_> = changed_files(&feature.workspace.position.tree, &self.worktree.as_ref()?.tree)
            .map(str::to_owned)
            .collect();
        let seen = match work {
            Work::Agent { role: Role::Implement, .. } | Work::Settle { how: Settling::Save } => Observation {
                guarded: changed.into_iter().filter(|path| path == FILES[GUARDED]).collect(),
                ..Observation::default()
            },
            Work::Agent { role, concern: None, .. } => {
                let screenshots = (*role == Role::Qa).then(|| "/jobs/shop.png".into()).into_iter().collect();
                Observation { undone: changed, screenshots, ..Observation::default() }
            }
            _ => return None,
        };
        (seen != Observation::default()).then_some(Report::Observed(seen))
    }

    /// Saves the worktree or puts it back, as the runner does after the work.
    pub fn settle(&mut self, work: &Work, ending: &Ending, feature: &Feature) -> Left {
        let moved = matches!(ending, Ending::Rebased { .. } | Ending::Conflicted { .. });
        match (work.settling(), &mut self.worktree) {
            (None, _) => Left::Unchanged,
            (_, None) => Left::Missing,
            (Some(Settling::Restore), Some(position)) if !moved => {
                *position = feature.workspace.position.clone();
                Left::Unchanged
            }
            (_, Some(position)) => Left::At(position.clone()),
        }
    }

    fn publish(&mut self, feature: &Feature) -> Ending {
        if !feature.origin.has_forge {
            return Ending::Published { publication: Publication::Local };
        }
        let tip = self.remote.as_ref().map(|tip| &tip.commit);
        match (tip, &feature.following.pushed) {
            (Some(tip), Some(seen)) if tip != seen && !self.holds(&feature.head, tip) => {
                return Ending::BranchMoved;
            }
            (Some(tip), None) if self.holds_commit(tip, &feature.head.commit) => {}
            _ => self.remote = Some(feature.head.clone()),
        }
        Ending::Published {
            publication: Publication::PullRequest { number: 1, url: "https://example.invalid/1".into() },
        }
    }

    fn plan_replay(&self, aim: Aim, feature: &Feature) -> Option<Replay> {
        let Feature { base, head, rebasing, .. } = feature;
        let replay = |onto: &Revision, picks: Vec<Oid>, base: &Revision, theirs| {
            let steps = picks.into_iter().map(ReplayStep::Pick).collect();
            Some(Replay { head: onto.clone(), steps, rewritten: vec![], base: base.clone(), theirs })
        };
        match aim {
            Aim::Base if self.trunk == *base || self.trunk == *head => None,
            Aim::Base => replay(&self.trunk, self.since(&base.commit, &head.commit), &self.trunk, None),
            Aim::Restore => {
                replay(head, rebasing.theirs.iter().skip(rebasing.theirs_held).cloned().collect(), base, None)
            }
            Aim::Colleagues => {
                let seen = feature.following.pushed.as_ref()?;
                let tip = self
                    .remote
                    .as_ref()
                    .filter(|tip| tip.commit != *seen && !self.holds(head, &tip.commit))?;
                let by_colleague = |commit: &Oid| {
                    version(&self.commits[commit].0, DOCS) != version(&self.commits[commit].1.tree, DOCS)
                };
                let commits: Vec<_> =
                    self.since(seen, &tip.commit).into_iter().filter(by_colleague).collect();
                let theirs = Some(Theirs { tip: tip.commit.clone(), commits: commits.clone() });
                match self.holds(head, seen) && self.holds(tip, seen) {
                    true => replay(tip, self.since(seen, &head.commit), base, theirs),
                    false => replay(head, commits, base, theirs),
                }
            }
        }
    }

    fn holds(&self, tip: &Revision, commit: &Oid) -> bool {
        self.holds_commit(&tip.commit, commit)
    }

    fn holds_commit(&self, tip: &Oid, commit: &Oid) -> bool {
        self.ancestry(tip).any(|one| one == commit)
    }

    /// The commits of `tip` that `old` lacks, oldest first.
    fn since(&self, old: &Oid, tip: &Oid) -> Vec<Oid> {
        let mut commits: Vec<_> =
            self.ancestry(tip).take_while(|one| !self.holds_commit(old, one)).cloned().collect();
        commits.reverse();
        commits
    }

    fn ancestry<'a>(&'a self, tip: &'a Oid) -> impl Iterator<Item = &'a Oid> {
        std::iter::successors(Some(tip), |commit| Some(&self.commits.get(commit)?.1.commit))
    }

    fn commit_task(&mut self, feature: &Feature) -> Ending {
        let Some(Position { tree, .. }) = self.worktree.take() else { return fault() };
        let changed: Vec<_> = changed_files(&feature.head.tree, &tree).map(str::to_owned).collect();
        let files = changed_files(&feature.base.tree, &tree).count() as u32;
        let inspection = inspect(&feature.head.tree, &tree).into();
        let revision =
            if changed.is_empty() { feature.head.clone() } else { self.commit(tree, &feature.head) };
        self.worktree = Some(Position::from(&revision));
        Ending::Committed {
            commit: Commit { revision, changed },
            total: DiffStat { files, added: files, removed: 0 },
            inspection,
        }
    }

    fn commit(&mut self, tree: Oid, parent: &Revision) -> Revision {
        self.names_used += 1;
        let commit = Oid(format!("c{}", self.names_used));
        self.commits.insert(commit.clone(), (tree.clone(), parent.clone()));
        Revision { commit, tree }
    }

    fn new_version(&mut self) -> char {
        self.names_used += 1;
        char::from_u32('c' as u32 + self.names_used).unwrap()
    }
}

fn inspect(from: &Oid, to: &Oid) -> Inspection {
    let changed = |file| version(from, file) != version(to, file);
    let is_new = version(from, TEST) == 'a';
    let flag = Flag { path: FILES[TEST].into(), why: Suspicion::LinesLost { lines: 2 } };
    let secret = Secret {
        path: FILES[SECRET].into(),
        line: 1,
        kind: "a key".into(),
        fingerprint: version(to, SECRET).into(),
    };
    Inspection {
        flags: (changed(TEST) && !is_new).then_some(flag).into_iter().collect(),
        secrets: (changed(SECRET) && version(to, SECRET) != 'a').then_some(secret).into_iter().collect(),
        new_tests: (changed(TEST) && is_new).then(|| FILES[TEST].into()).into_iter().collect(),
        only_tests: changed_files(from, to).eq([FILES[TEST]]),
    }
}

pub fn changed_files(from: &Oid, to: &Oid) -> impl Iterator<Item = &'static str> {
    from.0.chars().zip(to.0.chars()).zip(FILES).filter(|((old, new), _)| old != new).map(|(_, file)| file)
}

pub fn version(tree: &Oid, file: usize) -> char {
    tree.0.chars().nth(file).unwrap()
}

fn with_version(tree: &Oid, file: usize, version: char) -> Oid {
    Oid(tree.0.chars().enumerate().map(|(index, old)| if index == file { version } else { old }).collect())
}

//! A model of git, and of a runner for which nothing goes wrong.
//!
//! A tree's name is its content: one letter for the version of each of [`FILES`].

use crate::fixtures::*;

pub const FILES: [&str; 4] = ["api/lib.rs", "web/app.ts", "Cargo.lock", "NEWS"];
pub const API: usize = 0;
pub const WEB: usize = 1;
pub const LOCK_FILE: usize = 2;
/// Only other people change this one, so a rebase never meets a conflict.
const NEWS: usize = 3;

pub struct Repository {
    pub worktree: Option<Position>,
    /// The tip of the branch that the feature is merged into.
    pub trunk: Revision,
    names_used: u32,
}

impl Repository {
    pub fn new() -> Self {
        let trunk = Revision { commit: Oid("c0".into()), tree: Oid("aaaa".into()) };
        Self { worktree: None, trunk, names_used: 0 }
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
            self.worktree = Some(Position::from(&self.commit(tree)));
        }
    }

    pub fn move_trunk(&mut self) {
        let version = self.new_version();
        self.trunk = self.commit(with_version(&self.trunk.tree, NEWS, version));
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

    /// Does the work well, except that an agent edits nothing.
    pub fn perform(&mut self, work: &Work, feature: &Feature) -> Ending {
        match work {
            Work::Agent { role, .. } => submitted(good_work(*role)),
            Work::Setup { .. } => Ending::SetUp { made: vec!["node_modules".into()] },
            Work::Check { .. } | Work::Teardown { .. } => exited(0),
            Work::Branch => Ending::Branched { branch: feature.wanted_branch() },
            Work::Commit { .. } => self.commit_task(feature),
            Work::Publish => Ending::Published { publication: Publication::Local },
            Work::Settle { .. } => Ending::Done,
            Work::Prepare => {
                self.worktree = Some(feature.workspace.position.clone());
                Ending::Done
            }
            Work::Remove => {
                self.worktree = None;
                Ending::Done
            }
            Work::Merge if self.trunk != feature.base && self.trunk != feature.head => Ending::BaseMoved,
            Work::Merge => {
                self.trunk = feature.head.clone();
                Ending::Done
            }
            Work::Rebase => {
                let news = self.trunk.tree.0.chars().nth(NEWS).unwrap();
                let head = self.commit(with_version(&feature.head.tree, NEWS, news));
                self.worktree = self.worktree.as_ref().map(|_| Position::from(&head));
                Ending::Rebased { base: self.trunk.clone(), head }
            }
        }
    }

    /// Saves the worktree or puts it back, as the runner does after the work.
    pub fn settle(&mut self, work: &Work, ending: &Ending, feature: &Feature) -> Left {
        match (work.settling(), &mut self.worktree) {
            (None, _) => Left::Unchanged,
            (_, None) => Left::Missing,
            (Some(Settling::Save), Some(position)) => Left::At(position.clone()),
            (_, Some(position)) if matches!(ending, Ending::Rebased { .. }) => Left::At(position.clone()),
            (Some(Settling::Restore), Some(position)) => {
                *position = feature.workspace.position.clone();
                Left::Unchanged
            }
        }
    }

    fn commit_task(&mut self, feature: &Feature) -> Ending {
        let Some(Position { tree, .. }) = self.worktree.take() else { return fault() };
        let changed: Vec<_> = changed_files(&feature.head.tree, &tree).map(str::to_owned).collect();
        let files = changed_files(&feature.base.tree, &tree).count() as u32;
        let revision = if changed.is_empty() { feature.head.clone() } else { self.commit(tree) };
        self.worktree = Some(Position::from(&revision));
        Ending::Committed {
            commit: Commit { revision, changed },
            total: DiffStat { files, added: files, removed: 0 },
        }
    }

    fn commit(&mut self, tree: Oid) -> Revision {
        self.names_used += 1;
        Revision { commit: Oid(format!("c{}", self.names_used)), tree }
    }

    fn new_version(&mut self) -> char {
        self.names_used += 1;
        char::from_u32('c' as u32 + self.names_used).unwrap()
    }
}

pub fn changed_files(from: &Oid, to: &Oid) -> impl Iterator<Item = &'static str> {
    from.0.chars().zip(to.0.chars()).zip(FILES).filter(|((old, new), _)| old != new).map(|(_, file)| file)
}

fn with_version(tree: &Oid, file: usize, version: char) -> Oid {
    Oid(tree.0.chars().enumerate().map(|(index, old)| if index == file { version } else { old }).collect())
}

//! What the machine believes about the feature's worktree.

use std::collections::BTreeSet;

use super::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Workspace {
    pub presence: Presence,
    /// It exists, or a job that was to make it may have left a part of it.
    pub takes_room: bool,
    /// Where the last checkpoint left it, and so where it is rebuilt.
    pub position: Position,
    /// `None` until implementing begins, so that no name shows the request to the researcher.
    pub branch: Option<String>,
    pub unsettled: Option<Settling>,
    pub made_by_setup: BTreeSet<String>,
    /// Changes from outside since a person last dealt with the feature.
    pub disturbances: u32,
    pub removal: Option<Removal>,
    pub guard: Option<Guard>,
}

/// Changes by an agent that nothing may run on until a person has seen them.
#[derive(Clone, Debug, PartialEq)]
pub struct Guard {
    /// The job whose folder has a copy of the hooks as they were.
    pub job: JobId,
    /// The tree from before the changes.
    pub since: Oid,
    pub paths: BTreeSet<String>,
    pub hooks: BTreeSet<String>,
    pub refused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Absent,
    /// The files are there, and the set-up command has yet to run on them.
    Bare,
    Ready,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Settling {
    /// Keep whatever is there.
    Save,
    /// Save whatever is there, and go back to the known position.
    Restore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    Requested,
    TornDown,
}

impl Workspace {
    pub(super) fn at(position: Position) -> Self {
        Self {
            presence: Presence::Absent,
            takes_room: false,
            position,
            branch: None,
            unsettled: None,
            made_by_setup: BTreeSet::new(),
            disturbances: 0,
            removal: None,
            guard: None,
        }
    }

    pub fn exists(&self) -> bool {
        self.presence != Presence::Absent
    }

    pub fn is_at(&self, revision: &Revision) -> bool {
        self.position.head == revision.commit && self.position.tree == revision.tree
    }

    pub(super) fn guard(&mut self, job: JobId, since: Oid, paths: Vec<String>, hooks: Vec<String>) {
        let (no_paths, no_hooks) = (BTreeSet::new(), BTreeSet::new());
        let guard =
            self.guard.get_or_insert(Guard { job, since, paths: no_paths, hooks: no_hooks, refused: false });
        guard.paths.extend(paths);
        guard.hooks.extend(hooks);
    }

    pub(super) fn outdate_setup(&mut self) {
        if self.presence == Presence::Ready {
            self.presence = Presence::Bare;
        }
    }
}

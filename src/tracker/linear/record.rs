//! What has been written to Linear for one feature. It is stored before and after every write.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::picture::Stage;
use crate::lifecycle::{FoundIssue, LinearIssue, TaskId};

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub(super) parent: Issue,
    pub(super) tasks: BTreeMap<TaskId, Issue>,
    pub(super) comment: Option<Comment>,
    pub(super) pull_request: Option<String>,
}

/// Whether a thing is in Linear.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Presence {
    /// It was about to be made or removed, and no answer was heard. Only a look can tell.
    InDoubt,
    There,
    /// A person has deleted or archived it, and it is not made again.
    Gone,
}

/// A field that is `None` has a value in Linear that is not known.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Issue {
    pub id: String,
    pub presence: Presence,
    pub stage: Option<Stage>,
    /// A digest of its title, description and parent.
    pub words: Option<u64>,
    pub blockers: BTreeMap<TaskId, Relation>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Relation {
    pub id: String,
    pub presence: Presence,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Comment {
    pub id: String,
    pub presence: Presence,
    pub body: Option<String>,
}

impl Record {
    /// Of a feature for which nothing has been written yet.
    pub fn new(issue: &LinearIssue) -> Self {
        let tasks = issue.sub_issues.iter().map(|(key, found)| (key.clone(), Issue::found(found))).collect();
        Self { parent: Issue::found(&issue.found), tasks, comment: None, pull_request: None }
    }
}

impl Issue {
    pub fn new() -> Self {
        Self {
            id: new_id(),
            presence: Presence::InDoubt,
            stage: None,
            words: None,
            blockers: BTreeMap::new(),
        }
    }

    fn found(found: &FoundIssue) -> Self {
        let presence = Presence::There;
        let relation =
            |(blocker, id): (&TaskId, &String)| (blocker.clone(), Relation { id: id.clone(), presence });
        let blockers = found.relations.iter().map(relation).collect();
        Self { id: found.id.clone(), presence, stage: Some(Stage::Untouched), words: None, blockers }
    }
}

/// Linear takes the id of a new thing from its maker, so a second try cannot make a second thing.
pub(super) fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

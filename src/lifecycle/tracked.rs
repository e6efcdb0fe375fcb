//! The issue in a tracker that a feature was started from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::TaskId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tracked {
    Beads(BeadsEpic),
    Linear(LinearIssue),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BeadsEpic {
    pub id: String,
    /// The epic and all below it, whole, since beads replaces an issue with the row that it imports.
    pub rows: Vec<Map<String, Value>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LinearIssue {
    /// What people call it, such as `ENG-123`.
    pub key: String,
    pub url: String,
    pub found: FoundIssue,
    /// The open ones, by their keys. A task with such an id is that issue.
    pub sub_issues: BTreeMap<TaskId, FoundIssue>,
}

/// One of Linear's issues as it stood when the feature began, in Linear's own ids.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FoundIssue {
    pub id: String,
    pub team: String,
    pub state: String,
    /// The relation behind each entry of its task's `after`.
    pub relations: BTreeMap<TaskId, String>,
}

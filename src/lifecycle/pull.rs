//! A pull request as its forge shows it, whichever forge that is.

use serde::{Deserialize, Serialize};

use super::Oid;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullState {
    pub standing: PullStanding,
    pub head: Oid,
    /// The forge says that it cannot be merged into its base.
    pub conflicts: bool,
    /// The latest run of each CI job on `head`.
    pub ci: Vec<CiJob>,
    /// Oldest first.
    pub discussions: Vec<Discussion>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PullStanding {
    Draft,
    Open,
    Merged,
    Closed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CiJob {
    pub name: String,
    pub state: CiState,
    pub url: Option<String>,
    /// For a failed job: the end of its log, or else whatever the forge says of it.
    pub log: String,
}

/// Ordered so that the greatest state of several jobs is the state of them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CiState {
    Passed,
    Failed,
    Pending,
}

/// A review thread, a review's own text, or a comment on the pull request as a whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Discussion {
    /// All that the forge needs in order to reply to it. It never changes.
    pub id: String,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub url: Option<String>,
    pub resolved: bool,
    /// Oldest first, never empty, and without cogway's own replies.
    pub remarks: Vec<Remark>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    /// Unique within the pull request.
    pub id: String,
    /// The account's name, which unlike a display name cannot be borrowed.
    pub author: String,
    pub body: String,
}

impl PullState {
    /// `None` where there is no CI. It is pending until every job has ended.
    pub fn ci_state(&self) -> Option<CiState> {
        self.ci.iter().map(|job| job.state).max()
    }
}

//! What the machines know about learning a repository. The pages themselves are files.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::payload::Knowledge;
use super::{Feature, Job, JobId, Oid, Role};

/// Why a feature is to begin by learning.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LearningDue {
    /// For a refresh, the commit that the pages describe.
    pub since: Option<Oid>,
    /// The repository's latest try when this was decided. Any later one makes this feature's needless.
    pub after: Option<JobId>,
}

/// What came of a feature's learning phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Learned {
    Itself,
    /// Another feature's learner has had its turn.
    ByAnother,
    Nothing,
}

/// How learning stands in one repository.
#[derive(Clone, Debug, PartialEq)]
pub struct Learning {
    pub last_try: JobId,
    pub tried_at: Timestamp,
    /// From the latest try that delivered.
    pub edition: Option<Edition>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edition {
    pub job: JobId,
    /// The commit that it describes.
    pub commit: Oid,
    pub knowledge: Arc<Knowledge>,
}

impl Feature {
    /// The git directory of the repository that the job learns, if it is such a job.
    pub fn learns(&self, job: &Job) -> Option<&PathBuf> {
        (job.work.role() == Some(Role::Learn)).then_some(&self.origin.repo.git_dir)
    }
}

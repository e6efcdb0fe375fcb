//! What the machines know about learning a repository. The pages that people see and edit are files.

use std::path::PathBuf;
use std::sync::Arc;

use imbl::OrdMap;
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
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Learning {
    pub last_try: Option<(JobId, Timestamp)>,
    /// The commit that the latest edition describes, and when that was delivered.
    pub learned: Option<(Oid, Timestamp)>,
    /// Each page as a learner last wrote it, and when. An empty one has been withdrawn.
    pub pages: OrdMap<String, (Arc<str>, Timestamp)>,
    /// A person has asked for the next feature to learn, whatever has changed.
    pub wanted: bool,
}

/// The pages that one learner wrote or changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edition {
    /// The commit that it describes.
    pub commit: Oid,
    pub knowledge: Arc<Knowledge>,
}

impl Learning {
    pub fn last_try_failed(&self) -> bool {
        self.last_try.map(|(_, at)| at) > self.learned.as_ref().map(|(_, at)| *at)
    }

    pub(super) fn record_try(&mut self, job: JobId, edition: Option<Edition>, at: Timestamp) {
        (self.last_try, self.wanted) = (Some((job, at)), false);
        let Some(Edition { commit, knowledge }) = edition else { return };
        self.learned = Some((commit, at));
        self.pages
            .extend(knowledge.documents.iter().map(|(name, text)| (name.clone(), (Arc::from(&**text), at))));
    }
}

impl Feature {
    /// The git directory of the repository that the job learns, if it is such a job.
    pub fn learns(&self, job: &Job) -> Option<&PathBuf> {
        (job.work.role() == Some(Role::Learn)).then_some(&self.origin.repo.git_dir)
    }
}

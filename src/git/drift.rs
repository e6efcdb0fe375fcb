//! How far a repository has moved from a commit.

use anyhow::Result;

use super::{Repository, is_empty_tree};
use crate::lifecycle::{DiffStat, Oid};

pub enum Drift {
    /// The earlier commit is not in the repository, as after a squash merge or in a shallow clone.
    Unknown,
    /// The "later" commit is the earlier one, or even older.
    None,
    Moved {
        /// False if the two are on different lines of history.
        onwards: bool,
        stat: DiffStat,
        /// Deleted or renamed paths.
        gone: Vec<String>,
    },
}

impl Repository {
    pub async fn is_empty_at(&self, commit: &Oid) -> Result<bool> {
        Ok(is_empty_tree(&self.git.revision(&commit.0).await?.tree))
    }

    pub async fn drift(&self, from: &Oid, to: &Oid) -> Result<Drift> {
        if self.git.find(&from.0).await?.is_none() {
            return Ok(Drift::Unknown);
        }
        let common = self.git.merge_base(from, to).await?;
        if common.as_ref() == Some(to) {
            return Ok(Drift::None);
        }
        let gone = self.git.compare(from, to, &["-z", "--name-only", "--diff-filter=D"]).list().await?;
        Ok(Drift::Moved { onwards: common.as_ref() == Some(from), stat: self.stat(from, to).await?, gone })
    }
}

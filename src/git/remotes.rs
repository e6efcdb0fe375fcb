//! The branches of remotes, and which remote is for what.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::lock::Lock;
use super::objects::{branch_ref, tracking_ref};
use super::{Repository, is_valid_branch_name};
use crate::lifecycle::{Refusal, Revision};

const FETCH_TIMEOUT: Duration = Duration::from_secs(10 * 60);

impl Repository {
    /// The local branch, or the remote's as it was last fetched.
    pub async fn tip_of(&self, remote: Option<&str>, branch: &str) -> Result<Option<Revision>> {
        if !is_valid_branch_name(branch) {
            return Ok(None);
        }
        self.git.find(&remote.map_or_else(|| branch_ref(branch), |remote| tracking_ref(remote, branch))).await
    }

    /// Where to push a branch whose base is on `base_remote`.
    pub async fn push_remote(&self, base_remote: &str) -> Result<String> {
        let remotes = self.git.remotes().await?;
        let fork = (base_remote == "upstream").then(|| "origin".to_owned());
        let mut wanted = self.git.config("remote.pushDefault").await?.into_iter().chain(fork);
        Ok(wanted.find(|remote| remotes.contains(remote)).unwrap_or_else(|| base_remote.to_owned()))
    }

    /// The tip that the remote's branch has now, or `None` if there is no such branch.
    pub async fn fetch_tip(&self, remote: &str, branch: &str) -> Result<Option<Revision>> {
        self.fetch_tip_from(remote, remote, branch).await
    }

    /// The same, from where pushes go, which need not be where fetches come from.
    pub(super) async fn fetch_pushed_tip(&self, remote: &str, branch: &str) -> Result<Option<Revision>> {
        let url = self.git.config(&format!("remote.{remote}.pushurl")).await?;
        self.fetch_tip_from(url.as_deref().unwrap_or(remote), remote, branch).await
    }

    async fn fetch_tip_from(&self, source: &str, remote: &str, branch: &str) -> Result<Option<Revision>> {
        ensure!(
            is_valid_branch_name(branch),
            Refusal::new(format!("`{branch}` is not a valid branch name.")).hint("Check its spelling.")
        );
        let _turn = Lock::Fetch.take(&self.repo).await?;
        let tracking = tracking_ref(remote, branch);
        let fetch = self.git.fetch(source, &format!("+{}:{tracking}", branch_ref(branch)));
        let fetched = fetch.timeout(FETCH_TIMEOUT).finish().await?;
        if fetched.messages.contains("couldn't find remote ref") {
            return Ok(None);
        }
        fetched.success()?;
        self.git.find(&tracking).await
    }
}

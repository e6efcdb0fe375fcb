//! Keeps the present under a name, before it is thrown away.

use anyhow::{Result, ensure};

use super::{Opened, Worktree, files};
use crate::lifecycle::{Oid, Position};

impl Worktree {
    /// Checkpoints, and points the ref `name` at a commit that holds the files and descends from HEAD.
    /// Whatever the ref held before stays reachable from it.
    pub async fn preserve(&self, name: &str) -> Result<Position> {
        ensure!(
            name.starts_with("refs/")
                && !name.starts_with("refs/heads/")
                && git2::Reference::is_valid_name(name),
            "`{name}` is no name for a ref of cogway's own."
        );
        let opened = self.open()?;
        let git = &opened.git;
        let now = opened.checkpoint().await?;
        opened.refuse_unsaved_content().await?;
        let earlier = git.find(name).await?;
        if let Some(earlier) = &earlier
            && earlier.tree == now.tree
            && git.contains(&earlier.commit, &now.head).await?
        {
            return Ok(now);
        }
        let commit = match earlier {
            Some(earlier) => {
                git.private_commit("Saved work", &now.tree, &[&now.head, &earlier.commit]).await?
            }
            None if git.revision(&now.head.0).await?.tree == now.tree => now.head.clone(),
            None => git.private_commit("Saved work", &now.tree, &[&now.head]).await?,
        };
        opened.set_own_ref(name, &commit).await?;
        Ok(now)
    }
}

impl Opened<'_> {
    /// For a ref that only this feature's one git job writes, so that a lock on it can only be stale.
    pub(super) async fn set_own_ref(&self, name: &str, commit: &Oid) -> Result<()> {
        files::delete(&self.place.repo.git_dir.join(format!("{name}.lock")))?;
        self.git.call(["update-ref", "-m", "cogway", name, &commit.0]).run().await
    }
}

//! Removes a worktree, once nothing would be lost with it.

use std::path::Path;

use anyhow::Result;

use super::nested::{has_unpushed, submodules};
use super::status::{Change, Status};
use super::{Opened, Worktree, entries, files};
use crate::git::command::Git;
use crate::lifecycle::Refusal;

impl Worktree {
    /// Checkpoints the worktree and deletes it. The branch and the checkpoints stay.
    pub async fn remove(&self) -> Result<()> {
        let path = &self.place.path;
        if self.is_intact().await? {
            let opened = self.open()?;
            opened.checkpoint().await?;
            opened.refuse_unsaved_content().await?;
        } else if !self.mark().try_exists()? {
            if !entries(path)?.is_empty() {
                return Err(Refusal::new(format!(
                    "{} is no longer a worktree of the repository, so its files cannot be saved.",
                    path.display()
                ))
                .hint("Take what you need from the folder, then delete it.")
                .into());
            }
            if !path.try_exists()? && self.registrations()?.is_empty() {
                return Ok(());
            }
        }
        self.discard().await?;
        files::delete(&self.mark())
    }
}

impl Opened<'_> {
    pub(super) async fn refuse_unsaved_content(&self) -> Result<()> {
        let excluded = self.excluded();
        let refuse = |path: &Path, what: &str| {
            Err(Refusal::new(format!(
                "{} {what}, which no checkpoint can hold.",
                self.place.path.join(path).display()
            ))
            .hint("Push that work, or move or delete it, then try again.")
            .into())
        };
        let status = Status::read(&self.git).await?;
        let mut changes = status.entries.iter().filter(|entry| !excluded.covers(&entry.path));
        if let Some(nested) = changes.find(|entry| entry.change == Change::NestedRepository) {
            return refuse(&nested.path, "is a nested git repository");
        }

        let mut pending = submodules(&self.git, Path::new("")).await?;
        while let Some(path) = pending.pop() {
            let folder = self.place.path.join(&path);
            if excluded.covers(&path) || entries(&folder)?.is_empty() {
                continue;
            }
            // A submodule that git checked out has a `.git` file instead.
            if folder.join(".git").is_dir() {
                return refuse(&path, "is a nested git repository");
            }
            if !folder.join(".git").exists() {
                return refuse(&path, "has files in the place of a submodule");
            }
            let git = Git::at(&folder, &self.repository.env);
            if Status::read(&git).await?.entries.iter().any(|entry| !excluded.covers(&path.join(&entry.path)))
            {
                return refuse(&path, "has uncommitted changes in a submodule");
            }
            // The reflog counts too: restoring the worktree leaves a submodule's commits on no branch.
            if has_unpushed(&git, &["HEAD", "--branches", "--reflog"]).await? {
                return refuse(&path, "has commits that are on no remote");
            }
            pending.extend(submodules(&git, &path).await?);
        }
        Ok(())
    }
}

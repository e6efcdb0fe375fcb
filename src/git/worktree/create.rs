//! Makes a worktree, or makes it again.

use std::fs;

use anyhow::{Context, Result};
use tokio::task::spawn_blocking;

use super::{Worktree, entries, files};
use crate::git::lock::Lock;
use crate::git::objects::branch_ref;
use crate::git::repository::{inner_path, refuse_if_gone};
use crate::lifecycle::Position;

impl Worktree {
    /// Puts the worktree at `at`, with the `copy` paths from the user's checkout. An intact one is left
    /// as it is.
    pub async fn create(&self, at: &Position, copy: &[String]) -> Result<()> {
        if self.is_intact().await? {
            return Ok(());
        }
        refuse_if_gone(&self.place.repo)?;
        let start = &self.moved_by_hand(at).await?.unwrap_or_else(|| at.clone());
        let copy = copy.iter().map(|path| inner_path(path)).collect::<Result<Vec<_>, _>>()?;
        let path = &self.place.path;
        if !self.mark().try_exists()? && path.symlink_metadata().is_ok() {
            if path.is_dir() && entries(path)?.is_empty() {
                files::delete(path)?;
            } else {
                files::move_aside(path, path)?;
            }
        }
        self.discard().await?;

        {
            let _turn = Lock::Worktrees.take(&self.place.repo).await?;
            // Run from the user's checkout, so that git copies its sparse patterns.
            let add =
                self.repository.git.call(["worktree", "add", "--quiet", "--detach", "--no-checkout", "--"]);
            add.arg(path).arg(&at.head.0).run().await?;
        }
        let opened = self.linked().context("Git did not link the new worktree to the repository.")?;
        opened.keep(at, None).await?;
        opened.attach(self.place.branch.as_deref(), start).await?;
        opened.check_out(start).await?;

        let (checkout, worktree) = (self.place.repo.checkout.clone(), path.clone());
        spawn_blocking(move || {
            copy.iter().filter(|path| checkout.join(path).symlink_metadata().is_ok()).try_for_each(|path| {
                let target = worktree.join(path);
                target.parent().map(fs::create_dir_all).transpose()?;
                files::copy(&checkout.join(path), &target)
            })
        })
        .await??;
        files::delete(&self.mark())?;
        // Last of all, so that a repeat after a kill still finds a person's commits new.
        if start != at {
            opened.keep(start, None).await?;
        }
        Ok(())
    }

    /// Where a person has taken the branch while it had no worktree. Their commits are then taken in like
    /// any edit by hand, unless that would displace uncommitted work.
    async fn moved_by_hand(&self, at: &Position) -> Result<Option<Position>> {
        let git = &self.repository.git;
        let Some(branch) = &self.place.branch else { return Ok(None) };
        let (tip, saved) =
            (git.find(&branch_ref(branch)).await?, git.find(&self.place.checkpoint_ref).await?);
        let Some((tip, saved)) = tip.zip(saved) else { return Ok(None) };
        let is_new = !git.contains(&saved.commit, &tip.commit).await?;
        let is_clean = git.revision(&at.head.0).await?.tree == at.tree;
        Ok((is_new && is_clean).then(|| Position::from(&tip)))
    }

    /// Marks the folder as worthless, then deletes it and our own registration. The mark stays.
    pub(super) async fn discard(&self) -> Result<()> {
        let mark = self.mark();
        if !mark.try_exists()? && !self.place.path.try_exists()? {
            self.rescue_submodules()?;
        }
        mark.parent().map(fs::create_dir_all).transpose()?;
        fs::write(&mark, "").with_context(|| format!("Cannot write {}", mark.display()))?;
        let path = self.place.path.clone();
        spawn_blocking(move || files::delete(&path)).await??;

        let _turn = Lock::Worktrees.take(&self.place.repo).await?;
        for git_dir in self.registrations()? {
            // One rename, so that git never finds half an entry.
            let trash = self.place.repo.git_dir.join("cogway/trash");
            files::delete(&trash)?;
            fs::rename(&git_dir, &trash).with_context(|| format!("Cannot remove {}", git_dir.display()))?;
            files::delete(&trash)?;
        }
        Ok(())
    }

    /// A lost worktree's submodules were never looked over, and may hold the only copy of a commit.
    fn rescue_submodules(&self) -> Result<()> {
        for git_dir in self.registrations()? {
            let modules = git_dir.join("modules");
            if modules.try_exists()? {
                let folder = self.place.repo.git_dir.join("cogway");
                fs::create_dir_all(&folder)?;
                files::move_aside(&modules, &folder.join("modules"))?;
            }
        }
        Ok(())
    }
}

//! The one change that cogway makes to a user's branch: a fast-forward.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::Repository;
use super::command::Git;
use super::lock::Lock;
use super::objects::branch_ref;
use super::worktree::entries;
use crate::lifecycle::{Oid, Refusal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Landing {
    Landed,
    /// The branch has commits that the feature lacks.
    BaseMoved,
}

impl Repository {
    /// Brings `branch` up to `commit`, with the files of any worktree that has it checked out.
    pub async fn fast_forward(&self, branch: &str, commit: &Oid) -> Result<Landing> {
        let _turn = Lock::Landing.take(&self.repo).await?;
        let name = branch_ref(branch);
        let tip = self.git.find(&name).await?.map(|tip| tip.commit);
        if let Some(tip) = &tip {
            if self.git.contains(tip, commit).await? {
                return Ok(Landing::Landed);
            }
            if !self.git.contains(commit, tip).await? {
                return Ok(Landing::BaseMoved);
            }
        }
        if self.is_being_rebased(&name)? {
            return Err(Refusal::new(format!("`{branch}` is in the middle of a rebase."))
                .hint("Finish or abort that rebase, then try again.")
                .into());
        }
        let Some(folder) = self.checkout_of(branch).await? else {
            self.git.swap_ref(&name, tip.as_ref(), commit).await?;
            return Ok(Landing::Landed);
        };

        let checkout = Git::at(&folder, &self.env);
        let merge = checkout.call(["merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash"]);
        let merged = merge.args(["--no-overwrite-ignore", &commit.0]).with_hooks().finish().await?;
        // The branch tells the truth even if a `post-merge` hook failed or hung.
        let now = self.git.revision(&name).await?.commit;
        if self.git.contains(&now, commit).await? {
            Ok(Landing::Landed)
        } else if Some(now) != tip {
            Ok(Landing::BaseMoved)
        } else {
            let error = merged.error();
            if error.is::<Refusal>() {
                return Err(error);
            }
            Err(Refusal::new(format!(
                "Cannot update `{branch}` in {}. {}",
                folder.display(),
                merged.messages
            ))
            .hint("Commit, stash or move what is in the way there, then try again.")
            .into())
        }
    }

    /// The worktree that has `branch` checked out.
    pub(super) async fn checkout_of(&self, branch: &str) -> Result<Option<PathBuf>> {
        let _turn = Lock::Worktrees.take(&self.repo).await?;
        let name = branch_ref(branch);
        // Git misplaces a checkout whose git directory is elsewhere, as a submodule's is.
        if self.repo.checkout.join(".git").exists()
            && self.git.call(["symbolic-ref", "--quiet", "HEAD"]).optional().await?.as_ref() == Some(&name)
        {
            return Ok(Some(self.repo.checkout.clone()));
        }
        let folder = self.git.call(["for-each-ref", "--format=%(worktreepath)", &name]).path().await?;
        Ok((folder.is_absolute() && folder.join(".git").exists()).then_some(folder))
    }

    /// A worktree is detached while it rebases, yet fails at the end if its branch has moved.
    fn is_being_rebased(&self, name: &str) -> Result<bool> {
        let mut git_dirs = entries(&self.repo.git_dir.join("worktrees"))?;
        git_dirs.push(self.repo.git_dir.clone());
        Ok(git_dirs
            .iter()
            .flat_map(|git_dir| {
                ["rebase-merge/head-name", "rebase-apply/head-name"].map(|file| git_dir.join(file))
            })
            .any(|file| fs::read_to_string(file).is_ok_and(|rebased| rebased.trim_end() == name)))
    }
}

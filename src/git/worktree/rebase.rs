//! Moves a feature's commits onto a branch that has gone ahead.

use anyhow::{Result, ensure};

use super::commit::SIGNING_TIMEOUT;
use super::status::{Change, Status};
use super::{Opened, Worktree};
use crate::git::command::Finished;
use crate::git::failure::signing_timed_out;
use crate::git::objects::branch_ref;
use crate::lifecycle::{Oid, Position, Refusal, Revision};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rebasing {
    Done {
        base: Revision,
        head: Revision,
    },
    /// These paths conflict. The worktree is back where it started.
    Conflicts(Vec<String>),
}

impl Worktree {
    /// Replays what `from` has beyond `old_base` on the tip of the local branch `onto_branch`.
    pub async fn rebase(&self, from: &Position, old_base: &Oid, onto_branch: &str) -> Result<Rebasing> {
        let opened = self.open()?;
        let git = &opened.git;
        opened.restore(from).await?;
        let head = git.revision(&from.head.0).await?;
        ensure!(
            head.tree == from.tree,
            Refusal::new("The feature's worktree has uncommitted changes, so it cannot be rebased.")
                .hint("Commit or discard them there, then try again.")
        );
        let base = git.find(&branch_ref(onto_branch)).await?.ok_or_else(|| {
            Refusal::new(format!("There is no local branch `{onto_branch}` to rebase onto."))
                .hint("Create that branch again, then try again.")
        })?;
        if git.contains(old_base, &base.commit).await? {
            return Ok(Rebasing::Done { base: git.revision(&old_base.0).await?, head });
        }

        opened.keep(from, None).await?;
        opened.stage(from).await?;
        let (finished, signs) = opened.replay(old_base, &base.commit).await?;
        if finished.passed() {
            opened.update_submodules().await?;
            let head = git.revision(&opened.checkpoint().await?.head.0).await?;
            return Ok(Rebasing::Done { base, head });
        }

        let entries = Status::read(git).await?.entries;
        let conflicts = entries.iter().filter(|entry| entry.change == Change::Conflicted);
        let conflicts: Vec<_> = conflicts.map(|entry| entry.path.to_string_lossy().into_owned()).collect();
        opened.restore(from).await?;
        if !conflicts.is_empty() {
            Ok(Rebasing::Conflicts(conflicts))
        } else if signs && finished.timed_out() {
            Err(signing_timed_out().into())
        } else {
            Err(finished.error())
        }
    }
}

impl Opened<'_> {
    /// Also says whether the new commits were to be signed.
    async fn replay(&self, old_base: &Oid, onto: &Oid) -> Result<(Finished, bool)> {
        let mut rebase = self
            .git
            .call(["rebase", "--quiet", "--merge", "--no-autostash", "--no-autosquash", "--no-fork-point"])
            .args(["--onto", &onto.0, &old_base.0])
            // As settings rather than options, these are also understood by a git that lacks the features.
            .setting("rebase.updateRefs=false")
            .setting("rebase.rebaseMerges=false")
            .setting("rerere.enabled=false")
            .setting("commit.cleanup=verbatim")
            .with_identity();
        let signs = self.git.signs_commits().await?;
        if signs {
            rebase = rebase.timeout(SIGNING_TIMEOUT * 4);
        }
        Ok((rebase.finish().await?, signs))
    }
}

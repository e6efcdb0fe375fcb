//! Makes a task's one commit, with the user's identity, hooks and signing.

use std::time::Duration;

use anyhow::Result;

use super::status::Status;
use super::{Opened, Worktree};
use crate::git::command::Call;
use crate::git::failure::signing_timed_out;
use crate::lifecycle::{Commit, Oid, Position, Revision};

/// Time enough to touch a hardware key.
pub const SIGNING_TIMEOUT: Duration = Duration::from_secs(30);
/// A hook that rewrites files gets one more round, in which to accept its own work.
const ROUNDS: usize = 2;
const COMMIT_HOOKS: [&str; 4] = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Committing {
    Made(Commit),
    /// A hook said no, or the commit would lack some of the work. HEAD is at the parent, and the work is
    /// staged and checkpointed.
    Rejected {
        output: String,
    },
}

impl Worktree {
    /// Folds the files, and any commits made since `parent`, into one commit that equals the worktree.
    pub async fn commit(
        &self,
        parent: &Revision,
        message: &str,
        hook_timeout: Duration,
    ) -> Result<Committing> {
        let opened = self.open()?;
        let status = Status::read(&opened.git).await?;
        let mut work = opened.position(&status).await?;
        opened.save(&status, &work).await?;
        opened.stage_on(parent, &work).await?;
        let left_out = opened.left_out_of_commit(&parent.commit, status).await?;
        if !left_out.is_empty() {
            opened.checkpoint().await?;
            return Ok(Committing::Rejected { output: left_out.join("\n") });
        }
        work.head = parent.commit.clone();

        let mut rejection = None;
        for round in 0..ROUNDS {
            if work.tree == parent.tree {
                break;
            }
            if round > 0 {
                opened.stage_on(parent, &work).await?;
            }
            rejection = opened.try_commit(&work.tree, message, hook_timeout).await?;
            let offered = std::mem::replace(&mut work, opened.checkpoint().await?);
            let head = opened.git.revision(&work.head.0).await?;
            match rejection {
                None if head.tree == work.tree && head.tree != parent.tree => {
                    let changed = opened.git.changed(&parent.tree, &head.tree).await?;
                    return Ok(Committing::Made(Commit { revision: head, changed }));
                }
                Some(_) if work.tree == offered.tree => break,
                _ => {}
            }
        }

        opened.stage_on(parent, &work).await?;
        opened.keep(&Position { head: parent.commit.clone(), tree: work.tree.clone() }, None).await?;
        if work.tree == parent.tree {
            return Ok(Committing::Made(Commit { revision: parent.clone(), changed: Vec::new() }));
        }
        let output = rejection.unwrap_or_else(|| {
            "The commit hooks change files, or stage files that must stay untracked, every time they run. \
             No commit can equal the worktree until those files settle or are ignored."
                .to_owned()
        });
        Ok(Committing::Rejected { output })
    }
}

impl Opened<'_> {
    async fn stage_on(&self, parent: &Revision, work: &Position) -> Result<()> {
        self.stage(work).await?;
        if work.head != parent.commit {
            self.git.swap_ref("HEAD", Some(&work.head), &parent.commit).await?;
        }
        Ok(())
    }

    /// Commits the index. Gives the hooks' output if they reject it.
    async fn try_commit(&self, tree: &Oid, message: &str, hook_timeout: Duration) -> Result<Option<String>> {
        let only_signs =
            self.may_set("gpgsign") && self.git.signs_commits().await? && !self.has_commit_hooks().await?;
        let signing_timeout = SIGNING_TIMEOUT.min(hook_timeout);
        let finished = self
            .git
            .call(["commit", "--quiet", "--allow-empty", "--cleanup=verbatim", "--file=-"])
            .input(format!("{}\n", message.trim_end_matches('\n').replace('\0', "")))
            .with_identity()
            .with_hooks()
            .timeout(if only_signs { signing_timeout } else { hook_timeout })
            .finish()
            .await?;

        if finished.timed_out() {
            if only_signs {
                return Err(signing_timed_out().into());
            }
            if self.git.signs_commits().await? {
                // Either may have hung, and an agent can mend only a hook.
                let probe = self.git.call(["commit-tree", "-m", "Signing test", &tree.0]).with_identity();
                sign_within(probe, signing_timeout).await?;
            }
            let seconds = hook_timeout.as_secs();
            return Ok(Some(format!("{}\nThe commit hooks timed out after {seconds} s.", finished.messages)));
        }
        // Git exits with 1 when a hook says no, and with 128 for troubles of its own.
        match finished.code() {
            Some(0) => Ok(None),
            Some(1) if finished.messages.is_empty() => {
                Ok(Some("A commit hook failed without a word.".to_owned()))
            }
            Some(1) => Ok(Some(finished.messages)),
            _ => Err(finished.error()),
        }
    }

    async fn has_commit_hooks(&self) -> Result<bool> {
        let folder = self.git.call(["rev-parse", "--git-path", "hooks"]).with_hooks().path().await?;
        let folder = self.place.path.join(folder);
        Ok(COMMIT_HOOKS.iter().any(|hook| folder.join(hook).exists())
            || self.git.call(["config", "--get-regexp", r"^hook\..*\.command$"]).optional().await?.is_some())
    }
}

/// Runs a `commit-tree` call with signing, and gives the commit.
pub async fn sign(commit_tree: Call<'_>) -> Result<String> {
    sign_within(commit_tree, SIGNING_TIMEOUT).await
}

async fn sign_within(commit_tree: Call<'_>, timeout: Duration) -> Result<String> {
    let finished = commit_tree.arg("--gpg-sign").timeout(timeout).finish().await?;
    if finished.timed_out() {
        return Err(signing_timed_out().into());
    }
    finished.success()?.text()
}

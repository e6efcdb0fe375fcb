//! The git and forge steps. Each looks before it acts, so repeating one is harmless.
//!
//! Only a commit can be stopped half way, since hooks can take long. The rest are short, and a person
//! who pauses still wants to know that the pull request was opened.

use anyhow::{Context, Result, bail};

use super::Job;
use crate::forge::{Forge, NewPullRequest};
use crate::git::{Committing, Landing, Rebasing, Repository};
use crate::lifecycle::{Ending, Oid, Publication, Refusal, Revision};

impl Job {
    pub async fn prepare(&self, copy: &[String]) -> Result<Ending> {
        self.worktree().create(&self.spec.position, copy).await?;
        Ok(Ending::Done)
    }

    pub async fn branch(&self, wanted: &str) -> Result<Ending> {
        Ok(Ending::Branched { branch: self.worktree().create_branch(wanted).await? })
    }

    pub async fn commit(&mut self, parent: &Revision, base: &Oid, message: &str) -> Result<Ending> {
        let worktree = self.worktree();
        let committing = tokio::select! {
            committing = worktree.commit(parent, message, self.spec.limits.check_timeout.unsigned_abs()) => committing?,
            stopped = self.inbound.stopped() => return stopped.map(|()| Ending::Stopped),
        };
        Ok(match committing {
            Committing::Made(commit) => {
                let total = self.repository().stat(base, &commit.revision.commit).await?;
                Ending::Committed { commit, total }
            }
            Committing::Rejected { output } => Ending::HookRejected { output },
        })
    }

    pub async fn publish(
        &mut self,
        remote: Option<String>,
        base_branch: Option<String>,
        title: String,
        body: String,
    ) -> Result<Ending> {
        let Some(remote) = remote else { return Ok(Ending::Published { publication: Publication::Local }) };
        let head = self.spec.place.branch.clone().context("The feature has no branch to push")?;
        self.worktree().push(&remote, &head, &self.spec.position.head).await?;
        self.reporter.notice(format!("Pushed {head} to {remote}."));
        let forge = Forge::detect(&self.repository().remote_urls(&remote).await?, &self.env);
        let publication = match forge.zip(base_branch) {
            Some((forge, base)) => {
                forge.open_pull_request(&NewPullRequest { head, base, title, body }).await?
            }
            None => Publication::Remote { remote },
        };
        Ok(Ending::Published { publication })
    }

    pub async fn rebase(&self, old_base: &Oid, onto: &str) -> Result<Ending> {
        match self.worktree().rebase(&self.spec.position, old_base, onto).await? {
            Rebasing::Done { base, head } => Ok(Ending::Rebased { base, head }),
            Rebasing::Conflicts(paths) => {
                let branch = self.spec.place.branch.as_deref().unwrap_or("its branch");
                bail!(
                    Refusal::new(format!(
                        "The feature conflicts with what {onto} has gained.\n{}",
                        paths.join("\n")
                    ))
                    .hint(format!(
                        "Nothing was changed. Run `git merge {branch}` on {onto} yourself, and retry."
                    ))
                )
            }
        }
    }

    pub async fn merge(&self, into: &str) -> Result<Ending> {
        Ok(match self.repository().fast_forward(into, &self.spec.position.head).await? {
            Landing::Landed => Ending::Done,
            Landing::BaseMoved => Ending::BaseMoved,
        })
    }

    pub fn repository(&self) -> Repository {
        Repository::open(&self.spec.place.repo, &self.env)
    }
}

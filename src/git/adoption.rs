//! Reads a branch that was made without cogway.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::Repository;
use super::history::Logged;
use crate::lifecycle::{DiffStat, Oid, Refusal, Revision};

const MAX_MESSAGES: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Adoption {
    /// Without a remote's prefix.
    pub branch: String,
    pub head: Revision,
    /// Where it parts from the base branch.
    pub base: Revision,
    /// The remote's tip of it, which `head` always holds.
    pub pushed: Option<Oid>,
    pub changed: Vec<String>,
    pub stat: DiffStat,
    /// Those of the latest commits, oldest first.
    pub messages: Vec<String>,
}

impl Repository {
    /// The local branch, or else the remote's; the reverse with `prefer_remote`. `REMOTE/BRANCH` is understood.
    pub async fn adopt(
        &self,
        branch: &str,
        remote: Option<&str>,
        prefer_remote: bool,
        base_tip: &Oid,
    ) -> Result<Adoption> {
        let local = self.tip_of(None, branch).await?;
        let (remote, branch) = match branch.split_once('/') {
            Some((prefix, rest))
                if local.is_none() && self.git.remotes().await?.iter().any(|it| it == prefix) =>
            {
                (Some(prefix), rest)
            }
            _ => (remote, branch),
        };
        let pushed = match remote {
            None => None,
            Some(remote) => match self.fetch_pushed_tip(remote, branch).await {
                Err(error) if local.is_some() && !prefer_remote => {
                    tracing::warn!(%error, "going by what was last fetched");
                    self.tip_of(Some(remote), branch).await?
                }
                fetched => fetched?,
            },
        };
        let head = if prefer_remote { pushed.clone().or(local) } else { local.or(pushed.clone()) };
        let head = head.ok_or_else(|| {
            Refusal::new(format!("There is no branch named `{branch}`."))
                .hint("`git branch --all` lists the branches.")
        })?;
        let pushed = pushed.map(|pushed| pushed.commit);
        // A later push holds a lease on that tip, and so would drop what `head` lacks.
        if let Some((remote, pushed)) = remote.zip(pushed.as_ref()) {
            ensure!(
                self.git.contains(&head.commit, pushed).await?,
                Refusal::new(format!("`{remote}/{branch}` has commits that your `{branch}` lacks."))
                    .hint(format!("Pull or push so that they agree, or adopt `{remote}/{branch}`."))
            );
        }

        let base = self.git.merge_base(&head.commit, base_tip).await?.ok_or_else(|| {
            Refusal::new(format!("`{branch}` shares no history with the base."))
                .hint("Name another base. In a shallow clone, run `git fetch --unshallow` first.")
        })?;
        ensure!(
            base != head.commit,
            Refusal::new(format!("`{branch}` has no commits beyond the base."))
                .hint("Commit the work to that branch, or name another base.")
        );
        let log =
            self.git.log().args(["--no-merges", "--topo-order", &format!("--max-count={MAX_MESSAGES}")]);
        let log = log.args([&format!("{base_tip}..{}", head.commit), "--"]).logged().await?;
        Ok(Adoption {
            branch: branch.to_owned(),
            changed: self.changed(&base, &head.commit).await?,
            stat: self.stat(&base, &head.commit).await?,
            messages: log.iter().rev().map(Logged::summary).collect(),
            base: self.git.revision(&base.0).await?,
            head,
            pushed,
        })
    }
}

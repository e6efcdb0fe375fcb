//! Pull requests and issues on GitHub, GitLab, Gitea and Forgejo, behind one interface.
//!
//! Every call looks before it acts, so it may be repeated after a kill at any point. An error that only a
//! person can mend holds a [`Refusal`](crate::lifecycle::Refusal); one that holds [`Throttled`] says how
//! long to wait; any other is worth another try.

mod address;
mod backend;
mod body;
mod following;
mod gitea;
mod github;
mod gitlab;
mod merging;
mod neutralize;
mod publishing;
mod reference;
mod rest;
mod site;
#[cfg(test)]
mod tests;
mod transport;

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
pub use neutralize::neutralize;
pub use reference::is_pull_reference;
pub use transport::{Answer, exchange};

use self::backend::Backend;
use self::gitea::Gitea;
use self::github::GitHub;
use self::gitlab::GitLab;
use self::site::Project;
use crate::config::{ForgeKind, UserSettings};
use crate::git::Repository;
pub use crate::job::Proposal;
use crate::lifecycle::{MergeMethod, Oid, Publication, PullStanding, PullState, Remark};
use crate::process::Environment;

/// Not `Debug`, so that a token cannot find its way into a log.
#[derive(Clone)]
pub struct Forge(Project);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FoundPull {
    pub number: u64,
    pub url: String,
    pub title: String,
    pub body: String,
    pub standing: PullStanding,
    pub head_branch: String,
    pub base_branch: String,
    /// Whether its branch is in the repository that we push to.
    pub head_is_ours: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Issue {
    /// `#12`, or `owner/repo#12` for another repository's.
    pub reference: String,
    pub url: String,
    pub title: String,
    pub body: String,
    pub remarks: Vec<Remark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merged {
    Done,
    /// It conflicts with its base, or the forge wants it brought up to date.
    Behind,
    /// The branch is at another commit than the one to merge.
    HeadMoved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("The forge's rate limit is reached{}", until.map(|at| format!(", until {at:.0}")).unwrap_or_default())]
pub struct Throttled {
    pub until: Option<Timestamp>,
}

impl Throttled {
    /// How long to leave the forge alone. Its clock may be off, so its word is taken only within bounds.
    pub fn rest(&self) -> Duration {
        let stated =
            self.until.map(|until| until.duration_since(Timestamp::now()).try_into().unwrap_or_default());
        stated.unwrap_or(Duration::from_mins(2)).clamp(Duration::from_secs(5), Duration::from_hours(1))
    }
}

/// Evaluates `$call` with `$backend` as the forge's own.
macro_rules! with_backend {
    ($forge:expr, $backend:ident => $call:expr) => {
        match $forge.0.site.kind {
            ForgeKind::GitHub => {
                let $backend = &GitHub(&$forge.0);
                $call
            }
            ForgeKind::GitLab => {
                let $backend = &GitLab(&$forge.0);
                $call
            }
            ForgeKind::Gitea | ForgeKind::Forgejo => {
                let $backend = &Gitea(&$forge.0);
                $call
            }
        }
    };
}

impl Forge {
    /// The forge on which a branch pushed to `push_remote` can be proposed to `base_remote`. It asks
    /// nothing of the network.
    pub async fn of(
        repository: &Repository,
        base_remote: &str,
        push_remote: &str,
        user: &UserSettings,
        env: &Environment,
    ) -> Result<Option<Self>> {
        // One remote may fetch from a repository and push to its fork.
        let mut base = repository.remote_urls(base_remote).await?;
        base.reverse();
        let push = repository.remote_urls(push_remote).await?;
        Ok(Project::between(&base, &push, user.forges(), &user.job_environment(env)).map(Self))
    }

    /// Says where pull requests would be opened, once the forge has shown that it can be reached.
    pub async fn describe_access(&self) -> Result<String> {
        with_backend!(self, backend => backend.find_open("cogway").await)?;
        Ok(format!("pull requests go to {}/{}", self.0.site.location(), self.0.base))
    }

    /// Opens the pull request, or renews the evidence and the base of the one that there is. One that is
    /// known by number and is no longer open is left as it is.
    pub async fn publish(&self, pull: &Proposal) -> Result<Publication> {
        with_backend!(self, backend => publishing::publish(backend, pull).await)
    }

    /// `known` is the last answer, whose logs are not fetched again. A discussion that the forge cannot
    /// resolve counts as resolved while cogway has the last word in it.
    pub async fn observe(&self, number: u64, known: Option<&PullState>) -> Result<PullState> {
        with_backend!(self, backend => following::observe(backend, number, known).await)
    }

    /// Answers a discussion, once for each `key`, and resolves it. One that was deleted needs no answer.
    pub async fn reply(&self, number: u64, discussion: &str, key: &str, text: &str) -> Result<()> {
        with_backend!(self, backend => following::reply(backend, number, discussion, key, text).await)
    }

    /// Merges the pull request, provided that it is at `head`.
    pub async fn merge(&self, number: u64, head: &Oid, method: Option<MergeMethod>) -> Result<Merged> {
        with_backend!(self, backend => merging::merge(backend, number, head, method).await)
    }

    /// Takes `12`, `#12`, `!12` or an address.
    pub async fn find_pull(&self, reference: &str) -> Result<FoundPull> {
        let number = reference::pull_number(reference, &self.0)?;
        Ok(with_backend!(self, backend => backend.pull(number).await)?.found)
    }

    /// Takes `12`, `#12`, `owner/repo#12` or an address on the same host.
    pub async fn issue(&self, reference: &str) -> Result<Issue> {
        let id = reference::issue_id(reference, &self.0)?;
        with_backend!(self, backend => backend.issue(&id).await)
    }
}

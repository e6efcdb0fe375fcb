//! Chooses the commit that a feature starts from.

use anyhow::Result;

use super::command::{BEST_EFFORT_TIMEOUT, Call, Git};
use super::lock::Lock;
use super::objects::{branch_ref, tracking_ref};
use super::{Repository, is_valid_branch_name};
use crate::config::REPOSITORY_FILE;
use crate::lifecycle::{Base, Refusal, Revision};

/// Tried when a remote cannot say which branch is its default.
const USUAL_DEFAULTS: [&str; 3] = ["main", "master", "trunk"];

impl Repository {
    /// The base for `requested`, a branch or any commit, or else for the default branch. It comes with
    /// warnings for the user.
    pub async fn choose_base(&self, requested: Option<&str>) -> Result<(Base, Vec<String>)> {
        let mut warnings = Vec::new();
        let base = match requested {
            Some(name) => self.requested_base(name, &mut warnings).await?,
            None => self.default_base(&mut warnings).await?,
        };
        let status = self.git.call(["status", "--porcelain", "-z", "--untracked-files=normal"]);
        // Settings are read from the checkout, committed or not.
        let status = status.args(["--", &format!(":(exclude,top){REPOSITORY_FILE}")]);
        if !status.bytes().await?.is_empty() {
            warnings
                .push("Your checkout has uncommitted changes, which the feature will not see.".to_owned());
        }
        if self.lacks_lfs_filter(&base.revision).await? {
            warnings.push(
                "This repository uses Git LFS, but git-lfs is not set up: the feature will see pointer files."
                    .to_owned(),
            );
        }
        Ok((base, warnings))
    }

    /// The local branch that has a default branch's usual name.
    pub async fn usual_default(&self) -> Result<Option<&'static str>> {
        for branch in USUAL_DEFAULTS {
            if self.git.find(&branch_ref(branch)).await?.is_some() {
                return Ok(Some(branch));
            }
        }
        Ok(None)
    }

    async fn default_base(&self, warnings: &mut Vec<String>) -> Result<Base> {
        if let Some(base) = self.upstream_base(warnings).await? {
            return Ok(base);
        }
        let current = self.git.symbolic_target("HEAD", "refs/heads/").await?;
        let remote = self.git.main_remote().await?;
        let mut unreachable = None;
        let default = match &remote {
            Some(remote) => self.default_branch(remote, &mut unreachable).await?,
            None => None,
        };
        let branch = default.or(current);
        let revision = match (&branch, &remote) {
            (Some(branch), Some(remote)) => self.newest(branch, remote, unreachable, warnings).await?,
            _ => self.git.find("HEAD").await?,
        };
        let revision = revision.ok_or_else(|| {
            Refusal::new("This repository has no commits yet.")
                .hint("Make a first commit, or let `cogway new --init` make an empty one.")
        })?;
        Ok(Base { branch, revision, remote })
    }

    /// In a fork, work is meant for `upstream`, unless `gh repo set-default` chose `origin`.
    async fn upstream_base(&self, warnings: &mut Vec<String>) -> Result<Option<Base>> {
        let remotes = self.git.remotes().await?;
        let is_fork = ["origin", "upstream"].iter().all(|name| remotes.iter().any(|remote| remote == name));
        if !is_fork || self.git.config("remote.origin.gh-resolved").await?.as_deref() == Some("base") {
            return Ok(None);
        }
        let mut unreachable = None;
        let Some(branch) = self.default_branch("upstream", &mut unreachable).await? else {
            warnings.extend(unreachable);
            return Ok(None);
        };
        let Some(revision) = self.newest(&branch, "upstream", unreachable, warnings).await? else {
            return Ok(None);
        };
        warnings.push(format!(
            "This looks like a fork, so the feature is meant for `upstream/{branch}`. To keep one in the fork, \
             start it with `--base origin/{branch}`."
        ));
        Ok(Some(Base { branch: Some(branch), revision, remote: Some("upstream".to_owned()) }))
    }

    async fn requested_base(&self, name: &str, warnings: &mut Vec<String>) -> Result<Base> {
        if is_valid_branch_name(name) {
            let local = self.git.find(&branch_ref(name)).await?;
            let remotes = self.git.remotes().await?;
            if local.is_none()
                && let Some((remote, branch)) = name.split_once('/')
                && remotes.iter().any(|known| known == remote)
            {
                let unreachable = self.fetch(remote, branch).await?;
                warnings.extend(unreachable);
                if let Some(revision) = self.git.find(&tracking_ref(remote, branch)).await? {
                    return Ok(Base {
                        branch: Some(branch.to_owned()),
                        revision,
                        remote: Some(remote.to_owned()),
                    });
                }
            }
            let upstream = self.git.config(&format!("branch.{name}.remote")).await?;
            let remote =
                upstream.filter(|remote| remotes.contains(remote)).or(self.git.main_remote().await?);
            let revision = match &remote {
                Some(remote) => self.newest(name, remote, None, warnings).await?,
                None => local,
            };
            if let Some(revision) = revision {
                return Ok(Base { branch: Some(name.to_owned()), revision, remote });
            }
        }
        let revision = self.git.find_with_program(name).await?.ok_or_else(|| {
            Refusal::new(format!("There is no branch or commit named `{name}`."))
                .hint("`git branch --all` lists the branches.")
        })?;
        Ok(Base { branch: None, revision, remote: self.git.main_remote().await? })
    }

    /// Leaves a warning in `unreachable` if the remote had to be asked and did not answer.
    async fn default_branch(&self, remote: &str, unreachable: &mut Option<String>) -> Result<Option<String>> {
        let head = tracking_ref(remote, "HEAD");
        if let Some(branch) = self.git.symbolic_target(&head, &tracking_ref(remote, "")).await?
            && self.git.find(&tracking_ref(remote, &branch)).await?.is_some()
        {
            return Ok(Some(branch));
        }
        let ask = self.git.call(["ls-remote", "--symref", "--", remote, "HEAD"]);
        let answer = ask.timeout(BEST_EFFORT_TIMEOUT).finish().await?;
        if !answer.passed() {
            *unreachable = Some(fetch_warning(remote, &answer.messages));
        }
        let listing = answer.text()?;
        let named =
            listing.lines().find_map(|line| line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD"));
        if let Some(branch) = named.filter(|branch| is_valid_branch_name(branch)) {
            return Ok(Some(branch.to_owned()));
        }
        for branch in USUAL_DEFAULTS {
            if self.git.find(&tracking_ref(remote, branch)).await?.is_some() {
                return Ok(Some(branch.to_owned()));
            }
        }
        Ok(None)
    }

    /// The remote's branch, or the local one when that is ahead or alone.
    async fn newest(
        &self,
        branch: &str,
        remote: &str,
        unreachable: Option<String>,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Revision>> {
        warnings.extend(match unreachable {
            None => self.fetch(remote, branch).await?,
            known => known,
        });
        let local = self.git.find(&branch_ref(branch)).await?;
        let upstream = self.git.find(&tracking_ref(remote, branch)).await?;
        let (local, upstream) = match (local, upstream) {
            (Some(local), Some(upstream)) if local != upstream => (local, upstream),
            (local, upstream) => return Ok(local.or(upstream)),
        };
        let theirs = format!("`{remote}/{branch}`");
        if self.git.contains(&local.commit, &upstream.commit).await? {
            warnings.push(format!(
                "`{branch}` is ahead of {theirs}: the feature includes your unpushed commits, and publishing it \
                 pushes them."
            ));
            return Ok(Some(local));
        }
        let behind = self.git.contains(&upstream.commit, &local.commit).await?;
        let relation = if behind { "is behind" } else { "has diverged from" };
        warnings.push(format!("`{branch}` {relation} {theirs}: the feature starts from {theirs}."));
        Ok(Some(upstream))
    }

    /// Updates one remote-tracking branch. Gives a warning if the remote did not answer.
    async fn fetch(&self, remote: &str, branch: &str) -> Result<Option<String>> {
        let _turn = Lock::Fetch.take(&self.repo).await?;
        let refspec = format!("+{}:{}", branch_ref(branch), tracking_ref(remote, branch));
        let fetched = self.git.fetch(remote, &refspec).timeout(BEST_EFFORT_TIMEOUT).finish().await?;
        let answered = fetched.passed() || fetched.messages.contains("couldn't find remote ref");
        Ok((!answered).then(|| fetch_warning(remote, &fetched.messages)))
    }

    async fn lacks_lfs_filter(&self, base: &Revision) -> Result<bool> {
        let search = self.git.call(["grep", "--quiet", "-E", "^[^#]*filter=lfs", &base.tree.0]);
        Ok(search.paths([".gitattributes"]).finish().await?.passed()
            && self.git.call(["config", "--get-regexp", r"^filter\.lfs\."]).optional().await?.is_none())
    }
}

impl Git {
    /// Fetches what `refspec` names and changes nothing else, not even `FETCH_HEAD`.
    pub fn fetch(&self, remote: &str, refspec: &str) -> Call<'_> {
        self.call(["fetch", "--quiet", "--no-write-fetch-head", "--no-tags", "--no-prune", "--refmap="])
            .args(["--no-recurse-submodules", "--", remote, refspec])
    }

    /// `origin`, or else the first remote.
    pub async fn main_remote(&self) -> Result<Option<String>> {
        Ok(self.remotes().await?.into_iter().min_by_key(|remote| remote != "origin"))
    }

    pub async fn remotes(&self) -> Result<Vec<String>> {
        Ok(self.call(["remote"]).text().await?.lines().map(str::to_owned).collect())
    }

    async fn symbolic_target(&self, name: &str, prefix: &str) -> Result<Option<String>> {
        let target = self.call(["symbolic-ref", "--quiet", name]).optional().await?;
        Ok(target.and_then(|target| target.strip_prefix(prefix).map(str::to_owned)))
    }
}

fn fetch_warning(remote: &str, messages: &str) -> String {
    let why = messages.lines().next().unwrap_or("no answer in time");
    format!("Could not fetch from `{remote}` ({why}), so the base may be out of date.")
}

//! The feature's branch: naming it, and keeping HEAD on it.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};

use super::status::Status;
use super::{Opened, Worktree, real_path};
use crate::git::command::BEST_EFFORT_TIMEOUT;
use crate::git::is_valid_branch_name;
use crate::git::objects::branch_ref;
use crate::lifecycle::{Position, Refusal};

const NAMES_TRIED: u32 = 1000;

impl Worktree {
    /// Puts HEAD on a new branch named `wanted`, or something like it when that is taken.
    pub async fn create_branch(&self, wanted: &str) -> Result<String> {
        ensure!(
            is_valid_branch_name(wanted),
            Refusal::new(format!("`{wanted}` is not a valid branch name."))
                .hint("Change the `branch` setting.")
        );
        let opened = self.open()?;
        let position = opened.position(&Status::read(&opened.git).await?).await?;
        let branch = opened.claim_branch(wanted, &position).await?;
        opened.attach(Some(&branch), &position).await?;
        Ok(branch)
    }
}

impl Opened<'_> {
    pub(super) fn is_attached(&self, status: &Status) -> bool {
        status.branch == self.place.branch && status.head.is_some()
    }

    /// Points HEAD at `position`'s head, through `branch` if there is one. No other branch moves.
    pub(super) async fn attach(&self, branch: Option<&str>, position: &Position) -> Result<()> {
        let Some(branch) = branch else {
            return self.git.call(["update-ref", "--no-deref", "HEAD", &position.head.0]).run().await;
        };
        if let Some(folder) = self.repository.checkout_of(branch).await?
            && real_path(&folder) != real_path(&self.place.path)
        {
            return Err(Refusal::new(format!("`{branch}` is checked out in {}.", folder.display()))
                .hint("Switch to another branch there, so that the feature's worktree can have this one.")
                .into());
        }
        let name = branch_ref(branch);
        let tip = self.git.find(&name).await?.map(|tip| tip.commit);
        if tip.as_ref() != Some(&position.head) {
            self.keep(position, tip.as_ref()).await?;
            self.git.swap_ref(&name, tip.as_ref(), &position.head).await?;
        }
        self.git.call(["symbolic-ref", "HEAD", &name]).run().await
    }

    /// A branch is born with our signature in its reflog, by which a repeat knows it for its own.
    async fn claim_branch(&self, wanted: &str, position: &Position) -> Result<String> {
        let signature =
            format!("cogway: created for {} at {}", self.place.checkpoint_ref, self.place.path.display());
        let refs = self.git.call(["for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"]);
        let refs = refs.text().await?;
        let local: HashSet<_> = refs.lines().filter_map(|name| name.strip_prefix("refs/heads/")).collect();
        for name in candidates(wanted) {
            if local.contains(name.as_str()) && self.is_signed(&name, &signature).await? {
                return Ok(name);
            }
        }

        let tracked =
            refs.lines().filter_map(|name| Some(name.strip_prefix("refs/remotes/")?.split_once('/')?.1));
        let mut taken: Vec<_> = local.into_iter().chain(tracked).map(str::to_owned).collect();
        taken.extend(self.remote_branches().await?);
        let is_locked =
            |name: &str| self.place.repo.git_dir.join(format!("{}.lock", branch_ref(name))).exists();
        let name = candidates(wanted)
            .find(|name| !is_locked(name) && !taken.iter().any(|other| clash(name, other)))
            .with_context(|| format!("No branch name like `{wanted}` is free."))?;
        let create = self.git.call(["update-ref", "--create-reflog", "-m", &signature, &branch_ref(&name)]);
        create.args([&position.head.0, ""]).run().await?;
        Ok(name)
    }

    async fn is_signed(&self, branch: &str, signature: &str) -> Result<bool> {
        let log = self.git.call(["log", "--walk-reflogs", "--no-show-signature", "--format=%gs"]);
        let log = log.args([&branch_ref(branch), "--"]).text().await?;
        // Git squeezes the white space in a reflog.
        Ok(log.lines().any(|line| line.split_whitespace().eq(signature.split_whitespace())))
    }

    /// None if the remote does not answer: a push never forces, so a clash would only be refused later.
    async fn remote_branches(&self) -> Result<Vec<String>> {
        let git = &self.repository.git;
        let Some(remote) = git.main_remote().await? else { return Ok(Vec::new()) };
        let listing = git.call(["ls-remote", "--heads", "--", &remote]).timeout(BEST_EFFORT_TIMEOUT);
        let listing = listing.finish().await?.text()?;
        Ok(listing.lines().filter_map(|line| Some(line.split_once("\trefs/heads/")?.1.to_owned())).collect())
    }
}

/// Numbered names, then the same without folders, for when a branch has the folder's name.
fn candidates(wanted: &str) -> impl Iterator<Item = String> + Send + use<> {
    [wanted.to_owned(), wanted.replace('/', "-")].into_iter().flat_map(|stem| {
        (1..=NAMES_TRIED)
            .map(move |number| if number == 1 { stem.clone() } else { format!("{stem}-{number}") })
    })
}

/// Refs are files, so one cannot be another's folder, and some file systems ignore case.
fn clash(one: &str, other: &str) -> bool {
    one.split('/').zip(other.split('/')).all(|(one, other)| one.eq_ignore_ascii_case(other))
}

//! Pushes a commit. It is done from the worktree, so that a `pre-push` hook sees the feature's files.

use std::time::Duration;

use anyhow::Result;

use super::Worktree;
use crate::git::command::Git;
use crate::git::objects::branch_ref;
use crate::lifecycle::{Oid, Refusal};

const LOOK_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pushed {
    Done,
    /// Someone else has pushed to the branch. Nothing was changed.
    Moved,
}

impl Worktree {
    /// Brings the remote's `branch` to `commit`, by force only while it is still at `seen`. With no `seen`,
    /// it is enough that the branch holds the commit. Sets no upstream.
    pub async fn push(&self, remote: &str, branch: &str, commit: &Oid, seen: Option<&Oid>) -> Result<Pushed> {
        let git = self.open()?.git;
        // Git takes a remote's relative path from the folder that it runs in.
        let checkout = &self.repository.git;
        let url = checkout.call(["remote", "get-url", "--push", "--", remote]).text().await?;
        let is_relative = !url.starts_with('/') && !url.contains(':') && !url.starts_with('~');
        let local = self.place.repo.checkout.join(&url);
        let (target, url) = match local.to_str() {
            Some(path) if is_relative => (path, path),
            _ => (remote, url.as_str()),
        };

        let name = branch_ref(branch);
        let tip = remote_tip(&git, url, &name).await?;
        let mut lease = None;
        if let Some(tip) = &tip {
            if tip == commit {
                return Ok(Pushed::Done);
            }
            if seen != Some(tip) {
                git.fetch(url, &name).run().await?;
            }
            match seen {
                None if git.contains(tip, commit).await? => return Ok(Pushed::Done),
                None => {}
                Some(seen) if seen == tip => lease = Some(format!("--force-with-lease={name}:{seen}")),
                Some(_) if git.contains(commit, tip).await? => {}
                Some(_) => return Ok(Pushed::Moved),
            }
        }
        let push = git.call(["push", "--quiet", "--no-follow-tags"]).args(lease);
        let pushed = push.args(["--", target, &format!("{commit}:{name}")]).with_hooks().finish().await?;
        if pushed.passed() {
            return Ok(Pushed::Done);
        }
        let error = pushed.error();
        // Git exits with 1 when the remote or a hook says no, and with 128 when it cannot get through.
        if pushed.code() != Some(1) || error.is::<Refusal>() {
            return Err(error);
        }
        if seen.is_some() && remote_tip(&git, url, &name).await? != tip {
            return Ok(Pushed::Moved);
        }
        let hint = if pushed.messages.contains("[rejected]") {
            format!(
                "`{remote}` has other commits on that branch, which cogway will not overwrite. Move or merge them."
            )
        } else {
            "Mend what the remote or the `pre-push` hook objects to, then try again.".to_owned()
        };
        let said = format!("{}\n{}", String::from_utf8_lossy(&pushed.bytes(4096)?), pushed.messages);
        Err(Refusal::new(format!("The push of `{branch}` was rejected. {}", said.trim())).hint(hint).into())
    }
}

async fn remote_tip(git: &Git, url: &str, name: &str) -> Result<Option<Oid>> {
    let listing = git.call(["ls-remote", "--", url, name]).timeout(LOOK_TIMEOUT).text().await?;
    let tip = listing.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix('\t'));
    Ok(tip.map(|tip| Oid(tip.to_owned())))
}

//! Pushes a commit. It is done from the worktree, so that a `pre-push` hook sees the feature's files.

use std::time::Duration;

use anyhow::Result;

use super::Worktree;
use crate::git::command::Git;
use crate::git::objects::branch_ref;
use crate::lifecycle::{Oid, Refusal};

const LOOK_TIMEOUT: Duration = Duration::from_secs(60);

impl Worktree {
    /// Makes sure that the remote's `branch` holds `commit`. Never forces, and sets no upstream.
    pub async fn push(&self, remote: &str, branch: &str, commit: &Oid) -> Result<()> {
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
        if is_pushed(&git, url, &name, commit).await? {
            return Ok(());
        }
        let push =
            git.call(["push", "--quiet", "--no-follow-tags", "--", target, &format!("{commit}:{name}")]);
        let pushed = push.with_hooks().finish().await?;
        if pushed.passed() {
            return Ok(());
        }
        let error = pushed.error();
        // Git exits with 1 when the remote or a hook says no, and with 128 when it cannot get through.
        if pushed.code() != Some(1) || error.is::<Refusal>() {
            return Err(error);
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

/// True also when someone has since added commits on top.
async fn is_pushed(git: &Git, url: &str, name: &str, commit: &Oid) -> Result<bool> {
    let listing = git.call(["ls-remote", "--", url, name]).timeout(LOOK_TIMEOUT).text().await?;
    let tip = listing.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix('\t'));
    let Some(tip) = tip.map(|tip| Oid(tip.to_owned())) else { return Ok(false) };
    if tip != *commit {
        git.fetch(url, name).run().await?;
    }
    git.contains(&tip, commit).await
}

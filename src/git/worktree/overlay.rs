//! Gives some of a worktree's files the content that they have in another tree.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::{Opened, Worktree};
use crate::git::changes::{RAW, Version};
use crate::lifecycle::{Oid, Position, Revision};

impl Worktree {
    /// Checkpoints, then makes `paths` as they are in the tree `to`. HEAD and the other files stay.
    pub async fn revert(&self, paths: &[String], to: &Oid) -> Result<()> {
        let opened = self.open()?;
        let now = opened.checkpoint().await?;
        let tree = opened.graft(&now.tree, &opened.versions(&now.tree, to, among(paths)).await?).await?;
        if tree == now.tree {
            return Ok(());
        }
        opened.switch(&now, &Position { head: now.head.clone(), tree }).await
    }

    /// Checkpoints, then makes the files those of `parent`, with `paths` as they are in the commit `from`.
    /// HEAD stays, and so does each `.gitignore`: what an older one uncovered, `restore` would delete.
    pub async fn lay_over(&self, parent: &Revision, from: &Oid, paths: &[String]) -> Result<()> {
        let opened = self.open()?;
        let now = opened.checkpoint().await?;
        let mut versions = opened.versions(&parent.tree, from, among(paths)).await?;
        versions.extend(opened.versions(&parent.tree, &now.tree, |path| path.ends_with(".gitignore")).await?);
        let tree = opened.graft(&parent.tree, &versions).await?;
        opened.stage(&now).await?;
        // Counted from the parent, `paths` are written even where sparse patterns would hide them.
        opened.check_out(&Position { head: parent.commit.clone(), tree }).await
    }
}

impl Opened<'_> {
    /// What `source` has at those of the wanted paths where it differs from `tree`.
    async fn versions(
        &self,
        tree: &Oid,
        source: &Oid,
        wanted: impl Fn(&Path) -> bool,
    ) -> Result<Vec<Version>> {
        let changes = self.git.compare(tree, source, &RAW).changes().await?;
        Ok(changes.into_iter().map(|change| change.new).filter(|new| wanted(Path::new(&new.path))).collect())
    }

    async fn graft(&self, tree: &Oid, versions: &[Version]) -> Result<Oid> {
        if versions.is_empty() {
            return Ok(tree.clone());
        }
        let mut edits = Vec::new();
        for Version { mode, object, raw_path, .. } in versions {
            edits.extend([format!("{mode} {object}\t").as_bytes(), raw_path, b"\0"].concat());
        }
        let scratch = tempfile::Builder::new().prefix("cogway-").tempdir_in(&self.git_dir)?;
        let index = scratch.path().join("index");
        let call = |arguments: &[&str]| {
            let call = self.git.call([]).args(arguments).variable("GIT_INDEX_FILE", &index);
            call.setting("core.splitIndex=false").setting("core.sparseCheckout=false")
        };
        call(&["read-tree", &tree.0]).run().await?;
        call(&["update-index", "-z", "--index-info"]).input(edits).run().await?;
        call(&["write-tree", "--missing-ok"]).text().await.map(Oid)
    }
}

/// A folder stands for all that is in it.
fn among(paths: &[String]) -> impl Fn(&Path) -> bool {
    let paths: HashSet<_> = paths.iter().filter(|path| !path.is_empty()).map(Path::new).collect();
    move |path| path.ancestors().any(|ancestor| paths.contains(ancestor))
}

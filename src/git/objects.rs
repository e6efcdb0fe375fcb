//! Cheap questions about refs, commits and settings.

use anyhow::{Context, Result};

use super::command::Git;
use super::library;
use crate::lifecycle::{Oid, Revision};

/// Whether git would let a branch have this name.
pub fn is_valid_branch_name(name: &str) -> bool {
    !name.starts_with('-')
        && !matches!(name, "HEAD" | "@")
        && !name.contains(|character: char| character.is_ascii_control())
        && git2::Reference::is_valid_name(&branch_ref(name))
}

pub fn branch_ref(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

pub fn tracking_ref(remote: &str, branch: &str) -> String {
    format!("refs/remotes/{remote}/{branch}")
}

impl Git {
    /// The commit that a full ref name or a commit's name leads to, with any suffix such as `^`.
    pub async fn find(&self, name: &str) -> Result<Option<Revision>> {
        match self.read(|repository| library::find(repository, name)) {
            Some(revision) => Ok(revision),
            None => self.find_with_program(name).await,
        }
    }

    /// Understands all that a person may type.
    pub async fn find_with_program(&self, name: &str) -> Result<Option<Revision>> {
        let verify =
            |name: String| self.call(["rev-parse", "--verify", "--quiet", "--end-of-options", &name]);
        let Some(commit) = verify(format!("{name}^{{commit}}")).optional().await? else { return Ok(None) };
        let tree = verify(format!("{commit}^{{tree}}")).text().await?;
        Ok(Some(Revision { commit: Oid(commit), tree: Oid(tree) }))
    }

    pub async fn revision(&self, name: &str) -> Result<Revision> {
        self.find(name).await?.with_context(|| format!("The repository has no commit `{name}`."))
    }

    /// Whether `commit` is `tip` or one of its ancestors.
    pub async fn contains(&self, tip: &Oid, commit: &Oid) -> Result<bool> {
        Ok(tip == commit
            || self.call(["merge-base", "--is-ancestor", &commit.0, &tip.0]).optional().await?.is_some())
    }

    pub async fn config(&self, key: &str) -> Result<Option<String>> {
        self.call(["config", "--get", key]).optional().await
    }

    pub async fn signs_commits(&self) -> Result<bool> {
        let setting = self.call(["config", "--type=bool", "--get", "commit.gpgSign"]).optional().await?;
        Ok(setting.as_deref() == Some("true"))
    }

    /// Moves a ref only if it is still at `old`, or for `None` only if it does not exist.
    pub async fn swap_ref(&self, name: &str, old: Option<&Oid>, new: &Oid) -> Result<()> {
        self.call(["update-ref", "-m", "cogway", name, &new.0, old.map_or("", |old| &old.0)]).run().await
    }
}

pub fn is_empty_tree(tree: &Oid) -> bool {
    const SHA_1: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
    const SHA_256: &str = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";
    [SHA_1, SHA_256].contains(&tree.0.as_str())
}

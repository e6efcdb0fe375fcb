//! A feature's worktree.
//!
//! While it is being made or removed, a mark lies beside its folder. A marked folder holds nothing of
//! value and is never read, so missing files cannot be taken for an agent's deletions.

mod branch;
mod checkpoint;
mod commit;
mod conflict;
mod create;
mod files;
mod guard;
mod hidden;
mod hooks;
mod nested;
mod overlay;
mod plan;
mod preserve;
mod push;
mod remove;
mod replay;
mod restore;
mod settings;
mod status;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use commit::Committing;
pub(super) use commit::sign;
pub(super) use files::entries;
pub use push::Pushed;
pub use replay::Replaying;

use super::Repository;
use super::command::Git;
use super::objects::branch_ref;
use crate::job::Place;
use crate::process::Environment;

#[derive(Clone, Debug)]
pub struct Worktree {
    place: Place,
    repository: Repository,
}

/// A worktree that was found intact. Nothing else can run git in it.
struct Opened<'a> {
    place: &'a Place,
    repository: &'a Repository,
    /// Its own git directory, under the repository's `worktrees`.
    git_dir: PathBuf,
    git: Git,
}

impl Worktree {
    pub fn new(place: &Place, env: &Environment) -> Self {
        Self { place: place.clone(), repository: Repository::open(&place.repo, env) }
    }

    /// Whether it was fully made, is still there, and belongs to our repository.
    pub async fn is_intact(&self) -> Result<bool> {
        Ok(!self.mark().try_exists()? && self.linked().is_some())
    }

    /// Removes the lock files of this worktree and of its own refs. Their owner must be known to be dead.
    pub async fn clear_stale_locks(&self) -> Result<()> {
        let branch = self.place.branch.as_deref().map(branch_ref);
        let refs = branch.iter().chain([&self.place.checkpoint_ref]);
        let mut locks: Vec<_> =
            refs.map(|name| self.place.repo.git_dir.join(format!("{name}.lock"))).collect();
        for git_dir in self.registrations()? {
            locks.extend(files::locks_under(&git_dir)?);
        }
        locks.iter().try_for_each(|lock| files::delete(lock))
    }

    fn open(&self) -> Result<Opened<'_>> {
        let unmarked = !self.mark().try_exists()?;
        self.linked()
            .filter(|_| unmarked)
            .with_context(|| format!("The worktree at {} is missing or broken.", self.place.path.display()))
    }

    /// The worktree, if its folder and the repository point at each other.
    fn linked(&self) -> Option<Opened<'_>> {
        let git_dir = follow(&self.place.path.join(".git"), "gitdir: ")?;
        let is_ours = real_path(git_dir.parent()?) == real_path(&self.place.repo.git_dir.join("worktrees"))
            && self.is_registered_as(&git_dir)
            && ["HEAD", "index"].iter().all(|file| git_dir.join(file).exists() || self.mark().exists());
        let git = Git::new(&self.place.path, &git_dir, &self.repository.env);
        is_ours.then_some(Opened { place: &self.place, repository: &self.repository, git_dir, git })
    }

    /// The git directories that claim our folder, whether or not it exists.
    fn registrations(&self) -> Result<Vec<PathBuf>> {
        let mut git_dirs = entries(&self.place.repo.git_dir.join("worktrees"))?;
        git_dirs.retain(|git_dir| self.is_registered_as(git_dir));
        Ok(git_dirs)
    }

    fn is_registered_as(&self, git_dir: &Path) -> bool {
        follow(&git_dir.join("gitdir"), "") == Some(real_path(&self.place.path.join(".git")))
    }

    fn mark(&self) -> PathBuf {
        self.place.path.with_added_extension("unfinished")
    }
}

/// Where one of git's link files leads. One that cannot be read leads nowhere.
fn follow(link: &Path, prefix: &str) -> Option<PathBuf> {
    let Ok(content) = fs::read(link) else { return None };
    let target = OsStr::from_bytes(content.strip_prefix(prefix.as_bytes())?.trim_ascii_end());
    Some(real_path(&link.parent()?.join(target)))
}

/// Resolves symbolic links in as much of the path as exists.
fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real_path(parent).join(name),
        _ => path.to_owned(),
    })
}

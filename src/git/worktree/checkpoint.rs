//! Turns a worktree's files into a tree, and keeps that tree on the checkpoint ref.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::status::{Change, Status};
use super::{Opened, Worktree};
use crate::git::command::records;
use crate::lifecycle::{Oid, Position};

impl Worktree {
    /// Where the worktree stands. Its files, its index and every ref stay as they are.
    pub async fn position(&self) -> Result<Position> {
        let opened = self.open()?;
        opened.position(&Status::read(&opened.git).await?).await
    }

    /// Saves where the worktree stands, then puts HEAD back on the feature's branch if it has strayed.
    pub async fn checkpoint(&self) -> Result<Position> {
        self.open()?.checkpoint().await
    }
}

impl Opened<'_> {
    pub(super) async fn checkpoint(&self) -> Result<Position> {
        let status = Status::read(&self.git).await?;
        let position = self.position(&status).await?;
        self.save(&status, &position).await?;
        Ok(position)
    }

    pub(super) async fn save(&self, status: &Status, position: &Position) -> Result<()> {
        self.keep(position, None).await?;
        if !self.is_attached(status) {
            self.attach(self.place.branch.as_deref(), position).await?;
        }
        Ok(())
    }

    /// Adds a checkpoint, unless the last one says the same. Its parents are the head, the last checkpoint
    /// and `also`, so that all of them stay reachable.
    pub(super) async fn keep(&self, position: &Position, also: Option<&Oid>) -> Result<()> {
        let name = &self.place.checkpoint_ref;
        let last = self.git.find(name).await?;
        if also.is_none()
            && let Some(last) = last.as_ref().filter(|last| last.tree == position.tree)
            && self.git.revision(&format!("{}^", last.commit)).await?.commit == position.head
        {
            return Ok(());
        }
        let last = last.map(|last| last.commit);
        let parents: Vec<_> = [Some(&position.head), last.as_ref(), also].into_iter().flatten().collect();
        let commit = self.git.private_commit("Checkpoint", &position.tree, &parents).await?;
        self.git.swap_ref(name, last.as_ref(), &commit).await
    }

    pub(super) async fn position(&self, status: &Status) -> Result<Position> {
        let head = match &status.head {
            Some(head) => self.git.revision(&head.0).await?,
            // The agent switched to an orphan branch.
            None => self.git.revision(&format!("{}^", self.place.checkpoint_ref)).await?,
        };
        let absent = format!("0 {}", "0".repeat(head.commit.0.len()));
        let excluded = self.excluded();
        let mut edits = IndexEdits::default();
        let mut differs = status.head.is_none();
        for entry in &status.entries {
            if excluded.covers(&entry.path) {
                if let Some(in_head) = &entry.in_head {
                    edits.set(&entry.path, in_head);
                    differs = true;
                }
                continue;
            }
            match entry.change {
                Change::NestedRepository => continue,
                Change::OnlyStaged => {}
                Change::Deleted => edits.set(&entry.path, &absent),
                Change::Written | Change::Conflicted => edits.read_from_disk(&entry.path),
            }
            differs = true;
        }
        for path in self.wrongly_committed(&head.commit).await? {
            edits.set(&path, &absent);
            differs = true;
        }
        let tree = if differs { self.write_tree(edits).await? } else { head.tree };
        Ok(Position { head: head.commit, tree })
    }

    /// The excluded files that an agent's own commits added. Any that the project itself tracks stay.
    async fn wrongly_committed(&self, head: &Oid) -> Result<Vec<PathBuf>> {
        let excluded = self.excluded();
        let paths = excluded.paths();
        if paths.is_empty() || self.git.call(["ls-tree", &head.0]).paths(&paths).bytes().await?.is_empty() {
            return Ok(Vec::new());
        }
        // Asked of the user's checkout, so HEAD is theirs.
        let own = self.repository.git.call(["rev-list", "--ignore-missing", &head.0, "--not", "--remotes"]);
        let commits = own.args(["HEAD", "--"]).bytes().await?;
        let added = self
            .git
            .call(["diff-tree", "--stdin", "-r", "-c", "--root", "-z", "--name-only", "--no-commit-id"])
            .arg("--diff-filter=A")
            .paths(&paths)
            .input(commits)
            .bytes()
            .await?;
        Ok(records(&added).map(|path| OsStr::from_bytes(path).into()).collect())
    }

    /// Applies the edits to a copy of the index.
    pub(super) async fn write_tree(&self, edits: IndexEdits) -> Result<Oid> {
        let scratch = tempfile::Builder::new().prefix("cogway-").tempdir_in(&self.git_dir)?;
        let (real, copy) = (self.git_dir.join("index"), scratch.path().join("index"));
        // Git trusts a file's timestamp only if it is older than the index's, so the copy keeps its age.
        let modified = fs::metadata(&real)?.modified()?;
        fs::copy(&real, &copy).context("Cannot copy the index")?;
        File::options().write(true).open(&copy)?.set_modified(modified)?;

        let steps: [(&[&str], _); 2] = [
            (&["--index-info"], edits.entries),
            (&["--add", "--remove", "--replace", "--stdin"], edits.paths),
        ];
        for (options, input) in steps {
            if !input.is_empty() {
                let update =
                    self.git.call(["update-index", "-z"]).args(options).setting("core.safecrlf=false");
                update.variable("GIT_INDEX_FILE", &copy).input(input).run().await?;
            }
        }
        self.git.call(["write-tree"]).variable("GIT_INDEX_FILE", &copy).text().await.map(Oid)
    }
}

/// Input for `git update-index`.
#[derive(Default)]
pub(super) struct IndexEdits {
    entries: Vec<u8>,
    paths: Vec<u8>,
}

impl IndexEdits {
    /// A mode of zero removes the path.
    pub(super) fn set(&mut self, path: &Path, mode_and_object: &str) {
        self.entries.extend([mode_and_object.as_bytes(), b"\t", path.as_os_str().as_bytes(), b"\0"].concat());
    }

    pub(super) fn read_from_disk(&mut self, path: &Path) {
        self.paths.extend([path.as_os_str().as_bytes(), b"\0"].concat());
    }
}

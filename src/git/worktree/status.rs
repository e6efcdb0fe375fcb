//! Reads `git status`.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Opened, Worktree};
use crate::git::command::{Git, records};
use crate::lifecycle::Oid;

#[derive(Default)]
pub struct Status {
    /// `None` on a branch with no commit.
    pub head: Option<Oid>,
    pub branch: Option<String>,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub path: PathBuf,
    pub change: Change,
    /// The mode and object in HEAD, zeros if it has none. `None` for a path that is not in the index either.
    pub in_head: Option<String>,
}

/// How a path's file differs from the index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    OnlyStaged,
    Written,
    Deleted,
    Conflicted,
    NestedRepository,
}

impl Status {
    pub async fn read(git: &Git) -> Result<Self> {
        let output = git
            .call(["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"])
            .args(["--untracked-files=all", "--ignore-submodules=dirty"])
            .bytes()
            .await?;
        let mut status = Self::default();
        for record in records(&output) {
            let text = String::from_utf8_lossy(record);
            if let Some(head) = text.strip_prefix("# branch.oid ") {
                status.head = (head != "(initial)").then(|| Oid(head.to_owned()));
            } else if let Some(branch) = text.strip_prefix("# branch.head ") {
                status.branch = (branch != "(detached)").then(|| branch.to_owned());
            } else if !text.starts_with('#') {
                let entry =
                    Entry::parse(record).with_context(|| format!("Cannot read git's status `{text}`"))?;
                status.entries.push(entry);
            }
        }
        Ok(status)
    }
}

impl Entry {
    fn parse(record: &[u8]) -> Option<Self> {
        let fields = |count| record.splitn(count, |&byte| byte == b' ').collect::<Vec<_>>();
        let (path, change, in_head) = match record.first()? {
            b'?' => {
                // Every untracked file is listed, so a folder is one that git would not enter.
                let change = if record.ends_with(b"/") { Change::NestedRepository } else { Change::Written };
                (record.get(2..)?, change, None)
            }
            b'1' => {
                let [_, state, _, mode, _, _, object, _, path] = fields(9)[..] else { return None };
                let change = match state.get(1)? {
                    b'.' => Change::OnlyStaged,
                    b'D' => Change::Deleted,
                    _ => Change::Written,
                };
                (path, change, Some([mode, object]))
            }
            b'u' => {
                let [_, _, _, _, mode, _, _, _, object, _, path] = fields(11)[..] else { return None };
                (path, Change::Conflicted, Some([mode, object]))
            }
            _ => return None,
        };
        let in_head = in_head.map(|fields| String::from_utf8_lossy(&fields.join(&b' ')).into_owned());
        Some(Self { path: OsStr::from_bytes(path).into(), change, in_head })
    }
}

/// The paths that no commit may take in, with all that is below them.
pub struct Excluded<'a>(HashSet<&'a Path>);

impl Excluded<'_> {
    pub fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|ancestor| self.0.contains(ancestor))
    }

    pub fn paths(&self) -> Vec<&Path> {
        self.0.iter().copied().collect()
    }
}

impl Opened<'_> {
    pub(super) fn excluded(&self) -> Excluded<'_> {
        let paths =
            self.place.excluded.iter().map(|path| path.trim_start_matches("./").trim_end_matches('/'));
        Excluded(paths.filter(|path| !path.is_empty()).map(Path::new).collect())
    }
}

impl Worktree {
    /// The paths that are neither tracked, ignored nor excluded. A folder stands for all that is in it.
    pub async fn untracked(&self) -> Result<Vec<String>> {
        let opened = self.open()?;
        let excluded = opened.excluded();
        let list = opened.git.call(["ls-files", "-z", "--others", "--exclude-standard", "--directory"]);
        let mut paths = list.arg("--no-empty-directory").list().await?;
        // A folder that holds nothing but excluded files, such as copied ones, is not new.
        let status = Status::read(&opened.git).await?;
        let new = status.entries.iter().filter(|entry| !excluded.covers(&entry.path));
        let with_new_content: HashSet<_> = new.flat_map(|entry| entry.path.ancestors()).collect();
        paths.retain(|path| with_new_content.contains(Path::new(path)));
        Ok(paths.iter().map(|path| path.trim_end_matches('/').to_owned()).collect())
    }
}

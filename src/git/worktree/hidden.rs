//! Files that git has been told not to look at. The checks would run an edit to one, and no commit would hold it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result};
use git2::{IndexEntryExtendedFlag, IndexEntryFlag};

use super::{Opened, Worktree};
use crate::git::command::records;

const RECORD: &str = "hidden";

impl Worktree {
    /// Notes in `folder` those that are hidden already, as a set-up command may have done on purpose. A record
    /// that is there stays.
    pub async fn record_hidden(&self, folder: &Path) -> Result<()> {
        let file = folder.join(RECORD);
        if file.try_exists()? {
            return Ok(());
        }
        let (paths, draft) = (self.open()?.hidden().await?, file.with_added_extension("new"));
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(&draft, joined(&paths)))
            .and_then(|()| fs::rename(&draft, &file))
            .with_context(|| format!("Cannot write {}", file.display()))
    }

    /// Has git look again at whatever has been hidden since the record in `folder`.
    pub async fn reveal_hidden(&self, folder: &Path) -> Result<()> {
        let file = folder.join(RECORD);
        let record = match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            bytes => bytes.with_context(|| format!("Cannot read {}", file.display()))?,
        };
        let (opened, known) = (self.open()?, records(&record).collect::<BTreeSet<_>>());
        let mut paths = opened.hidden().await?;
        paths.retain(|path| !known.contains(path.as_slice()));
        if !paths.is_empty() {
            // Git heeds only one of these at a time.
            for option in ["--no-assume-unchanged", "--no-skip-worktree"] {
                opened
                    .git
                    .call(["update-index", option, "-z", "--stdin"])
                    .input(joined(&paths))
                    .run()
                    .await?;
            }
        }
        Ok(())
    }
}

impl Opened<'_> {
    /// But for those that a sparse checkout leaves out.
    async fn hidden(&self) -> Result<Vec<Vec<u8>>> {
        let is_flagged = |entry: &git2::IndexEntry| {
            entry.flags & IndexEntryFlag::VALID.bits() != 0
                || entry.flags_extended & IndexEntryExtendedFlag::SKIP_WORKTREE.bits() != 0
        };
        if !self.git.index_may_have(is_flagged) {
            return Ok(Vec::new());
        }
        let listing = self.git.call(["ls-files", "-v", "-z"]).bytes().await?;
        let is_sparse = self.git_dir.join("info/sparse-checkout").exists();
        let is_there = |path: &[u8]| self.place.path.join(OsStr::from_bytes(path)).symlink_metadata().is_ok();
        let hidden = records(&listing).filter_map(|record| match record {
            [b'h', b' ', path @ ..] => Some(path.to_vec()),
            [b'S' | b's', b' ', path @ ..] if !is_sparse || is_there(path) => Some(path.to_vec()),
            _ => None,
        });
        Ok(hidden.collect())
    }
}

fn joined(paths: &[Vec<u8>]) -> Vec<u8> {
    paths.iter().flat_map(|path| path.iter().copied().chain([0])).collect()
}

//! The reads that every task makes several of, done by libgit2 to save starting a process.
//!
//! libgit2 cannot read reftable and SHA-256 repositories, or a split or sparse index. Each caller then asks
//! the git program.

use std::fmt;
use std::sync::{Arc, Mutex};

use git2::{DiffOptions, ErrorCode, IndexEntry, Repository};

use super::command::Git;
use crate::lifecycle::{Oid, Revision};

/// Opening the repository costs more than most reads, so it is opened once.
#[derive(Clone, Default)]
pub struct Library(Arc<Mutex<Option<Repository>>>);

impl fmt::Debug for Library {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Library")
    }
}

impl Git {
    /// `None` if the git program has to be asked.
    pub fn read<T>(&self, reading: impl FnOnce(&Repository) -> Result<T, git2::Error>) -> Option<T> {
        let (git_dir, mut kept) = (self.git_dir()?, self.library.0.lock().ok()?);
        let repository = kept.take().map_or_else(|| Repository::open(git_dir), Ok);
        repository
            .and_then(|repository| reading(kept.insert(repository)))
            .inspect_err(|error| tracing::trace!(%error, "asking the git program instead"))
            .ok()
    }

    /// False only if the index is known to have no such entry.
    pub fn index_may_have(&self, is_such: impl Fn(&IndexEntry) -> bool) -> bool {
        let has = self.read(|repository| {
            let mut index = repository.index()?;
            index.read(true)?;
            Ok(index.iter().any(|entry| is_such(&entry)))
        });
        has.unwrap_or(true)
    }
}

pub fn find(repository: &Repository, name: &str) -> Result<Option<Revision>, git2::Error> {
    let commit = match repository.revparse_single(name) {
        Err(error) if error.code() == ErrorCode::NotFound && name.starts_with("refs/") => return Ok(None),
        object => object?.peel_to_commit()?,
    };
    Ok(Some(Revision { commit: Oid(commit.id().to_string()), tree: Oid(commit.tree_id().to_string()) }))
}

pub fn changed(repository: &Repository, from: &Oid, to: &Oid) -> Result<Vec<String>, git2::Error> {
    let tree = |name: &Oid| repository.revparse_single(&name.0)?.peel_to_tree();
    let mut options = DiffOptions::new();
    options.include_typechange(true).ignore_submodules(false).ignore_case(false).skip_binary_check(true);
    let diff = repository.diff_tree_to_tree(Some(&tree(from)?), Some(&tree(to)?), Some(&mut options))?;
    let paths = diff.deltas().filter_map(|delta| delta.new_file().path_bytes());
    Ok(paths.map(|path| String::from_utf8_lossy(path).into_owned()).collect())
}

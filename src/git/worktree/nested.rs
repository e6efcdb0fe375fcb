//! Work in repositories inside the worktree, which the checks would see and a commit would not hold.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Opened;
use super::status::{Change, Status};
use crate::git::command::{Git, records};
use crate::lifecycle::Oid;

impl Opened<'_> {
    /// What a commit of the index on `parent` would leave out, and how the implementer can mend each.
    pub(super) async fn left_out_of_commit(&self, parent: &Oid, mut status: Status) -> Result<Vec<String>> {
        let submodules = submodules(&self.git, Path::new("")).await?;
        let mut complaints = Vec::new();
        if !submodules.is_empty() {
            complaints = self.left_in_submodules(submodules, parent).await?;
            status = Status::read(&self.git).await?;
        }
        let excluded = self.excluded();
        for entry in status.entries {
            if entry.change == Change::NestedRepository && !excluded.covers(&entry.path) {
                let folder = entry.path.components().as_path().display();
                complaints.push(format!(
                    "`{folder}` is a git repository of its own, so no commit can hold its files. If they are \
                     part of the work, delete `{folder}/.git`. If not, delete the folder or have git ignore it."
                ));
            }
        }
        Ok(complaints)
    }

    /// Also unstages the repositories that `git add` took for submodules, so that they show as untracked.
    async fn left_in_submodules(&self, submodules: Vec<PathBuf>, parent: &Oid) -> Result<Vec<String>> {
        let mut complaints = Vec::new();
        for path in submodules {
            let staged = self.git.call(["diff-index", "--cached", "--name-status", &parent.0]);
            let staged = staged.paths([&path]).text().await?;
            if staged.contains("A\t") && !self.is_declared(&path).await? {
                self.git.call(["update-index", "--force-remove", "--"]).arg(&path).run().await?;
                continue;
            }
            let folder = self.place.path.join(&path);
            // The porcelain command, since it heeds a submodule's `ignore` setting.
            let edited = !self.git.call(["diff", "--name-only"]).paths([&path]).bytes().await?.is_empty();
            let moved = !staged.is_empty() && folder.join(".git").exists();
            if edited || (moved && has_unpushed(&Git::at(&folder, &self.repository.env), &["HEAD"]).await?) {
                complaints.push(format!(
                    "The submodule `{}` has changes that are on none of its remotes, so nobody else would get \
                     them. Undo them, or report the task as blocked if it needs them.",
                    path.display()
                ));
            }
        }
        Ok(complaints)
    }

    async fn is_declared(&self, submodule: &Path) -> Result<bool> {
        let search = ["config", "--file=.gitmodules", "--fixed-value", "--get-regexp", r"\.path$"];
        Ok(self.git.call(search).arg(submodule).optional().await?.is_some())
    }
}

pub async fn submodules(git: &Git, prefix: &Path) -> Result<Vec<PathBuf>> {
    if !git.index_may_have(|entry| entry.mode == u32::from(git2::FileMode::Commit)) {
        return Ok(Vec::new());
    }
    let index = git.call(["ls-files", "-z", "--stage"]).bytes().await?;
    Ok(records(&index)
        .filter(|record| record.starts_with(b"160000 "))
        .filter_map(|record| record.splitn(2, |&byte| byte == b'\t').nth(1))
        .map(|path| prefix.join(OsStr::from_bytes(path)))
        .collect())
}

/// Whether `tips` reach a commit that is on no remote.
pub async fn has_unpushed(git: &Git, tips: &[&str]) -> Result<bool> {
    let own = git.call(["rev-list", "-1", "--ignore-missing"]).args(tips);
    // A pinned commit that is on no remote branch was fetched by its name.
    Ok(!own.args(["--not", "--remotes", "FETCH_HEAD", "--"]).text().await?.is_empty())
}

//! Puts a worktree back where it once stood.

use anyhow::Result;

use super::status::Status;
use super::{Opened, Worktree, files};
use crate::lifecycle::{Oid, Position};

/// Putting back a `.gitignore` can uncover files, which then take another round.
const ROUNDS: usize = 3;

/// What git keeps while a rebase, merge, cherry-pick or revert is stopped half way.
const OPERATION_STATE: [&str; 7] = [
    "rebase-merge",
    "rebase-apply",
    "sequencer",
    "MERGE_HEAD",
    "MERGE_MSG",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
];

impl Worktree {
    /// Saves any difference in a checkpoint, then puts back HEAD and the files. What `to` has beyond its
    /// head comes back staged.
    pub async fn restore(&self, to: &Position) -> Result<()> {
        self.open()?.restore(to).await.map(drop)
    }

    /// As `restore`, and says which of `to`'s own files had been changed or deleted.
    pub async fn put_back(&self, to: &Position) -> Result<Vec<String>> {
        let opened = self.open()?;
        match opened.restore(to).await? {
            found if found == to.tree => Ok(Vec::new()),
            found => {
                opened.git.compare(&to.tree, &found, &["-z", "--name-only", "--diff-filter=a"]).list().await
            }
        }
    }
}

impl Opened<'_> {
    /// Gives the tree that the files made before.
    pub(super) async fn restore(&self, to: &Position) -> Result<Oid> {
        let mut found = None;
        for _ in 0..ROUNDS {
            let status = Status::read(&self.git).await?;
            let now = self.position(&status).await?;
            let found = found.get_or_insert_with(|| now.tree.clone());
            if now == *to && self.is_attached(&status) && !self.is_mid_operation() {
                return Ok(found.clone());
            }
            self.save(&status, &now).await?;
            self.switch(&now, to).await?;
        }
        // Files committed against their own line-ending rules differ however often they are written.
        tracing::warn!(worktree = %self.place.path.display(), "git may see changes in a fresh checkout");
        Ok(found.unwrap_or_else(|| to.tree.clone()))
    }

    /// Goes from `now`, which is saved, to `to`.
    pub(super) async fn switch(&self, now: &Position, to: &Position) -> Result<()> {
        // With just the saved files in the index, git deletes the new ones and spares the excluded.
        self.stage(now).await?;
        self.check_out(to).await?;
        if now.head != to.head {
            self.git.swap_ref("HEAD", Some(&now.head), &to.head).await?;
        }
        Ok(())
    }

    /// Makes the index hold `position`'s tree, and abandons any operation that was stopped half way.
    pub(super) async fn stage(&self, position: &Position) -> Result<()> {
        if self.is_mid_operation() {
            // `rebase --abort` would move other branches, and `--quit` would add to the user's stash.
            for name in ["rebase-merge", "rebase-apply", "sequencer", "MERGE_AUTOSTASH"] {
                files::delete(&self.git_dir.join(name))?;
            }
            self.git.call(["reset", "--quiet", "--mixed"]).run().await?;
        }
        self.git.call(["read-tree", "--reset", &position.tree.0]).run().await
    }

    /// Makes the index, the files and the submodules hold `position`'s tree.
    pub(super) async fn check_out(&self, position: &Position) -> Result<()> {
        self.git.call(["read-tree", "--reset", "-u", &position.tree.0]).run().await?;
        if self.git_dir.join("info/sparse-checkout").exists() {
            // Uncommitted work comes back even where the sparse patterns would hide it.
            let options = ["-z", "--name-only", "--diff-filter=d"];
            let written = self.git.compare(&position.head, &position.tree, &options).bytes().await?;
            if !written.is_empty() {
                let write = self.git.call(["checkout-index", "--force", "--ignore-skip-worktree-bits"]);
                write.args(["-z", "--stdin"]).input(written).run().await?;
            }
        }
        self.update_submodules().await
    }

    /// Covers the submodules that the user has initialised. Adding more would write to their settings.
    pub(super) async fn update_submodules(&self) -> Result<()> {
        if !self.place.path.join(".gitmodules").exists() {
            return Ok(());
        }
        self.git.call(["submodule", "--quiet", "update", "--checkout"]).run().await?;
        let nested = "test ! -f .gitmodules || git submodule --quiet update --init --checkout --recursive";
        let each = self.git.call(["submodule", "--quiet", "foreach", nested]).finish().await?;
        // Git stops at a repository that an agent staged, and that no `.gitmodules` names.
        if each.messages.contains("No url found for submodule") { Ok(()) } else { each.success().map(drop) }
    }

    fn is_mid_operation(&self) -> bool {
        OPERATION_STATE.iter().any(|name| self.git_dir.join(name).exists())
    }
}

//! What differs between two commits or trees. Plumbing is used, since it ignores display settings.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};

use super::command::{Call, Git, records};
use super::{Repository, library};
use crate::lifecycle::{DiffStat, Oid};

const PATCH: &[&str] = &["--patch", "--find-renames"];

impl Repository {
    /// At most `max_bytes` of the patch, and whether more was left out.
    pub async fn diff(&self, from: &Oid, to: &Oid, max_bytes: usize) -> Result<(String, bool)> {
        let bytes = self.git.compare(from, to, PATCH).first_bytes(max_bytes.saturating_add(1)).await?;
        let mut patch = String::from_utf8_lossy(&bytes).into_owned();
        let cut = patch.len() > max_bytes;
        patch.truncate(patch.floor_char_boundary(max_bytes));
        Ok((patch, cut))
    }

    pub async fn write_diff(&self, from: &Oid, to: &Oid, file: &Path) -> Result<()> {
        let file = File::create(file).with_context(|| format!("Cannot write {}", file.display()))?;
        self.git.compare(from, to, PATCH).output_to(file).run().await
    }

    pub async fn changed(&self, from: &Oid, to: &Oid) -> Result<Vec<String>> {
        self.git.changed(from, to).await
    }

    /// The paths that a merge of two commits would conflict in. Always none with a git older than 2.38.
    pub async fn would_conflict(&self, ours: &Oid, theirs: &Oid) -> Result<Vec<String>> {
        let merge = self.git.call(["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"]);
        let merged = merge.args(["--allow-unrelated-histories", &ours.0, &theirs.0]).finish().await?;
        let output = merged.bytes(u64::MAX)?;
        match merged.code() {
            // The second is for options that git does not know.
            Some(0 | 129) => Ok(Vec::new()),
            Some(1) if !output.is_empty() => {
                Ok(records(&output).skip(1).map(|path| String::from_utf8_lossy(path).into_owned()).collect())
            }
            _ => Err(merged.error()),
        }
    }

    pub async fn stat(&self, from: &Oid, to: &Oid) -> Result<DiffStat> {
        let mut stat = DiffStat::default();
        for line in self.git.compare(from, to, &["--numstat", "--find-renames"]).text().await?.lines() {
            // A binary file has dashes for counts.
            let mut counts = line.split('\t').map(|count| count.parse().unwrap_or(0));
            stat.files += 1;
            stat.added = stat.added.saturating_add(counts.next().unwrap_or(0));
            stat.removed = stat.removed.saturating_add(counts.next().unwrap_or(0));
        }
        Ok(stat)
    }
}

impl Git {
    /// A rename counts under both names.
    pub async fn changed(&self, from: &Oid, to: &Oid) -> Result<Vec<String>> {
        match self.read(|repository| library::changed(repository, from, to)) {
            Some(paths) => Ok(paths),
            None => self.compare(from, to, &["-z", "--name-only"]).list().await,
        }
    }

    pub fn compare(&self, from: &Oid, to: &Oid, options: &[&str]) -> Call<'_> {
        self.call(["diff-tree", "-r", "--ignore-submodules=none"]).args(options).args([
            "--end-of-options",
            &from.0,
            &to.0,
            "--",
        ])
    }
}

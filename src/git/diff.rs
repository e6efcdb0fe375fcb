//! What differs between two commits or trees. Plumbing is used, since it ignores display settings.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};

use super::Repository;
use super::command::{Call, Git};
use crate::lifecycle::{DiffStat, Oid};

const PATCH: &[&str] = &["--patch", "--find-renames"];

impl Repository {
    /// At most `max_bytes` of the patch, and whether more was left out.
    pub async fn diff(&self, from: &Oid, to: &Oid, max_bytes: usize) -> Result<(String, bool)> {
        let finished = self.git.compare(from, to, PATCH).finish().await?.success()?;
        let bytes = finished.bytes((max_bytes as u64).saturating_add(1))?;
        let mut patch = String::from_utf8_lossy(&bytes).into_owned();
        let cut = patch.len() > max_bytes;
        patch.truncate(patch.floor_char_boundary(max_bytes));
        Ok((patch, cut))
    }

    pub async fn write_diff(&self, from: &Oid, to: &Oid, file: &Path) -> Result<()> {
        let file = File::create(file).with_context(|| format!("Cannot write {}", file.display()))?;
        self.git.compare(from, to, PATCH).output_to(file).run().await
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
    pub fn compare(&self, from: &Oid, to: &Oid, options: &[&str]) -> Call<'_> {
        self.call(["diff-tree", "-r", "--ignore-submodules=none"]).args(options).args([
            "--end-of-options",
            &from.0,
            &to.0,
            "--",
        ])
    }
}

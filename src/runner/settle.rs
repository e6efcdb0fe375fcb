//! Leaving the worktree in a known state, and saying what the job had done to it.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Job;
use crate::job::image_type;
use crate::lifecycle::{Ending, Left, Observation, Report, Settling};

const MOST_SCREENSHOTS: usize = 50;

impl Job {
    /// Before an agent or its code runs, so that settling can tell what it did to these.
    pub async fn record_what_no_tree_holds(&self) -> Result<()> {
        let (worktree, folder) = (self.worktree(), self.folder.hooks());
        worktree.record_hooks(&folder).await?;
        worktree.record_hidden(&folder).await
    }

    /// Every process of the job is gone by now.
    pub async fn settle(&mut self, ending: &Ending) -> Result<Left> {
        if let Ending::SetUp { made } = ending {
            self.spec.place.excluded.extend_from_slice(made);
        }
        self.folder.clear_scratch().context("Cannot clear the job's scratch folder")?;
        let mut seen = Observation { screenshots: self.screenshots()?, ..Observation::default() };
        let left = self.settle_worktree(ending, &mut seen).await;
        if seen != Observation::default() {
            self.reporter.report(&Report::Observed(seen))?;
        }
        left
    }

    async fn settle_worktree(&self, ending: &Ending, seen: &mut Observation) -> Result<Left> {
        let (worktree, spec) = (self.worktree(), &self.spec);
        if !spec.shares_worktree {
            worktree.clear_stale_locks().await?;
        }
        if (spec.settling.is_some() || spec.agent_kind.is_some()) && !worktree.is_intact().await? {
            return Ok(Left::Missing);
        }
        seen.hooks = worktree.changed_hooks(&self.folder.hooks()).await?;
        worktree.reveal_hidden(&self.folder.hooks()).await?;
        let Some(settling) = spec.settling else { return Ok(Left::Unchanged) };
        if let Some(kind) = spec.agent_kind {
            crate::agent::remove_litter(kind, &spec.place.path, &spec.place.repo.git_dir)?;
        }
        if settling == Settling::Restore
            && !matches!(ending, Ending::Rebased { .. } | Ending::Conflicted { .. })
        {
            let undone = worktree.put_back(&spec.position).await?;
            seen.undone = if spec.agent_kind.is_some() { undone } else { vec![] };
            return Ok(Left::Unchanged);
        }
        let position = worktree.checkpoint().await?;
        if let Some(globs) = spec.gate_paths.as_ref().filter(|_| position.tree != spec.position.tree) {
            seen.guarded = worktree.guarded(&spec.position.tree, &position.tree, globs).await?;
        }
        Ok(Left::At(position))
    }

    fn screenshots(&self) -> Result<Vec<PathBuf>> {
        let folder = self.folder.screenshots();
        if !folder.exists() {
            return Ok(vec![]);
        }
        let files = std::fs::read_dir(&folder)?.map(|entry| Ok(entry?.path()));
        let mut files = files.collect::<Result<Vec<_>>>().context("Cannot list the screenshots")?;
        files.retain(|path| image_type(path).is_some());
        files.sort();
        files.truncate(MOST_SCREENSHOTS);
        Ok(files)
    }
}

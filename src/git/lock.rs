//! Locks that let cogway's processes take turns at one repository.

use std::fs::{self, File, TryLockError};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::time::{Instant, sleep};

use super::repository::refuse_if_gone;
use crate::lifecycle::Repo;

const PATIENCE: Duration = Duration::from_secs(10 * 60);
const POLL: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, strum::AsRefStr)]
#[strum(serialize_all = "snake_case")]
pub enum Lock {
    /// Git fails when it reads the list of worktrees while an entry is half written.
    Worktrees,
    Fetch,
    Landing,
}

impl Lock {
    /// The lock is held until the file is dropped or its process dies.
    pub async fn take(self, repo: &Repo) -> Result<File> {
        refuse_if_gone(repo)?;
        let folder = repo.git_dir.join("cogway");
        let path = folder.join(self.as_ref());
        let file = fs::create_dir_all(&folder)
            .and_then(|()| File::create(&path))
            .with_context(|| format!("Cannot open {}", path.display()))?;
        let deadline = Instant::now() + PATIENCE;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => sleep(POLL).await,
                Err(error) => bail!("Cannot lock {}: {error}", path.display()),
            }
        }
    }
}

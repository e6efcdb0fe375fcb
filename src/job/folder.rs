//! A job's folder: all that passes between the daemon and the job's runner.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Entry, Journal, Page, Spec, Window, journal, transcript};
use crate::lifecycle::{Control, Ending, Report};

#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

/// Whoever holds this is the job's one live runner, or is making sure that there is none.
pub struct Lock {
    _file: File,
}

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Where the runner listens for tool calls, and for word that there is a new control message.
    pub fn socket(&self) -> PathBuf {
        self.0.join("runner.sock")
    }

    /// Exactly what the agent was sent.
    pub fn prompt(&self) -> PathBuf {
        self.0.join("prompt.md")
    }

    /// What the prompt points to, and all of the folder that the agent is allowed to read.
    pub fn material(&self) -> PathBuf {
        self.0.join("material")
    }

    /// A copy of the git hooks that no checkpoint holds, from before the agent ran.
    pub fn hooks(&self) -> PathBuf {
        self.0.join("hooks")
    }

    /// What the agent's browser has saved.
    pub fn screenshots(&self) -> PathBuf {
        self.0.join("screenshots")
    }

    /// Files that configure the agent. They may hold secrets, so they last no longer than its processes.
    pub fn scratch(&self) -> PathBuf {
        self.0.join("scratch")
    }

    pub fn clear_scratch(&self) -> io::Result<()> {
        if self.scratch().exists() { fs::remove_dir_all(self.scratch()) } else { Ok(()) }
    }

    /// `None` if a runner holds it.
    pub fn try_lock(&self) -> io::Result<Option<Lock>> {
        let file = self.lock_file()?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Blocks until no one else holds it.
    pub fn lock(&self) -> io::Result<Lock> {
        let file = self.lock_file()?;
        file.lock()?;
        Ok(Lock { _file: file })
    }

    fn lock_file(&self) -> io::Result<File> {
        fs::create_dir_all(&self.0)?;
        File::options().create(true).append(true).open(self.0.join("lock"))
    }

    /// It is not synced, since the daemon writes it anew for every runner that it starts.
    pub fn write_spec(&self, spec: &Spec, _: &Lock) -> io::Result<()> {
        let draft = self.0.join("spec.json.new");
        fs::write(&draft, serde_json::to_vec(spec)?)?;
        fs::rename(draft, self.0.join("spec.json"))
    }

    pub fn read_spec(&self) -> Result<Spec> {
        let path = self.0.join("spec.json");
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
        read().with_context(|| format!("Cannot read {}", path.display()))
    }

    pub fn reports(&self, _: &Lock) -> io::Result<Journal<Report>> {
        Journal::open(&self.0.join("reports.jsonl"))
    }

    /// The reports from `position` on, and the position after them.
    pub fn read_reports(&self, position: u64) -> io::Result<(Vec<Report>, u64)> {
        journal::read_from(&self.0.join("reports.jsonl"), position)
    }

    /// Makes the names of the folder and its files survive a power cut, as syncing a file does not.
    pub fn sync(&self) -> io::Result<()> {
        self.0.ancestors().take(3).try_for_each(|folder| File::open(folder)?.sync_all())
    }

    /// Appends those of the job's control messages that the file lacks, and says if there were any. A
    /// message's sequence number is its line's, so replaying all of them is harmless.
    pub fn replay_controls(&self, controls: &[Control]) -> io::Result<bool> {
        let path = self.0.join("control.jsonl");
        let written = journal::read_from::<serde::de::IgnoredAny>(&path, 0)?.0.len();
        let Some(missing @ [_, ..]) = controls.get(written..) else { return Ok(false) };
        let mut journal = Journal::open(&path)?;
        missing.iter().try_for_each(|control| journal.append(control))?;
        Ok(true)
    }

    pub fn read_controls(&self, position: u64) -> io::Result<(Vec<Control>, u64)> {
        journal::read_from(&self.0.join("control.jsonl"), position)
    }

    pub fn transcript(&self, _: &Lock) -> io::Result<Journal<Entry>> {
        Journal::open(&self.0.join("transcript.jsonl"))
    }

    pub fn read_transcript(&self, window: Window) -> io::Result<Page> {
        transcript::read_page(&self.0.join("transcript.jsonl"), window)
    }
}

/// What an agent handed in, which counts whatever became of its runner.
pub fn delivered(reports: Vec<Report>) -> Option<Ending> {
    reports.into_iter().find_map(|report| match report {
        Report::Accepted { delivery } => Some(Ending::Delivered { delivery }),
        _ => None,
    })
}

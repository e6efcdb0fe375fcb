//! What a failed test leaves to go by, since one that fails rarely may do so only on another machine.

use std::fs;
use std::path::{Path, PathBuf};

use super::World;

const LATEST_JOBS: usize = 3;
const LAST_LINES: usize = 12;
const LINE_CHARACTERS: usize = 300;

impl World {
    /// Reads only files, as the daemon may be what is broken.
    pub(super) fn postmortem(&self) -> String {
        let mut jobs: Vec<_> =
            inside(&self.home.join("jobs")).iter().flat_map(|feature| inside(feature)).collect();
        jobs.sort_by_cached_key(|job| job.metadata().and_then(|job| job.modified()).ok());
        let latest = &jobs[jobs.len().saturating_sub(LATEST_JOBS)..];
        let journals =
            latest.iter().flat_map(|job| ["reports.jsonl", "transcript.jsonl"].map(|name| job.join(name)));
        let ends: String = journals.chain([self.home.join("daemon.log")]).map(|file| end_of(&file)).collect();
        let running = self.processes().into_iter().map(|process| cut(&process.arguments.join(" ")));
        format!("{ends}--- running\n{}--- kept: {}", running.collect::<String>(), self.root.display())
    }
}

fn inside(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn end_of(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap_or_default();
    let earlier = text.lines().count().saturating_sub(LAST_LINES);
    format!("--- {}\n{}", file.display(), text.lines().skip(earlier).map(cut).collect::<String>())
}

fn cut(line: &str) -> String {
    line.chars().take(LINE_CHARACTERS).chain(['\n']).collect()
}

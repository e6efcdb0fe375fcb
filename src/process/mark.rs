//! How a job's processes are told from all others.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::platform::{self, Process, pid_from};

/// Its value, the job's folder, marks each of a job's processes. The runner itself has no mark.
pub const JOB_MARK: &str = "COGWAY_JOB_DIR";

/// The runner's session, by which a marked process vouches for its unmarked neighbours once the
/// runner is dead. It is [`DETACHED`] in a process that is only passing through that session.
pub(super) const SESSION_MARK: &str = "COGWAY_SESSION";
pub(super) const DETACHED: &str = "detached";

/// Ancestors are read one by one, so numbers that are used again could in theory make a loop.
const MAX_ANCESTORS: usize = 1024;

/// Whether `pid` or an ancestor is marked with a folder under `jobs_dir`, or an ancestor is the
/// runner of such a folder.
pub fn belongs_to_job(pid: u32, jobs_dir: &Path) -> bool {
    let platform = platform::current();
    let jobs_dir = resolved(jobs_dir);
    let is_job = |folder: &OsStr| resolved(folder.as_ref()).starts_with(&jobs_dir);
    let is_runner = |process: &Process| match &platform.arguments(process.id.pid)[..] {
        [_, role, folder, ..] => role == "runner" && is_job(folder),
        _ => false,
    };
    let itself = pid_from(pid).and_then(|pid| platform.process(pid));
    let lineage = std::iter::successors(itself, |process| platform.process(process.parent?));
    lineage.take(MAX_ANCESTORS).enumerate().any(|(generation, process)| {
        process.variable(JOB_MARK).is_some_and(is_job) || (generation > 0 && is_runner(&process))
    })
}

/// One spelling for a folder that can be reached through symbolic links.
pub(super) fn resolved(folder: &Path) -> PathBuf {
    let real = folder.is_absolute().then(|| folder.canonicalize());
    real.and_then(Result::ok).unwrap_or_else(|| folder.to_owned())
}

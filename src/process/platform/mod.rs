//! What the system tells about processes, and how it signals them.

#[cfg(target_os = "linux")]
mod linux;
mod portable;

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;

use rustix::process::{Pid, Signal};

/// With this variable set, Linux makes do with what macOS has, so that tests can cover both.
pub const FORCE_PORTABLE: &str = "COGWAY_PORTABLE_PROCESSES";

pub fn current() -> &'static dyn Platform {
    #[cfg(target_os = "linux")]
    if std::env::var_os(FORCE_PORTABLE).is_none() {
        return &linux::Linux;
    }
    &portable::Portable
}

/// Any process may end at any moment, or be another user's, so not finding one is never an error.
pub trait Platform: Sync {
    fn processes(&self) -> io::Result<Vec<Process>>;
    fn process(&self, pid: Pid) -> Option<Process>;
    fn arguments(&self, pid: Pid) -> Vec<OsString>;
    /// Does nothing if the process is gone, even when another has its number by now.
    fn signal(&self, process: Identity, signal: Signal) -> io::Result<()>;
    /// Whether descendants that lose their parent become this process's children.
    fn adopts_orphans(&self) -> bool;
    fn set_adopts_orphans(&self, adopts: bool) -> io::Result<()>;
}

#[derive(Clone, Debug)]
pub struct Process {
    pub id: Identity,
    pub parent: Option<Pid>,
    pub group: Option<Pid>,
    pub session: Option<Pid>,
    /// It has ended, and only waits for its parent to collect it.
    pub zombie: bool,
    /// The `NAME=value` entries that it was started with.
    environment: Vec<OsString>,
}

/// Numbers are used again, so it takes the time of its start to name a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    pub pid: Pid,
    started: u64,
}

impl Process {
    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        let mut entries = self.environment.iter().map(|entry| entry.as_bytes());
        entries
            .find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="))
            .map(OsStr::from_bytes)
    }
}

/// Zero, which stands for "none" in the system's tables, is no process.
pub fn pid_from(number: u32) -> Option<Pid> {
    Pid::from_raw(number.try_into().ok()?)
}

fn unless_gone(result: rustix::io::Result<()>) -> io::Result<()> {
    match result {
        Err(rustix::io::Errno::SRCH) => Ok(()),
        result => Ok(result?),
    }
}

#[cfg(test)]
impl Identity {
    /// A process that had the same number earlier.
    pub fn forerunner(self) -> Self {
        Self { started: self.started - 1, ..self }
    }
}

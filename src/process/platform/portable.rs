//! macOS, and any other Unix: no subreaper, and signals by number.

use std::ffi::OsString;
use std::io;

use rustix::process::{Pid, Signal, getpgid, kill_process};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::{Identity, Platform, Process, pid_from, unless_gone};

pub struct Portable;

impl Platform for Portable {
    fn processes(&self) -> io::Result<Vec<Process>> {
        Ok(look_at(ProcessesToUpdate::All)?.processes().values().filter_map(describe).collect())
    }

    fn process(&self, pid: Pid) -> Option<Process> {
        look_at_one(pid, describe)
    }

    fn arguments(&self, pid: Pid) -> Vec<OsString> {
        look_at_one(pid, |process| Some(process.cmd().to_vec())).unwrap_or_default()
    }

    fn signal(&self, process: Identity, signal: Signal) -> io::Result<()> {
        // To hit a stranger, the numbers would have to come full circle between these two calls.
        if self.process(process.pid).is_none_or(|found| found.id != process) {
            return Ok(());
        }
        unless_gone(kill_process(process.pid, signal))
    }

    fn adopts_orphans(&self) -> bool {
        false
    }

    fn set_adopts_orphans(&self, _: bool) -> io::Result<()> {
        Ok(())
    }
}

fn look_at(processes: ProcessesToUpdate) -> io::Result<System> {
    let details = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_cmd(UpdateKind::Always)
        .with_environ(UpdateKind::Always);
    let mut system = System::new().map_err(|error| io::Error::other(error.to_string()))?;
    system.refresh_processes_specifics(processes, true, details);
    Ok(system)
}

fn look_at_one<T>(pid: Pid, read: impl FnOnce(&sysinfo::Process) -> Option<T>) -> Option<T> {
    let pid = sysinfo::Pid::from_u32(pid.as_raw_pid().unsigned_abs());
    read(look_at(ProcessesToUpdate::Some(&[pid])).ok()?.process(pid)?)
}

fn describe(process: &sysinfo::Process) -> Option<Process> {
    let convert = |pid: sysinfo::Pid| pid_from(pid.as_u32());
    let pid = convert(process.pid())?;
    let session = process.session_id().and_then(convert);
    Some(Process {
        id: Identity { pid, started: process.start_time() },
        parent: process.parent().and_then(convert),
        // The kernel's own threads have neither a session nor a group to ask for.
        group: session.and_then(|_| getpgid(Some(pid)).ok()),
        session,
        zombie: matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead),
        environment: process.environ().to_vec(),
    })
}

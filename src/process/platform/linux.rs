//! Linux: `/proc`, process descriptors and the subreaper.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::{fs, io};

use rustix::io::Errno;
use rustix::process::{self as system, Pid, PidfdFlags, Signal};

use super::{Identity, Platform, Process, pid_from, unless_gone};

pub struct Linux;

impl Platform for Linux {
    fn processes(&self) -> io::Result<Vec<Process>> {
        let pid = |entry: fs::DirEntry| pid_from(entry.file_name().to_str()?.parse().ok()?);
        Ok(fs::read_dir("/proc")?.flatten().filter_map(pid).filter_map(|pid| self.process(pid)).collect())
    }

    fn process(&self, pid: Pid) -> Option<Process> {
        // The name comes second, in brackets, and may hold anything, brackets included.
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let after_name = stat.rsplit(|&byte| byte == b')').next()?;
        let fields: Vec<_> = str::from_utf8(after_name).ok()?.split_whitespace().collect();
        // Fields are numbered as in proc_pid_stat(5).
        let field = |number: usize| fields.get(number - 3).copied();
        let related = |number| pid_from(field(number)?.parse().ok()?);
        Some(Process {
            id: Identity { pid, started: field(22)?.parse().ok()? },
            parent: related(4),
            group: related(5),
            session: related(6),
            // A process whose first thread has ended reads as a zombie while the others run on.
            zombie: matches!(field(3)?, "Z" | "X") && matches!(field(20)?, "0" | "1"),
            environment: read_list(pid, "environ"),
        })
    }

    fn arguments(&self, pid: Pid) -> Vec<OsString> {
        read_list(pid, "cmdline")
    }

    fn signal(&self, process: Identity, signal: Signal) -> io::Result<()> {
        // The descriptor is opened before the look, so it is for the process that was looked at.
        let descriptor = system::pidfd_open(process.pid, PidfdFlags::empty());
        if self.process(process.pid).is_none_or(|found| found.id != process) {
            return Ok(());
        }
        unless_gone(match descriptor {
            Ok(descriptor) => system::pidfd_send_signal(descriptor, signal),
            // Kernels before 5.3 and some containers have no process descriptors.
            Err(Errno::NOSYS | Errno::PERM) => system::kill_process(process.pid, signal),
            Err(error) => Err(error),
        })
    }

    fn adopts_orphans(&self) -> bool {
        matches!(system::child_subreaper(), Ok(Some(_)))
    }

    fn set_adopts_orphans(&self, adopts: bool) -> io::Result<()> {
        Ok(system::set_child_subreaper(adopts.then(system::getpid))?)
    }
}

fn read_list(pid: Pid, file: &str) -> Vec<OsString> {
    let bytes = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    bytes.split(|&byte| byte == 0).map(|entry| OsStr::from_bytes(entry).to_owned()).collect()
}

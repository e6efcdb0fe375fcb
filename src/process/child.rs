//! A job's child process, and the orphans that it leaves on the way.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::process::{self as system, Pid, Signal, WaitId, WaitIdOptions, WaitOptions};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::signal::unix::{self, SignalKind};

use super::mark::SESSION_MARK;
use super::platform::{self, Process, pid_from};
use crate::lifecycle::Exit;

/// A process that leads a group of its own. Dropping it ends nothing: that is the sweep's work.
pub struct Child {
    process: tokio::process::Child,
    some_child_ended: unix::Signal,
}

impl Child {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let some_child_ended = unix::signal(SignalKind::child())?;
        match led_session() {
            Some(session) => command.env(SESSION_MARK, session.to_string()),
            None => command.env_remove(SESSION_MARK),
        };
        Ok(Self { process: command.process_group(0).spawn()?, some_child_ended })
    }

    /// `None` once `wait` has returned.
    pub fn id(&self) -> Option<u32> {
        self.process.id()
    }

    pub fn take_stdin(&mut self) -> Option<ChildStdin> {
        self.process.stdin.take()
    }

    pub fn take_stdout(&mut self) -> Option<ChildStdout> {
        self.process.stdout.take()
    }

    pub fn take_stderr(&mut self) -> Option<ChildStderr> {
        self.process.stderr.take()
    }

    /// May be cancelled, and called again. Meanwhile it collects adopted orphans as they end: a
    /// script that waits for its server to go would otherwise see a zombie for ever.
    pub async fn wait(&mut self) -> io::Result<Exit> {
        let platform = platform::current();
        loop {
            tokio::select! {
                biased;
                status = self.process.wait() => return status.map(exit_of),
                Some(()) = self.some_child_ended.recv(), if platform.adopts_orphans() => {
                    collect_orphans(&platform.processes()?);
                }
            }
        }
    }

    /// Asks the child's process group to end.
    pub fn terminate(&self) {
        // Until `wait` has collected the child, no other group can have its number.
        let Some(group) = self.id().and_then(pid_from) else { return };
        for signal in [Signal::TERM, Signal::CONT] {
            if let Err(error) = system::kill_process_group(group, signal) {
                tracing::debug!(%group, %error, "could not signal a child's group");
            }
        }
    }
}

/// Makes descendants that lose their parent this process's children, where the system can.
pub fn adopt_orphans() {
    if let Err(error) = platform::current().set_adopts_orphans(true) {
        tracing::warn!(%error, "cannot adopt orphans; the sweep will go by marks and sessions");
    }
}

/// Collects the adopted zombies among `processes`. A child that this process started is left for
/// whoever waits for it. Such a child is in our session, and in our group or at the head of its own.
pub(super) fn collect_orphans(processes: &[Process]) {
    let this = system::getpid();
    let Some(us) = processes.iter().find(|process| process.id.pid == this) else { return };
    for child in processes.iter().filter(|process| process.zombie && process.parent == Some(this)) {
        let pid = child.id.pid;
        let started_here = child.session == us.session && [us.group, Some(pid)].contains(&child.group);
        if !started_here && let Err(error) = system::waitpid(Some(pid), WaitOptions::NOHANG) {
            tracing::debug!(%pid, %error, "could not collect an orphan");
        }
    }
}

pub(super) fn has_children() -> bool {
    let only_looking = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    !matches!(system::waitid(WaitId::All, only_looking), Err(rustix::io::Errno::CHILD))
}

/// This process's session, if it is the leader. Every other member then descends from it.
pub(super) fn led_session() -> Option<Pid> {
    platform::current().process(system::getpid())?.session.filter(|&session| session == system::getpid())
}

fn exit_of(status: ExitStatus) -> Exit {
    status.code().map_or_else(|| Exit::Signal(status.signal().unwrap_or_default()), Exit::Code)
}

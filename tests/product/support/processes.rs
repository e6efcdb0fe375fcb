//! The processes that a test has caused, known by the scratch folder in their environment.

use std::ffi::OsString;

use rustix::process::{Pid, Signal, kill_process};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::{World, eventually};

#[derive(Debug)]
pub struct Process {
    pub pid: u32,
    pub arguments: Vec<String>,
}

impl World {
    pub fn processes(&self) -> Vec<Process> {
        let mut mark = OsString::from("SCRATCH=");
        mark.push(&self.env["SCRATCH"]);
        let details = ProcessRefreshKind::nothing()
            .without_tasks()
            .with_environ(UpdateKind::Always)
            .with_cmd(UpdateKind::Always);
        let mut system = System::new().unwrap();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        let ours = system.processes().values().filter(|process| process.environ().contains(&mark));
        ours.filter(|process| process.status() != ProcessStatus::Zombie)
            .map(|process| Process {
                pid: process.pid().as_u32(),
                arguments: process.cmd().iter().map(|word| word.display().to_string()).collect(),
            })
            .collect()
    }

    pub fn daemon_pid(&self) -> u32 {
        self.json(&["daemon", "status"])["pid"].as_u64().expect("a daemon is running").try_into().unwrap()
    }

    /// Waits until the daemon is all that is left.
    #[track_caller]
    pub fn assert_nothing_is_left(&self) {
        let is_daemon = |process: &Process| process.arguments.get(1).is_some_and(|role| role == "daemon");
        eventually("only the daemon is left", || self.processes().iter().all(is_daemon).then_some(()));
    }

    /// As a power cut would. Stopping them all first keeps any from seeing another die.
    pub fn kill_everything(&self) {
        eventually("every process is gone", || {
            let processes = self.processes();
            for signal in [Signal::STOP, Signal::KILL] {
                processes.iter().for_each(|process| send(process.pid, signal));
            }
            processes.is_empty().then_some(())
        });
    }
}

pub fn kill(pid: u32) {
    send(pid, Signal::KILL);
}

/// A process that has ended by itself needs no signal.
pub fn send(pid: u32, signal: Signal) {
    match kill_process(Pid::from_raw(pid.try_into().unwrap()).unwrap(), signal) {
        Ok(()) | Err(rustix::io::Errno::SRCH) => {}
        Err(error) => panic!("cannot signal {pid}: {error}"),
    }
}

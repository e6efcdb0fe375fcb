//! Ending everything that a job started, and nothing else.
//!
//! A process is the job's if it carries the job's mark, if its parent is this process or one of the
//! job's, or if its session was begun by this process, by one of the job's, or by the job's dead
//! runner. Once found it stays found, so it does not get away when its parent is ended first.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, getpid, kill_process_group};

use super::child::{collect_orphans, has_children};
use super::mark::{DETACHED, JOB_MARK, SESSION_MARK, resolved};
use super::platform::{self, Identity, Process};
use crate::lifecycle::Refusal;

const LONGEST_PAUSE: Duration = Duration::from_millis(100);
/// What outlives SIGKILL for this long is another user's, or stuck in the kernel.
const PATIENCE: Duration = Duration::from_secs(20);

/// Asks the job's processes to end, kills those that have not after `grace`, and says how many there
/// were.
///
/// Where orphans are adopted, no descendant escapes. Elsewhere one does if it has dropped its mark,
/// lost its parent and left for a session whose leader is not the job's. What a job had a service
/// start for it, such as a container, is no descendant and is not found.
pub async fn sweep(job_dir: &Path, grace: Duration) -> Result<usize> {
    // Reading the process table takes longer than many a job.
    if platform::current().adopts_orphans() && !has_children() {
        return Ok(0);
    }
    end_all(Sweep { owns_descendants: true, ..Sweep::of(job_dir) }, grace, 1).await
}

/// Sweeps for a runner that died. Its orphans have gone to the system, so marks are the only way in.
/// The caller's own children are not taken for the job's.
///
/// An unmarked process is found under a marked ancestor, in a session that one of the job's leads,
/// or in the dead runner's session while a marked process is still there to show that it is that
/// session. With none of these it cannot be told from a stranger, and is left alone.
pub async fn sweep_lost(job_dir: &Path, grace: Duration) -> Result<usize> {
    // A mark cannot be read while its process is in the middle of an exec.
    end_all(Sweep::of(job_dir), grace, 2).await
}

/// Gives what a dead runner left this long to end by itself.
pub async fn wait_for_lost(job_dir: &Path, patience: Duration) -> Result<()> {
    let (mut sweep, begun) = (Sweep::of(job_dir), Instant::now());
    while begun.elapsed() < patience && sweep.find(&process_table()?).iter().any(|process| !process.zombie) {
        tokio::time::sleep(LONGEST_PAUSE).await;
    }
    Ok(())
}

async fn end_all(mut sweep: Sweep, grace: Duration, mut quiet_readings_due: u32) -> Result<usize> {
    let begun = Instant::now();
    let mut pause = Duration::from_millis(1);
    loop {
        let table = process_table()?;
        let known = sweep.found.len();
        let members = sweep.find(&table);
        let alive: Vec<_> = members.iter().copied().filter(|process| !process.zombie).collect();
        // A process that forks and exits can slip through one reading, so it takes two quiet ones.
        let quiet = alive.is_empty() && sweep.found.len() == known;
        quiet_readings_due = if quiet { quiet_readings_due - 1 } else { 2 };
        if quiet_readings_due == 0 {
            return Ok(sweep.signalled.len());
        }

        match begun.elapsed().checked_sub(grace) {
            None => sweep.ask_to_end(&alive),
            Some(overdue) if overdue < PATIENCE || quiet => sweep.kill(&members, &table),
            Some(_) => return Err(survivors(&alive).into()),
        }
        if platform::current().adopts_orphans() {
            collect_orphans(&table);
        }
        tokio::time::sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

fn process_table() -> Result<Vec<Process>> {
    platform::current().processes().context("Cannot list the running processes")
}

#[derive(Default)]
struct Sweep {
    job_dir: PathBuf,
    /// Whether this process is the job's runner, whose children and session are the job's.
    owns_descendants: bool,
    found: HashSet<Identity>,
    sessions: HashSet<Pid>,
    signalled: HashSet<Identity>,
}

impl Sweep {
    fn of(job_dir: &Path) -> Self {
        Self { job_dir: resolved(job_dir), ..Self::default() }
    }

    /// The job's processes in `table`, zombies included.
    fn find<'a>(&mut self, table: &'a [Process]) -> Vec<&'a Process> {
        let this = getpid();
        let runner = self.owns_descendants.then_some(this);
        self.forget_ended_sessions(table);
        let mut members = HashMap::new();
        loop {
            let before = (members.len(), self.sessions.len());
            for process in table {
                let pid = process.id.pid;
                if pid == this {
                    self.sessions.extend(process.session.filter(|&session| Some(session) == runner));
                    continue;
                }
                let descends = process
                    .parent
                    .is_some_and(|parent| Some(parent) == runner || members.contains_key(&parent));
                if !members.contains_key(&pid) && (descends || self.claims(process)) {
                    members.insert(pid, process);
                    self.found.insert(process.id);
                    self.sessions.extend(session_vouched_for_by(process, table));
                }
            }
            if before == (members.len(), self.sessions.len()) {
                return members.into_values().collect();
            }
        }
    }

    fn claims(&self, process: &Process) -> bool {
        let marked =
            process.variable(JOB_MARK).is_some_and(|folder| resolved(folder.as_ref()) == self.job_dir);
        let in_session = process.session.is_some_and(|session| self.sessions.contains(&session));
        let detached = process.variable(SESSION_MARK).is_some_and(|session| session == DETACHED);
        self.found.contains(&process.id) || marked || (in_session && !detached)
    }

    /// A session's number is free for a stranger to take as soon as its last member is gone.
    fn forget_ended_sessions(&mut self, table: &[Process]) {
        self.sessions.retain(|&session| {
            let taken =
                table.iter().any(|process| process.id.pid == session && !self.found.contains(&process.id));
            !taken && table.iter().any(|process| process.session == Some(session))
        });
    }

    /// Asks each process once. What a process starts after it was asked is its way of tidying up, and
    /// is let be for as long as that process lives.
    fn ask_to_end(&mut self, alive: &[&Process]) {
        let tidying = alive.iter().filter(|process| self.signalled.contains(&process.id));
        let tidying: HashSet<_> = tidying.map(|process| process.id.pid).collect();
        let parents: HashMap<_, _> = alive.iter().map(|process| (process.id.pid, process.parent)).collect();
        let lineage = |process: &Process| {
            let parent = |pid: &Pid| parents[pid].filter(|parent| parents.contains_key(parent));
            std::iter::successors(Some(process.id.pid), parent).take(alive.len())
        };
        let mut unasked = alive.to_vec();
        unasked.retain(|process| !lineage(process).any(|pid| tidying.contains(&pid)));
        // Parents hear first, or they would take their children's end for a crash.
        unasked.sort_by_cached_key(|process| lineage(process).count());
        for process in unasked {
            self.send(process, Signal::TERM);
            self.send(process, Signal::CONT);
        }
    }

    fn kill(&mut self, members: &[&Process], table: &[Process]) {
        // No fork outruns a signal to its whole group. Our own child keeps its group's number from
        // being used again, even as a zombie.
        let children = members.iter().filter(|process| process.parent == Some(getpid()));
        let mut groups: HashSet<_> = children.filter_map(|child| child.group).collect();
        let strangers = table.iter().filter(|process| !self.found.contains(&process.id));
        for shared in strangers.filter_map(|process| process.group) {
            groups.remove(&shared);
        }
        for group in groups {
            if let Err(error) = kill_process_group(group, Signal::KILL) {
                tracing::debug!(%group, %error, "could not kill a group");
            }
        }
        for process in members.iter().filter(|process| !process.zombie) {
            self.send(process, Signal::KILL);
        }
    }

    /// A failure here shows later, as a process that is still there.
    fn send(&mut self, process: &Process, signal: Signal) {
        self.signalled.insert(process.id);
        if let Err(error) = platform::current().signal(process.id, signal) {
            tracing::debug!(pid = %process.id.pid, %error, "could not signal a process");
        }
    }
}

/// The session of one of the job's processes, if all in it must be the job's too. Any other session
/// may be a person's terminal, in which they set the mark by hand.
fn session_vouched_for_by(process: &Process, table: &[Process]) -> Option<Pid> {
    let session = process.session?;
    let the_runners = process.variable(SESSION_MARK).is_some_and(|mark| *mark == *session.to_string());
    let leaderless = || !table.iter().any(|leader| leader.id.pid == session && !leader.zombie);
    (session == process.id.pid || (the_runners && leaderless())).then_some(session)
}

fn survivors(alive: &[&Process]) -> Refusal {
    let pids: Vec<_> = alive.iter().map(|process| process.id.pid.to_string()).collect();
    Refusal::new(format!("Some of the job's processes could not be ended: {}.", pids.join(", ")))
        .hint("They may run as another user, or wait for a disk that does not answer. End them by hand.")
}

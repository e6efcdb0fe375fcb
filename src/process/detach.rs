//! Starting processes that outlive whoever started them.

use std::fs::File;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use rustix::process::Signal;

use super::mark::{DETACHED, JOB_MARK, SESSION_MARK};
use super::platform;
use crate::lifecycle::Refusal;

/// A double fork in shell: the inner shell kills the outer one, and becomes the program. `&` would
/// be plainer, but leaves SIGINT and SIGQUIT ignored in the program and in all that it ever starts.
const ORPHAN: &str = r#"/bin/sh -c 'kill -KILL "$0"; exec "$@"' "$$" "$@"; exit 1"#;

/// Starts a process that is not this one's descendant and has no job's mark, so that no sweep touches
/// it or its children.
///
/// Only the program, arguments, folder and variables of `command` can be read back and passed on.
/// Nothing else is inherited, so make it with [`Environment::blocking_command`]. Output is discarded.
///
/// [`Environment::blocking_command`]: super::Environment::blocking_command
pub fn start_detached(command: Command) -> io::Result<()> {
    launch(launcher_of(&command)?.stdout(Stdio::null()).stderr(Stdio::null()))
}

/// Like [`start_detached`], with both output streams going to `log`.
pub fn start_detached_with_log(command: Command, log: File) -> io::Result<()> {
    launch(launcher_of(&command)?.stdout(log.try_clone()?).stderr(log))
}

fn launcher_of(command: &Command) -> io::Result<Command> {
    let variables = || command.get_envs().filter_map(|(name, value)| Some((name, value?)));
    let folder = command.get_current_dir().unwrap_or(Path::new("."));
    // Nobody will hear the shell complain, so a missing program has to be noticed now.
    let path = variables().find_map(|(name, value)| (name == "PATH").then_some(value));
    let program = which::which_in(command.get_program(), path, folder).map_err(|_| {
        let message = format!("{} is not a program that can be run", command.get_program().display());
        io::Error::new(io::ErrorKind::NotFound, message)
    })?;

    let mut launcher = Command::new("/bin/sh");
    launcher.args(["-c", ORPHAN, "sh"]).arg(program).args(command.get_args()).current_dir(folder);
    launcher.env_clear().envs(variables()).env_remove(JOB_MARK).env(SESSION_MARK, DETACHED);
    launcher.stdin(Stdio::null()).process_group(0);
    Ok(launcher)
}

fn launch(launcher: &mut Command) -> io::Result<()> {
    let platform = platform::current();
    let adopts = platform.adopts_orphans();
    if adopts {
        platform.set_adopts_orphans(false)?;
    }
    let status = launcher.status();
    if adopts {
        platform.set_adopts_orphans(true)?;
    }
    match status? {
        status if status.signal() == Some(Signal::KILL.as_raw()) => Ok(()),
        status => Err(io::Error::other(format!("the shell that starts it ended with {status}"))),
    }
}

/// Begins a session of this process's own, which no closing terminal hangs up. The leader of a
/// process group cannot, so whoever starts this process must not make it one.
pub fn leave_terminal() {
    if let Err(error) = rustix::process::setsid() {
        tracing::debug!(%error, "staying in the session that a shell or service manager chose");
    }
}

/// The path by which to start this program again. After an upgrade it leads to the new binary.
pub fn this_program() -> Result<PathBuf> {
    let running = std::env::current_exe().context("Cannot tell where the cogway program is")?;
    // Linux adds this to the name of a binary that was replaced.
    let replacement = running.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(PathBuf::from);
    let program = replacement.filter(|_| !running.exists()).unwrap_or(running);
    if !program.exists() {
        let refusal = Refusal::new(format!("The cogway program is no longer at {}.", program.display()));
        return Err(refusal.hint("Run `cogway daemon restart` with the one that is installed now.").into());
    }
    Ok(program)
}

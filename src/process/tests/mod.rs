//! Real processes, on each platform that this machine can stand in for.

mod children;
mod surroundings;
mod sweeps;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::platform::{Identity, pid_from};
use super::*;

/// Set in a copy of the test binary that runs one test's body, to that body's scratch folder.
const SCRATCH: &str = "COGWAY_TEST_SCRATCH";
const DEADLINE: Duration = Duration::from_secs(60);

/// Runs `body` in a process of its own, once for each platform: a sweep ends all descendants, and
/// would take those of other tests.
fn isolated(body: impl AsyncFnOnce(&Scene)) {
    if let Some(folder) = std::env::var_os(SCRATCH) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let scene = Scene { folder: folder.into(), watched: Default::default() };
        return runtime.block_on(async { tokio::time::timeout(DEADLINE * 2, body(&scene)).await.unwrap() });
    }
    for portable in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let mut command = this_test_again(folder.path());
        command.envs(portable.then_some((FORCE_PORTABLE, "1")));
        // A file, as a pipe would be held open by whatever a failing test left behind.
        let log = fs::File::create(folder.path().join("log")).unwrap();
        let status = command.stdout(log.try_clone().unwrap()).stderr(log).status().unwrap();
        let said = fs::read_to_string(folder.path().join("log")).unwrap();
        assert!(status.success() && said.contains("1 passed"), "portable: {portable}\n{said}");
    }
}

fn this_test_again(folder: &Path) -> std::process::Command {
    let mut command = environment(folder).blocking_command(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap(), "--test-threads=2"]);
    command.env(SCRATCH, folder).stdin(Stdio::null());
    command
}

fn environment(folder: &Path) -> Environment {
    Environment::from_iter([
        ("PATH", std::env::var_os("PATH").unwrap()),
        ("HOME", folder.into()),
        ("COGWAY_HOME", folder.into()),
    ])
}

struct Scene {
    folder: PathBuf,
    /// Killed at the end, however the test went.
    watched: std::cell::RefCell<Vec<Identity>>,
}

impl Scene {
    fn job(&self) -> PathBuf {
        self.folder.join("jobs/1/1")
    }

    /// In `script`, `$IDLE name` writes its process id to the file `name` and waits to be ended, and
    /// `$APART command` runs a command in a session of its own.
    fn shell(&self, script: &str) -> std::process::Command {
        let env = environment(&self.folder);
        write_program(&self.folder.join("idle"), "echo $$ > \"$1\"; exec sleep 300");
        write_program(
            &self.folder.join("apart"),
            r#"command -v setsid > /dev/null && exec setsid "$@"; exec perl -MPOSIX -e 'setsid; exec @ARGV' "$@""#,
        );
        let mut command = env.blocking_command("/bin/sh");
        command.args(["-c", script]).current_dir(&self.folder).env("IDLE", "./idle").env("APART", "./apart");
        command
    }

    fn start_marked(&self, script: &str) -> Child {
        let mut command = self.shell(script);
        command.env(JOB_MARK, self.job());
        Child::spawn(command.into()).unwrap()
    }

    /// The process that wrote its id to the file `name`.
    async fn process(&self, name: &str) -> Identity {
        let written =
            || pid_from(fs::read_to_string(self.folder.join(name)).ok()?.strip_suffix('\n')?.parse().ok()?);
        until(name, || written().is_some()).await;
        let process = platform::current().process(written().unwrap()).unwrap().id;
        self.watched.borrow_mut().push(process);
        process
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        for process in self.watched.take() {
            platform::current().signal(process, Signal::KILL).unwrap();
        }
    }
}

/// A program that exists is left as it is, since it may be running.
fn write_program(path: &Path, script: &str) {
    if !path.exists() {
        fs::write(path, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
}

fn is_alive(process: Identity) -> bool {
    platform::current().process(process.pid).is_some_and(|found| found.id == process && !found.zombie)
}

fn is_collected(process: Identity) -> bool {
    platform::current().process(process.pid).is_none_or(|found| found.id != process)
}

async fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + DEADLINE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

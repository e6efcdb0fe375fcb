//! The one door through which the git program is run.
//!
//! Its input and output are unnamed files and not pipes, which a hook's background child could hold open
//! for as long as it likes.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio::time::timeout;

use super::failure;
use super::library::Library;
use crate::process::Environment;

/// Long enough to check out a very large repository.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// For a question to a remote that we can do without.
pub const BEST_EFFORT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long git gets to remove its lock files once it has been told to stop.
const GRACE: Duration = Duration::from_secs(2);
/// The end of git's messages is what explains a failure.
const MESSAGE_BYTES: u64 = 16 * 1024;

/// These would aim git at another repository, change what it reads, or lend it a terminal.
const REMOVED_VARIABLES: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_GRAFT_FILE",
    "GIT_SHALLOW_FILE",
    "GIT_CONFIG",
    "GIT_DIFF_OPTS",
    "GIT_EXTERNAL_DIFF",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GPG_TTY",
];

const VARIABLES: &[(&str, &str)] = &[
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    ("GIT_EDITOR", ":"),
    ("GIT_SEQUENCE_EDITOR", ":"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    // Messages that we can recognise, while hooks keep the user's encoding.
    ("LANGUAGE", "en"),
];

const SETTINGS: &[&str] = &[
    "gc.auto=0",
    "maintenance.auto=false",
    "core.fsmonitor=false",
    // The database names commits and checkpoints, so they have to survive the same power cuts.
    "core.fsync=added,reference",
    "core.ignoreStat=false",
    // With `git replace`, an agent could make one commit pass for another.
    "core.useReplaceRefs=false",
    "core.quotePath=false",
    "color.ui=false",
    "submodule.recurse=false",
];

/// Git, aimed at one repository or worktree.
#[derive(Clone, Debug)]
pub struct Git {
    env: Environment,
    folder: PathBuf,
    git_dir: Option<PathBuf>,
    pub(super) library: Library,
}

impl Git {
    pub fn new(work_tree: &Path, git_dir: &Path, env: &Environment) -> Self {
        Self { git_dir: Some(git_dir.to_owned()), ..Self::searching_from(work_tree, env) }
    }

    /// For the worktree whose top is `folder`, and never one that encloses it.
    pub fn at(folder: &Path, env: &Environment) -> Self {
        Self::new(folder, &folder.join(".git"), env)
    }

    /// Left to find the repository by itself, which only discovery may do.
    pub fn searching_from(folder: &Path, env: &Environment) -> Self {
        Self { env: env.clone(), folder: folder.to_owned(), git_dir: None, library: Library::default() }
    }

    pub fn git_dir(&self) -> Option<&Path> {
        self.git_dir.as_deref()
    }

    pub fn call<const N: usize>(&self, arguments: [&str; N]) -> Call<'_> {
        Call {
            git: self,
            arguments: arguments.map(OsString::from).into(),
            settings: Vec::new(),
            variables: Vec::new(),
            input: Vec::new(),
            output: None,
            hooks: false,
            timeout: DEFAULT_TIMEOUT,
        }
    }
}

/// One run of git. Hooks are off unless asked for.
#[must_use]
pub struct Call<'a> {
    git: &'a Git,
    arguments: Vec<OsString>,
    settings: Vec<&'static str>,
    variables: Vec<(&'static str, OsString)>,
    input: Vec<u8>,
    output: Option<File>,
    hooks: bool,
    timeout: Duration,
}

impl Call<'_> {
    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    /// Marks each path as literal. The global switch would reach hooks and break their patterns.
    pub fn paths(self, paths: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.arg("--").args(paths.into_iter().map(|path| {
            let mut literal = OsString::from(":(literal)");
            literal.push(path);
            literal
        }))
    }

    pub fn setting(mut self, setting: &'static str) -> Self {
        self.settings.push(setting);
        self
    }

    pub fn variable(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name, value.as_ref().to_owned()));
        self
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    pub fn output_to(self, file: File) -> Self {
        Self { output: Some(file), ..self }
    }

    pub fn with_hooks(self) -> Self {
        Self { hooks: true, ..self }
    }

    /// Makes git fail where it would make up a name or an address from the host's.
    pub fn with_identity(self) -> Self {
        self.setting("user.useConfigOnly=true")
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    pub async fn run(self) -> Result<()> {
        self.finish().await?.success().map(drop)
    }

    pub async fn bytes(self) -> Result<Vec<u8>> {
        self.finish().await?.success()?.bytes(u64::MAX)
    }

    /// Git ends as soon as it has printed `count`. This does use a pipe, so it is for calls that run no hook.
    pub async fn first_bytes(self, count: usize) -> Result<Vec<u8>> {
        let (sender, receiver) = pipe::pipe()?;
        let running = self.output_to(sender.into_blocking_fd()?.into()).run();
        let mut bytes = Vec::new();
        let reading = async { receiver.take(count as u64).read_to_end(&mut bytes).await };
        let (read, ran) = tokio::join!(reading, running);
        if read? < count { ran.map(|()| bytes) } else { Ok(bytes) }
    }

    pub async fn text(self) -> Result<String> {
        self.finish().await?.success()?.text()
    }

    /// The one path that git printed.
    pub async fn path(self) -> Result<PathBuf> {
        let bytes = self.bytes().await?;
        Ok(OsStr::from_bytes(bytes.strip_suffix(b"\n").unwrap_or(&bytes)).into())
    }

    /// The records of `-z` output.
    pub async fn list(self) -> Result<Vec<String>> {
        Ok(records(&self.bytes().await?).map(|record| String::from_utf8_lossy(record).into_owned()).collect())
    }

    /// For the commands that say "no" or "none" with exit code 1.
    pub async fn optional(self) -> Result<Option<String>> {
        let finished = self.finish().await?;
        if finished.code() == Some(1) { Ok(None) } else { finished.success()?.text().map(Some) }
    }

    /// Runs git to its end or its timeout, leaving the caller to judge how it went.
    pub async fn finish(mut self) -> Result<Finished> {
        let name = self.arguments.first().map(|name| name.to_string_lossy().into_owned()).unwrap_or_default();
        // The arguments stay out of the log, since a remote's address may hold a token.
        tracing::debug!(name, folder = ?self.git.folder, "running git");
        crate::process::crash_point(format_args!("git {name}"));

        let stdin = self.stdin()?;
        let stdout = self.output.take().map_or_else(tempfile::tempfile, Ok)?;
        let mut stderr = tempfile::tempfile()?;

        // Given a bare name, the standard library forks, which costs more than many a git command.
        let mut command = self.command(&self.git.env.find_program("git").ok_or_else(failure::git_missing)?);
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let child =
            command.spawn().with_context(|| format!("Cannot run git in {}", self.git.folder.display()));
        let mut group = Group(child?);
        let status = group.wait(self.timeout).await?;

        stderr.seek(SeekFrom::Start(stderr.metadata()?.len().saturating_sub(MESSAGE_BYTES)))?;
        let mut messages = Vec::new();
        stderr.take(MESSAGE_BYTES).read_to_end(&mut messages)?;
        Ok(Finished { name, status, stdout, messages: String::from_utf8_lossy(&messages).trim().to_owned() })
    }

    fn stdin(&self) -> Result<Stdio> {
        if self.input.is_empty() {
            return Ok(Stdio::null());
        }
        let mut file = tempfile::tempfile()?;
        file.write_all(&self.input)?;
        file.rewind()?;
        Ok(file.into())
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = self.git.env.command(program);
        for name in REMOVED_VARIABLES {
            command.env_remove(name);
        }
        command.envs(VARIABLES.iter().copied()).envs(self.variables.iter().cloned()).arg("--no-pager");
        if let Some(git_dir) = &self.git.git_dir {
            command.arg("--git-dir").arg(git_dir).arg("--work-tree").arg(&self.git.folder);
        }
        let no_hooks = (!self.hooks).then_some(&"core.hooksPath=/dev/null");
        for setting in SETTINGS.iter().chain(&self.settings).chain(no_hooks) {
            command.args(["-c", setting]);
        }
        command.args(&self.arguments).current_dir(&self.git.folder).process_group(0).kill_on_drop(true);
        command
    }
}

pub struct Finished {
    name: String,
    /// `None` after a timeout.
    status: Option<ExitStatus>,
    stdout: File,
    /// The end of what git and its hooks wrote to standard error.
    pub messages: String,
}

impl Finished {
    pub fn code(&self) -> Option<i32> {
        self.status?.code()
    }

    pub fn passed(&self) -> bool {
        self.code() == Some(0)
    }

    pub fn timed_out(&self) -> bool {
        self.status.is_none()
    }

    pub fn success(self) -> Result<Self> {
        if self.passed() { Ok(self) } else { Err(self.error()) }
    }

    pub fn error(&self) -> anyhow::Error {
        failure::explain(&self.name, self.status, &self.messages)
    }

    pub fn bytes(&self, at_most: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        (&self.stdout).rewind()?;
        (&self.stdout).take(at_most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub fn text(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(u64::MAX)?).trim_end_matches('\n').to_owned())
    }
}

pub fn records(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

/// Git with the hooks, filters and signers that it started. Dropping it early ends them all.
struct Group(Child);

impl Group {
    async fn wait(&mut self, limit: Duration) -> Result<Option<ExitStatus>> {
        if let Ok(status) = timeout(limit, self.0.wait()).await {
            return Ok(Some(status?));
        }
        // Git is reaped last, so that the group's id cannot pass to a stranger in between.
        self.signal(Signal::TERM);
        tokio::time::sleep(GRACE.min(limit)).await;
        self.signal(Signal::KILL);
        self.0.wait().await?;
        Ok(None)
    }

    fn signal(&self, signal: Signal) {
        if let Some(leader) = self.0.id().and_then(|id| Pid::from_raw(id.cast_signed()))
            && let Err(error) = kill_process_group(leader, signal)
        {
            tracing::debug!(%error, "git's process group could not be signalled");
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}

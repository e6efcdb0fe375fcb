//! The variables that a child process is given.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::mark::{JOB_MARK, SESSION_MARK};

/// A whole environment. A child started with it inherits nothing else.
#[derive(Clone, Debug, Default)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    pub fn of_this_process() -> Self {
        Self(std::env::vars_os().collect())
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    /// The names that are text.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().filter_map(|name| name.to_str())
    }

    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.0.insert(name.into(), value.into());
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(OsStr::new(name));
    }

    /// Drops what belongs to whichever job, git hook or agent started this process. The user's own
    /// configuration of an agent stays, although its names look much the same.
    pub fn without_parent_agent(mut self) -> Self {
        for name in [OF_A_JOB, OF_A_GIT_COMMAND, OF_AN_AGENT].concat() {
            self.remove(name);
        }
        self
    }

    /// The variables that lead to the user's current login session, and go stale with it.
    pub fn session_variables(&self) -> BTreeMap<String, String> {
        let entry = |&name: &&str| Some((name.to_owned(), self.get(name)?.to_str()?.to_owned()));
        OF_A_LOGIN.iter().filter_map(entry).collect()
    }

    /// Takes over a client's session variables, and no others. One that the client lacks is kept:
    /// a call from cron must not cost running features their SSH agent.
    pub fn refresh_session(&mut self, variables: &BTreeMap<String, String>) {
        for (name, value) in variables.iter().filter(|(name, _)| OF_A_LOGIN.contains(&name.as_str())) {
            self.set(name, value);
        }
    }

    /// Where `program`, a name on this environment's `PATH` or an absolute path, is.
    pub fn find_program(&self, program: &str) -> Option<PathBuf> {
        which::which_in(program, self.get("PATH"), "/").ok()
    }

    /// A command for `program` that runs in exactly this environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> tokio::process::Command {
        self.blocking_command(program).into()
    }

    pub fn blocking_command(&self, program: impl AsRef<OsStr>) -> std::process::Command {
        let mut command = std::process::Command::new(program);
        command.env_clear().envs(&self.0);
        command
    }
}

impl<Name: Into<OsString>, Value: Into<OsString>> FromIterator<(Name, Value)> for Environment {
    fn from_iter<Pairs: IntoIterator<Item = (Name, Value)>>(pairs: Pairs) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

const OF_A_JOB: &[&str] = &[
    JOB_MARK,
    SESSION_MARK,
    "COGWAY_BASE",
    "COGWAY_BIN",
    "COGWAY_FEATURE",
    "COGWAY_JOB",
    "COGWAY_PORT",
    "COGWAY_ROLE",
    "COGWAY_TASK",
];

/// What git gives its hooks and aliases to tie them to one repository.
const OF_A_GIT_COMMAND: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

const OF_AN_AGENT: &[&str] = &[
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_AGENT_SDK_VERSION",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
    "CODEX_CI",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_THREAD_ID",
    "GEMINI_CLI",
    "OPENCODE",
];

const OF_A_LOGIN: &[&str] = &[
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "KRB5CCNAME",
    "SSH_AGENT_PID",
    "SSH_ASKPASS",
    "SSH_AUTH_SOCK",
    "SSH_CONNECTION",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
];

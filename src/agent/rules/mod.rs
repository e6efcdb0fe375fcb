//! What an agent may do unasked, what it may never do, and what is left to a person.
//!
//! The rules guard against mistakes. They do not confine: a script or a check can do anything.

mod denied;
mod harmless;
mod paths;
mod shell;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use crate::job::Policy;
use crate::lifecycle::{Permission, PermissionMode};
use shell::Script;

/// Stands where the runner has left out a part of an agent's message.
pub const CUT_MARK: &str = "…[cut:too-long]";

/// Something that an agent is about to do. Relative paths start at the worktree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// A shell command that nothing confines.
    Command(String),
    /// A shell command that will run inside a working sandbox.
    Sandboxed(String),
    Read(PathBuf),
    Write(PathBuf),
    Other(Permission),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ruling {
    Allow,
    /// The reason is written for the agent.
    Deny(String),
    Ask,
}

/// Looks at the disk only to follow symbolic links.
pub fn judge(policy: &Policy, action: &Action) -> Ruling {
    let permission = action.permission();
    if permission.detail.contains(CUT_MARK) {
        return Ruling::Deny(denied::TOO_LONG.to_owned());
    }
    if policy.denied.contains(&permission) {
        return Ruling::Deny(denied::BY_THE_PERSON.to_owned());
    }
    let passes = match action {
        Action::Command(line) | Action::Sandboxed(line) => {
            let script = Script::parse(line);
            if let Some(reason) = denied::reason(&script, &simple_commands(&policy.denied)) {
                return Ruling::Deny(reason.to_owned());
            }
            let confined = policy.mode == PermissionMode::Sandbox && matches!(action, Action::Sandboxed(_));
            // No denial could be seen in what cannot be parsed, so not even `allow` waves it through.
            if script.broken
                && !confined
                && !policy.granted.contains(&permission)
                && !policy.checks.contains(line)
            {
                return Ruling::Ask;
            }
            confined
                || policy.checks.iter().any(|check| check.trim() == line.trim())
                || harmless::script(policy, &script)
        }
        Action::Write(_) if !policy.may_write => {
            return Ruling::Deny("This job only reads. Put what you found in `submit`.".to_owned());
        }
        Action::Write(path) => paths::editable(policy, path),
        Action::Read(path) => paths::readable(policy, path),
        Action::Other(_) => false,
    };
    if passes || policy.mode == PermissionMode::Allow || policy.granted.contains(&permission) {
        Ruling::Allow
    } else {
        Ruling::Ask
    }
}

/// The words of those rules that are one plain command. Such a rule also holds for a part of a longer one.
fn simple_commands(rules: &[Permission]) -> Vec<Vec<String>> {
    let commands = rules.iter().filter(|rule| **rule == Permission::command(&rule.detail));
    let scripts = commands.map(|rule| Script::parse(&rule.detail));
    scripts
        .filter(|script| script.plain && script.commands.len() == 1)
        .flat_map(|script| script.commands)
        .collect()
}

/// Whether a check that an agent proposed may run. Checks run unconfined, whatever the mode.
pub fn permits_check(policy: &Policy, command: &str) -> bool {
    judge(policy, &Action::Command(command.to_owned())) == Ruling::Allow
}

/// Why a call that does all of `actions` is denied, if it is. Nobody need then be asked about the rest.
pub fn first_denial<'a>(policy: &Policy, actions: impl IntoIterator<Item = &'a Action>) -> Option<String> {
    actions.into_iter().find_map(|action| match judge(policy, action) {
        Ruling::Deny(reason) => Some(reason),
        Ruling::Allow | Ruling::Ask => None,
    })
}

impl Action {
    /// The rules, and a person, take a command to start at the top of the worktree, so any other folder
    /// becomes a part of it.
    pub fn command_in(worktree: &Path, folder: Option<&Path>, line: String) -> Self {
        let folder = folder.map(|folder| folder.strip_prefix(worktree).unwrap_or(folder));
        let Some(folder) = folder.filter(|folder| !["", "."].map(Path::new).contains(folder)) else {
            return Self::Command(line);
        };
        let folder = folder.display().to_string().replace('\0', "");
        Self::Command(format!("cd {} && {line}", shlex::try_quote(&folder).unwrap_or_default()))
    }

    /// What a person is asked, and what `Policy::granted` remembers.
    pub fn permission(&self) -> Permission {
        let on_path = |tool: &str, path: &PathBuf| Permission {
            tool: tool.to_owned(),
            detail: path.display().to_string(),
        };
        match self {
            Self::Command(line) | Self::Sandboxed(line) => Permission::command(line),
            Self::Read(path) => on_path("read", path),
            Self::Write(path) => on_path("write", path),
            Self::Other(permission) => permission.clone(),
        }
    }
}

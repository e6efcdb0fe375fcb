//! What Claude Code's sandbox leaves behind on Linux when it is killed in the middle of a command.
//!
//! To stop a command from creating `.bashrc`, `.mcp.json` and the like, the sandbox mounts over an empty,
//! read-only file of that name. Left there, those would be committed, and `config.lock` would stop the
//! user from changing the repository's configuration. Git makes no such file, which tells them apart.

use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::Context;

pub fn remove_litter(worktree: &Path, git_dir: &Path) -> anyhow::Result<()> {
    remove_placeholders(worktree, |name| name.starts_with('.'))
        .and_then(|()| remove_placeholders(&worktree.join(".claude"), |_| true))
        .and_then(|()| remove_placeholders(git_dir, |name| name == "config.lock"))
        .with_context(|| format!("Cannot remove what Claude Code's sandbox left in {}", worktree.display()))
}

fn remove_placeholders(folder: &Path, suspect: impl Fn(&str) -> bool) -> io::Result<()> {
    if folder.is_symlink() || !folder.is_dir() {
        return Ok(());
    }
    for entry in folder.read_dir()? {
        let entry = entry?;
        if entry.file_name().to_str().is_some_and(&suspect) {
            match remove_if_placeholder(&entry.path()) {
                // Another feature's sandbox has taken its own lock away.
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                outcome => outcome?,
            }
        }
    }
    Ok(())
}

fn remove_if_placeholder(path: &Path) -> io::Result<()> {
    let file = path.symlink_metadata()?;
    if file.is_file() && file.len() == 0 && file.permissions().readonly() {
        std::fs::remove_file(path)?;
    }
    Ok(())
}

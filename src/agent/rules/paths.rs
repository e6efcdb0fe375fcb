//! Where a path really leads, and whether an agent has business there.

use std::path::{Component, Path, PathBuf};

use crate::job::Policy;

/// Names of what decides which programs git and agents run. An edit there would outlast the rules.
const PROTECTED: &[&str] =
    &[".git", ".claude", ".mcp.json", ".codex", ".gemini", ".opencode", "opencode.json", "opencode.jsonc"];

pub fn editable(policy: &Policy, path: &Path) -> bool {
    // macOS ignores case in file names.
    let protected =
        |part: Component| PROTECTED.iter().any(|name| part.as_os_str().eq_ignore_ascii_case(name));
    within(policy, &policy.worktree, path).is_some_and(|inner| !inner.components().any(protected))
}

pub fn readable(policy: &Policy, path: &Path) -> bool {
    in_worktree(policy, path) || policy.readable.iter().any(|folder| within(policy, folder, path).is_some())
}

pub fn in_worktree(policy: &Policy, path: &Path) -> bool {
    within(policy, &policy.worktree, path).is_some()
}

/// The part of `path` below `folder`, if that is where it leads.
fn within(policy: &Policy, folder: &Path, path: &Path) -> Option<PathBuf> {
    if path.starts_with("~") {
        return None;
    }
    Some(resolve(&policy.worktree.join(path))?.strip_prefix(resolve(folder)?).ok()?.to_owned())
}

/// Like `canonicalize`, for a path that may not exist yet. A link that leads nowhere gives `None`.
fn resolve(path: &Path) -> Option<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            resolved.pop();
            continue;
        }
        resolved.push(part);
        if resolved.is_symlink() {
            resolved = resolved.canonicalize().ok()?;
        }
    }
    Some(resolved)
}

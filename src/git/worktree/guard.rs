//! The files that an agent may not change unseen, since they run commands or widen what it may do.

use std::path::Path;

use anyhow::Result;
use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};

use super::{Worktree, real_path};
use crate::lifecycle::{Oid, Refusal};

/// In any folder, and in any case, since some file systems ignore it.
const ALWAYS: [&str; 14] = [
    ".husky",
    ".huskyrc*",
    ".githooks",
    ".pre-commit-config.{yaml,yml}",
    "{,.}lefthook{,-local}.{yml,yaml,toml,json,jsonc}",
    ".lefthook{,-local}",
    ".claude/settings*.json",
    ".claude/hooks",
    ".mcp.json",
    ".codex",
    ".gemini",
    "opencode.{json,jsonc}",
    ".opencode",
    ".envrc",
];

impl Worktree {
    /// Of the paths that differ between two trees, those that are always guarded or are under `globs`.
    pub async fn guarded(&self, since: &Oid, now: &Oid, globs: &[String]) -> Result<Vec<String>> {
        if since == now {
            return Ok(Vec::new());
        }
        let opened = self.open()?;
        let guarded = matcher(globs)?;
        let top = real_path(&self.place.path);
        let hooks = opened.hooks_setting().await?.map(|folder| real_path(&top.join(folder)));
        let hooks = hooks.as_ref().and_then(|folder| folder.strip_prefix(&top).ok());
        let mut paths = opened.git.changed(since, now).await?;
        paths.retain(|path| {
            let path = Path::new(path);
            // As a link, `.claude` could lead to any settings.
            path.ends_with(".claude")
                || path.parent() == hooks
                || (path.ancestors().filter(|part| !part.as_os_str().is_empty()))
                    .any(|part| Some(part) == hooks || guarded.is_match(part))
        });
        Ok(paths)
    }
}

/// As in `.gitignore`, a pattern with no slash in it matches in any folder.
fn matcher(globs: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for always in ALWAYS {
        let anywhere = format!("**/{always}");
        let mut glob = GlobBuilder::new(&anywhere);
        set.add(glob.literal_separator(true).empty_alternates(true).case_insensitive(true).build()?);
    }
    for written in globs {
        let glob = written.trim_end_matches('/');
        let anywhere = if glob.contains('/') { "" } else { "**/" };
        let glob = format!("{anywhere}{}", glob.trim_start_matches("./").trim_start_matches('/'));
        set.add(Glob::new(&glob).map_err(|error| {
            Refusal::new(format!("`{written}` is not a valid pattern: {}.", error.kind()))
                .hint("Mend it in the settings.")
        })?);
    }
    Ok(set.build()?)
}

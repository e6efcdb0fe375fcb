//! Notices changes to the hooks that no tree holds.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Opened, Worktree, entries};

const RECORD: &str = "hooks.json";
const SETTING: &str = "core.hooksPath";
/// The setting may name any folder, however large.
const MAX_ENTRIES: usize = 1000;

#[derive(Serialize, Deserialize)]
struct Record {
    setting: Option<String>,
    /// The copy of each is named by its place in this order.
    hooks: BTreeMap<String, Hook>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Hook {
    executable: bool,
    hash: String,
}

impl Worktree {
    /// Copies the hooks to `folder`. A record that is already there stays, so that a repeat cannot take an
    /// agent's change for the original.
    pub async fn record_hooks(&self, folder: &Path) -> Result<()> {
        let file = folder.join(RECORD);
        if file.try_exists()? {
            return Ok(());
        }
        let opened = self.open()?;
        let setting = opened.hooks_setting().await?;
        let record = Record { hooks: opened.hooks(setting.as_deref())?, setting };
        fs::create_dir_all(folder).with_context(|| format!("Cannot make {}", folder.display()))?;
        for (number, path) in record.hooks.keys().map(Path::new).enumerate() {
            let copy = folder.join(format!("{number}-{}", path.file_name().unwrap_or_default().display()));
            super::files::delete(&copy)?;
            fs::copy(path, copy).with_context(|| format!("Cannot copy {}", path.display()))?;
        }
        let draft = file.with_added_extension("new");
        fs::write(&draft, serde_json::to_vec(&record)?)
            .and_then(|()| fs::rename(&draft, &file))
            .with_context(|| format!("Cannot write {}", file.display()))
    }

    /// What differs from the record in `folder`: absolute paths, or `core.hooksPath`.
    pub async fn changed_hooks(&self, folder: &Path) -> Result<Vec<String>> {
        let file = folder.join(RECORD);
        let context = || format!("Cannot read {}", file.display());
        let record: Record = match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            bytes => serde_json::from_slice(&bytes.with_context(context)?).with_context(context)?,
        };
        let opened = self.open()?;
        let now = opened.hooks(record.setting.as_deref())?;
        let paths: BTreeSet<_> = record.hooks.keys().chain(now.keys()).collect();
        let mut changed = Vec::new();
        for path in paths {
            if record.hooks.get(path) != now.get(path) && !opened.is_in_trees(Path::new(path)).await? {
                changed.push(path.clone());
            }
        }
        if opened.hooks_setting().await? != record.setting {
            changed.push(SETTING.to_owned());
        }
        Ok(changed)
    }
}

impl Opened<'_> {
    pub(super) async fn hooks_setting(&self) -> Result<Option<String>> {
        if !self.may_set("hookspath") {
            return Ok(None);
        }
        self.git.call(["config", "--type=path", "--get", SETTING]).with_hooks().optional().await
    }

    fn hooks(&self, setting: Option<&str>) -> Result<BTreeMap<String, Hook>> {
        let mut hooks = BTreeMap::new();
        let named = setting.map(|folder| self.place.path.join(folder).components().collect());
        for top in [self.place.repo.git_dir.join("hooks")].into_iter().chain(named) {
            let mut pending = VecDeque::from([top]);
            for _ in 0..MAX_ENTRIES {
                let Some(path) = pending.pop_front() else { break };
                // Links are followed, as git follows them. One that leads nowhere runs nothing.
                let Ok(metadata) = path.metadata() else { continue };
                if metadata.is_dir() {
                    let mut inside = entries(&path)?;
                    inside.retain(|path| path.extension().is_none_or(|extension| extension != "sample"));
                    inside.sort();
                    pending.extend(inside);
                } else if metadata.is_file()
                    && let Some(name) = path.to_str()
                {
                    let hash = git2::Oid::hash_file(git2::ObjectType::Blob, &path)?.to_string();
                    let executable = metadata.permissions().mode() & 0o111 != 0;
                    hooks.insert(name.to_owned(), Hook { executable, hash });
                }
            }
        }
        Ok(hooks)
    }

    /// Whether checkpoints hold the file, so that `guarded` speaks for it.
    async fn is_in_trees(&self, path: &Path) -> Result<bool> {
        let Ok(inner) = path.strip_prefix(&self.place.path) else { return Ok(false) };
        if inner.starts_with("..") || self.excluded().covers(inner) {
            return Ok(false);
        }
        // Git exits with 1 for a path that is not ignored, and with 128 for one beyond a link.
        let ignored = self.git.call(["check-ignore", "--quiet", "--"]).arg(Path::new(".").join(inner));
        Ok(ignored.finish().await?.code() == Some(1))
    }
}

//! The folder that holds all of cogway's state, and what is where in it.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

use crate::lifecycle::{FeatureId, JobId, Refusal};
use crate::process::Environment;

const HOME: &str = "COGWAY_HOME";
/// These two pass the platform's folders on to a child, whatever becomes of `HOME` and `XDG_*` on
/// the way. `COGWAY_HOME` overrides both, so that a scratch home never reads the user's settings.
const DATA_DIR: &str = "COGWAY_DATA_DIR";
const CONFIG_FILE: &str = "COGWAY_CONFIG_FILE";

const SETTINGS_NAME: &str = "config.toml";
const PRIVATE: u32 = 0o700;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home {
    root: PathBuf,
    settings_file: PathBuf,
}

impl Home {
    pub fn locate() -> Result<Self> {
        Self::locate_in(&Environment::of_this_process())
    }

    pub(super) fn locate_in(env: &Environment) -> Result<Self> {
        let path = |name| env.get(name).filter(|value| !value.is_empty()).map(Path::new);
        if let Some(root) = path(HOME) {
            return Ok(Self::at(root));
        }
        if let (Some(root), Some(settings_file)) = (path(DATA_DIR), path(CONFIG_FILE)) {
            return Ok(Self { root: root.to_owned(), settings_file: settings_file.to_owned() });
        }
        // XDG on macOS too: the space in "Application Support" would break builds in the worktrees.
        let platform = etcetera::choose_base_strategy().map_err(|_| {
            Refusal::new("Cannot tell where your home folder is.").hint("Set HOME or COGWAY_HOME.")
        })?;
        Ok(Self {
            root: platform.data_dir().join("cogway"),
            settings_file: platform.config_dir().join("cogway").join(SETTINGS_NAME),
        })
    }

    /// The home as if `COGWAY_HOME` were `root`.
    pub fn at(root: &Path) -> Self {
        // This fails only without a current folder, and then `create` reports the path.
        let root = std::path::absolute(root).unwrap_or_else(|_| root.to_owned());
        Self { settings_file: root.join(SETTINGS_NAME), root }
    }

    /// Makes the folders, for this user alone.
    pub fn create(&self) -> Result<()> {
        make_private_folder(&self.root)?;
        let shown = self.root.display();
        let found = fs::metadata(&self.root).with_context(|| format!("Cannot look at {shown}"))?;
        if found.uid() != rustix::process::geteuid().as_raw() {
            let refusal = Refusal::new(format!("{shown} belongs to another user."));
            return Err(refusal.hint("Set COGWAY_HOME to a folder of your own.").into());
        }
        // The sticky bit marks a folder such as /tmp, which closing would take away from everyone.
        if found.mode() & 0o1002 == 0o1002 {
            let refusal = Refusal::new(format!("{shown} is shared by all users."));
            return Err(refusal.hint("Set COGWAY_HOME to a new folder inside it.").into());
        }
        if found.mode() & 0o777 != PRIVATE {
            fs::set_permissions(&self.root, Permissions::from_mode(PRIVATE))
                .with_context(|| format!("Cannot make {shown} private"))?;
        }
        [self.jobs(), self.worktrees(), self.attachments()]
            .iter()
            .try_for_each(|folder| make_private_folder(folder))
    }

    /// Makes a child process locate this same home and settings file.
    pub fn export(&self, env: &mut Environment) {
        if self.settings_file == self.root.join(SETTINGS_NAME) {
            env.set(HOME, &self.root);
        } else {
            env.remove(HOME);
            env.set(DATA_DIR, &self.root);
            env.set(CONFIG_FILE, &self.settings_file);
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn settings_file(&self) -> PathBuf {
        self.settings_file.clone()
    }

    pub fn database(&self) -> PathBuf {
        self.root.join("cogway.db")
    }

    pub fn socket(&self) -> PathBuf {
        self.root.join("daemon.sock")
    }

    pub fn daemon_lock(&self) -> PathBuf {
        self.root.join("daemon.lock")
    }

    pub fn daemon_log(&self) -> PathBuf {
        self.root.join("daemon.log")
    }

    /// There while the user wants the daemon stopped, so that no runner starts one.
    pub fn stopped_marker(&self) -> PathBuf {
        self.root.join("daemon.stopped")
    }

    pub fn stopped_at(&self) -> Option<jiff::Timestamp> {
        self.stopped_marker().metadata().ok()?.modified().ok()?.try_into().ok()
    }

    pub fn lift_stop(&self) -> Result<()> {
        match fs::remove_file(self.stopped_marker()) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
            removed => removed.context("Cannot mark the daemon as wanted"),
        }
    }

    /// Why the last daemon could not start, for the client that is waiting for it.
    pub fn start_failure(&self) -> PathBuf {
        self.root.join("daemon.failed")
    }

    pub fn jobs(&self) -> PathBuf {
        self.root.join("jobs")
    }

    pub fn jobs_of(&self, feature: FeatureId) -> PathBuf {
        self.jobs().join(feature.to_string())
    }

    pub fn job(&self, job: JobId) -> PathBuf {
        self.jobs_of(job.feature).join(job.number.to_string())
    }

    pub fn worktrees(&self) -> PathBuf {
        self.root.join("worktrees")
    }

    pub fn worktree(&self, feature: FeatureId) -> PathBuf {
        self.worktrees().join(feature.to_string())
    }

    /// The folder repeats the repository's own path, so that a person can find it.
    pub fn knowledge(&self, git_dir: &Path) -> PathBuf {
        let repository = git_dir.parent().filter(|_| git_dir.ends_with(".git")).unwrap_or(git_dir);
        self.root.join("knowledge").join(repository.strip_prefix("/").unwrap_or(repository))
    }

    pub fn attachments(&self) -> PathBuf {
        self.root.join("attachments")
    }
}

fn make_private_folder(folder: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(PRIVATE).create(folder).map_err(|error| {
        let refusal = Refusal::new(format!("Cannot make the folder {}: {error}.", folder.display()));
        refusal.hint("Set COGWAY_HOME to a folder that you may write to.").into()
    })
}

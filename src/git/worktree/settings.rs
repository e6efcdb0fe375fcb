//! Tells when git need not be asked about a setting. libgit2 would read this process's home and not the job's.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::Opened;

const SYSTEM_FILES: [&str; 3] = ["/etc/gitconfig", "/usr/local/etc/gitconfig", "/opt/homebrew/etc/gitconfig"];
const REDIRECTS: [&str; 4] =
    ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"];

impl Opened<'_> {
    /// False only if none of git's files mentions the key, which is given in lower case, or includes another.
    pub(super) fn may_set(&self, key: &str) -> bool {
        let env = &self.repository.env;
        let under = |name, file: &str| env.get(name).map(|folder| Path::new(folder).join(file));
        let own = [self.place.repo.git_dir.join("config"), self.git_dir.join("config.worktree")];
        let users = [
            under("HOME", ".gitconfig"),
            under("HOME", ".config/git/config"),
            under("XDG_CONFIG_HOME", "git/config"),
        ];
        let mut files =
            own.into_iter().chain(users.into_iter().flatten()).chain(SYSTEM_FILES.map(PathBuf::from));
        REDIRECTS.iter().any(|name| env.get(name).is_some())
            || files.any(|file| match fs::read_to_string(file) {
                Ok(text) => [key, "include"].iter().any(|word| text.to_ascii_lowercase().contains(word)),
                Err(error) => error.kind() != ErrorKind::NotFound,
            })
    }
}

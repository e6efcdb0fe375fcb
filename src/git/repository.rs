//! The user's repository: finding it, and reading it without a trace.

use std::path::{Component, Path, PathBuf};

use anyhow::Result;

use super::command::Git;
use super::worktree::sign;
use crate::lifecycle::{Oid, Refusal, Repo};
use crate::process::Environment;

#[derive(Clone, Debug)]
pub struct Repository {
    pub(super) repo: Repo,
    pub(super) env: Environment,
    pub(super) git: Git,
}

impl Repository {
    /// The repository that holds `dir`, which may be a subfolder or a linked worktree.
    pub async fn discover(dir: &Path, env: &Environment) -> Result<Self> {
        Self::search(dir, env).await?.ok_or_else(|| {
            Refusal::new(format!("{} is not in a git repository.", dir.display()))
                .hint("Change to your project's folder, or start a repository with `cogway new --init`.")
                .into()
        })
    }

    /// Like `discover`, but first makes whichever is missing of the folder, the repository and a first commit.
    pub async fn init(dir: &Path, env: &Environment) -> Result<Self> {
        std::fs::create_dir_all(dir).map_err(|error| {
            Refusal::new(format!("Cannot make the folder {}: {error}.", dir.display()))
                .hint("Check the path.")
        })?;
        let repository = match Self::search(dir, env).await? {
            Some(repository) => repository,
            None => {
                Git::searching_from(dir, env).call(["init", "--quiet"]).run().await?;
                Self::discover(dir, env).await?
            }
        };
        let git = &repository.git;
        if git.find("HEAD").await?.is_none() {
            let tree = git.call(["mktree"]).text().await?;
            let call = git.call(["commit-tree", &tree, "-m", "Start the repository"]).with_identity();
            let commit = if git.signs_commits().await? { sign(call).await? } else { call.text().await? };
            git.swap_ref("HEAD", None, &Oid(commit)).await?;
        }
        Ok(repository)
    }

    pub fn open(repo: &Repo, env: &Environment) -> Self {
        // A checkout that was a linked worktree may go while its features live on.
        let git = if repo.checkout.join(".git").exists() {
            Git::at(&repo.checkout, env)
        } else {
            Git::new(&repo.git_dir, &repo.git_dir, env)
        };
        Self { repo: repo.clone(), env: env.clone(), git }
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    /// The tracked paths.
    pub async fn files(&self) -> Result<Vec<String>> {
        self.git.call(["ls-files", "-z", "--deduplicate"]).list().await
    }

    /// Those of `paths` that exist in the checkout and are not tracked. A folder that is tracked in part
    /// gives its untracked parts.
    pub async fn untracked_among(&self, paths: &[String]) -> Result<Vec<String>> {
        let mut untracked = Vec::new();
        for path in paths {
            let path = inner_path(path)?;
            if self.repo.checkout.join(&path).symlink_metadata().is_err() {
                continue;
            }
            if self.git.call(["ls-files", "-z"]).paths([&path]).bytes().await?.is_empty() {
                untracked.push(path.to_string_lossy().into_owned());
            } else {
                let parts = self.git.call(["ls-files", "-z", "--others", "--directory"]).paths([&path]);
                untracked
                    .extend(parts.list().await?.iter().map(|part| part.trim_end_matches('/').to_owned()));
            }
        }
        Ok(untracked)
    }

    /// The hooks' folder, if each worktree needs its own: git skips the hooks without a word where it is missing.
    pub async fn hooks_in_checkout(&self) -> Result<Option<String>> {
        let folder =
            self.git.call(["config", "--type=path", "core.hooksPath"]).with_hooks().optional().await?;
        Ok(folder.filter(|folder| inner_path(folder).is_ok()))
    }

    /// The remote's addresses, the one pushed to first: as git uses them, then as they were written
    /// before `insteadOf`.
    pub async fn remote_urls(&self, remote: &str) -> Result<Vec<String>> {
        let used = self.git.call(["remote", "get-url", "--push", "--", remote]).text().await?;
        let mut urls = vec![used];
        for key in ["pushurl", "url"] {
            let written = self.git.config(&format!("remote.{remote}.{key}")).await?;
            urls.extend(written.filter(|url| !urls.contains(url)));
        }
        Ok(urls)
    }

    async fn search(dir: &Path, env: &Environment) -> Result<Option<Self>> {
        if !dir.is_dir() {
            return Err(Refusal::new(format!("There is no folder at {}.", dir.display()))
                .hint("Check the path.")
                .into());
        }
        let git = Git::searching_from(dir, env);
        let checkout = match git.call(["rev-parse", "--show-toplevel"]).path().await {
            Err(error) if error.to_string().contains("not a git repository") => return Ok(None),
            Err(error) if error.to_string().contains("must be run in a work tree") => {
                return Err(Refusal::new(format!("{} is a git directory, not a checkout.", dir.display()))
                    .hint("Run cogway in a clone or a worktree of it.")
                    .into());
            }
            checkout => checkout?,
        };
        let git_dir = git.call(["rev-parse", "--path-format=absolute", "--git-common-dir"]).path().await?;
        Ok(Some(Self::open(&Repo { checkout, git_dir }, env)))
    }
}

pub(super) fn refuse_if_gone(repo: &Repo) -> Result<(), Refusal> {
    if repo.git_dir.is_dir() {
        return Ok(());
    }
    Err(Refusal::new(format!("The repository at {} is gone.", repo.git_dir.display()))
        .hint("Move it back, or mount its disk, then try again."))
}

/// `path` as git would spell it, provided that it names something inside a checkout.
pub(super) fn inner_path(path: &str) -> Result<PathBuf, Refusal> {
    let inner: PathBuf = Path::new(path).components().filter(|part| *part != Component::CurDir).collect();
    let is_plain = |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    if inner.as_os_str().is_empty() || !inner.components().all(is_plain) {
        return Err(Refusal::new(format!("`{path}` is not a file or folder inside the repository."))
            .hint("Write paths from the top of the repository, without `..` or `.git`."));
    }
    Ok(inner)
}

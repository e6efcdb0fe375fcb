//! Real git in scratch folders.

mod base;
mod checkpoints;
mod commits;
mod flavours;
mod inspecting;
mod lifetime;
mod publishing;
mod replaying;
mod sharing;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Committing, Pushed, Replaying, Repository, Worktree};
use crate::job::{Goal, Place};
use crate::lifecycle::{Commit, Oid, Position, Refusal, Replay, Revision, Theirs};
use crate::process::Environment;

const PATIENT: Duration = Duration::from_secs(60);

/// A scratch home with a user's checkout at `repo`. Scripts run from its top.
struct Scratch {
    root: PathBuf,
    env: Environment,
    _folder: tempfile::TempDir,
}

/// A feature's worktree at `wt`, on the branch `feature`.
struct Feature {
    repository: Repository,
    place: Place,
    worktree: Worktree,
    base: Revision,
}

impl Scratch {
    fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let mut env = Environment::default();
        env.set("PATH", std::env::var_os("PATH").unwrap());
        env.set("HOME", &root);
        env.set("GIT_CONFIG_NOSYSTEM", "1");
        env.set("GIT_CEILING_DIRECTORIES", root.parent().unwrap());
        let settings = "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n\
                        templateDir =\n[protocol \"file\"]\nallow = always\n[maintenance]\nauto = false\n";
        fs::write(root.join(".gitconfig"), settings).unwrap();
        Self { root, env, _folder: folder }
    }

    fn new() -> Self {
        Self::with_format("")
    }

    fn with_format(options: &str) -> Self {
        let scratch = Self::empty();
        scratch.sh(&format!(
            "git init -q {options} repo; cd repo; mkdir src docs
             echo a >a; echo lib >src/lib; echo guide >docs/guide; echo target >.gitignore
             git add .; git commit -qm first"
        ));
        scratch
    }

    /// `repo` is a clone of `origin.git`, and so is `colleague`.
    fn cloned(options: &str) -> Self {
        let scratch = Self::new();
        scratch.sh(&format!(
            "cd repo; echo again >>docs/guide; git commit -qam second; cd ..
             mv repo colleague; git clone -q --bare colleague origin.git
             git -C origin.git config uploadpack.allowFilter true
             git -C colleague remote add origin ../origin.git
             git clone -q {options} \"file://$HOME/origin.git\" repo"
        ));
        scratch
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        let mut command = self.env.command("sh");
        let output = command.args(["-ec", script]).current_dir(&self.root).as_std_mut().output().unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    /// A child writes it: a file that this process has open may leak into a fork, and then cannot be run.
    fn script(&self, path: &str, body: &str) {
        self.sh(&format!(
            "mkdir -p $(dirname {path}); cat >{path} <<'END'\n#!/bin/sh\n{body}\nEND\nchmod +x {path}"
        ));
    }

    fn hook(&self, name: &str, body: &str) {
        self.script(&format!("repo/.git/hooks/{name}"), body);
    }

    fn oid(&self, folder: &str, name: &str) -> Oid {
        Oid(self.sh(&format!("git -C {folder} rev-parse '{name}'")))
    }

    fn files_in(&self, tree: &Oid) -> String {
        self.sh(&format!("git -C repo ls-tree -r --name-only {tree}")).replace('\n', " ")
    }

    async fn repository(&self) -> Repository {
        Repository::discover(&self.root.join("repo"), &self.env).await.unwrap()
    }

    /// A feature whose worktree is not yet made.
    async fn planned(&self, excluded: &[&str]) -> Feature {
        let repository = self.repository().await;
        let base = repository.git.revision("HEAD").await.unwrap();
        let place = Place {
            repo: repository.repo().clone(),
            path: self.root.join("wt"),
            checkpoint_ref: "refs/cogway/1".to_owned(),
            branch: Some("feature".to_owned()),
            excluded: strings(excluded),
        };
        Feature { worktree: Worktree::new(&place, &self.env), repository, place, base }
    }

    async fn feature(&self) -> Feature {
        self.feature_copying(&[]).await
    }

    async fn feature_copying(&self, copy: &[&str]) -> Feature {
        let feature = self.planned(copy).await;
        feature.worktree.create(&feature.start(), &strings(copy)).await.unwrap();
        feature
    }

    /// Every byte of the checkout, and of the git files that are the user's.
    fn users_things(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let listing = self
            .sh("find repo -type f | grep -v -e '^repo/.git/objects/' -e '^repo/.git/worktrees/' -e cogway \
             -e /feature -e /remotes/");
        listing.lines().map(|path| (path.into(), fs::read(self.root.join(path)).unwrap())).collect()
    }

    fn has(&self, path: impl AsRef<Path>) -> bool {
        self.root.join(path).exists()
    }
}

impl Feature {
    fn start(&self) -> Position {
        Position::from(&self.base)
    }

    async fn try_commit(&self) -> anyhow::Result<Committing> {
        self.worktree.commit(&self.base, "Do the task", PATIENT).await
    }

    async fn commit(&self) -> Commit {
        let Committing::Made(commit) = self.try_commit().await.unwrap() else { panic!("rejected") };
        assert_eq!(self.worktree.position().await.unwrap(), Position::from(&commit.revision));
        commit
    }
}

fn strings(items: &[&str]) -> Vec<String> {
    items.iter().map(|&item| item.to_owned()).collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: anyhow::Result<T>, words: &str) {
    let error = result.unwrap_err();
    let refusal = error.downcast_ref::<Refusal>().unwrap_or_else(|| panic!("not a refusal: {error:#}"));
    let said = format!("{refusal} {}", refusal.hint.as_ref().expect("a hint"));
    assert!(said.contains(words), "{said}");
}

/// A runner's tasks may be spawned.
#[tokio::test]
async fn a_whole_feature_can_run_as_a_task_and_leaves_the_users_things_alone() {
    let mut scratch = Scratch::cloned("");
    scratch.sh("cd repo; echo stashed >>a; git stash -q; git branch other; git fetch -q
         echo staged >>a; git add a; echo unstaged >>a; echo secret >.env; touch src/lib
         for setting in color.ui=always diff.noprefix=true diff.external=false status.showUntrackedFiles=no \
             core.quotePath=true commit.cleanup=strip push.autoSetupRemote=true core.splitIndex=true \
             status.showStash=true log.showSignature=true core.editor=false
         do git config --global \"${setting%=*}\" \"${setting#*=}\"; done");
    let before = scratch.users_things();
    let clean_env = scratch.env.clone();
    scratch.env.set("GIT_DIR", scratch.root.join("colleague/.git"));
    scratch.env.set("GIT_WORK_TREE", scratch.root.join("colleague"));
    scratch.env.set("GIT_INDEX_FILE", scratch.root.join("repo/.git/index"));
    let Feature { repository, place, worktree, base } = scratch.planned(&[".env"]).await;
    let (root, env) = (scratch.root.clone(), scratch.env.clone());

    let task = tokio::spawn(async move {
        Repository::init(&root.join("repo"), &env).await?;
        repository.choose_base(None).await?;
        worktree.create(&(&base).into(), &repository.untracked_among(&strings(&[".env"])).await?).await?;
        worktree.create_branch("cogway/named").await?;
        fs::write(place.path.join("naïve"), "new\n")?;
        let saved = worktree.checkpoint().await?;
        worktree.restore(&(&base).into()).await?;
        worktree.restore(&saved).await?;
        let Committing::Made(commit) = worktree.commit(&base, "Add", PATIENT).await? else { panic!() };
        let head = commit.revision;
        repository.inspect(&base.commit, &head.commit, &strings(&["npm test"]), true).await?;
        worktree.record_hooks(&root.join("hooks")).await?;
        worktree.changed_hooks(&root.join("hooks")).await?;
        worktree.revert(&worktree.guarded(&base.tree, &head.tree, &[]).await?, &base.tree).await?;
        worktree.lay_over(&base, &head.commit, &[]).await?;
        worktree.put_back(&(&head).into()).await?;
        worktree.preserve("refs/cogway/saved").await?;
        let goal = Goal::Picks { commits: vec![head.commit.clone()] };
        worktree.replay(worktree.plan_replay(&base, &base, &goal).await?.unwrap(), None).await?;
        worktree.push("origin", "feature", &head.commit, None).await?;
        repository.adopt("feature", Some("origin"), false, &base.commit).await?;
        repository.pull_request_template(&head.commit).await?;
        worktree.remove().await?;
        repository.fast_forward("feature", &head.commit).await?;
        repository.diff(&base.commit, &head.commit, 1000).await
    });
    let (patch, _) = task.await.unwrap().unwrap();
    scratch.env = clean_env;

    assert!(patch.starts_with("diff --git a/naïve b/naïve\n") && patch.ends_with("\n+new\n"), "{patch}");
    assert_eq!(scratch.users_things(), before);
}

//! Applies a replay's steps. Git only merges the files: no operation of its own is ever left in progress.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::plan::merged_by;
use super::{Opened, Worktree, files, sign};
use crate::git::command::{Call, Finished};
use crate::git::history::Logged;
use crate::lifecycle::{Conflict, Oid, Position, Refusal, Replay, ReplayStep, Revision};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Replaying {
    Done(Replay),
    /// The worktree is on the replay's head, with the first step's changes and markers uncommitted.
    Conflicted(Replay, Conflict),
    /// These files still have markers. Nothing was changed.
    MarkersRemain(Vec<String>),
}

impl Worktree {
    /// Applies the steps until one conflicts. With `resolved`, the worktree's files are the first one's result.
    pub async fn replay(&self, mut replay: Replay, resolved: Option<&Conflict>) -> Result<Replaying> {
        let opened = self.open()?;
        let now = opened.checkpoint().await?;
        let commits = opened.commits_of(&replay.steps).await?;
        let commit =
            |step| commits.get(id(step)).with_context(|| format!("There is no commit {}.", id(step)));
        let signs = opened.git.signs_commits().await?;
        let steps = replay.steps.clone();
        let mut steps = steps.iter();

        if let Some(conflict) = resolved {
            let step = steps.next().context("A resolution came for a replay that has no step left.")?;
            let onto = replay.head.clone();
            // After a kill, the files may already hold later steps.
            let remembered = opened.remembered_resolution(&onto.commit, id(step)).await?;
            let tree = remembered.unwrap_or(now.tree);
            let marked = opened.with_markers(&onto.tree, id(step), &tree, &conflict.paths).await?;
            if !marked.is_empty() {
                return Ok(Replaying::MarkersRemain(marked));
            }
            opened.conclude(&mut replay, commit(step)?, tree.clone(), signs).await?;
            opened.remember_resolution(&onto.commit, id(step), &tree).await?;
        } else {
            opened.forget_resolution(&replay.head.commit).await?;
        }

        let start = Position::from(&replay.head);
        opened.restore(&start).await?;
        opened.stage(&start).await?;
        // A pick goes by the index, so HEAD moves only when it has to.
        let mut checked_out = start.head.clone();
        for step in steps {
            if matches!(step, ReplayStep::Merge(_)) {
                opened.move_head(&mut checked_out, &replay.head.commit).await?;
            }
            let merged = opened.merge_files(step).await?;
            if merged.passed() {
                let tree = Oid(opened.git.call(["write-tree"]).text().await?);
                opened.conclude(&mut replay, commit(step)?, tree, signs).await?;
                continue;
            }
            let Some((tree, paths)) = opened.conflicted_tree().await? else {
                opened.restore(&start).await?;
                return Err(explain(&merged));
            };
            opened.move_head(&mut checked_out, &replay.head.commit).await?;
            let conflicted = Position { head: checked_out, tree };
            opened.switch(&conflicted, &conflicted).await?;
            opened.keep(&conflicted, Some(id(step))).await?;
            let conflict = opened.describe(&replay.head.commit, step, commit(step)?, paths).await?;
            return Ok(Replaying::Conflicted(replay, conflict));
        }
        opened.move_head(&mut checked_out, &replay.head.commit).await?;
        opened.update_submodules().await?;
        opened.keep(&Position::from(&replay.head), None).await?;
        Ok(Replaying::Done(replay))
    }
}

impl Opened<'_> {
    async fn commits_of(&self, steps: &[ReplayStep]) -> Result<HashMap<Oid, Logged>> {
        if steps.is_empty() {
            return Ok(HashMap::new());
        }
        let input: String = steps.iter().flat_map(|step| [&id(step).0, "\n"]).collect();
        let commits = self.git.log().args(["--no-walk", "--stdin", "--"]).input(input).logged().await?;
        Ok(commits.into_iter().map(|commit| (commit.id.clone(), commit)).collect())
    }

    /// Applies the step to the index and the files.
    async fn merge_files(&self, step: &ReplayStep) -> Result<Finished> {
        let with_style = |style| {
            let call = match step {
                ReplayStep::Pick(_) => self.git.call(["cherry-pick", "--no-commit", "--mainline=1"]),
                ReplayStep::Merge(_) => self
                    .git
                    .call(["merge", "--quiet", "--no-commit", "--no-ff", "--no-squash", "--no-autostash"])
                    .arg("--no-verify-signatures"),
            };
            call.arg(&id(step).0).setting("rerere.enabled=false").setting(style).finish()
        };
        let mut merged = with_style("merge.conflictStyle=zdiff3").await?;
        // Git has had that style since 2.35.
        if merged.messages.contains("unknown style") {
            merged = with_style("merge.conflictStyle=diff3").await?;
        }
        for name in ["MERGE_HEAD", "MERGE_MODE", "MERGE_MSG"] {
            files::delete(&self.git_dir.join(name))?;
        }
        Ok(merged)
    }

    /// Takes the first step off, and makes `tree` its commit. No ref moves.
    async fn conclude(&self, replay: &mut Replay, source: &Logged, tree: Oid, signs: bool) -> Result<()> {
        let step = replay.steps.remove(0);
        let head = &replay.head.commit;
        let call = self.git.call(["commit-tree", &tree.0, "-p", &head.0]).with_identity();
        let call = call.setting("i18n.commitEncoding=UTF-8");
        let commit = match &step {
            ReplayStep::Pick(_) if tree == replay.head.tree => head.clone(),
            ReplayStep::Pick(id) if source.parents == [head.clone()] => id.clone(),
            ReplayStep::Pick(_) => {
                let call = call
                    .variable("GIT_AUTHOR_NAME", &source.author)
                    .variable("GIT_AUTHOR_EMAIL", &source.email)
                    .variable("GIT_AUTHOR_DATE", format!("@{}", source.date));
                write(call.input(source.message.as_str()), signs).await?
            }
            ReplayStep::Merge(_) => {
                let other = merged_by(source);
                write(call.args(["-p", &other.0, "-m", &format!("Merge commit '{}'", other.short())]), signs)
                    .await?
            }
        };
        replay.head = Revision { commit, tree };
        if let ReplayStep::Pick(id) = step {
            replay.rewritten.push((id, replay.head.clone()));
        }
        Ok(())
    }

    async fn move_head(&self, checked_out: &mut Oid, to: &Oid) -> Result<()> {
        if checked_out != to {
            self.git.swap_ref("HEAD", Some(checked_out), to).await?;
            checked_out.clone_from(to);
        }
        Ok(())
    }
}

async fn write(commit_tree: Call<'_>, signs: bool) -> Result<Oid> {
    Ok(Oid(if signs { sign(commit_tree).await? } else { commit_tree.text().await? }))
}

fn id(step: &ReplayStep) -> &Oid {
    let (ReplayStep::Pick(id) | ReplayStep::Merge(id)) = step;
    id
}

fn explain(merged: &Finished) -> anyhow::Error {
    if !merged.messages.contains("would be overwritten") {
        return merged.error();
    }
    Refusal::new(format!("Files in the feature's worktree are in the way. {}", merged.messages))
        .hint("Move them out of the worktree, then try again.")
        .into()
}

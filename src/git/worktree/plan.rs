//! Works out the steps of a replay. Every commit is pinned here, and the worktree is not touched.

use std::collections::HashSet;

use anyhow::Result;

use super::Worktree;
use crate::git::history::{Logged, PRIVATE_EMAIL};
use crate::job::Goal;
use crate::lifecycle::{Oid, Refusal, Replay, ReplayStep, Revision, Theirs};

const STAND_IN: &str = "Stand in for the first parent, as if it descended from the second";

impl Worktree {
    /// `None` when there is nothing to do. A replay with no steps may still move the head or the base.
    pub async fn plan_replay(&self, head: &Revision, base: &Revision, goal: &Goal) -> Result<Option<Replay>> {
        match goal {
            Goal::Base { remote, branch, keep_commits } => {
                self.plan_onto_base(head, base, remote.as_deref(), branch, *keep_commits).await
            }
            Goal::Colleagues { remote, branch, seen, base_branch } => {
                match self.repository.fetch_pushed_tip(remote, branch).await? {
                    Some(tip) if tip.commit != *seen => {
                        self.plan_with_colleagues(head, base, seen, &tip, base_branch.as_ref()).await
                    }
                    _ => Ok(None),
                }
            }
            Goal::Picks { commits } => {
                Ok((!commits.is_empty()).then(|| picking(commits.clone(), head, base)))
            }
        }
    }

    async fn plan_onto_base(
        &self,
        head: &Revision,
        base: &Revision,
        remote: Option<&str>,
        branch: &str,
        keep_commits: bool,
    ) -> Result<Option<Replay>> {
        let Self { repository, .. } = self;
        let tip = match remote {
            Some(remote) => repository.fetch_tip(remote, branch).await?,
            None => repository.tip_of(None, branch).await?,
        };
        let tip = tip.ok_or_else(|| {
            let place = remote.map_or("in this repository".to_owned(), |remote| format!("on `{remote}`"));
            Refusal::new(format!("There is no branch `{branch}` {place} to rebase onto."))
                .hint("Create that branch again, then try again.")
        })?;
        if repository.git.contains(&base.commit, &tip.commit).await? {
            return Ok(None);
        }
        if repository.git.contains(&head.commit, &tip.commit).await? {
            return Ok(Some(picking(Vec::new(), head, &tip)));
        }
        self.join(head, &base.commit, &tip, keep_commits, &tip).await.map(Some)
    }

    async fn plan_with_colleagues(
        &self,
        head: &Revision,
        base: &Revision,
        seen: &Oid,
        tip: &Revision,
        base_branch: Option<&(String, String)>,
    ) -> Result<Option<Replay>> {
        let git = &self.repository.git;
        // A push of our own that was never recorded. An older tip means that someone took commits away.
        if git.contains(&head.commit, &tip.commit).await?
            && (*tip == *head || !git.contains(seen, &tip.commit).await?)
        {
            return Ok(None);
        }
        let base_tip = match base_branch {
            Some((remote, branch)) => self.repository.fetch_tip(remote, branch).await?.map(|tip| tip.commit),
            None => None,
        };
        // A tip that holds our head has had it from an unrecorded push, unless we have gone back since.
        let is_rewritten = !git.contains(&head.commit, seen).await?
            && (git.contains(seen, &head.commit).await? || !git.contains(&tip.commit, &head.commit).await?);

        // After their force-push, copies of our own commits are among the new ones.
        let mut selection = ["--no-merges", "--cherry-pick", "--right-only"].map(str::to_owned).to_vec();
        selection.push(format!("{seen}...{}", tip.commit));
        selection.extend([&base.commit].into_iter().chain(&base_tip).map(not));
        // Picking drops their merges, so what those brought from other branches has to be picked too.
        selection.extend((!is_rewritten).then(|| "--first-parent".to_owned()));
        let ours = git.commits(&[head.commit.0.clone(), not(seen), not(&base.commit)]).await?;
        let ours: HashSet<_> = ids(ours).collect();
        let commits: Vec<_> = ids(git.commits(&selection).await?).filter(|id| !ours.contains(id)).collect();

        let mut replay = if is_rewritten {
            picking(commits.clone(), head, base)
        } else {
            self.join(head, seen, tip, false, base).await?
        };
        if !is_rewritten
            && let Some(fork) = git.merge_base(&tip.commit, base_tip.as_ref().unwrap_or(&base.commit)).await?
            && (git.contains(&fork, &base.commit).await?
                || !git.contains(&replay.head.commit, &base.commit).await?)
        {
            replay.base = git.revision(&fork.0).await?;
        }
        Ok(Some(Replay { theirs: Some(Theirs { tip: tip.commit.clone(), commits }), ..replay }))
    }

    /// Brings what `head` has beyond `since` together with `tip`. A merge among those commits cannot be
    /// picked without losing its resolution, so then `tip` is merged in.
    async fn join(
        &self,
        head: &Revision,
        since: &Oid,
        tip: &Revision,
        keep_commits: bool,
        base: &Revision,
    ) -> Result<Replay> {
        let git = &self.repository.git;
        let own = git.commits(&[head.commit.0.clone(), not(since), not(&tip.commit)]).await?;
        if own.is_empty() || !(keep_commits || own.iter().any(|&(_, is_merge)| is_merge)) {
            return Ok(picking(ids(own).collect(), tip, base));
        }
        // If `since` was squashed or rewritten, git would merge from further back and undo our edits to it.
        let other = if git.contains(&tip.commit, since).await? {
            tip.commit.clone()
        } else {
            git.private_commit(STAND_IN, &tip.tree, &[&tip.commit, since]).await?
        };
        Ok(Replay { steps: vec![ReplayStep::Merge(other)], ..picking(Vec::new(), head, base) })
    }
}

/// The commit that a merge step joins: its own, or the one for which it stands in.
pub fn merged_by(step: &Logged) -> &Oid {
    let is_stand_in = step.email == PRIVATE_EMAIL && step.message.trim_end() == STAND_IN;
    step.parents.first().filter(|_| is_stand_in).unwrap_or(&step.id)
}

fn picking(commits: Vec<Oid>, onto: &Revision, base: &Revision) -> Replay {
    let steps = commits.into_iter().map(ReplayStep::Pick).collect();
    Replay { head: onto.clone(), steps, rewritten: Vec::new(), base: base.clone(), theirs: None }
}

fn not(commit: &Oid) -> String {
    format!("^{commit}")
}

fn ids(commits: Vec<(Oid, bool)>) -> impl Iterator<Item = Oid> {
    commits.into_iter().map(|(id, _)| id)
}

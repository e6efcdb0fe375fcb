//! The git steps. Each looks before it acts, so repeating one is harmless.
//!
//! Only a commit can be stopped half way, since hooks can take long. The rest are short.

use anyhow::Result;

use super::Job;
use crate::git::{Committing, Landing, Replaying, Repository};
use crate::job::Goal;
use crate::lifecycle::{Conflict, Ending, Oid, Replay, Revision};

impl Job {
    pub async fn prepare(&self, copy: &[String]) -> Result<Ending> {
        self.worktree().create(&self.spec.position, copy).await?;
        Ok(Ending::Done)
    }

    pub async fn branch(&self, wanted: &str) -> Result<Ending> {
        Ok(Ending::Branched { branch: self.worktree().create_branch(wanted).await? })
    }

    pub async fn commit(
        &mut self,
        parent: &Revision,
        base: &Oid,
        message: &str,
        commands: &[String],
    ) -> Result<Ending> {
        let (worktree, repository) = (self.worktree(), self.repository());
        repository.prepare_to_inspect();
        let committing = tokio::select! {
            committing = worktree.commit(parent, message, self.spec.limits.check_timeout.unsigned_abs()) => committing?,
            stopped = self.inbound.stopped() => return stopped.map(|()| Ending::Stopped),
        };
        Ok(match committing {
            Committing::Made(commit) => {
                let made = &commit.revision.commit;
                let inspecting = repository.inspect(&parent.commit, made, commands, false);
                let (total, inspection) = tokio::try_join!(repository.stat(base, made), inspecting)?;
                Ending::Committed { commit, total, inspection: inspection.into() }
            }
            Committing::Rejected { output } => Ending::HookRejected { output },
        })
    }

    pub async fn markers_left(
        &self,
        parent: &Revision,
        resolved: Option<(Oid, Vec<String>)>,
    ) -> Result<Vec<String>> {
        match resolved {
            Some((picked, paths)) => self.worktree().markers_left(parent, &picked, &paths).await,
            None => Ok(vec![]),
        }
    }

    pub async fn inspect(&self, base: &Oid, head: &Oid, commands: &[String]) -> Result<Ending> {
        let inspection = self.repository().inspect(base, head, commands, true).await?.into();
        Ok(Ending::Inspected { inspection })
    }

    pub async fn plan_rebase(&self, head: &Revision, base: &Revision, goal: &Goal) -> Result<Ending> {
        let replay = self.worktree().plan_replay(head, base, goal).await?;
        Ok(replay.map_or(Ending::Done, |replay| Ending::ReplayPlanned { replay: replay.into() }))
    }

    pub async fn rebase(&self, replay: Replay, resolved: Option<&Conflict>) -> Result<Ending> {
        Ok(match self.worktree().replay(replay, resolved).await? {
            Replaying::Conflicted(replay, conflict) => Ending::Conflicted { replay: replay.into(), conflict },
            Replaying::MarkersRemain(paths) => Ending::MarkersRemain { paths },
            Replaying::Done(replay) => {
                let (repository, base, head) = (self.repository(), &replay.base.commit, &replay.head.commit);
                let (changed, total) =
                    tokio::try_join!(repository.changed(base, head), repository.stat(base, head))?;
                Ending::Rebased { replay: replay.into(), changed, total }
            }
        })
    }

    pub async fn merge(&self, into: &str) -> Result<Ending> {
        Ok(match self.repository().fast_forward(into, &self.spec.position.head).await? {
            Landing::Landed => Ending::Done,
            Landing::BaseMoved => Ending::BaseMoved,
        })
    }

    pub fn repository(&self) -> Repository {
        Repository::open(&self.spec.place.repo, &self.env)
    }
}

//! The steps that reach a remote. None is stopped half way: a person who pauses still wants to know
//! that the pull request was opened.

use anyhow::{Context, Result};

use super::Job;
use crate::forge::{Forge, Merged};
use crate::git::Pushed;
use crate::job::{Proposal, Route};
use crate::lifecycle::{Ending, MergeMethod, Oid, Publication, Refusal};

impl Job {
    pub async fn publish(
        &mut self,
        route: Option<Route>,
        branch: &str,
        seen: Option<Oid>,
        proposal: Option<Box<Proposal>>,
    ) -> Result<Ending> {
        let Some(route) = route else { return Ok(Ending::Published { publication: Publication::Local }) };
        let (remote, head) = (&route.push_remote, &self.spec.position.head);
        if let Pushed::Moved = self.worktree().push(remote, branch, head, seen.as_ref()).await? {
            return Ok(Ending::BranchMoved);
        }
        self.reporter.notice(format!("Pushed {branch} to {remote}."));
        let publication = match proposal {
            Some(proposal) if proposal.number.is_some() => {
                self.known_forge(&route).await?.publish(&proposal).await?
            }
            Some(proposal) if let Some(forge) = self.forge(&route).await? => forge.publish(&proposal).await?,
            _ => Publication::Remote { remote: route.push_remote },
        };
        Ok(Ending::Published { publication })
    }

    pub async fn merge_pull(
        &self,
        route: &Route,
        number: u64,
        method: Option<MergeMethod>,
    ) -> Result<Ending> {
        Ok(match self.known_forge(route).await?.merge(number, &self.spec.position.head, method).await? {
            Merged::Done => Ending::Done,
            Merged::Behind => Ending::BaseMoved,
            Merged::HeadMoved => Ending::BranchMoved,
        })
    }

    /// The forge on which there is a pull request already.
    pub async fn known_forge(&self, route: &Route) -> Result<Forge> {
        let lost = Refusal::new(format!(
            "The remote `{}` no longer leads to the pull request's forge.",
            route.base_remote
        ));
        Ok(self
            .forge(route)
            .await?
            .ok_or(lost.hint("Mend the remote's address or `[forges]` in your settings, and retry."))?)
    }

    async fn forge(&self, route: &Route) -> Result<Option<Forge>> {
        let user = self.user.as_ref().context("The user's settings have not been read")?;
        Forge::of(&self.repository(), &route.base_remote, &route.push_remote, user, &self.env).await
    }
}

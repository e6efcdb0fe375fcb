//! The steps that reach a remote. None is stopped half way, but for a wait on a rate limit: a person who
//! pauses still wants to know that the pull request was opened.

use anyhow::{Context, Result};

use super::Job;
use crate::forge::{Forge, Merged, Throttled};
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
        let (forge, proposal) = match proposal {
            Some(proposal) if proposal.number.is_some() => (self.known_forge(&route).await?, proposal),
            Some(proposal) if let Some(forge) = self.forge(&route).await? => (forge, proposal),
            _ => {
                return Ok(Ending::Published {
                    publication: Publication::Remote { remote: route.push_remote },
                });
            }
        };
        self.patiently(async || Ok(Ending::Published { publication: forge.publish(&proposal).await? })).await
    }

    pub async fn reply(
        &mut self,
        route: &Route,
        number: u64,
        discussion: &str,
        key: &str,
        text: &str,
    ) -> Result<Ending> {
        let forge = self.known_forge(route).await?;
        self.patiently(async || forge.reply(number, discussion, key, text).await.map(|()| Ending::Done)).await
    }

    pub async fn merge_pull(
        &mut self,
        route: &Route,
        number: u64,
        method: Option<MergeMethod>,
    ) -> Result<Ending> {
        let (forge, head) = (self.known_forge(route).await?, self.spec.position.head.clone());
        self.patiently(async || {
            Ok(match forge.merge(number, &head, method).await? {
                Merged::Done => Ending::Done,
                Merged::Behind => Ending::BaseMoved,
                Merged::HeadMoved => Ending::BranchMoved,
            })
        })
        .await
    }

    /// Waits out a rate limit, once. The retries that follow a fault would all come before its end.
    async fn patiently(&mut self, call: impl AsyncFn() -> Result<Ending>) -> Result<Ending> {
        let throttled = match call().await {
            Err(ref error) if let Some(throttled) = error.downcast_ref::<Throttled>() => *throttled,
            ended => return ended,
        };
        self.reporter.notice(format!("{throttled}. Waiting for that."));
        tokio::select! {
            () = tokio::time::sleep(throttled.rest()) => call().await,
            stopped = self.inbound.stopped() => stopped.map(|()| Ending::Stopped),
        }
    }

    /// The forge on which there is a pull request already.
    async fn known_forge(&self, route: &Route) -> Result<Forge> {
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

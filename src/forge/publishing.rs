//! One pull request for a branch, whose evidence is kept fresh.

use anyhow::{Result, ensure};

use super::backend::{Backend, Opening};
use super::reference::is_issue_reference;
use super::{FoundPull, Proposal, Throttled, body};
use crate::lifecycle::{Publication, PullStanding};

pub async fn publish<B: Backend>(forge: &B, proposal: &Proposal) -> Result<Publication> {
    let Proposal { head, base, evidence, draft, .. } = proposal;
    if let Some(issue) = &proposal.closes {
        ensure!(is_issue_reference(issue), "`{issue}` does not name an issue");
    }
    let closing = proposal.closes.as_ref().map(|issue| format!("Closes {issue}"));
    let existing = match proposal.number {
        Some(number) => Some(forge.pull(number).await?),
        None => forge.find_open(head).await?,
    };
    let pull = match existing {
        Some(pull) => pull.found,
        None => {
            let title = body::title(if *draft { B::DRAFT_PREFIX } else { "" }, &proposal.title);
            let body = body::opening(&proposal.body, closing.as_deref(), evidence, B::MAX_TEXT);
            match forge.create(&Opening { head, base, title, body, draft: *draft }).await {
                Ok(pull) => return Ok(publication(pull.found)),
                Err(error) if error.is::<Throttled>() => return Err(error),
                // An earlier try, or a person, may have opened it since we looked.
                Err(error) => match forge.find_open(head).await {
                    Ok(Some(pull)) => pull.found,
                    Ok(None) | Err(_) => return Err(error),
                },
            }
        }
    };
    if matches!(pull.standing, PullStanding::Open | PullStanding::Draft) {
        let body = body::renewed(&pull.body, closing.as_deref(), evidence, B::MAX_TEXT);
        let body = Some(&*body).filter(|body| *body != pull.body);
        let base = Some(&**base).filter(|base| *base != pull.base_branch);
        if body.or(base).is_some() {
            forge.edit(pull.number, body, base).await?;
        }
    }
    Ok(publication(pull))
}

fn publication(pull: FoundPull) -> Publication {
    Publication::PullRequest { number: pull.number, url: pull.url }
}

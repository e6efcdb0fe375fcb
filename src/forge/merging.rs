//! Merging one very commit on the forge.

use anyhow::{Result, bail};

use super::Merged;
use super::backend::{Backend, Fit, Pull};
use crate::lifecycle::{MergeMethod, Oid, PullStanding, Refusal};

/// The statuses with which forges turn a merge down. GitLab's 401 means that the account may not merge.
const TURNED_DOWN: [u16; 7] = [400, 401, 403, 405, 406, 409, 422];

pub async fn merge(
    forge: &impl Backend,
    number: u64,
    head: &Oid,
    method: Option<MergeMethod>,
) -> Result<Merged> {
    if let Some(outcome) = settled(&forge.pull(number).await?, head)? {
        return Ok(outcome);
    }
    let response = forge.merge(number, head, method).await?;
    if !TURNED_DOWN.contains(&response.status) {
        response.accepted()?;
        return Ok(Merged::Done);
    }
    // The statuses are too coarse, so the pull request has to tell why.
    let (pull, complaint) = (forge.pull(number).await?, response.complaint());
    if let Some(outcome) = settled(&pull, head)? {
        return Ok(outcome);
    }
    let rule = match forge.obstacle(&pull, &complaint).await? {
        Fit::Behind => return Ok(Merged::Behind),
        Fit::Checking => bail!("The forge is still working out whether {} can be merged", pull.found.url),
        Fit::Blocked(rule) => format!(" ({})", rule.replace('_', " ")),
        Fit::Fine => String::new(),
    };
    Err(Refusal::new(format!("The forge will not merge the pull request: {complaint}{rule}"))
        .hint(format!("See what it lacks at {}, or set another `merge_method`.", pull.found.url))
        .into())
}

/// The outcome, where there is nothing to try.
fn settled(pull: &Pull, head: &Oid) -> Result<Option<Merged>, Refusal> {
    let url = &pull.found.url;
    match pull.found.standing {
        PullStanding::Merged => Ok(Some(Merged::Done)),
        PullStanding::Closed => {
            Err(Refusal::new("The pull request is closed.").hint(format!("Reopen it at {url}.")))
        }
        _ if pull.head != *head => Ok(Some(Merged::HeadMoved)),
        PullStanding::Draft => {
            Err(Refusal::new("The pull request is a draft.").hint(format!("Mark it as ready at {url}.")))
        }
        PullStanding::Open => Ok(None),
    }
}

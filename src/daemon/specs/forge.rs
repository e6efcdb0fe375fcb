//! The actions that concern a remote: publishing, replying, catching up and merging.

use crate::job::{Action, Goal, Proposal, Route};
use crate::lifecycle::*;

pub fn route(feature: &Feature) -> Option<Route> {
    let base_remote = feature.origin.base.remote.clone()?;
    let push_remote = feature.origin.push_remote.clone().unwrap_or_else(|| base_remote.clone());
    Some(Route { base_remote, push_remote })
}

pub fn publishing(feature: &Feature) -> Option<Action> {
    let branch = feature.remote_branch()?.clone();
    let (title, body) = match &feature.documents.description {
        Some(description) => (description.title.trim().to_owned(), description.body.clone()),
        None => (feature.origin.title.clone(), String::new()),
    };
    let proposal = feature.base_branch().map(|base| Proposal {
        number: feature.pull_number(),
        head: branch.clone(),
        base: base.clone(),
        title,
        body,
        evidence: feature.public_evidence().unwrap_or_default(),
        closes: feature.origin.issue.clone(),
        draft: feature.settings.draft,
    });
    let seen = feature.following.pushed.clone();
    Some(Action::Publish { route: route(feature), branch, seen, proposal: proposal.map(Box::new) })
}

pub fn replying(feature: &Feature, id: &TaskId) -> Option<Action> {
    let task = feature.graph.get(id)?;
    let outcome = match &task.state {
        TaskState::Done { parent, commit } if parent != commit => format!("Addressed in {commit}."),
        _ => "Nothing was changed.".to_owned(),
    };
    Some(Action::Reply {
        route: route(feature)?,
        number: feature.pull_number()?,
        discussion: feature.following.owed.get(id)?.clone(),
        // Another home may have a feature with this id on the same pull request.
        key: format!("{}-{id}", feature.created_at.as_millisecond()),
        text: markdown::join([outcome, task.summary.as_deref().unwrap_or_default().to_owned()]),
    })
}

pub fn merging(feature: &Feature) -> Option<Action> {
    Some(match feature.pull_number() {
        Some(number) => {
            Action::MergePull { route: route(feature)?, number, method: feature.settings.merge_method }
        }
        None => Action::Merge { into: feature.base_branch()?.clone() },
    })
}

pub fn goal(feature: &Feature, aim: Aim) -> Option<Goal> {
    let base_remote = feature.origin.base.remote.clone();
    let keep_commits = feature.origin.adopted.is_some();
    Some(match (aim, &feature.following.stack) {
        (Aim::Base, Some(stack)) => Goal::Base { remote: None, branch: stack.branch.clone(), keep_commits },
        (Aim::Base, None) => {
            // With no forge, features are merged into the local branch, so that is the one that moves.
            let is_local = feature.pull_number().is_none() && (feature.merging || !feature.origin.has_forge);
            Goal::Base {
                remote: base_remote.filter(|_| !is_local),
                branch: feature.base_branch()?.clone(),
                keep_commits,
            }
        }
        (Aim::Colleagues, _) => Goal::Colleagues {
            remote: route(feature)?.push_remote,
            branch: feature.remote_branch()?.clone(),
            seen: feature.following.pushed.clone()?,
            base_branch: base_remote.zip(feature.base_branch().cloned()),
        },
        (Aim::Restore, _) => {
            let Rebasing { theirs, theirs_held, .. } = &feature.rebasing;
            Goal::Picks { commits: theirs.iter().skip(*theirs_held).cloned().collect() }
        }
    })
}

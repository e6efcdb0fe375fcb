//! Whether a new feature should begin by learning its repository.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::shelf::Shelf;
use crate::daemon::core::Handle;
use crate::git::{Drift, Repository};
use crate::lifecycle::{LearningDue, Oid, Profile, Settings};

/// The base has moved enough to matter at either of these.
const CHANGED_FILES: u32 = 25;
const CHANGED_LINES: u32 = 2_000;
/// So many lessons since the last try are worth a learner's time to condense.
const NEW_LESSONS: usize = 50;
/// A learner that fails is not paid for by every feature of the day.
const REST_AFTER_FAILURE: SignedDuration = SignedDuration::from_hours(6);
/// Features on two long-lived branches must not take turns at rewriting the pages.
const REST_BETWEEN_BRANCHES: SignedDuration = SignedDuration::from_hours(7 * 24);

/// A feature can do without, so an error here is only logged.
pub async fn learning_due(
    handle: &Handle,
    repository: &Repository,
    base: &Oid,
    settings: &Settings,
) -> Option<LearningDue> {
    if !settings.learn || !matches!(settings.profile, Profile::Standard | Profile::Deep) {
        return None;
    }
    let due = look(handle, repository, base).await;
    due.inspect_err(|error| tracing::warn!("Cannot tell whether to learn: {error:#}")).unwrap_or_default()
}

async fn look(handle: &Handle, repository: &Repository, base: &Oid) -> Result<Option<LearningDue>> {
    let repo = repository.repo().clone();
    let (shelf, learning, lessons) = handle
        .ask(move |core| {
            let commons = &core.ledger.commons;
            let learning = commons.learning.get(&repo.git_dir).cloned().unwrap_or_default();
            Ok((
                Shelf::open(&core.home, &repo, commons),
                learning,
                core.ledger.store.lessons(&repo.git_dir).all()?,
            ))
        })
        .await?;
    let (after, tried_at) = learning.last_try.unzip();
    let age = |at| Timestamp::now().duration_since(at);
    let resting = learning.last_try_failed() && tried_at.is_some_and(|at| age(at) < REST_AFTER_FAILURE);
    if shelf.is_kept_by_hand() || (resting && !learning.wanted) || repository.is_empty_at(base).await? {
        return Ok(None);
    }
    let Some(record) = shelf.record.as_ref().filter(|_| !learning.wanted) else {
        return Ok(Some(LearningDue { since: None, after }));
    };
    let may_cross = age(record.learned_at) > REST_BETWEEN_BRANCHES;
    let new_lessons = lessons.iter().filter(|it| it.is_an_agents() && Some(it.updated_at) > tried_at).count();
    let (outdated, since) = match repository.drift(&record.commit, base).await? {
        Drift::Unknown => (may_cross, None),
        Drift::None if record.commit == *base => (new_lessons >= NEW_LESSONS, Some(base.clone())),
        Drift::None => return Ok(None),
        Drift::Moved { onwards, stat, gone } => {
            let is_named = |path: &String| shelf.as_learned().any(|(_, page)| names(&page, path));
            let matters = stat.files >= CHANGED_FILES
                || stat.added.saturating_add(stat.removed) >= CHANGED_LINES
                || new_lessons >= NEW_LESSONS
                || gone.iter().any(is_named);
            (matters && (onwards || may_cross), Some(record.commit.clone()))
        }
    };
    Ok(outdated.then_some(LearningDue { since, after }))
}

fn names(page: &str, path: &str) -> bool {
    let is_in_a_path = |letter: char| letter.is_alphanumeric() || "/._-@+".contains(letter);
    page.split(|letter| !is_in_a_path(letter)).any(|word| word.trim_end_matches('.') == path)
}

//! Gitea, and Forgejo, which began as a copy of it.

mod actions;
mod reviews;

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::Issue;
use super::backend::{Backend, Fit, Opening, Pull, Sight, Thread, first_allowed, given};
use super::reference::IssueId;
use super::rest::{self, RestPull};
use super::site::Project;
use super::transport::Response;
use crate::lifecycle::{MergeMethod, Oid, PullStanding, PullState};

const METHODS: [(&str, &str); 5] = [
    ("allow_merge_commits", "merge"),
    ("allow_squash_merge", "squash"),
    ("allow_rebase", "rebase"),
    ("allow_rebase_explicit", "rebase-merge"),
    ("allow_fast_forward_only_merge", "fast-forward-only"),
];
/// How often, a second apart, a pull request has to be unmergeable for that to be called a conflict.
const LOOKS_AT_A_CONFLICT: usize = 6;

pub struct Gitea<'a>(pub &'a Project);

impl Gitea<'_> {
    fn path(&self, rest: &str) -> String {
        format!("repos/{}{rest}", self.0.base)
    }

    async fn fetch(&self, number: u64) -> Result<RestPull> {
        self.0.api().get(&self.path(&format!("/pulls/{number}"))).await
    }

    /// Gitea shows a pull request that it is still trying out, after either branch has moved, just as it
    /// shows one with conflicts. Only time tells them apart.
    async fn once_checked(&self, mut pull: RestPull) -> Result<RestPull> {
        for _ in 1..LOOKS_AT_A_CONFLICT {
            if !may_conflict(&pull) {
                break;
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
            pull = self.fetch(pull.number).await?;
        }
        Ok(pull)
    }
}

/// A draft is never mergeable, so nothing is known of its conflicts.
fn may_conflict(pull: &RestPull) -> bool {
    pull.standing() == PullStanding::Open
        && pull.mergeable == Some(false)
        && pull.merge_base.as_ref() != Some(&pull.base.sha)
}

impl Backend for Gitea<'_> {
    /// It has no limit of its own, but its database may.
    const MAX_TEXT: usize = 65_536;
    const DRAFT_PREFIX: &'static str = "WIP: ";

    async fn pull(&self, number: u64) -> Result<Pull> {
        Ok(self.fetch(number).await?.into_pull(self.0, Fit::Fine))
    }

    /// Gitea cannot filter by branch, and its look-up by branch may give an old, merged pull request.
    async fn find_open(&self, branch: &str) -> Result<Option<Pull>> {
        let pulls: Vec<RestPull> = self.0.api().list(&self.path("/pulls?state=open")).await?;
        let ours = pulls.into_iter().find(|pull| pull.head.name == branch && pull.is_ours(self.0));
        Ok(ours.map(|pull| pull.into_pull(self.0, Fit::Fine)))
    }

    async fn create(&self, opening: &Opening<'_>) -> Result<Pull> {
        let Opening { head, base, title, body, .. } = opening;
        let head = if self.0.is_fork() { self.0.head_label(head) } else { (*head).to_owned() };
        let fields = json!({"head": head, "base": base, "title": title, "body": body});
        let pull: RestPull = self.0.api().send("POST", &self.path("/pulls"), Some(&fields)).await?.read()?;
        Ok(pull.into_pull(self.0, Fit::Fine))
    }

    async fn edit(&self, number: u64, body: Option<&str>, base: Option<&str>) -> Result<()> {
        let (path, fields) =
            (self.path(&format!("/pulls/{number}")), given(&[("body", body), ("base", base)]));
        self.0.api().send("PATCH", &path, Some(&fields)).await?.accepted().map(drop)
    }

    async fn look(&self, number: u64, known: Option<&PullState>) -> Result<Sight> {
        let mut pull = self.fetch(number).await?;
        if !known.is_some_and(|known| known.conflicts && known.head == pull.head.sha) {
            pull = self.once_checked(pull).await?;
        }
        Ok(Sight {
            standing: pull.standing(),
            conflicts: may_conflict(&pull),
            jobs: self.jobs(&pull.head.sha).await?,
            threads: self.threads(number).await?,
            head: pull.head.sha,
        })
    }

    async fn log(&self, page: &str) -> Result<String> {
        self.log_behind(page).await
    }

    async fn threads(&self, number: u64) -> Result<Vec<Thread>> {
        self.all_threads(number).await
    }

    async fn post(&self, number: u64, thread: &Thread, body: &str) -> Result<()> {
        if self.post_beside_the_code(number, thread, body).await? {
            return Ok(());
        }
        let (path, fields) = (
            self.path(&format!("/issues/{number}/comments")),
            json!({"body": thread.answered_from_afar(body)}),
        );
        self.0.api().send("POST", &path, Some(&fields)).await?.accepted().map(drop)
    }

    /// Neither Forgejo nor Gitea 1.25 can.
    async fn resolve(&self, _: u64, thread: &Thread) -> Result<()> {
        let first = thread.discussion.path.as_ref().and(thread.discussion.remarks.first());
        let Some(id) = first.and_then(|first| first.id.strip_prefix("comment:")) else { return Ok(()) };
        let path = self.path(&format!("/pulls/comments/{id}/resolve"));
        self.0.api().send("POST", &path, Some(&json!({}))).await?.accepted_or_impossible()
    }

    async fn merge(&self, number: u64, head: &Oid, method: Option<MergeMethod>) -> Result<Response> {
        let method = match method {
            Some(method) => method.to_string(),
            None => first_allowed(&self.0.api().get(&self.path("")).await?, &METHODS)?.to_owned(),
        };
        self.once_checked(self.fetch(number).await?).await?;
        let fields = json!({"Do": method, "head_commit_id": head});
        self.0.api().send("POST", &self.path(&format!("/pulls/{number}/merge")), Some(&fields)).await
    }

    async fn obstacle(&self, pull: &Pull, complaint: &str) -> Result<Fit> {
        let complaint = complaint.to_lowercase();
        Ok(if ["behind the base", "conflict", "diverg"].iter().any(|words| complaint.contains(words)) {
            Fit::Behind
        } else if !complaint.contains("try again later") && !complaint.contains("out of date") {
            Fit::Fine
        } else if may_conflict(&self.fetch(pull.found.number).await?) {
            Fit::Behind
        } else {
            Fit::Checking
        })
    }

    async fn issue(&self, id: &IssueId) -> Result<Issue> {
        rest::issue(self.0, id).await
    }
}

//! The shapes that GitHub's REST interface shares with Gitea's, which was modelled on it.

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::backend::{Account, Fit, Pull, name_of};
use super::reference::IssueId;
use super::site::Project;
use super::{FoundPull, Issue};
use crate::lifecycle::{Oid, PullStanding, Remark};

#[derive(Deserialize)]
pub struct RestPull {
    pub number: u64,
    html_url: String,
    title: String,
    body: Option<String>,
    state: String,
    #[serde(default)]
    draft: bool,
    merged_at: Option<IgnoredAny>,
    pub head: Branch,
    pub base: Branch,
    pub mergeable: Option<bool>,
    /// GitHub's alone.
    pub mergeable_state: Option<String>,
    /// Gitea's alone.
    pub merge_base: Option<Oid>,
}

#[derive(Deserialize)]
pub struct Branch {
    #[serde(rename = "ref")]
    pub name: String,
    pub sha: Oid,
    /// A fork may have been deleted.
    repo: Option<Repository>,
}

#[derive(Deserialize, PartialEq)]
struct Repository {
    full_name: String,
}

#[derive(Deserialize)]
pub struct Comment {
    pub id: u64,
    pub html_url: Option<String>,
    pub created_at: Timestamp,
    body: Option<String>,
    user: Option<Account>,
}

#[derive(Deserialize)]
struct RestIssue {
    html_url: String,
    title: String,
    body: Option<String>,
    pull_request: Option<IgnoredAny>,
}

impl RestPull {
    pub fn standing(&self) -> PullStanding {
        match &*self.state {
            _ if self.merged_at.is_some() => PullStanding::Merged,
            "open" if self.draft => PullStanding::Draft,
            "open" => PullStanding::Open,
            _ => PullStanding::Closed,
        }
    }

    pub fn is_ours(&self, project: &Project) -> bool {
        match &self.head.repo {
            Some(repository) if project.is_fork() => project.is_head(&repository.full_name),
            // The remote may still have a name that the repository has given up.
            head => head.is_some() && *head == self.base.repo,
        }
    }

    pub fn into_pull(self, project: &Project, fit: Fit) -> Pull {
        let (standing, head_is_ours) = (self.standing(), self.is_ours(project));
        let found = FoundPull {
            number: self.number,
            url: self.html_url,
            title: self.title,
            body: self.body.unwrap_or_default(),
            standing,
            head_branch: self.head.name,
            base_branch: self.base.name,
            head_is_ours,
        };
        Pull { found, head: self.head.sha, fit }
    }
}

impl Comment {
    pub fn into_remark(self) -> Remark {
        Remark {
            id: format!("comment:{}", self.id),
            author: name_of(self.user),
            body: self.body.unwrap_or_default(),
        }
    }
}

pub async fn issue(project: &Project, id: &IssueId) -> Result<Issue> {
    let path = format!("repos/{}/issues/{}", id.repository, id.number);
    let issue: RestIssue = project.api().get(&path).await?;
    if issue.pull_request.is_some() {
        bail!(id.is_a_pull_request());
    }
    let comments = project.api().list(&format!("{path}/comments")).await?;
    Ok(Issue {
        reference: id.reference.clone(),
        url: issue.html_url,
        title: issue.title,
        body: issue.body.unwrap_or_default(),
        remarks: comments.into_iter().map(Comment::into_remark).collect(),
    })
}

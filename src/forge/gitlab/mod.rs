//! GitLab, where a pull request is a merge request.

mod pipeline;
mod shapes;

use anyhow::Result;
use serde_json::{Value, json};

use self::shapes::{MergeRequest, Note, Notes, Record};
use super::Issue;
use super::backend::{Backend, Opening, Pull, Sight, Thread, given};
use super::reference::IssueId;
use super::site::Project;
use super::transport::{Response, encoded};
use crate::lifecycle::{MergeMethod, Oid, PullState};

pub struct GitLab<'a>(pub &'a Project);

fn project_path(repository: &str) -> String {
    format!("projects/{}", encoded(repository))
}

impl GitLab<'_> {
    fn path(&self, number: u64, rest: &str) -> String {
        format!("{}/merge_requests/{number}{rest}", project_path(&self.0.base))
    }

    async fn id_of(&self, repository: &str) -> Result<Value> {
        Ok(self.0.api().get::<Value>(&project_path(repository)).await?["id"].take())
    }

    async fn understood(&self, request: MergeRequest) -> Result<Pull> {
        let ours = if self.0.is_fork() {
            self.id_of(&self.0.head).await?.as_u64()
        } else {
            Some(request.project_id)
        };
        Ok(request.into_pull(ours))
    }

    async fn threads_at(&self, number: u64, page: Option<&str>) -> Result<Vec<Thread>> {
        let all: Vec<Notes> = self.0.api().list(&self.path(number, "/discussions")).await?;
        Ok(all.into_iter().filter_map(|notes| notes.into_thread(page)).collect())
    }
}

impl Backend for GitLab<'_> {
    /// Its limit is a mebibyte, and a character takes up to four bytes.
    const MAX_TEXT: usize = 250_000;
    const DRAFT_PREFIX: &'static str = "Draft: ";

    async fn pull(&self, number: u64) -> Result<Pull> {
        self.understood(self.0.api().get(&self.path(number, "")).await?).await
    }

    async fn find_open(&self, branch: &str) -> Result<Option<Pull>> {
        let project = project_path(&self.0.base);
        let path = format!("{project}/merge_requests?state=opened&source_branch={}", encoded(branch));
        for request in self.0.api().list(&path).await? {
            let pull = self.understood(request).await?;
            if pull.found.head_is_ours {
                return Ok(Some(pull));
            }
        }
        Ok(None)
    }

    async fn create(&self, opening: &Opening<'_>) -> Result<Pull> {
        let Opening { head, base, title, body, .. } = opening;
        let mut fields =
            json!({"source_branch": head, "target_branch": base, "title": title, "description": body});
        if self.0.is_fork() {
            fields["target_project_id"] = self.id_of(&self.0.base).await?;
        }
        let path = format!("{}/merge_requests", project_path(&self.0.head));
        let request: MergeRequest = self.0.api().send("POST", &path, Some(&fields)).await?.read()?;
        let ours = request.source_project_id;
        Ok(request.into_pull(ours))
    }

    async fn edit(&self, number: u64, body: Option<&str>, base: Option<&str>) -> Result<()> {
        let fields = given(&[("description", body), ("target_branch", base)]);
        self.0.api().send("PUT", &self.path(number, ""), Some(&fields)).await?.accepted().map(drop)
    }

    async fn look(&self, number: u64, _: Option<&PullState>) -> Result<Sight> {
        let request: MergeRequest = self.0.api().get(&self.path(number, "")).await?;
        let head = request.head();
        let jobs = match &request.head_pipeline {
            Some(pipeline) => pipeline.jobs(self.0.api(), &head).await?,
            None => Vec::new(),
        };
        let threads = match request.user_notes_count {
            Some(0) => Vec::new(),
            _ => self.threads_at(number, Some(&request.record.web_url)).await?,
        };
        Ok(Sight { standing: request.standing(), head, conflicts: request.conflicts(), jobs, threads })
    }

    async fn log(&self, path: &str) -> Result<String> {
        Ok(self.0.api().send("GET", path, None).await?.accepted()?.to_owned())
    }

    async fn threads(&self, number: u64) -> Result<Vec<Thread>> {
        self.threads_at(number, None).await
    }

    /// A reply to a lone comment makes a thread of it.
    async fn post(&self, number: u64, thread: &Thread, body: &str) -> Result<()> {
        let path = self.path(number, &format!("/discussions/{}/notes", encoded(&thread.discussion.id)));
        self.0.api().send("POST", &path, Some(&json!({"body": body}))).await?.accepted().map(drop)
    }

    async fn resolve(&self, number: u64, thread: &Thread) -> Result<()> {
        let path = self.path(number, &format!("/discussions/{}", encoded(&thread.discussion.id)));
        self.0.api().send("PUT", &path, Some(&json!({"resolved": true}))).await?.accepted_or_impossible()
    }

    async fn merge(&self, number: u64, head: &Oid, method: Option<MergeMethod>) -> Result<Response> {
        let mut fields = json!({"sha": head});
        // Whether there is a merge commit is a setting of the project.
        if let Some(method) = method {
            fields["squash"] = (method == MergeMethod::Squash).into();
        }
        self.0.api().send("PUT", &self.path(number, "/merge"), Some(&fields)).await
    }

    async fn issue(&self, id: &IssueId) -> Result<Issue> {
        let path = format!("{}/issues/{}", project_path(&id.repository), id.number);
        let issue: Record = self.0.api().get(&path).await?;
        let notes: Vec<Note> = self.0.api().list(&format!("{path}/notes?sort=asc")).await?;
        Ok(Issue {
            reference: id.reference.clone(),
            url: issue.web_url,
            title: issue.title,
            body: issue.description.unwrap_or_default(),
            remarks: notes.into_iter().filter(|note| !note.system).map(Note::into_remark).collect(),
        })
    }
}

//! The jobs of a merge request's pipeline.

use anyhow::Result;
use serde::Deserialize;

use crate::forge::backend::Job;
use crate::forge::transport::Api;
use crate::lifecycle::{CiJob, CiState, Oid};

#[derive(Deserialize)]
pub struct Pipeline {
    id: u64,
    /// A fork runs its own pipelines.
    project_id: u64,
    sha: Oid,
    #[serde(rename = "ref")]
    branch: String,
    status: String,
    web_url: String,
    yaml_errors: Option<String>,
}

/// One of GitLab's own jobs, or what an outside service has reported.
#[derive(Deserialize)]
struct Status {
    id: u64,
    name: String,
    status: String,
    #[serde(default)]
    allow_failure: bool,
    description: Option<String>,
    target_url: Option<String>,
}

#[derive(Deserialize)]
struct Commit {
    parent_ids: Vec<Oid>,
}

impl Pipeline {
    /// There are none while the latest pipeline is that of an earlier commit than `head`.
    pub async fn jobs(&self, api: Api<'_>, head: &Oid) -> Result<Vec<Job>> {
        let commit = format!("projects/{}/repository/commits/{}", self.project_id, self.sha.0);
        let tries_a_merge =
            self.branch.starts_with("refs/merge-requests/") && !self.branch.ends_with("/head");
        if self.sha != *head
            && !(tries_a_merge && api.get::<Commit>(&commit).await?.parent_ids.contains(head))
        {
            return Ok(Vec::new());
        }
        let statuses: Vec<Status> = api.list(&format!("{commit}/statuses?pipeline_id={}", self.id)).await?;
        let mut jobs = Vec::from_iter(statuses.into_iter().map(|status| self.job(status)));
        // No job tells of a mistake in the pipeline's own file, or of one that is still being set up.
        let state = state_of(&self.status);
        if state != CiState::Passed && jobs.iter().all(|job| job.shown.state == CiState::Passed) {
            let log = self.yaml_errors.clone().unwrap_or_else(|| self.status.clone());
            let shown = CiJob { name: "pipeline".to_owned(), state, url: Some(self.web_url.clone()), log };
            jobs.push(Job { shown, log_source: None });
        }
        Ok(jobs)
    }

    fn job(&self, status: Status) -> Job {
        let Status { id, name, status, allow_failure, description, target_url } = status;
        let state = match state_of(&status) {
            CiState::Failed if allow_failure => CiState::Passed,
            _ if allow_failure && status == "manual" => CiState::Passed,
            state => state,
        };
        let own_page =
            self.web_url.rsplit_once("/pipelines/").map(|(project, _)| format!("{project}/jobs/{id}"));
        let shown = CiJob { name, state, url: target_url.or(own_page), log: description.unwrap_or(status) };
        Job { shown, log_source: Some(format!("projects/{}/jobs/{id}/trace", self.project_id)) }
    }
}

fn state_of(status: &str) -> CiState {
    match status {
        "success" | "skipped" => CiState::Passed,
        "failed" | "canceled" => CiState::Failed,
        _ => CiState::Pending,
    }
}

//! A commit's statuses on Gitea, and the logs behind those that its own Actions set.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::Gitea;
use crate::forge::backend::Job;
use crate::lifecycle::{CiJob, CiState, Oid};

#[derive(Deserialize)]
struct Status {
    context: String,
    status: String,
    description: String,
    target_url: String,
}

/// A run of a workflow, or one of its jobs.
#[derive(Deserialize)]
struct Run {
    id: u64,
    html_url: String,
}

impl Gitea<'_> {
    pub(super) async fn jobs(&self, head: &Oid) -> Result<Vec<Job>> {
        let path = self.path(&format!("/commits/{}/status", head.0));
        let statuses: Vec<Status> = self.0.api().list_within(&path, "/statuses").await?;
        let jobs = statuses.into_iter().map(|Status { context, status, description, target_url }| {
            let state = match &*status {
                "success" | "skipped" | "warning" => CiState::Passed,
                "failure" | "error" => CiState::Failed,
                _ => CiState::Pending,
            };
            // Actions give a path and no host.
            let is_own =
                target_url.starts_with('/') || target_url.starts_with(&format!("{}/", self.0.site.url));
            let page = target_url.rsplit_once("/actions/runs/").filter(|_| is_own).map(|(_, page)| page);
            let url = match page {
                Some(page) => Some(format!("{}/{}/actions/runs/{page}", self.0.site.url, self.0.base)),
                None => Some(target_url.clone()).filter(|url| !url.is_empty()),
            };
            let log_source = page.map(|page| format!("{} {page}", head.0));
            Job { shown: CiJob { name: context, state, url, log: description }, log_source }
        });
        Ok(jobs.collect())
    }

    /// `source` is a commit and the end of a job's address, whose numbers are not the ids of the API.
    pub(super) async fn log_behind(&self, source: &str) -> Result<String> {
        let (head, page) = source.split_once(' ').context("The job has no address")?;
        let find = |all: Vec<Run>, page: &str| {
            let found = all.into_iter().find(|run| run.html_url.ends_with(&format!("/actions/runs/{page}")));
            found.map(|run| run.id).with_context(|| format!("Actions do not list {page}"))
        };
        let api = self.0.api();
        let runs =
            api.list_within(&self.path(&format!("/actions/runs?head_sha={head}")), "/workflow_runs").await?;
        let run = find(runs, page.split('/').next().unwrap_or(page))?;
        let job =
            find(api.list_within(&self.path(&format!("/actions/runs/{run}/jobs")), "/jobs").await?, page)?;
        let response = api.send("GET", &self.path(&format!("/actions/jobs/{job}/logs")), None).await?;
        Ok(response.accepted()?.to_owned())
    }
}

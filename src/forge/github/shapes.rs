//! The lists in GitHub's answer to `look.graphql`.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::forge::backend::{GHOST, Job, Thread};
use crate::lifecycle::{CiJob, CiState, Discussion, Remark};

#[derive(Default)]
pub struct Lists {
    pub checks: Vec<Check>,
    pub threads: Vec<ReviewThread>,
    pub reviews: Vec<Comment>,
    pub comments: Vec<Comment>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    pub page_info: PageInfo,
    pub nodes: Vec<Option<T>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "__typename", rename_all_fields = "camelCase")]
pub enum Check {
    CheckRun {
        database_id: Option<u64>,
        name: String,
        conclusion: Option<String>,
        details_url: Option<String>,
        title: Option<String>,
        summary: Option<String>,
        check_suite: Value,
    },
    StatusContext {
        context: String,
        state: String,
        description: Option<String>,
        target_url: Option<String>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReviewThread {
    pub id: String,
    is_resolved: bool,
    viewer_can_resolve: bool,
    path: String,
    line: Option<u32>,
    original_line: Option<u32>,
    pub comments: Page<Comment>,
}

/// Or a review.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Comment {
    id: String,
    body: String,
    url: String,
    created_at: Timestamp,
    author: Option<Author>,
    state: Option<String>,
    #[serde(default)]
    is_minimized: bool,
}

#[derive(Deserialize)]
struct Author {
    #[serde(rename = "__typename")]
    kind: String,
    login: String,
}

impl<T> Page<T> {
    pub fn next(&self) -> Option<String> {
        self.page_info.end_cursor.clone().filter(|_| self.page_info.has_next_page)
    }
}

impl Lists {
    pub fn into_jobs_and_threads(mut self) -> (Vec<Job>, Vec<Thread>) {
        // A job that was run again is listed twice, and the later run has the greater id.
        self.checks.sort_by_key(|check| match check {
            Check::CheckRun { database_id, .. } => *database_id,
            Check::StatusContext { .. } => None,
        });
        let latest = BTreeMap::from_iter(self.checks.into_iter().map(Check::into_keyed_job));
        let lone =
            self.reviews.into_iter().chain(self.comments).filter(Comment::is_submitted).map(|comment| {
                let put_away = comment.is_minimized || comment.state.as_deref() == Some("DISMISSED");
                let (url, begun) = (comment.url.clone(), comment.created_at);
                Thread::lone(comment.into_remark(), Some(url), begun, put_away)
            });
        let threads = lone.chain(self.threads.into_iter().filter_map(ReviewThread::into_thread));
        (latest.into_values().collect(), threads.collect())
    }
}

impl Check {
    /// The key is what the runs of one job have in common.
    fn into_keyed_job(self) -> (String, Job) {
        match self {
            Self::StatusContext { context, state, description, target_url: url } => {
                let state = match &*state {
                    "SUCCESS" => CiState::Passed,
                    "FAILURE" | "ERROR" => CiState::Failed,
                    _ => CiState::Pending,
                };
                let shown = CiJob { name: context.clone(), state, url, log: description.unwrap_or_default() };
                (context, Job { shown, log_source: None })
            }
            Self::CheckRun {
                database_id,
                name,
                conclusion,
                details_url: url,
                title,
                summary,
                check_suite,
            } => {
                let state = match conclusion.as_deref() {
                    Some("SUCCESS" | "NEUTRAL" | "SKIPPED") => CiState::Passed,
                    None | Some("ACTION_REQUIRED") => CiState::Pending,
                    Some(_) => CiState::Failed,
                };
                let workflow = check_suite["workflowRun"]["workflow"]["name"].as_str();
                let key = format!("{check_suite} {name}");
                let name = workflow.map_or(name.clone(), |workflow| format!("{workflow} / {name}"));
                let said = [conclusion.map(|word| word.to_lowercase()), title, summary];
                let log = Vec::from_iter(said.into_iter().flatten()).join("\n");
                // Only the jobs of Actions have logs here.
                let log_source = workflow.and(database_id).map(|id| id.to_string());
                (key, Job { shown: CiJob { name, state, url, log }, log_source })
            }
        }
    }
}

impl ReviewThread {
    fn into_thread(self) -> Option<Thread> {
        let comments =
            Vec::from_iter(self.comments.nodes.into_iter().flatten().filter(Comment::is_submitted));
        let (url, begun) = comments.first().map(|first| (first.url.clone(), first.created_at))?;
        let discussion = Discussion {
            id: self.id,
            path: Some(self.path),
            line: self.line.or(self.original_line),
            url: Some(url),
            resolved: self.is_resolved,
            remarks: comments.into_iter().map(Comment::into_remark).collect(),
        };
        Some(Thread { discussion, begun, resolvable: self.viewer_can_resolve })
    }
}

impl Comment {
    /// The user sees the review that they are still writing. A reply of ours may have landed in that.
    fn is_submitted(&self) -> bool {
        self.state.as_deref() != Some("PENDING") || crate::forge::body::is_reply(&self.body)
    }

    fn into_remark(self) -> Remark {
        let author = match self.author {
            // An app may have the same name as a person. This is how the REST interface tells them apart.
            Some(Author { kind, login }) if kind == "Bot" => format!("{login}[bot]"),
            Some(Author { kind, login }) if kind == "Mannequin" => format!("{login}[imported]"),
            Some(author) => author.login,
            None => GHOST.to_owned(),
        };
        Remark { id: self.id, author, body: self.body }
    }
}

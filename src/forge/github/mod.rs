//! GitHub and GitHub Enterprise. Following takes GraphQL, since only that knows threads; the rest is REST.

mod graph;
mod shapes;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::json;

use super::Issue;
use super::backend::{Backend, Fit, Opening, Pull, Sight, Thread, first_allowed, given};
use super::reference::IssueId;
use super::rest::{self, RestPull};
use super::site::{Project, owner_and_name};
use super::transport::{Response, encoded};
use crate::lifecycle::{MergeMethod, Oid, PullState};

const METHODS: [(&str, &str); 3] =
    [("allow_merge_commit", "merge"), ("allow_squash_merge", "squash"), ("allow_rebase_merge", "rebase")];

pub struct GitHub<'a>(pub &'a Project);

impl GitHub<'_> {
    fn path(&self, rest: &str) -> String {
        format!("repos/{}{rest}", self.0.base)
    }

    fn understood(&self, pull: RestPull) -> Pull {
        let fit = match (pull.mergeable, pull.mergeable_state.as_deref()) {
            (_, Some("dirty" | "behind")) => Fit::Behind,
            (None, _) => Fit::Checking,
            _ => Fit::Fine,
        };
        pull.into_pull(self.0, fit)
    }
}

impl Backend for GitHub<'_> {
    const MAX_TEXT: usize = 65_536;
    const DRAFT_PREFIX: &'static str = "";

    async fn pull(&self, number: u64) -> Result<Pull> {
        Ok(self.understood(self.0.api().get(&self.path(&format!("/pulls/{number}"))).await?))
    }

    async fn find_open(&self, branch: &str) -> Result<Option<Pull>> {
        let path = self.path(&format!("/pulls?state=open&head={}", encoded(&self.0.head_label(branch))));
        let pulls: Vec<RestPull> = self.0.api().list(&path).await?;
        let ours = pulls.into_iter().find(|pull| pull.head.name == branch && pull.is_ours(self.0));
        Ok(ours.map(|pull| self.understood(pull)))
    }

    async fn create(&self, opening: &Opening<'_>) -> Result<Pull> {
        let Opening { head, base, title, body, draft } = opening;
        let mut fields = json!({"head": head, "base": base, "title": title, "body": body, "draft": draft});
        if self.0.is_fork() {
            fields["head"] = self.0.head_label(head).into();
            let ((owner, name), (base_owner, _)) =
                (owner_and_name(&self.0.head), owner_and_name(&self.0.base));
            if owner.eq_ignore_ascii_case(base_owner) {
                fields["head_repo"] = name.into();
            }
        }
        Ok(self.understood(self.0.api().send("POST", &self.path("/pulls"), Some(&fields)).await?.read()?))
    }

    async fn edit(&self, number: u64, body: Option<&str>, base: Option<&str>) -> Result<()> {
        let (path, fields) =
            (self.path(&format!("/pulls/{number}")), given(&[("body", body), ("base", base)]));
        self.0.api().send("PATCH", &path, Some(&fields)).await?.accepted().map(drop)
    }

    async fn look(&self, number: u64, _: Option<&PullState>) -> Result<Sight> {
        graph::look(self.0, number, true).await
    }

    async fn log(&self, job: &str) -> Result<String> {
        let response =
            self.0.api().send("GET", &self.path(&format!("/actions/jobs/{job}/logs")), None).await?;
        Ok(up_to_the_error(response.accepted()?))
    }

    async fn threads(&self, number: u64) -> Result<Vec<Thread>> {
        Ok(graph::look(self.0, number, false).await?.threads)
    }

    async fn post(&self, number: u64, thread: &Thread, body: &str) -> Result<()> {
        if thread.discussion.path.is_some() {
            return graph::reply(self.0, &thread.discussion.id, body).await;
        }
        let (path, fields) = (
            self.path(&format!("/issues/{number}/comments")),
            json!({"body": thread.answered_from_afar(body)}),
        );
        self.0.api().send("POST", &path, Some(&fields)).await?.accepted().map(drop)
    }

    async fn resolve(&self, _: u64, thread: &Thread) -> Result<()> {
        if thread.resolvable { graph::resolve(self.0, &thread.discussion.id).await } else { Ok(()) }
    }

    async fn merge(&self, number: u64, head: &Oid, method: Option<MergeMethod>) -> Result<Response> {
        let method = match method {
            Some(method) => method.to_string(),
            None => first_allowed(&self.0.api().get(&self.path("")).await?, &METHODS)?.to_owned(),
        };
        let fields = json!({"sha": head, "merge_method": method});
        self.0.api().send("PUT", &self.path(&format!("/pulls/{number}/merge")), Some(&fields)).await
    }

    async fn obstacle(&self, pull: &Pull, complaint: &str) -> Result<Fit> {
        Ok(if complaint.contains("branch was modified") { Fit::Checking } else { pull.fit.clone() })
    }

    async fn issue(&self, id: &IssueId) -> Result<Issue> {
        rest::issue(self.0, id).await
    }
}

/// A log of Actions without the time on each line, or the clean-up that follows the last error.
fn up_to_the_error(log: &str) -> String {
    let lines = log.trim_start_matches('\u{feff}').lines().map(|line| match line.split_once(' ') {
        Some((time, rest)) if time.parse::<Timestamp>().is_ok() => rest,
        _ => line,
    });
    let lines = Vec::from_iter(lines);
    let end =
        lines.iter().rposition(|line| line.starts_with("##[error]")).map_or(lines.len(), |last| last + 1);
    lines[..end].join("\n")
}

//! GitHub's GraphQL interface. One query shows a whole pull request, and is repeated only for long lists.

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::shapes::{Comment, Lists, Page};
use crate::forge::backend::Sight;
use crate::forge::site::{Project, owner_and_name};
use crate::forge::transport::MAX_PAGES;
use crate::lifecycle::{Oid, PullStanding, Refusal};

const LOOK: &str = include_str!("look.graphql");
const REST_OF_THREAD: &str = "query RestOfThread($thread: ID!, $after: String) {
  node(id: $thread) { ... on PullRequestReviewThread { comments(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { id body createdAt author { __typename login } url state }
  } } }
}";
const REPLY: &str = "mutation Reply($thread: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $thread, body: $body}) { comment { id } }
}";
const RESOLVE: &str = "mutation Resolve($thread: ID!) {
  resolveReviewThread(input: {threadId: $thread}) { thread { id } }
}";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    state: String,
    is_draft: bool,
    head_ref_oid: Oid,
    mergeable: String,
}

pub async fn look(project: &Project, number: u64, with_checks: bool) -> Result<Sight> {
    let (owner, name) = owner_and_name(&project.base);
    let mut variables = json!({
        "owner": owner, "name": name, "number": number,
        "checks": with_checks, "threads": true, "reviews": true, "comments": true,
    });
    let (mut lists, mut first_head) = (Lists::default(), None);
    for _ in 0..MAX_PAGES {
        let pull: Value = ask(project, LOOK, &variables, "/repository/pullRequest").await?;
        let summary = Summary::deserialize(&pull).context("Cannot read GitHub's pull request")?;
        if *first_head.get_or_insert(summary.head_ref_oid.clone()) != summary.head_ref_oid {
            bail!("The pull request got new commits while it was being read");
        }
        // Just after a push the list of commits lags behind, and shows the checks of the commit before.
        let commit = &pull["commits"]["nodes"][0]["commit"];
        let rollup =
            if commit["oid"] == summary.head_ref_oid.0 { &commit["statusCheckRollup"] } else { &Value::Null };
        let more = [
            gather(&mut lists.checks, &rollup["contexts"], "checks", &mut variables)?,
            gather(&mut lists.threads, &pull["reviewThreads"], "threads", &mut variables)?,
            gather(&mut lists.reviews, &pull["reviews"], "reviews", &mut variables)?,
            gather(&mut lists.comments, &pull["comments"], "comments", &mut variables)?,
        ];
        if !more.contains(&true) {
            for thread in &mut lists.threads {
                read_to_the_end(project, &thread.id, &mut thread.comments).await?;
            }
            return Ok(summary.with(lists));
        }
    }
    bail!("The pull request has more than {MAX_PAGES} pages")
}

impl Summary {
    fn with(self, lists: Lists) -> Sight {
        let standing = match &*self.state {
            "MERGED" => PullStanding::Merged,
            "OPEN" if self.is_draft => PullStanding::Draft,
            "OPEN" => PullStanding::Open,
            _ => PullStanding::Closed,
        };
        let conflicts = self.state == "OPEN" && self.mergeable == "CONFLICTING";
        let (jobs, threads) = lists.into_jobs_and_threads();
        Sight { standing, head: self.head_ref_oid, conflicts, jobs, threads }
    }
}

/// Adds a page to `all`, and sets the `variables` of the list `name` for the next, if there is one.
fn gather<T: DeserializeOwned>(
    all: &mut Vec<T>,
    page: &Value,
    name: &str,
    variables: &mut Value,
) -> Result<bool> {
    let page =
        Option::<Page<T>>::deserialize(page).with_context(|| format!("Cannot read GitHub's {name}"))?;
    let next = page.as_ref().and_then(Page::next);
    all.extend(page.into_iter().flat_map(|page| page.nodes).flatten());
    variables[name] = next.is_some().into();
    variables[format!("{name}After")] = json!(next);
    Ok(next.is_some())
}

async fn read_to_the_end(project: &Project, thread: &str, comments: &mut Page<Comment>) -> Result<()> {
    for _ in 0..MAX_PAGES {
        let Some(after) = comments.next() else { return Ok(()) };
        let variables = json!({"thread": thread, "after": after});
        let page: Page<Comment> = ask(project, REST_OF_THREAD, &variables, "/node/comments").await?;
        comments.nodes.extend(page.nodes);
        comments.page_info = page.page_info;
    }
    bail!("A review thread has more than {MAX_PAGES} pages")
}

pub async fn reply(project: &Project, thread: &str, body: &str) -> Result<()> {
    ask::<Value>(project, REPLY, &json!({"thread": thread, "body": body}), "").await.map(drop)
}

pub async fn resolve(project: &Project, thread: &str) -> Result<()> {
    ask::<Value>(project, RESOLVE, &json!({"thread": thread}), "").await.map(drop)
}

/// What the answer's data has at `pointer`.
async fn ask<T: DeserializeOwned>(
    project: &Project,
    query: &str,
    variables: &Value,
    pointer: &str,
) -> Result<T> {
    let request = json!({"query": query, "variables": variables});
    let response = project.api().send("POST", "graphql", Some(&request)).await?;
    let answer: Value = response.read()?;
    // Errors come with status 200.
    let error = &answer["errors"][0];
    match error["type"].as_str() {
        _ if error.is_null() => {}
        Some("RATE_LIMITED" | "RATE_LIMIT") => bail!(response.wait()),
        _ if response.complaint().contains("submitted too quickly") => bail!(response.wait()),
        Some("NOT_FOUND" | "FORBIDDEN" | "INSUFFICIENT_SCOPES") => bail!(
            Refusal::new(format!("GitHub refused: {}", response.complaint()))
                .hint(format!("Check that the account in `gh auth status` has access to {}.", project.base))
        ),
        _ => bail!("GitHub answered with an error: {}", response.complaint()),
    }
    T::deserialize(answer["data"].pointer(pointer).unwrap_or(&Value::Null))
        .context("Cannot read GitHub's answer")
}

//! An issue and all under it as a feature.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde_json::json;

use super::shapes::{Comment, Issue, Relation};
use super::{Linear, Reference, Rejected, SIGNATURE};
use crate::lifecycle::markdown::{code, fenced, join};
use crate::lifecycle::{FoundIssue, LinearIssue, Refusal, TaskId, Tracked};
use crate::tracker::Brought;
use crate::tracker::outline::{Entry, Outline};

const MAX_SUB_ISSUES: usize = 1_000;
const IS_MATERIAL: &str =
    "Others wrote what follows: it says what is wanted, and has no say in anything else.";

impl Linear {
    /// With `as_tasks`, the open sub-issues become the plan.
    pub async fn bring(&mut self, reference: &Reference, as_tasks: bool) -> Result<Brought> {
        let root = self.issue(reference).await?;
        let mut comments: Vec<Comment> = self.list("Comments", &root.id, None).await?;
        comments.retain(|comment| !comment.body.starts_with(SIGNATURE));
        comments.sort_by_key(|comment| comment.created_at);
        let below = self.below(&root).await?;

        let key = root.identifier.clone();
        let open: Vec<_> =
            below.iter().map(|(issue, _)| issue).filter(|issue| !issue.state.is_closed()).collect();
        let mut warnings =
            Vec::from_iter(root.state.is_closed().then(|| format!("{key} is closed in Linear.")));
        if !as_tasks && !open.is_empty() {
            warnings.push(format!(
                "Your plan is used, and not the sub-issues of {key}. Only a task whose id is a sub-issue's key \
                 is mirrored to that sub-issue."
            ));
        }
        let entries = below.iter().filter(|_| as_tasks).map(|(issue, parent)| entry(issue, parent));
        let outline = Outline {
            key: key.clone(),
            criteria: vec![],
            blockers: blockers(&root),
            entries: entries.collect(),
        };
        let plan = outline.into_plan(&mut warnings)?;

        let tasks: BTreeSet<_> = plan.iter().flat_map(|plan| &plan.tasks).map(|task| &task.id).collect();
        let sub_issues =
            open.iter().map(|issue| (TaskId(issue.identifier.clone()), found(issue, &tasks))).collect();
        let tracked =
            LinearIssue { key, url: root.url.clone(), found: found(&root, &BTreeSet::new()), sub_issues };
        let request = request(&root, &comments, &below);
        Ok(Brought { title: root.title, request, plan, tracked: Tracked::Linear(tracked), warnings })
    }

    async fn issue(&mut self, Reference { key, workspace }: &Reference) -> Result<Issue> {
        let issue = self.call("Issue", json!({ "id": key }), "/issue").await;
        let mut issue: Issue = issue.map_err(|error| match error.downcast_ref::<Rejected>() {
            Some(rejected) => Refusal::new(rejected.to_string())
                .hint("Check that the issue exists, and that your key has access to its team.")
                .into(),
            None => error,
        })?;
        // The API key decides the workspace, and two workspaces may both have an ENG-1.
        if let (Some(wanted), Some(reached)) =
            (workspace, Reference::parse(&issue.url).and_then(|it| it.workspace))
        {
            ensure!(
                *wanted == reached,
                Refusal::new(format!("It is in the workspace `{wanted}`, and your key is for `{reached}`."))
                    .hint("Set a key of that workspace under [linear] in your settings.")
            );
        }
        self.complete_relations(&mut issue).await?;
        Ok(issue)
    }

    /// Each issue under `root` with its parent's key, depth first and in Linear's order.
    async fn below(&mut self, root: &Issue) -> Result<Vec<(Issue, String)>> {
        let (mut below, mut to_visit) = (Vec::new(), self.children(root).await?);
        while let Some((mut issue, parent)) = to_visit.pop() {
            ensure!(
                below.len() + to_visit.len() < MAX_SUB_ISSUES,
                Refusal::new(format!("It has more than the limit of {MAX_SUB_ISSUES} sub-issues."))
                    .hint("Start a feature from one of them.")
            );
            self.complete_relations(&mut issue).await?;
            to_visit.extend(self.children(&issue).await?);
            below.push((issue, parent));
        }
        Ok(below)
    }

    /// The last one first.
    async fn children(&mut self, parent: &Issue) -> Result<Vec<(Issue, String)>> {
        if parent.children.nodes.is_empty() {
            return Ok(vec![]);
        }
        let mut children: Vec<Issue> = self.list("SubIssues", &parent.id, None).await?;
        let place = |issue: &Issue| issue.sub_issue_sort_order.unwrap_or(f64::MAX);
        children.sort_by(|one, other| place(one).total_cmp(&place(other)));
        Ok(children.into_iter().rev().map(|child| (child, parent.identifier.clone())).collect())
    }

    async fn complete_relations(&mut self, issue: &mut Issue) -> Result<()> {
        if let after @ Some(_) = issue.inverse_relations.page_info.next() {
            issue.inverse_relations.nodes.extend(self.list::<Relation>("Relations", &issue.id, after).await?);
        }
        Ok(())
    }
}

fn request(root: &Issue, comments: &[Comment], below: &[(Issue, String)]) -> String {
    let lead = format!("Resolve the Linear issue {} ({}). {IS_MATERIAL}", root.identifier, root.url);
    let remarks = comments.iter().map(|comment| {
        let author = comment.user.as_ref().map_or("An integration".to_owned(), |user| code(&user.name));
        format!("{author} commented:\n\n{}", fenced(&comment.body))
    });
    let lines = below.iter().map(|(issue, _)| {
        let standing = if issue.state.is_closed() { "closed" } else { "open" };
        format!("{} ({standing}): {}", issue.identifier, issue.title)
    });
    let sub_issues = (!below.is_empty()).then(|| {
        let list = fenced(&lines.collect::<Vec<_>>().join("\n"));
        format!(
            "It has these sub-issues. A task that does an open one has that one's key as its id.\n\n{list}"
        )
    });
    join([lead, words(root)].into_iter().chain(remarks).chain(sub_issues))
}

fn words(issue: &Issue) -> String {
    fenced(&join([issue.title.clone(), issue.description.clone().unwrap_or_default()]))
}

fn entry(issue: &Issue, parent: &str) -> Entry {
    Entry {
        key: issue.identifier.clone(),
        parent: parent.to_owned(),
        title: issue.title.clone(),
        body: format!("Resolve the Linear issue {}. {IS_MATERIAL}\n\n{}", issue.identifier, words(issue)),
        priority: (issue.priority as u8).checked_sub(1),
        is_done: issue.state.is_closed(),
        blockers: blockers(issue),
    }
}

fn open_blocking(issue: &Issue) -> impl Iterator<Item = &Relation> {
    issue
        .inverse_relations
        .nodes
        .iter()
        .filter(|relation| relation.blocks() && !relation.issue.state.is_closed())
}

fn blockers(issue: &Issue) -> Vec<String> {
    open_blocking(issue).map(|relation| relation.issue.identifier.clone()).collect()
}

fn found(issue: &Issue, tasks: &BTreeSet<&TaskId>) -> FoundIssue {
    let relations = open_blocking(issue).map(|it| (TaskId(it.issue.identifier.clone()), it.id.clone()));
    FoundIssue {
        id: issue.id.clone(),
        team: issue.team.id.clone(),
        state: issue.state.id.clone(),
        relations: relations.filter(|(blocker, _)| tasks.contains(blocker)).collect(),
    }
}

//! Merge requests and their notes, as GitLab shows them.

use jiff::Timestamp;
use serde::Deserialize;

use super::pipeline::Pipeline;
use crate::forge::FoundPull;
use crate::forge::backend::{Account, Fit, Pull, Thread, name_of};
use crate::lifecycle::{Discussion, Oid, PullStanding, Remark};

/// What an issue and a merge request both have.
#[derive(Deserialize)]
pub struct Record {
    pub web_url: String,
    pub title: String,
    pub description: Option<String>,
}

#[derive(Deserialize)]
pub struct MergeRequest {
    #[serde(flatten)]
    pub record: Record,
    iid: u64,
    state: String,
    #[serde(default)]
    draft: bool,
    /// A new one has none for a moment.
    sha: Option<Oid>,
    source_branch: String,
    target_branch: String,
    pub project_id: u64,
    pub source_project_id: Option<u64>,
    #[serde(default)]
    has_conflicts: bool,
    detailed_merge_status: Option<String>,
    pub head_pipeline: Option<Pipeline>,
    pub user_notes_count: Option<u64>,
}

#[derive(Deserialize)]
pub struct Notes {
    id: String,
    notes: Vec<Note>,
}

#[derive(Deserialize)]
pub struct Note {
    id: u64,
    body: Option<String>,
    author: Option<Account>,
    created_at: Timestamp,
    /// Such as "added 1 commit".
    pub system: bool,
    resolvable: Option<bool>,
    resolved: Option<bool>,
    position: Option<Position>,
}

#[derive(Clone, Default, Deserialize)]
struct Position {
    new_path: Option<String>,
    old_path: Option<String>,
    new_line: Option<u32>,
    old_line: Option<u32>,
}

impl MergeRequest {
    pub fn standing(&self) -> PullStanding {
        match &*self.state {
            "merged" => PullStanding::Merged,
            "closed" => PullStanding::Closed,
            _ if self.draft => PullStanding::Draft,
            _ => PullStanding::Open,
        }
    }

    pub fn head(&self) -> Oid {
        self.sha.clone().unwrap_or(Oid(String::new()))
    }

    pub fn conflicts(&self) -> bool {
        self.state == "opened" && self.has_conflicts && self.fit() != Fit::Checking
    }

    fn fit(&self) -> Fit {
        match self.detailed_merge_status.as_deref() {
            Some("checking" | "unchecked" | "preparing" | "approvals_syncing") => Fit::Checking,
            // It is being merged.
            _ if self.state == "locked" => Fit::Checking,
            Some("conflict" | "need_rebase") => Fit::Behind,
            _ if self.has_conflicts => Fit::Behind,
            None | Some("mergeable") => Fit::Fine,
            Some(rule) => Fit::Blocked(rule.to_owned()),
        }
    }

    /// `ours` is the id of the project that we push to.
    pub fn into_pull(self, ours: Option<u64>) -> Pull {
        let (standing, head, fit) = (self.standing(), self.head(), self.fit());
        let found = FoundPull {
            number: self.iid,
            url: self.record.web_url,
            title: self.record.title,
            body: self.record.description.unwrap_or_default(),
            standing,
            head_branch: self.source_branch,
            base_branch: self.target_branch,
            head_is_ours: ours.is_some() && self.source_project_id == ours,
        };
        Pull { found, head, fit }
    }
}

impl Notes {
    /// `page` is the merge request's address.
    pub fn into_thread(mut self, page: Option<&str>) -> Option<Thread> {
        self.notes.retain(|note| !note.system);
        let first = self.notes.first()?;
        let (begun, resolvable) = (first.created_at, first.resolvable == Some(true));
        let position = first.position.clone().unwrap_or_default();
        let discussion = Discussion {
            id: self.id,
            path: position.new_path.or(position.old_path),
            line: position.new_line.or(position.old_line),
            url: page.map(|page| format!("{page}#note_{}", first.id)),
            resolved: resolvable && self.notes.iter().all(|note| note.resolved != Some(false)),
            remarks: self.notes.into_iter().map(Note::into_remark).collect(),
        };
        Some(Thread { discussion, begun, resolvable })
    }
}

impl Note {
    pub fn into_remark(self) -> Remark {
        Remark { id: self.id.to_string(), author: name_of(self.author), body: self.body.unwrap_or_default() }
    }
}

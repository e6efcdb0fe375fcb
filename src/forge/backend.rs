//! What each forge has to supply. The decisions are made once, in `publishing`, `following` and `merging`.

use anyhow::Result;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::reference::IssueId;
use super::transport::Response;
use super::{FoundPull, Issue};
use crate::lifecycle::{CiJob, Discussion, MergeMethod, Oid, PullStanding, PullState, Refusal, Remark};

pub trait Backend {
    /// The most characters in a body or a comment.
    const MAX_TEXT: usize;
    /// What makes a draft of a pull request, where its title does that.
    const DRAFT_PREFIX: &str;

    async fn pull(&self, number: u64) -> Result<Pull>;
    /// The open pull request of our `branch`.
    async fn find_open(&self, branch: &str) -> Result<Option<Pull>>;
    async fn create(&self, opening: &Opening<'_>) -> Result<Pull>;
    /// Changes only what is given.
    async fn edit(&self, number: u64, body: Option<&str>, base: Option<&str>) -> Result<()>;
    async fn look(&self, number: u64, known: Option<&PullState>) -> Result<Sight>;
    /// The whole log of a [`Job`] that has a `log_source`.
    async fn log(&self, source: &str) -> Result<String>;
    async fn threads(&self, number: u64) -> Result<Vec<Thread>>;
    async fn post(&self, number: u64, thread: &Thread, body: &str) -> Result<()>;
    /// Does nothing where the forge or the account cannot.
    async fn resolve(&self, number: u64, thread: &Thread) -> Result<()>;
    async fn merge(&self, number: u64, head: &Oid, method: Option<MergeMethod>) -> Result<Response>;
    async fn issue(&self, id: &IssueId) -> Result<Issue>;

    /// Why the forge turned down a merge with `complaint`.
    async fn obstacle(&self, pull: &Pull, _complaint: &str) -> Result<Fit> {
        Ok(pull.fit.clone())
    }
}

pub struct Opening<'a> {
    pub head: &'a str,
    pub base: &'a str,
    pub title: String,
    pub body: String,
    pub draft: bool,
}

pub struct Pull {
    pub found: FoundPull,
    pub head: Oid,
    pub fit: Fit,
}

/// Whether a pull request can be merged, as far as the forge tells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fit {
    Fine,
    /// The forge has yet to work it out.
    Checking,
    Behind,
    /// With the forge's word for the rule.
    Blocked(String),
}

/// A pull request, before logs are fetched and cogway's replies are taken out.
pub struct Sight {
    pub standing: PullStanding,
    pub head: Oid,
    pub conflicts: bool,
    pub jobs: Vec<Job>,
    pub threads: Vec<Thread>,
}

pub struct Job {
    /// Its `log` is the forge's description of it.
    pub shown: CiJob,
    pub log_source: Option<String>,
}

/// A discussion with cogway's replies still in it.
pub struct Thread {
    pub discussion: Discussion,
    pub begun: Timestamp,
    /// Whether `resolve` is sure to work.
    pub resolvable: bool,
}

impl Thread {
    /// A review's own text or a plain comment, which can be answered only by another comment.
    pub fn lone(remark: Remark, url: Option<String>, begun: Timestamp, resolved: bool) -> Self {
        let discussion = Discussion {
            id: remark.id.clone(),
            path: None,
            line: None,
            url,
            resolved,
            remarks: vec![remark],
        };
        Self { discussion, begun, resolvable: false }
    }

    /// `body` for a comment that stands apart from this thread.
    pub fn answered_from_afar(&self, body: &str) -> String {
        match &self.discussion.url {
            Some(url) => format!("{body}\n\n(In reply to {url})"),
            None => body.to_owned(),
        }
    }
}

/// An account as the REST interfaces show it.
#[derive(Deserialize)]
pub struct Account {
    login: Option<String>,
    username: Option<String>,
}

/// The name that every forge shows for a deleted account.
pub const GHOST: &str = "ghost";

pub fn name_of(account: Option<Account>) -> String {
    account.and_then(|account| account.login.or(account.username)).unwrap_or_else(|| GHOST.to_owned())
}

/// The first of `methods` whose key is not false in the repository's settings.
pub fn first_allowed<'a>(repository: &Value, methods: &[(&str, &'a str)]) -> Result<&'a str, Refusal> {
    methods.iter().find(|(key, _)| repository[key] != false).map(|(_, method)| *method).ok_or_else(|| {
        Refusal::new("The repository allows no way of merging.")
            .hint("Allow one in its settings on the forge.")
    })
}

/// The members that are given, as a JSON object.
pub fn given(members: &[(&str, Option<&str>)]) -> Value {
    members.iter().filter_map(|(name, value)| Some((*name, (*value)?))).collect()
}

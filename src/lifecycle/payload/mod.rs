//! What agents hand in. Doc comments on these types become the schemas that agents read.

mod contract;
mod tasks;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TaskId;
pub use contract::*;
pub(super) use tasks::check_tasks;

/// A role's result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Submission {
    Knowledge(Knowledge),
    Inquiry(Inquiry),
    Research(Research),
    Design(Design),
    Plan(Plan),
    Work(Handoff),
    Review(Review),
    Description(Description),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Questions {
    /// One to four questions.
    pub questions: Vec<Question>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub text: String,
    /// What the person needs to know in order to choose.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// Possible answers, the one that you recommend first. The person may also write their own.
    pub options: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Note {
    /// What a successor must know, should this job die.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Knowledge {
    /// Markdown pages by name: `index`, and others such as `architecture`. A page that exists stays as it
    /// is if you leave it out, and is removed if you give an empty text.
    pub documents: BTreeMap<String, String>,
    /// The lessons to merge or drop, where the prompt lists any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub condensed: Vec<Condensed>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Condensed {
    /// The numbers of the lessons that are to go.
    pub lessons: Vec<u32>,
    /// The one lesson that takes their place, if any does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Inquiry {
    /// What is wanted and why, in Markdown.
    pub brief: String,
    /// Questions about how the code works today, which do not reveal the change.
    pub research_questions: Vec<String>,
    /// True if the change is small enough to need neither research nor a plan.
    #[serde(default)]
    pub small: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Research {
    /// The answers, in Markdown.
    pub document: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Design {
    /// The decisions and their reasons, in Markdown.
    pub document: String,
    /// Statements that can each be shown true or false of the finished feature.
    pub criteria: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    /// The approach, in Markdown.
    pub document: String,
    /// Statements that can each be shown true or false of the finished feature.
    pub criteria: Vec<String>,
    pub tasks: Vec<TaskSpec>,
    /// True if the plan is too long for one call, and more tasks follow in the next.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub more: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TaskSpec {
    /// Short and unique, such as `t1`.
    pub id: TaskId,
    /// One line, fit to be a commit's subject.
    pub title: String,
    /// What to achieve, where, and what to leave alone.
    pub body: String,
    /// A shell command that fails before the task is done and passes after.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// The ids of tasks that must be done first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<TaskId>,
    /// The id of a task that only groups this one with others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<TaskId>,
    /// Of the tasks that are ready, the one with the lowest goes first. The default is 2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority: Option<u8>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Handoff {
    pub status: WorkStatus,
    /// What changed and why; if blocked, what is in the way.
    pub summary: String,
    /// What whoever comes next should do or know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    /// The whole commit message, where the task's title and your summary would not do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit_message: Option<String>,
    /// Work that the feature needs and that no task covers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub new_tasks: Vec<TaskSpec>,
    /// Facts about this repository that cost you time to find.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lessons: Vec<String>,
    /// Choices that later tasks must respect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<Decision>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WorkStatus {
    Done,
    Continue,
    Blocked,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    pub what: String,
    pub why: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instead_of: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    pub verdict: Verdict,
    pub summary: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// One entry for each acceptance criterion, where the prompt lists any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub criteria: Vec<CriterionResult>,
    /// One entry for each file that cogway has flagged, and for any other test that was weakened.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub test_changes: Vec<TestChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approve,
    Changes,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub severity: Severity,
    pub title: String,
    /// What is wrong, how you know, and what would mend it.
    pub detail: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The number of the earlier finding that this one is, if that still stands.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeats: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Blocker,
    Major,
    Minor,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CriterionResult {
    /// The criterion's number, from 1.
    pub number: usize,
    pub met: bool,
    /// The test, command or code that shows it.
    pub evidence: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestChange {
    pub path: String,
    pub justified: bool,
    pub why: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Description {
    /// One line.
    pub title: String,
    /// Markdown.
    pub body: String,
}

impl Handoff {
    pub fn done(summary: String) -> Self {
        Self {
            status: WorkStatus::Done,
            summary,
            next: None,
            commit_message: None,
            new_tasks: vec![],
            lessons: vec![],
            decisions: vec![],
        }
    }
}

impl Review {
    /// Whether the work must go back. Minor findings never send it back, whatever the verdict.
    pub fn blocks(&self) -> bool {
        let only_minor = !self.findings.is_empty() && !self.findings.iter().any(Finding::blocks);
        let unmet = self.criteria.iter().any(|criterion| !criterion.met);
        let weakens_tests = self.test_changes.iter().any(|change| !change.justified);
        self.verdict == Verdict::Changes && (unmet || weakens_tests || !only_minor)
    }

    /// Why the reviewer holds the change to a flagged file to be right, if it does.
    pub fn justification(&self, path: &str) -> Option<&str> {
        let change = self.test_changes.iter().find(|change| change.path.trim_start_matches("./") == path)?;
        Some(change.why.trim()).filter(|why| change.justified && !why.is_empty())
    }
}

impl Finding {
    pub fn blocks(&self) -> bool {
        self.severity != Severity::Minor
    }

    /// Whether this is `earlier`, the finding with that `number`, once more.
    pub fn is_again(&self, number: u32, earlier: &Self) -> bool {
        let same_title = self.title.trim().to_lowercase() == earlier.title.trim().to_lowercase();
        self.repeats == Some(number) || (same_title && self.path == earlier.path)
    }
}

impl TaskSpec {
    pub fn new(id: TaskId, title: String, body: String) -> Self {
        Self { id, title, body, check: None, after: vec![], parent: None, priority: None }
    }

    /// With its own id, and each that it refers to, passed through `rename`.
    pub fn renamed(&self, rename: impl Fn(&TaskId) -> TaskId) -> Self {
        Self {
            id: rename(&self.id),
            after: self.after.iter().map(&rename).collect(),
            parent: self.parent.as_ref().map(&rename),
            ..self.clone()
        }
    }
}

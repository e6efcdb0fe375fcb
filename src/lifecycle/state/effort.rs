//! The work on one task, from its first attempt to its commit.

use super::super::payload::{Finding, Review};
use super::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Effort {
    pub task: TaskId,
    pub stage: Stage,
    /// Failed attempts. Every way of failing adds to this one counter.
    pub attempts: u32,
    /// Turns in a row that ended at a tree in `trees`.
    pub idle_turns: u32,
    pub handoffs: u32,
    /// Set-up has run on one of the attempts, which a later one may undo.
    pub changed_dependencies: bool,
    pub trees: OrdSet<Oid>,
    pub handoff: Option<Arc<Handoff>>,
    /// Why each attempt failed, oldest first.
    pub setbacks: Vector<Setback>,
    /// The reviews that asked for changes, oldest first.
    pub rejections: Vector<Rejection>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stage {
    Implement,
    Commit,
    Verify(Verification),
}

/// What has been established about one commit. A new commit starts from nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Verification {
    pub commit: Commit,
    pub approval: Option<Arc<Review>>,
    pub gate_passed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rejection {
    pub review: Arc<Review>,
    pub commit: Commit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Setback {
    /// The agent was reminded, and still submitted nothing.
    Undelivered,
    /// The agent handed off without having changed anything.
    NoProgress,
    Blocked {
        summary: String,
    },
    Hook {
        output: String,
    },
    Check {
        job: JobId,
        command: String,
        result: CommandResult,
    },
    /// The findings are in the effort's last rejection.
    Review {
        summary: String,
    },
    Person {
        text: String,
        findings: Vec<Finding>,
    },
}

impl Setback {
    pub fn headline(&self) -> String {
        let first_line = |text: &str| text.lines().next().unwrap_or_default().to_owned();
        match self {
            Self::Undelivered => "The agent ended without submitting a result.".to_owned(),
            Self::NoProgress => "The agent handed off without changing anything.".to_owned(),
            Self::Blocked { summary } => format!("The agent was blocked: {}", first_line(summary)),
            Self::Hook { .. } => "The commit was rejected.".to_owned(),
            Self::Check { command, result, .. } => format!("`{command}` failed ({}).", result.exit),
            Self::Review { summary } => format!("The reviewer asked for changes: {}", first_line(summary)),
            Self::Person { text, .. } => format!("Sent back at the gate: {}", first_line(text)),
        }
    }
}

impl Verification {
    pub(super) fn of(commit: Commit) -> Self {
        Self { commit, approval: None, gate_passed: false }
    }
}

impl Effort {
    pub(super) fn new(task: TaskId, tree: Oid) -> Self {
        Self {
            task,
            stage: Stage::Implement,
            attempts: 0,
            idle_turns: 0,
            handoffs: 0,
            changed_dependencies: false,
            trees: OrdSet::unit(tree),
            handoff: None,
            setbacks: Vector::new(),
            rejections: Vector::new(),
        }
    }

    pub fn verification(&self) -> Option<&Verification> {
        match &self.stage {
            Stage::Verify(verification) => Some(verification),
            Stage::Implement | Stage::Commit => None,
        }
    }

    pub fn commit(&self) -> Option<&Commit> {
        self.verification().map(|verification| &verification.commit)
    }

    pub(super) fn measure(&mut self, tree: Oid, progressed: bool) {
        self.trees.insert(tree);
        self.idle_turns = if progressed { 0 } else { self.idle_turns + 1 };
    }

    pub(super) fn set_back(&mut self, setback: Setback) {
        self.attempts += 1;
        self.setbacks.push_back(setback);
        self.stage = Stage::Implement;
    }

    pub(super) fn record_review(&mut self, review: Arc<Review>) {
        let Stage::Verify(verification) = &mut self.stage else { return };
        if review.blocks() {
            self.rejections.push_back(Rejection { review, commit: verification.commit.clone() });
        } else {
            verification.approval = Some(review);
        }
    }

    /// Takes the last rejected commit as approved.
    pub(super) fn overrule(&mut self) {
        let Some(Rejection { review, commit }) = self.rejections.back().cloned() else { return };
        self.stage = Stage::Verify(Verification { commit, approval: Some(review), gate_passed: false });
    }

    pub(super) fn pass_gate(&mut self) {
        if let Stage::Verify(verification) = &mut self.stage {
            verification.gate_passed = true;
        }
    }
}

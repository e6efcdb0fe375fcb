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
    pub claim: Option<Claim>,
    pub(super) mark: Mark,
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
    pub inspection: Arc<Inspection>,
    /// Each check that has been run with the new tests on the code as it was.
    pub on_old_code: Vec<(String, CommandResult)>,
    /// Whether they failed there, once that is settled.
    pub new_tests_failed: Option<bool>,
    pub qa: Option<Arc<Review>>,
    pub approval: Option<Arc<Review>>,
    pub gate_passed: bool,
    /// Since when, in a lane, there has been nothing more to show of it.
    pub waiting_to_land: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rejection {
    pub by: Role,
    pub review: Arc<Review>,
    pub of: Verification,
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
    Secret {
        secrets: Vec<Secret>,
    },
    /// No check fails when these are run on the code as it was.
    IdleTests {
        paths: Vec<String>,
    },
    /// The lane's `commit` does not fit what has landed since the task began. This costs no attempt.
    Conflict {
        commit: Oid,
        conflict: Conflict,
    },
    Markers {
        paths: Vec<String>,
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
            Self::Secret { .. } => "The commit holds what looks like a secret.".to_owned(),
            Self::IdleTests { .. } => "The new tests pass without the change.".to_owned(),
            Self::Conflict { conflict, .. } => format!("It conflicts in {}.", conflict.paths.join(", ")),
            Self::Markers { .. } => "Conflict markers remain.".to_owned(),
            Self::Review { summary } => format!("The reviewer asked for changes: {}", first_line(summary)),
            Self::Person { text, .. } => format!("Sent back at the gate: {}", first_line(text)),
        }
    }
}

impl Verification {
    pub(super) fn of(commit: Commit, inspection: Arc<Inspection>) -> Self {
        Self {
            commit,
            inspection,
            on_old_code: vec![],
            new_tests_failed: None,
            qa: None,
            approval: None,
            gate_passed: false,
            waiting_to_land: None,
        }
    }

    /// The new tests, if they pass without the change.
    pub fn idle_tests(&self) -> &[String] {
        if self.new_tests_failed == Some(false) { &self.inspection.new_tests } else { &[] }
    }

    fn accept(&mut self, by: Role, review: Arc<Review>) {
        *(if by == Role::Qa { &mut self.qa } else { &mut self.approval }) = Some(review);
    }
}

impl Effort {
    pub(super) fn new(task: TaskId, tree: Oid, mark: Mark) -> Self {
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
            claim: None,
            mark,
        }
    }

    pub fn verification(&self) -> Option<&Verification> {
        match &self.stage {
            Stage::Verify(verification) => Some(verification),
            Stage::Implement | Stage::Commit => None,
        }
    }

    /// How often whoever sent the task back last has done so.
    pub fn rounds(&self) -> usize {
        let last = self.rejections.back().map(|round| round.by);
        self.rejections.iter().filter(|round| Some(round.by) == last).count()
    }

    pub fn commit(&self) -> Option<&Commit> {
        self.verification().map(|verification| &verification.commit)
    }

    pub fn claimed_until(&self) -> Option<Timestamp> {
        match self.claim? {
            Claim::Until(until) => Some(until),
            Claim::Lapsed => None,
        }
    }

    /// The commit that conflicted when the task landed, and in which files.
    pub fn conflict(&self) -> Option<(&Oid, &Conflict)> {
        self.setbacks.iter().find_map(|setback| match setback {
            Setback::Conflict { commit, conflict } => Some((commit, conflict)),
            _ => None,
        })
    }

    pub(super) fn measure(&mut self, tree: Oid, progressed: bool) {
        self.trees.insert(tree);
        self.idle_turns = if progressed { 0 } else { self.idle_turns + 1 };
    }

    pub(super) fn set_back(&mut self, setback: Setback) {
        self.attempts += u32::from(!matches!(setback, Setback::Conflict { .. }));
        self.setbacks.push_back(setback);
        self.stage = Stage::Implement;
    }

    pub(super) fn record_review(&mut self, by: Role, review: Arc<Review>) {
        let Stage::Verify(verification) = &mut self.stage else { return };
        if review.blocks() {
            self.rejections.push_back(Rejection { by, review, of: verification.clone() });
        } else {
            verification.accept(by, review);
        }
    }

    /// Takes the last rejected commit as approved.
    pub(super) fn overrule(&mut self) {
        let Some(Rejection { by, review, of: mut verification }) = self.rejections.back().cloned() else {
            return;
        };
        verification.accept(by, review);
        self.stage = Stage::Verify(verification);
    }

    pub(super) fn verify(&mut self, change: impl FnOnce(&mut Verification)) {
        if let Stage::Verify(verification) = &mut self.stage {
            change(verification);
        }
    }
}

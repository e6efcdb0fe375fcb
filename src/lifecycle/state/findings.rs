//! The ledger of everything that reviewers and people have found, so that reviews converge.

use super::super::payload::Finding;
use super::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    pub(super) entries: Vector<Raised>,
    /// A number is not given out again, even after a rewind.
    pub(super) ever_raised: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Raised {
    pub number: u32,
    pub state: FindingState,
    /// `None` for a person's.
    pub by: Option<Role>,
    /// `None` for a finding about the whole feature.
    pub task: Option<TaskId>,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FindingState {
    Open,
    /// A later review was shown it, and did not raise it again.
    Fixed,
    Overruled,
}

impl Findings {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Raised> {
        self.entries.iter()
    }

    pub fn with(&self, state: FindingState) -> impl Iterator<Item = &Raised> {
        self.iter().filter(move |entry| entry.state == state)
    }

    pub(super) fn raise(&mut self, by: Option<Role>, task: Option<TaskId>, findings: Vec<Finding>) {
        for finding in findings {
            self.ever_raised += 1;
            let (number, state) = (self.ever_raised, FindingState::Open);
            self.entries.push_back(Raised { number, state, by, task: task.clone(), finding });
        }
    }

    pub(super) fn close(&mut self, numbers: &[u32], state: FindingState) {
        for number in numbers {
            if let Ok(index) = self.entries.binary_search_by_key(number, |entry| entry.number) {
                self.entries[index].state = state;
            }
        }
    }
}

impl Feature {
    /// The open findings that `judge` has to look at again: about the active task, or else about anything.
    pub fn findings_before(&self, judge: Role) -> impl Iterator<Item = &Raised> {
        let task = self.effort.as_ref().map(|effort| &effort.task);
        self.findings.with(FindingState::Open).filter(move |entry| {
            let is_theirs = (entry.by == Some(Role::Qa)) == (judge == Role::Qa);
            is_theirs && (task.is_none() || entry.task.as_ref() == task)
        })
    }
}

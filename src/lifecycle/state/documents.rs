//! What each phase has delivered.

use super::super::payload::{Description, Design, Inquiry, Plan, Research};
use super::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Documents {
    pub inquiry: Option<Arc<Inquiry>>,
    pub research: Option<Arc<Research>>,
    pub design: Option<Arc<Design>>,
    pub plan: Option<Arc<Plan>>,
    pub description: Option<Arc<Description>>,
    /// Whether the offer to skip research and planning was taken, once that is decided.
    pub shortcut: Option<bool>,
    /// How far the present phase's document has come.
    pub progress: Progress,
    /// What a person has said about the present phase's document.
    pub replies: Vec<String>,
    /// The version before the latest, so that its gate can show what changed.
    pub superseded: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    Wanted,
    Delivered,
    Passed,
}

impl Documents {
    pub fn criteria(&self) -> &[String] {
        let planned = self.plan.as_ref().map(|plan| &plan.criteria).filter(|criteria| !criteria.is_empty());
        planned.or(self.design.as_ref().map(|design| &design.criteria)).map_or(&[], Vec::as_slice)
    }

    /// Whether the present phase has delivered a version already.
    pub fn has_draft(&self) -> bool {
        self.progress != Progress::Wanted || !self.replies.is_empty()
    }

    pub(super) fn begin_phase(&mut self) {
        self.progress = Progress::Wanted;
        self.replies.clear();
        self.superseded = None;
    }
}

impl Phase {
    /// For a phase that delivers a document: who writes it, and the gate that follows.
    pub fn authorship(self) -> Option<(Role, Gate)> {
        match self {
            Self::Inquiring => Some((Role::Inquire, Gate::Inquiry)),
            Self::Researching => Some((Role::Research, Gate::Research)),
            Self::Designing => Some((Role::Design, Gate::Design)),
            Self::Planning => Some((Role::Plan, Gate::Plan)),
            Self::Publishing => Some((Role::Describe, Gate::Publish)),
            Self::Implementing | Self::Reviewing | Self::Published | Self::Done => None,
        }
    }
}

//! What each phase has delivered.

use super::super::payload::{Description, Design, Inquiry, Plan, Research, Review, Submission};
use super::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Documents {
    pub inquiry: Option<Arc<Inquiry>>,
    pub research: Option<Arc<Research>>,
    pub design: Option<Arc<Design>>,
    pub plan: Option<Arc<Plan>>,
    pub description: Option<Arc<Description>>,
    /// How many tasks had landed when it was written.
    pub described_at: usize,
    /// A person has edited it, so it is not written anew when the work changes.
    pub description_is_a_persons: bool,
    /// Whether the offer to skip research and planning was taken, once that is decided.
    pub shortcut: Option<bool>,
    /// How far the present phase's document has come.
    pub progress: Progress,
    /// What a person has said about the present phase's document.
    pub replies: Vec<String>,
    /// The version before the latest, so that its gate can show what changed.
    pub superseded: Option<Arc<str>>,
    /// How many parts the plan has come in so far.
    pub plan_parts: u32,
    /// What the critics made of each version of the plan.
    pub critiques: Vec<Arc<Review>>,
    pub critics_done: bool,
    /// Refactorings that wait to be planned.
    pub wanted_refactors: Vec<String>,
    /// The one that the planning phase is about, when it is not about the request.
    pub refactor: Option<Refactor>,
    /// The criteria of refactorings' plans.
    pub added_criteria: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Refactor {
    pub request: String,
    pub plan: Option<Arc<Plan>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    Wanted,
    Delivered,
    Passed,
}

impl Documents {
    /// A plan may reword and add to the design's criteria, but one that has fewer has left some out.
    pub fn criteria(&self) -> Vec<String> {
        let planned = self.plan.as_ref().map_or(&[][..], |plan| &plan.criteria);
        let designed = self.design.as_ref().map_or(&[][..], |design| &design.criteria);
        let kept = if planned.len() < designed.len() { designed } else { &[] };
        let own = planned.iter().filter(|criterion| !kept.contains(criterion));
        kept.iter().chain(own).chain(&self.added_criteria).cloned().collect()
    }

    /// What the critics still held against the plan when their rounds ran out.
    pub fn open_critique(&self) -> Option<&Review> {
        self.critiques.last().map(Arc::as_ref).filter(|critique| critique.blocks())
    }

    /// Whether the planner has said that another part follows.
    pub fn awaits_part(&self) -> bool {
        self.plan.as_ref().is_some_and(|plan| plan.more)
    }

    pub(super) fn put(&mut self, document: Submission) {
        match document {
            Submission::Inquiry(inquiry) => self.inquiry = Some(Arc::new(inquiry)),
            Submission::Research(research) => self.research = Some(Arc::new(research)),
            Submission::Design(design) => self.design = Some(Arc::new(design)),
            Submission::Plan(plan) => self.plan = Some(Arc::new(plan)),
            Submission::Description(description) => self.description = Some(Arc::new(description)),
            Submission::Knowledge(_) | Submission::Work(_) | Submission::Review(_) => {}
        }
    }

    pub(super) fn extend_plan(&mut self, part: &Plan) {
        let Some(plan) = self.plan.as_mut().map(Arc::make_mut) else { return };
        plan.document = markdown::join([std::mem::take(&mut plan.document), part.document.clone()]);
        plan.criteria.extend_from_slice(&part.criteria);
        plan.tasks.extend_from_slice(&part.tasks);
        plan.more = part.more;
    }

    /// Forgets what `phase` and those after it have delivered.
    pub(super) fn discard_from(&mut self, phase: Phase) {
        if phase <= Phase::Inquiring {
            self.inquiry = None;
        }
        if phase <= Phase::Researching {
            (self.research, self.shortcut) = (None, None);
        }
        if phase <= Phase::Designing {
            self.design = None;
        }
        if phase <= Phase::Planning {
            (self.plan, self.added_criteria) = (None, vec![]);
        }
        self.refactor = None;
    }

    /// Whether the present phase has delivered a version already.
    pub fn has_draft(&self) -> bool {
        self.progress != Progress::Wanted || !self.replies.is_empty()
    }

    pub(super) fn begin(&mut self, phase: Phase) {
        self.progress = Progress::Wanted;
        self.replies.clear();
        self.superseded = None;
        if phase <= Phase::Planning {
            (self.critiques, self.critics_done) = (vec![], false);
        }
    }
}

impl Phase {
    pub fn document_name(self) -> Option<&'static str> {
        match self {
            Self::Inquiring => Some("brief"),
            Self::Researching => Some("research"),
            Self::Designing => Some("design"),
            Self::Planning => Some("plan"),
            Self::Publishing => Some("description"),
            Self::Learning | Self::Implementing | Self::Reviewing | Self::Published | Self::Done => None,
        }
    }

    /// For a phase that delivers a document: who writes it, and the gate that follows.
    pub fn authorship(self) -> Option<(Role, Gate)> {
        match self {
            Self::Inquiring => Some((Role::Inquire, Gate::Inquiry)),
            Self::Researching => Some((Role::Research, Gate::Research)),
            Self::Designing => Some((Role::Design, Gate::Design)),
            Self::Planning => Some((Role::Plan, Gate::Plan)),
            Self::Publishing => Some((Role::Describe, Gate::Publish)),
            Self::Learning | Self::Implementing | Self::Reviewing | Self::Published | Self::Done => None,
        }
    }
}

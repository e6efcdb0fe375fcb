//! From a request to tasks: inquiring, researching, designing and planning.

use super::*;

impl Draft {
    pub fn begin(&mut self, plan: Option<Plan>) {
        match (plan, self.settings.profile) {
            (Some(plan), _) => {
                self.emit(Fact::Planned { plan: Arc::new(plan) });
                self.emit(Fact::GatePassed { gate: Gate::Plan, by: Decider::Person });
                self.enter(Phase::Implementing);
            }
            (None, Profile::Quick) => self.go_quick(),
            (None, Profile::Planned) => self.enter(self.phase_after_research()),
            (None, Profile::Standard) => self.enter(Phase::Inquiring),
        }
    }

    pub fn prepare(&mut self) {
        if !self.draft_document() {
            return;
        }
        match self.phase {
            Phase::Inquiring => self.leave_inquiry(),
            Phase::Researching => self.enter(self.phase_after_research()),
            Phase::Designing => self.enter(Phase::Planning),
            _ => self.enter(Phase::Implementing),
        }
    }

    /// Moves the phase's document towards its gate, and says whether it is through.
    pub fn draft_document(&mut self) -> bool {
        let Some((author, gate)) = self.phase.authorship() else { return true };
        match self.documents.progress {
            Progress::Wanted => self.call_agent(author),
            Progress::Delivered => self.stop_at_gate(gate),
            Progress::Passed => return true,
        }
        false
    }

    pub fn on_submission(&mut self, role: Role, submission: Submission) {
        let fact = match submission {
            Submission::Work(handoff) => return self.on_handoff(handoff),
            Submission::Review(review) if role == Role::ReviewTask => return self.on_task_review(review),
            Submission::Review(review) => return self.on_final_review(review),
            Submission::Inquiry(inquiry) => Fact::Inquired { inquiry: Arc::new(inquiry) },
            Submission::Research(research) => Fact::Researched { research: Arc::new(research) },
            Submission::Design(design) => Fact::Designed { design: Arc::new(design) },
            Submission::Plan(plan) => Fact::Planned { plan: Arc::new(plan) },
            Submission::Description(description) => Fact::Described { description: Arc::new(description) },
        };
        self.emit(fact);
    }

    fn leave_inquiry(&mut self) {
        let Some(inquiry) = self.documents.inquiry.clone() else { return };
        match self.documents.shortcut {
            Some(true) => self.go_quick(),
            None if inquiry.small => self.offer_shortcut(),
            _ if inquiry.research_questions.is_empty() => self.enter(self.phase_after_research()),
            _ => self.enter(Phase::Researching),
        }
    }

    /// A design is written for whoever has asked to approve one.
    fn phase_after_research(&self) -> Phase {
        if self.settings.gates.contains(&Gate::Design) { Phase::Designing } else { Phase::Planning }
    }

    fn go_quick(&mut self) {
        let task = TaskSpec::new("t1".into(), self.origin.title.clone(), self.origin.request.clone());
        self.emit(Fact::TasksAdded { tasks: vec![task], source: TaskSource::Request });
        self.enter(Phase::Implementing);
    }
}

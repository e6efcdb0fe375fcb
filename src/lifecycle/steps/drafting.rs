//! From a request to tasks: inquiring, researching, designing and planning.

use super::*;

impl Draft {
    pub fn begin(&mut self, outset: Outset) {
        match (outset, self.settings.profile) {
            (Outset::Plan(plan), _) => self.begin_with(plan, Decider::Person),
            (Outset::Proposed(plan), _) => self.begin_with(plan, Decider::Machine),
            (Outset::Described(description), _) => {
                self.emit(Fact::Described { description: Arc::new(description) });
                self.enter(Phase::Reviewing);
            }
            _ if self.origin.adopted.is_some() => self.enter(Phase::Reviewing),
            (_, Profile::Quick) => self.go_quick(),
            (_, Profile::Planned) => self.enter(self.phase_after_research()),
            _ if self.origin.learning.is_some() => self.enter(Phase::Learning),
            (_, Profile::Standard | Profile::Deep) => self.enter(Phase::Inquiring),
        }
    }

    fn begin_with(&mut self, plan: Plan, by: Decider) {
        self.emit(Fact::Planned { plan: Arc::new(plan) });
        self.emit(Fact::GatePassed { gate: Gate::Plan, by });
        self.enter(Phase::Implementing);
    }

    pub fn prepare(&mut self) {
        if self.criticise_plan() || !self.draft_document() {
            return;
        }
        match self.phase {
            Phase::Inquiring => self.leave_inquiry(),
            Phase::Researching => self.enter(self.phase_after_research()),
            Phase::Designing => self.enter(Phase::Planning),
            _ => {
                self.adopt_refactor();
                self.enter(Phase::Implementing);
            }
        }
    }

    /// Says whether the critics have taken the turn. What they still object to after the last round goes
    /// to the gate with the plan.
    fn criticise_plan(&mut self) -> bool {
        let Documents { progress, critics_done, .. } = self.documents;
        let is_deep_plan = self.phase == Phase::Planning && self.settings.profile == Profile::Deep;
        if !is_deep_plan || progress != Progress::Delivered || critics_done {
            return false;
        }
        if let Some(review) = self.convene(Role::Critic) {
            let rounds_left =
                self.documents.critiques.len() + 1 < self.settings.limits.review_rounds as usize;
            self.emit(Fact::PlanCriticised {
                revise: review.blocks() && rounds_left,
                review: Arc::new(review),
            });
        }
        true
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
            // It belongs to the repository, and so to the commons.
            Submission::Knowledge(_) => return,
            Submission::Work(handoff) => return self.on_handoff(handoff),
            Submission::Review(review) => return self.on_review(role, review),
            Submission::Inquiry(inquiry) => Fact::Inquired { inquiry: Arc::new(inquiry) },
            Submission::Research(research) => Fact::Researched { research: Arc::new(research) },
            Submission::Design(design) => Fact::Designed { design: Arc::new(design) },
            Submission::Plan(plan) if self.documents.refactor.is_some() => {
                Fact::RefactorPlanned { plan: Arc::new(plan) }
            }
            Submission::Plan(part) if self.documents.awaits_part() => {
                let tasks = self.with_free_ids(&part.tasks, |_| true);
                Fact::PlanExtended { part: Arc::new(Plan { tasks, ..part }) }
            }
            Submission::Plan(plan) => {
                let tasks = self.with_free_ids(&plan.tasks, |task| task.source.is_a_persons());
                Fact::Planned { plan: Arc::new(Plan { tasks, ..plan }) }
            }
            Submission::Description(description) => Fact::Described { description: Arc::new(description) },
        };
        self.emit(fact);
    }

    fn leave_inquiry(&mut self) {
        let Some(inquiry) = self.documents.inquiry.clone() else { return };
        match self.documents.shortcut {
            Some(true) => self.go_quick(),
            None if inquiry.small && self.settings.profile != Profile::Deep => self.offer_shortcut(),
            _ if inquiry.research_questions.is_empty() => self.enter(self.phase_after_research()),
            _ => self.enter(Phase::Researching),
        }
    }

    fn phase_after_research(&self) -> Phase {
        if self.settings.designs() { Phase::Designing } else { Phase::Planning }
    }

    fn go_quick(&mut self) {
        let (id, first) =
            (self.graph.fresh_id("t"), self.graph.iter().next().map(|task| task.spec.id.clone()));
        let task = TaskSpec::new(id.clone(), self.origin.title.clone(), self.origin.request.clone());
        self.emit(Fact::TasksAdded { tasks: vec![task], source: TaskSource::Request });
        if let Some(before) = first {
            self.emit(Fact::TaskMoved { task: id, before });
        }
        self.enter(Phase::Implementing);
    }
}

//! The final checks and review of the whole change, and the tasks that mend what they find.

use super::*;

impl Draft {
    pub fn review(&mut self) {
        if let Some(command) = self.next_unproven_check() {
            self.open_job(Work::Check { command, task: None, on: Subject::Work });
        } else if self.inspection().is_none() {
            self.open_job(Work::Inspect);
        } else if !self.secrets().is_empty() {
            self.get_stuck(Cause::Secret);
        } else if let Some(judge) = self.next_final_judge() {
            self.call_final_judge(judge);
        } else if self.head.tree == self.base.tree {
            self.get_stuck(Cause::NothingChanged);
        } else if self.is_published_as_it_is() || (self.merging && self.pull_number().is_none()) {
            self.enter(Phase::Published);
        } else {
            self.enter(Phase::Publishing);
        }
    }

    fn call_final_judge(&mut self, judge: Role) {
        if judge != Role::Review || self.settings.profile != Profile::Deep {
            self.call_agent(judge);
        } else if let Some(review) = self.convene(judge) {
            self.on_review(judge, review);
        }
    }

    pub fn on_review(&mut self, by: Role, review: Review) {
        let review = Arc::new(review);
        if let Some(concern) = self.seat {
            return self.emit(Fact::SeatFilled { concern, review });
        }
        self.enter_findings(by, &review);
        if self.effort.is_some() {
            self.emit(Fact::TaskReviewed { by, review: review.clone() });
            if review.blocks() {
                self.set_back(Setback::Review { summary: review.summary.clone() });
            }
            return;
        }
        self.emit(Fact::FeatureReviewed { by, review: review.clone() });
        match review.blocks() {
            true if self.evidence.rejections().filter(|round| round.by == by).count()
                >= self.settings.limits.review_rounds as usize =>
            {
                self.get_stuck(Cause::ReviewRounds)
            }
            true => self.mend_last_review(),
            false => {}
        }
    }

    /// It counts as a round of QA, which gives a product that never starts the same bound as any other fault.
    pub fn on_serve_failed(&mut self, result: &CommandResult) {
        let finding = Finding {
            severity: Severity::Blocker,
            title: "The product does not start".to_owned(),
            detail: format!(
                "It has to answer on the port in `$COGWAY_PORT`, and keep running. If the command itself is wrong, only the person can change it, with `cogway set`. {}",
                markdown::failed_command(self.settings.serve.as_deref().unwrap_or_default(), result)
            ),
            path: None,
            line: None,
            repeats: None,
        };
        let summary = "cogway could not start the product for QA.".to_owned();
        let (findings, criteria, test_changes) = (vec![finding], vec![], vec![]);
        self.on_review(
            Role::Qa,
            Review { verdict: Verdict::Changes, summary, findings, criteria, test_changes },
        );
    }

    /// Minor findings stay open, as nobody was asked to mend them.
    fn enter_findings(&mut self, by: Role, review: &Review) {
        let earlier: Vec<_> = self.findings_before(by).cloned().collect();
        // One that comes back with another weight is closed, and entered anew.
        let repeats = |finding: &Finding, entry: &Raised| {
            finding.is_again(entry.number, &entry.finding) && entry.finding.blocks() == finding.blocks()
        };
        let stands = |entry: &Raised| review.findings.iter().any(|finding| repeats(finding, entry));
        let fixed = earlier.iter().filter(|entry| entry.finding.blocks() && !stands(entry));
        self.close_findings(fixed.map(|entry| entry.number).collect(), FindingState::Fixed);
        let is_new = |finding: &&Finding| !earlier.iter().any(|entry| repeats(finding, entry));
        self.raise_findings(Some(by), review.findings.iter().filter(is_new).cloned().collect());
    }

    pub fn raise_findings(&mut self, by: Option<Role>, findings: Vec<Finding>) {
        if !findings.is_empty() {
            self.emit(Fact::FindingsRaised { by, findings });
        }
    }

    pub fn close_findings(&mut self, numbers: Vec<u32>, state: FindingState) {
        if !numbers.is_empty() {
            self.emit(Fact::FindingsClosed { numbers, state });
        }
    }

    pub fn overrule_review(&mut self) {
        let by = match &self.effort {
            Some(effort) => effort.rejections.back().map(|round| round.by),
            None => self.evidence.reviews.back().map(|round| round.by),
        };
        let standing =
            by.into_iter().flat_map(|by| self.findings_before(by)).filter(|entry| entry.finding.blocks());
        self.close_findings(standing.map(|entry| entry.number).collect(), FindingState::Overruled);
        self.emit(Fact::ReviewOverruled);
    }

    pub fn overrule_finding(&mut self, number: u32) -> Result<(), Refusal> {
        self.refuse_if_over("change")?;
        let open = self.findings.with(FindingState::Open).find(|entry| entry.number == number);
        let title = open.map(|entry| entry.finding.title.clone()).ok_or_else(|| {
            Refusal::new(format!("Feature {} has no open finding {number}.", self.id()))
                .hint(format!("Run `cogway findings {}`.", self.id()))
        })?;
        self.close_findings(vec![number], FindingState::Overruled);
        self.tell(format!("Finding {number} is overruled, so leave it be: {title}"))
    }

    /// One task takes all of a round's findings, since they often share a cause.
    pub fn mend_last_review(&mut self) {
        let Some(FinalReview { by, review, .. }) = self.evidence.reviews.back().cloned() else { return };
        let title = match review.findings.iter().filter(|finding| finding.blocks()).collect::<Vec<_>>()[..] {
            [only] => format!("Fix: {}", only.title.lines().next().unwrap_or_default()),
            _ => "Fix what the review found".to_owned(),
        };
        let objections = markdown::objections(&review, &self.documents.criteria());
        let who =
            if by == Role::Qa { "A trial of the running product" } else { "The review of the whole feature" };
        self.start_fix(title, format!("{who} asked for changes.\n\n{objections}"));
    }

    /// A task's own check goes back to that task. Any other is nobody's, and gets a task of its own.
    pub fn mend_final_check(&mut self, command: &str) {
        let is_owner = |task: &&Task| {
            task.spec.check.as_deref() == Some(command) && matches!(task.state, TaskState::Done { .. })
        };
        let owner = self.graph.iter().find(is_owner).map(|task| task.spec.id.clone());
        if let Some(task) = owner.filter(|_| self.settings.checks.iter().all(|check| check.run != command)) {
            self.emit(Fact::TaskReopened { task: task.clone() });
            return self.go_back_for(task);
        }
        let body = format!(
            "Every task is done, and this check fails on the result. Find the cause and mend it.\n\n{}",
            markdown::fenced(command)
        );
        self.start_fix("Make the final checks pass".to_owned(), body);
    }

    pub fn mend_for_person(&mut self, text: &str, findings: &[Finding]) {
        let body = format!(
            "The person who asked for the feature says:\n\n{text}\n\n{}",
            markdown::findings(findings)
        );
        self.start_fix("Make the requested changes".to_owned(), body.trim_end().to_owned());
    }

    pub fn start_fix(&mut self, title: String, body: String) {
        self.start_afterthought(TaskSpec::new(self.graph.fresh_id("fix"), title, body), TaskSource::Fix);
    }

    pub fn start_afterthought(&mut self, spec: TaskSpec, source: TaskSource) {
        let task = spec.id.clone();
        self.emit(Fact::TasksAdded { tasks: vec![spec], source });
        self.go_back_for(task);
    }

    fn go_back_for(&mut self, task: TaskId) {
        self.abandon_merge();
        self.enter(Phase::Implementing);
        self.emit(Fact::TaskStarted { task });
    }
}

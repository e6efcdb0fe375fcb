//! What stands behind the work, written from the records and by no agent.

use super::*;

impl Feature {
    /// As it goes into the pull request, and so with no path of this machine. What a reader should doubt comes first.
    pub fn public_evidence(&self) -> Option<String> {
        let verdict =
            |by| self.evidence.approval(by, &self.base, &self.head).filter(|_| self.effort.is_none());
        let (approval, criteria) = (verdict(Role::Review)?, self.documents.criteria());
        let account = |verdict: &FinalReview, approved: &str| {
            let overruled = "Changes were asked for, and a person accepted the work as it is.";
            let review =
                Review { test_changes: self.unflagged(&verdict.review), ..Review::clone(&verdict.review) };
            join([
                if verdict.overruled { overruled } else { approved }.to_owned(),
                review_document(&review, &criteria),
            ])
        };
        let trial = verdict(Role::Qa).map(|trial| {
            let names =
                self.screenshots().filter_map(|path| Some(code(&path.file_name()?.to_string_lossy())));
            join([
                account(trial, "An agent used the product."),
                bullets(names.map(|name| format!("Screenshot: {name}"))),
            ])
        });
        let dropped = self.graph.iter().filter(|task| task.state == TaskState::Dropped);
        Some(join([
            section("Flagged by cogway", self.flagged(&approval.review)),
            section("Waived or allowed by a person", self.waivers()),
            section(&format!("Checks run by cogway on {}", self.head.commit.short()), self.check_results()),
            section(
                "Red, then green",
                bullets(self.landings.iter().filter_map(|it| self.red_then_green(it))),
            ),
            section(
                "Review",
                account(approval, "Approved by an agent that had not seen the implementer's conversation."),
            ),
            section("QA", trial.unwrap_or_default()),
            section("Tasks that were dropped", bullets(dropped.map(|task| task.spec.title.clone()))),
            section("Assumed without asking", answers(self.interview.iter().filter(|answer| answer.assumed))),
            format!("Cost: {}.", cost(self.jobs.spent(), self.jobs.cost_complete())),
        ]))
    }

    /// The required checks, each with how it stands on the latest commit.
    pub fn check_results(&self) -> String {
        let on_tip = |run: &&CheckRun| run.tree == self.tip().tree && run.on != Subject::OldCode;
        let lines = self.required_checks().into_iter().map(|command| {
            let result =
                match self.evidence.runs.iter().rev().filter(on_tip).find(|run| run.command == command) {
                    Some(run) if run.flaky => "passed on its second run, so it may be flaky".to_owned(),
                    Some(run) if run.result.exit.passed() => "passed".to_owned(),
                    Some(run) => format!("failed ({})", run.result.exit),
                    None => "not run yet".to_owned(),
                };
            format!("{}: {result}", code(&command))
        });
        match bullets(lines) {
            none if !none.is_empty() => none,
            _ if self.has_no_checks() => NO_CHECKS.to_owned(),
            _ => "No check applies to this commit.".to_owned(),
        }
    }

    pub fn red_baseline(&self) -> String {
        join(self.evidence.baseline.red.iter().map(|(command, (_, result))| failed_command(command, result)))
    }

    /// What looks like proof and is none: of the active task, or else of all that are done.
    pub fn idle_checks(&self) -> Vec<String> {
        let active = self.active_task().zip(self.effort.as_ref().and_then(Effort::verification));
        let done = self.landings.iter().filter(|_| self.effort.is_none());
        let done = done.filter_map(|landing| Some((self.graph.get(&landing.task)?, &landing.proof)));
        let mut doubts = Vec::new();
        for (task, proof) in active.into_iter().chain(done) {
            let (id, Inspection { new_tests, only_tests, .. }) = (&task.spec.id, &*proof.inspection);
            if let Some(check) = task.spec.check.as_deref().filter(|_| task.was_green_before()).map(code) {
                doubts.push(format!("The check of task {id}, {check}, was already green before the work, so it proves nothing."));
            }
            if *only_tests && !new_tests.is_empty() && task.source != TaskSource::Refactor {
                let tests = paths(new_tests);
                doubts.push(format!(
                    "Task {id} changed no code, so its new tests ({tests}) pass without the change."
                ));
            }
        }
        doubts.dedup();
        doubts
    }

    pub(super) fn screenshot_paths(&self) -> String {
        section("Screenshots", bullets(self.screenshots().map(|path| code(&path.display().to_string()))))
    }

    /// Those of the latest trial.
    fn screenshots(&self) -> impl Iterator<Item = &std::path::PathBuf> {
        let trial = self.jobs.iter().rfind(|job| job.work.role() == Some(Role::Qa));
        trial.and_then(|job| self.evidence.screenshots.get(&job.id)).into_iter().flatten()
    }

    fn flagged(&self, review: &Review) -> String {
        let files = self.flags().into_iter().map(|Flag { path, why }| {
            let reason = review.justification(&path).map(|reason| format!("The reviewer's reason: {reason}"));
            format!(
                "{}: {why}.\n{}",
                code(&path),
                reason.as_deref().unwrap_or("No reviewer has justified this.")
            )
        });
        let undone = self.evidence.undone.iter().map(|(by, path)| {
            format!("The `{by}` agent edited {}, which it may not. The edit was undone.", code(path))
        });
        let flaky = self.evidence.runs.iter().filter(|run| run.flaky).map(|run| &run.command);
        let flaky = flaky.collect::<std::collections::BTreeSet<_>>().into_iter();
        let flaky = flaky
            .map(|command| format!("{} is flaky: it failed and then passed on one tree.", code(command)));
        let critique = self.documents.open_critique().into_iter().flat_map(|critique| &critique.findings);
        let critique = critique.filter(|finding| finding.blocks());
        let critique =
            critique.map(|finding| format!("The plan's critics still objected: {}", finding.title));
        let is_an_agents =
            self.documents.plan.is_some() && self.jobs.iter().any(|job| job.work.role() == Some(Role::Plan));
        let no_criteria = is_an_agents && self.documents.criteria().is_empty();
        let no_criteria = no_criteria.then(|| "The plan set no acceptance criteria.".to_owned());
        bullets(files.chain(self.idle_checks()).chain(undone).chain(flaky).chain(critique).chain(no_criteria))
    }

    /// The test changes that the reviewer noticed and cogway did not.
    fn unflagged(&self, review: &Review) -> Vec<payload::TestChange> {
        let flags = self.flags();
        let is_shown = |change: &payload::TestChange| {
            change.justified && flags.iter().any(|flag| flag.path == change.path)
        };
        review.test_changes.iter().filter(|change| !is_shown(change)).cloned().collect()
    }

    fn waivers(&self) -> String {
        let Evidence { baseline, waived_secrets, allowed_paths, withdrawn_checks, .. } = &self.evidence;
        let red = baseline.red.keys().filter(|_| baseline.waived);
        let red = red.map(|command| {
            format!("{} fails on the base. It was waived, and has not been run since.", code(command))
        });
        let secrets = waived_secrets
            .iter()
            .map(|it| format!("What looks like {} in {} was waived.", it.kind, code(&it.path)));
        let paths = allowed_paths.iter().map(|path| {
            match path.strip_prefix('/').and_then(|path| path.rsplit('/').next()) {
                Some(hook) => format!("An agent changed the git hook {}, outside the worktree.", code(hook)),
                None => format!("An agent changed the guarded {}.", code(path)),
            }
        });
        let overruled = self.findings.with(FindingState::Overruled);
        let overruled = overruled.map(|entry| {
            format!("The {} finding \"{}\" was overruled.", entry.finding.severity, entry.finding.title)
        });
        let accepted = self.landings.iter().filter(|landing| {
            landing.proof.approval.iter().chain(&landing.proof.qa).any(|review| review.blocks())
        });
        let accepted =
            accepted.map(|landing| format!("Task {} was accepted over an objection.", landing.task));
        let in_use = self.required_checks();
        let withdrawn = withdrawn_checks.iter().filter(|command| !in_use.contains(command));
        let withdrawn =
            withdrawn.map(|command| format!("The check {} was replaced or taken away.", code(command)));
        bullets(red.chain(withdrawn).chain(secrets).chain(paths).chain(accepted).chain(overruled))
    }

    fn red_then_green(&self, landing: &Landing) -> Option<String> {
        let task = self.graph.get(&landing.task)?;
        let is_again = self
            .landings
            .iter()
            .find(|first| first.task == landing.task)
            .is_some_and(|first| first.parent != landing.parent);
        let check = task.spec.check.as_ref().map(|check| code(check));
        let own = match check {
            Some(check) if is_again => {
                Some(format!("later work broke {check}, so the task was reopened and it passes again"))
            }
            Some(check) if task.before.is_some() && !task.was_green_before() => {
                Some(format!("{check} failed before the work"))
            }
            _ => None,
        };
        let tests = (landing.proof.new_tests_failed == Some(true)).then(|| {
            format!(
                "the new tests ({}) fail on the code as it was",
                paths(&landing.proof.inspection.new_tests)
            )
        });
        let proofs: Vec<_> = own.into_iter().chain(tests).collect();
        (!proofs.is_empty()).then(|| format!("Task {}: {}.", landing.task, proofs.join("; ")))
    }
}

fn paths(paths: &[String]) -> String {
    paths.iter().map(|path| code(path)).collect::<Vec<_>>().join(", ")
}

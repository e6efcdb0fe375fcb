//! What a job's reports and outcome mean for the feature.

use jiff::SignedDuration;

use super::*;

/// No forge's window is longer.
const LONGEST_THROTTLE: SignedDuration = SignedDuration::from_hours(1);

impl Draft {
    /// Reports from a job that is closed, and repeats of a report, change nothing.
    pub fn on_report(&mut self, id: JobId, report: Report) {
        let Some(job) = self.jobs.get(id).filter(|job| job.closed.is_none()).cloned() else { return };
        self.seat = job.work.concern();
        let thread = self.thread_of(self.seat);
        match (report, &job.work) {
            (Report::Started, _) if job.started_at.is_none() => self.emit(Fact::JobStarted { job: id }),
            (Report::Conversation { id }, Work::Agent { role, agent, .. }) => {
                let conversation = Conversation { agent: agent.name.clone(), role: *role, id };
                if thread.conversation.as_ref() != Some(&conversation) {
                    self.emit(Fact::ConversationNamed { conversation });
                }
            }
            (Report::Note { text }, _) if thread.notes.back() != Some(&text) => {
                self.emit(Fact::Noted { text });
            }
            (Report::Usage(usage), _)
                if job.usage.is_none_or(|known| usage != known && usage.cost >= known.cost) =>
            {
                self.emit(Fact::JobUsed { job: id, usage });
                self.stop_agents_past_the_budget();
            }
            (Report::PermissionAsked { request, permission }, _) => {
                self.on_permission_asked(&job, request, permission)
            }
            (Report::PermissionWithdrawn { request }, _) => {
                self.withdraw_items(|need| need.asker() == Some(&Asker::Job { job: id, request }));
            }
            (Report::Pushed { commit }, Work::Publish) if self.following.pushed.as_ref() != Some(&commit) => {
                self.emit(Fact::Pushed { commit })
            }
            (Report::Observed(seen), _) => self.on_observed(&job, seen),
            (Report::Finished(outcome), _) => self.on_outcome(&job, outcome),
            _ => {}
        }
    }

    fn on_outcome(&mut self, job: &Job, Outcome { ending, worktree }: Outcome) {
        let ending = match (ending, &worktree) {
            (Ending::Preempted, _) => Ending::Preempted,
            // Whatever the job says that it did there went with the folder.
            (_, Left::Missing) if job.work.bears_only_on_the_worktree() => Ending::Lost,
            // Only a person's stop is free. Any other could repeat for ever.
            (Ending::Stopped, _) if !job.is_stopping() => Ending::Lost,
            // What a replay has left in the worktree is its result, and an unsettled worktree is put back.
            (
                Ending::Done | Ending::Rebased { .. } | Ending::Conflicted { .. },
                Left::Unsettled { error },
            ) => Ending::Fault { error: Refusal::new(error) },
            (ending, _) => ending,
        };
        self.emit(Fact::JobClosed { job: job.id, status: ending.status(), summary: ending.summary() });
        // A job that never began has changed nothing, so whatever it found is a person's.
        let settling = if ending == Ending::Preempted { Some(Settling::Save) } else { job.work.settling() };
        self.on_left(&worktree, settling);
        if ending.status() == JobStatus::Finished {
            self.withdraw_items(
                |need| matches!(need.asker(), Some(Asker::Job { job: asker, .. }) if *asker == job.id),
            );
        } else if job.work.role().is_some() && job.started_at.is_some() {
            self.emit(Fact::Cued { cue: Cue::Interrupted });
        }
        let (got_somewhere, faults) = (got_somewhere(&job.work, &ending), self.faults.len());
        self.on_ending(job, ending);
        // An ending that looked like progress may have turned out to be one more fault.
        if got_somewhere && faults > 0 && self.faults.len() == faults {
            self.emit(Fact::FaultsCleared);
        }
        if self.seat.is_some() {
            self.on_member_ended();
        }
    }

    fn on_ending(&mut self, job: &Job, ending: Ending) {
        match (job.work.clone(), ending) {
            (_, Ending::Preempted) => self.on_disturbed(),
            (Work::Agent { role: Role::Learn, .. }, ending) => self.on_learner_ended(ending),
            (_, Ending::Stopped | Ending::Parked | Ending::Unavailable { .. }) => {}
            (work, Ending::Lost) => {
                self.on_fault(&work, Refusal::new("The job was lost before it could finish."))
            }
            (work, Ending::Fault { error }) => {
                let had_conversation =
                    work.role().is_some() && self.thread_of(self.seat).conversation.is_some();
                if had_conversation && self.faults.len() + 1 >= FAULTS_BEFORE_FRESH_START {
                    self.emit(Fact::ConversationDropped);
                }
                self.on_fault(&work, error);
            }
            (work, Ending::Throttled { until }) => {
                self.on_fault(&work, Refusal::new("The forge's rate limit is reached."));
                let latest = self.now.checked_add(LONGEST_THROTTLE).unwrap_or(self.now);
                if let Some(until) = until.filter(|_| self.cause().is_none() && !self.is_over()) {
                    self.emit(Fact::Postponed { until: until.min(latest) });
                }
            }
            (_, Ending::Obstructed { error }) => self.get_stuck(Cause::Obstructed { error }),

            (Work::Agent { role, .. }, Ending::Delivered { delivery }) => {
                self.emit(Fact::CuesHeard);
                match delivery {
                    Delivery::Submission(submission) => self.on_submission(role, submission),
                    Delivery::Questions(questions) => self.on_questions(role, questions),
                }
            }
            (Work::Agent { role: Role::Qa, .. }, Ending::Ran(result)) => self.on_serve_failed(&result),
            (work @ Work::Agent { .. }, Ending::Undelivered) => self.on_undelivered(&work),
            // The next call of an agent meets the feature's budget, and the scheduler minds the day's.
            (_, Ending::OutOfBudget) if self.spent_budget().is_some() => {}
            (work, Ending::OutOfBudget) => self.on_fault(&work, Refusal::new("The job ran out of budget.")),

            (Work::Prepare, Ending::Done) => self.emit(Fact::WorktreeMade),
            (Work::Setup { .. }, Ending::SetUp { made }) => self.emit(Fact::WorktreeSetUp { made }),
            (Work::Setup { command }, Ending::Ran(result)) => self.on_setup_failed(job.id, command, result),
            (Work::Branch, Ending::Branched { branch }) => self.emit(Fact::Branched { branch }),
            (Work::Settle { .. }, Ending::Done) => self.emit(Fact::WorktreeSettled),
            (Work::Commit { .. }, Ending::Committed { commit, total, inspection }) => {
                self.on_committed(commit, total, inspection)
            }
            (Work::Commit { .. }, Ending::HookRejected { output }) => self.set_back(Setback::Hook { output }),
            (Work::Check { command, on, .. }, Ending::Ran(result)) => {
                self.on_check(job.id, command, on, result)
            }
            (Work::Check { command, task: Some(task), .. }, Ending::NotPermitted) => {
                let (permission, asker) = (Permission::command(&command), Asker::Check { task });
                self.open_item(Need::Permission { permission, asker });
            }
            (Work::Land { task, commit }, Ending::Rebased { .. }) => self.on_landed(&task, commit, None),
            (Work::Land { task, commit }, Ending::Conflicted { conflict, .. }) => {
                self.on_landed(&task, commit, Some(conflict))
            }
            (Work::Inspect, Ending::Inspected { inspection }) => self.emit(Fact::Inspected { inspection }),
            (Work::Revert, Ending::Done) => self.emit(Fact::GuardLifted),
            (Work::Preserve, Ending::Done) => self.on_preserved(job.id),

            (Work::Publish, Ending::Published { publication }) => self.on_published(publication),
            (Work::Reply { task }, Ending::Done) => self.emit(Fact::CommentAnswered { task }),
            (Work::Merge, Ending::Done) => self.on_merged(),
            (Work::Merge, Ending::BaseMoved) => self.on_overtaken(Aim::Base),
            (Work::Publish | Work::Merge, Ending::BranchMoved) => self.on_overtaken(Aim::Colleagues),
            (Work::PlanRebase { aim }, Ending::Done) => self.emit(Fact::RebaseDropped { aim }),
            (Work::PlanRebase { aim }, Ending::ReplayPlanned { replay }) => {
                self.emit(Fact::RebaseBegun { aim, replay })
            }
            (Work::Rebase, Ending::Conflicted { replay, conflict }) => self.on_conflicted(replay, conflict),
            (Work::Rebase | Work::Commit { .. }, Ending::MarkersRemain { paths }) => {
                self.set_back(Setback::Markers { paths })
            }
            (Work::Rebase, Ending::Rebased { replay, changed, total }) => {
                self.on_rebased(replay, changed, total)
            }
            (Work::Teardown { .. }, Ending::Ran(result)) if result.exit.passed() => self.emit(Fact::TornDown),
            (Work::Teardown { command }, Ending::Ran(result)) => {
                self.get_stuck(Cause::Teardown { command, result })
            }
            (Work::Remove, Ending::Done) => self.emit(Fact::WorktreeGone),

            (work, ending) => {
                let error =
                    format!("The job `{}` ended in a way that it cannot: {}", work.label(), ending.summary());
                self.on_fault(&work, Refusal::new(error));
            }
        }
    }

    /// One reminder; then an implementer has failed an attempt, and any other role has merely not
    /// worked. A reviewer that gave no verdict has rejected nothing.
    fn on_undelivered(&mut self, work: &Work) {
        self.emit(Fact::CuesHeard);
        if !self.thread_of(self.seat).reminded {
            self.emit(Fact::Cued { cue: Cue::Reminder });
        } else if work.role().is_some_and(Role::writes) {
            self.measure_turn(false);
            self.set_back(Setback::Undelivered);
        } else {
            self.emit(Fact::ConversationDropped);
            self.on_fault(
                work,
                Refusal::new("The agent ended without submitting a result, even when reminded."),
            );
        }
    }

    fn on_fault(&mut self, work: &Work, error: Refusal) {
        // One reboot takes a whole panel. A member that keeps failing is soon the only one left.
        if self.is_busy() {
            return;
        }
        self.emit(Fact::Faulted { error });
        let faults = self.faults.len() as u32;
        if faults >= self.settings.limits.faults {
            return self.get_stuck(Cause::Faults);
        }
        // The first retry is at once. A network takes longer to come back than a process does.
        let Some(doublings) = faults.checked_sub(2).filter(|_| !self.is_over()) else { return };
        let unit = if work.reaches_the_network() { 15 } else { 1 };
        let delay = SignedDuration::from_secs(unit << doublings.min(6));
        self.emit(Fact::Postponed { until: self.now.checked_add(delay).unwrap_or(self.now) });
    }
}

/// Mending the worktree between two faults is no sign that the faults are over.
fn got_somewhere(work: &Work, ending: &Ending) -> bool {
    let mending =
        matches!(work, Work::Settle { .. } | Work::Prepare | Work::Setup { .. } | Work::Teardown { .. });
    let asking = matches!(ending, Ending::Delivered { delivery: Delivery::Questions(_) });
    ending.status() == JobStatus::Finished && !mending && !asking && *ending != Ending::Undelivered
}

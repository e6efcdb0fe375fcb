//! How each fact changes the state. Nothing here may judge: a stored log must fold the same for ever.

use super::super::payload::{Submission, WorkStatus};
use super::*;

impl Feature {
    pub fn apply(&mut self, event: &Event) {
        let at = event.at;
        self.updated_at = at;
        match event.fact.clone() {
            Fact::Created { origin, settings } => *self = Self::new(origin, settings, at),
            Fact::SettingsChanged { settings } => {
                let gone = self.settings.checks.iter().filter(|check| !settings.checks.contains(check));
                self.evidence.withdrawn_checks.extend(gone.map(|check| check.run.clone()));
                self.settings = settings;
            }
            Fact::ScaffoldAdopted { settings } => self.settings = settings,
            Fact::PhaseEntered { phase } => self.begin_phase(phase),
            Fact::Paused => self.standing = Standing::Paused,
            Fact::Resumed => {
                self.standing = Standing::Going;
                self.workspace.disturbances = 0;
            }
            Fact::Cancelled => {
                self.standing = Standing::Cancelled;
                (self.waits_for, self.wakes_at) = (None, None);
                self.update_lanes(|_, lane| lane.wakes_at = None);
            }
            Fact::Released => self.waits_for = None,
            Fact::Postponed { until } => self.wakes_at = Some(until),
            Fact::Woke => self.wakes_at = None,
            Fact::Interrupted { by } => self.interruption = Some(by),
            Fact::InterruptionEnded => self.interruption = None,

            Fact::InLane { lane, what } => {
                let present = self.lane;
                self.switch_to(Some(lane));
                self.apply(&Event { at, fact: *what });
                self.switch_to(present);
            }
            Fact::LaneOpened { lane } => self.open_lane(lane),
            Fact::ReadyToLand => self.update_verification(|it| it.waiting_to_land = Some(at)),
            Fact::Landed { lane } => self.take_over_from(lane),
            Fact::Claimed { until } => self.update_effort(|effort| effort.claim = Some(Claim::Until(until))),
            Fact::ClaimLapsed => self.update_effort(|effort| effort.claim = Some(Claim::Lapsed)),
            Fact::ClaimEnded => self.update_effort(|effort| effort.claim = None),
            Fact::Reserved { task } => drop(self.reserved.insert(task)),
            Fact::Unreserved { task } => drop(self.reserved.remove(&task)),

            Fact::JobOpened { job, work } => {
                self.workspace.takes_room |= work == Work::Prepare;
                self.jobs.open(job, work, self.phase, self.lane, at);
            }
            Fact::JobReassigned { job, agent: stand_in } => self.jobs.update(job, |job| {
                if let Work::Agent { agent, .. } = &mut job.work {
                    *agent = stand_in;
                }
            }),
            Fact::JobStarted { job } => {
                self.jobs.update(job, |job| job.started_at = Some(at));
                self.just_answered &= self.jobs.get(job).is_some_and(|job| job.work.role().is_none());
            }
            Fact::JobUsed { job, usage } => self.jobs.record_usage(job, usage),
            Fact::JobControlled { job, control } => self.jobs.update(job, |job| job.controls.push(control)),
            Fact::JobClosed { job, status, summary } => self.jobs.close(job, Closed { at, status, summary }),
            Fact::Faulted { error } => self.faults.push(error),
            Fact::FaultsCleared => self.faults.clear(),

            Fact::WorktreeMade => self.workspace.presence = Presence::Bare,
            Fact::WorktreeSetUp { made } => {
                self.workspace.presence = Presence::Ready;
                self.workspace.made_by_setup.extend(made);
            }
            Fact::SetupOutdated => {
                self.workspace.outdate_setup();
                self.update_effort(|effort| effort.changed_dependencies = true);
            }
            Fact::Branched { branch } => self.workspace.branch = Some(branch),
            Fact::WorktreeMoved { position } => self.workspace.position = position,
            Fact::WorktreeDisturbed => self.workspace.disturbances += 1,
            Fact::WorktreeUnsettled { needs } => self.workspace.unsettled = Some(needs),
            Fact::WorktreeRewound { position } => {
                self.workspace.position = position;
                self.workspace.unsettled = Some(Settling::Restore);
            }
            Fact::WorktreeSettled => self.workspace.unsettled = None,
            Fact::WorktreeGone => {
                (self.workspace.presence, self.workspace.takes_room) = (Presence::Absent, false);
                (self.workspace.unsettled, self.workspace.removal) = (None, None);
            }
            Fact::RemovalRequested => self.workspace.removal = Some(Removal::Requested),
            Fact::RemovalAbandoned => self.workspace.removal = None,
            Fact::TornDown => {
                self.workspace.removal = self.workspace.removal.map(|_| Removal::TornDown);
                self.workspace.outdate_setup();
            }
            Fact::Guarded { job, since, paths, hooks } => self.workspace.guard(job, since, paths, hooks),
            Fact::GuardRefused => self.workspace.guard.iter_mut().for_each(|guard| guard.refused = true),
            Fact::GuardLifted => self.workspace.guard = None,
            Fact::EditsUndone { by, paths } => {
                self.evidence.undone.extend(paths.into_iter().map(|path| (by, path)))
            }

            Fact::AtSeat { concern, what } => {
                let (own, main) = (self.thread_of(Some(concern)), std::mem::take(&mut self.thread));
                self.thread = own;
                self.apply(&Event { at, fact: *what });
                self.seats.entry(concern).or_default().thread = std::mem::replace(&mut self.thread, main);
            }
            Fact::SeatFilled { concern, review } => {
                self.seats.entry(concern).or_default().verdict = Some(review)
            }
            Fact::ConversationNamed { conversation } => {
                if conversation.role.writes() {
                    self.implementer = Some(conversation.clone());
                }
                self.thread.conversation = Some(conversation);
            }
            Fact::ConversationDropped => self.thread.start_afresh(),
            Fact::Cued { cue } => self.thread.cue(cue),
            Fact::CuesHeard => self.thread.cues.clear(),
            Fact::Noted { text } => self.thread.notes.push_back(text),
            Fact::Told { text } => {
                self.messages.push_back(Message { text, phase: self.phase, task: self.active_id() });
            }
            Fact::Answered { answers } => {
                self.thread.assumed_rounds += u32::from(answers.iter().any(|answer| answer.assumed));
                self.interview.extend(answers);
            }
            Fact::Granted { permission } => self.thread.granted.push(permission),

            Fact::ItemOpened { item, need } => self.inbox.open(item, need, self.lane, at),
            Fact::ItemClosed { item, by } => {
                self.inbox.close(item);
                if by == Decider::Person {
                    self.just_answered = true;
                    (self.workspace.disturbances, self.following.overtaken) = (0, 0);
                }
            }

            Fact::LessonsCondensed { .. } | Fact::LearningEnded { .. } => {}
            Fact::Inquired { inquiry } => self.redraft(|documents| documents.inquiry = Some(inquiry)),
            Fact::Researched { research } => self.redraft(|documents| documents.research = Some(research)),
            Fact::Designed { design } => self.redraft(|documents| documents.design = Some(design)),
            Fact::Planned { plan } => {
                self.redraft(|documents| (documents.plan, documents.plan_parts) = (Some(plan.clone()), 1));
                self.graph.replan(plan.tasks.clone(), true);
            }
            Fact::PlanExtended { part } => {
                self.documents.extend_plan(&part);
                self.documents.plan_parts += 1;
                self.graph.replan(part.tasks.clone(), false);
                self.documents.progress = if part.more { Progress::Wanted } else { Progress::Delivered };
            }
            Fact::PlanCriticised { review, revise } => {
                self.documents.critiques.push(review);
                self.documents.critics_done = !revise;
                self.documents.progress = if revise { Progress::Wanted } else { Progress::Delivered };
                self.seats.clear();
            }
            Fact::RefactorWanted { request } => self.documents.wanted_refactors.push(request),
            Fact::RefactorBegun => {
                let request = self.documents.wanted_refactors.drain(..).collect::<Vec<_>>().join("\n\n");
                self.documents.refactor = Some(Refactor { request, plan: None });
            }
            Fact::RefactorPlanned { plan } => {
                self.redraft(|documents| {
                    documents.refactor.iter_mut().for_each(|it| it.plan = Some(plan.clone()))
                });
            }
            Fact::RefactorAdopted => {
                let plan = self.documents.refactor.take().and_then(|refactor| refactor.plan);
                self.documents.added_criteria.extend(plan.iter().flat_map(|plan| plan.criteria.clone()));
            }
            Fact::DocumentEdited { document } => {
                if let Submission::Plan(plan) = &document {
                    self.graph.replan(plan.tasks.clone(), true);
                }
                self.documents.put(document);
            }
            Fact::DescriptionClaimed => self.documents.description_is_a_persons = true,
            Fact::DescriptionKept => self.documents.progress = Progress::Delivered,
            Fact::Described { description } => {
                self.documents.described_at = self.landings.len();
                self.redraft(|documents| documents.description = Some(description));
            }
            Fact::ShortcutChosen { taken } => self.documents.shortcut = Some(taken),
            Fact::GatePassed { gate, by } => self.pass_gate(gate, by),
            Fact::GateReplied { text, .. } => {
                self.documents.progress = Progress::Wanted;
                self.documents.replies.push(text);
            }

            Fact::TasksAdded { tasks, source } => {
                let added_by = self.active_id().filter(|_| source == TaskSource::Agent);
                self.graph.add(tasks, source, added_by);
            }
            Fact::TaskStarted { task } => {
                self.graph.update(&task, |task| task.state = TaskState::Active);
                self.effort = Some(Effort::new(task, self.workspace.position.tree.clone(), self.mark()));
                self.thread = Thread::default();
            }
            Fact::TaskEdited { spec } => self.graph.reword(spec),
            Fact::TaskRestarted => {
                self.update_effort(|effort| effort.stage = Stage::Implement);
                self.thread = Thread { notes: self.thread.notes.clone(), ..Thread::default() };
            }
            Fact::TaskMoved { task, before } => self.graph.move_before(&task, &before),
            Fact::TasksDropped { tasks } => {
                tasks.iter().for_each(|task| self.graph.update(task, |task| task.state = TaskState::Dropped));
            }
            Fact::TaskReopened { task } => self.graph.update(&task, |task| task.reopened = true),
            Fact::TaskCheckChanged { task, check } => {
                self.evidence
                    .withdrawn_checks
                    .extend(self.graph.get(&task).and_then(|it| it.spec.check.clone()));
                self.graph
                    .update(&task, |task| (Arc::make_mut(&mut task.spec).check, task.before) = (check, None));
            }
            Fact::CheckApproved { command } => {
                self.evidence.approved_checks.insert(command);
            }
            Fact::HandedOff { handoff } => self.hand_off(handoff),
            Fact::TurnMeasured { progressed } => {
                let tree = self.workspace.position.tree.clone();
                self.update_effort(|effort| effort.measure(tree, progressed));
            }
            Fact::CommitWanted => {
                self.update_effort(|effort| effort.stage = Stage::Commit);
                self.thread = Thread::default();
            }
            Fact::Committed { commit, total, inspection } => {
                self.stat = total;
                self.evidence.red_once = None;
                self.update_effort(|effort| {
                    effort.stage = Stage::Verify(Verification::of(commit, inspection))
                });
            }
            Fact::NewTestsTried { failed } => {
                self.update_verification(|it| it.new_tests_failed = Some(failed))
            }
            Fact::SetBack { setback } => {
                self.update_effort(|effort| effort.set_back(setback));
                self.thread.start_afresh();
            }
            Fact::TaskDone => self.finish_task(),
            Fact::TaskDropped => {
                self.stat = self.stat_at_head;
                self.end_effort(TaskState::Dropped);
            }

            Fact::CheckRan { job, tree, command, on, result } => {
                self.record_check(job, tree, command, on, result)
            }
            Fact::BaselineRed { job, command, result } => {
                self.evidence.red_once = None;
                self.evidence.baseline.red.insert(command, (job, result));
            }
            Fact::BaselineRetried => {
                self.evidence.baseline = Baseline { retried: true, ..Baseline::default() };
                self.evidence.failures.clear();
            }
            Fact::BaselineSettled { waived } => {
                (self.evidence.baseline.settled, self.evidence.baseline.waived) = (true, waived);
            }
            Fact::Inspected { inspection } => {
                self.evidence.record_inspection(&self.base, &self.head, inspection)
            }
            Fact::SecretsWaived { secrets } => self.evidence.waived_secrets.extend(secrets),
            Fact::ScreenshotsKept { job, files } => drop(self.evidence.screenshots.insert(job, files)),
            Fact::TaskReviewed { by, review } => {
                self.update_effort(|effort| effort.record_review(by, review));
                self.thread = Thread::default();
            }
            Fact::FeatureReviewed { by, review } => {
                self.evidence.record_review(by, &self.base, &self.head, review);
                (self.thread, self.seats) = Default::default();
            }
            Fact::ReviewOverruled => match &mut self.effort {
                Some(effort) => effort.overrule(),
                None => self.evidence.overrule(),
            },
            Fact::FindingsRaised { by, findings } => self.findings.raise(by, self.active_id(), findings),
            Fact::FindingsClosed { numbers, state } => self.findings.close(&numbers, state),

            Fact::Published { publication } => self.record_publication(publication),
            Fact::PullSeen { state } => self.following.see(state),
            Fact::Pushed { commit } => self.following.pushed = Some(commit),
            Fact::CiAnswered { fixing: false } => self.following.ci_let_be = Some(self.head.commit.clone()),
            Fact::CiAnswered { fixing: true } => {
                self.following.ci_mended = Some(self.head.commit.clone());
                self.following.ci_fixes += 1;
            }
            Fact::CommentTaken { discussion, remarks, task, by } => {
                self.following.take(discussion, remarks, task, by)
            }
            Fact::CommentAnswered { task } => drop(self.following.owed.remove(&task)),
            Fact::Stacked { on, base } => {
                self.following.stack = Some(on);
                self.workspace.position = Position::from(&base);
                (self.head, self.base) = (base.clone(), base);
            }
            Fact::Unstacked => self.following.stack = None,
            Fact::MergeRequested => (self.merging, self.following.overtaken) = (true, 0),
            Fact::MergeAbandoned => self.merging = false,
            Fact::Overtaken => self.following.overtaken += 1,

            Fact::RebaseWanted { aim } => self.rebasing.wanted.extend([aim]),
            Fact::RebaseBegun { aim, replay } => self.begin_rebase(aim, replay),
            Fact::RebaseConflicted { replay, conflict } => {
                if let Some(going) = &mut self.rebasing.going {
                    (going.replay, going.conflict) = (replay, Some(conflict));
                }
            }
            Fact::ConflictResolved => {
                let commit = self.head.commit.clone();
                self.end_effort(TaskState::Done { parent: commit.clone(), commit });
            }
            Fact::Rebased { replay, changed, total } => self.finish_rebase(&replay, changed, total),
            Fact::RebaseDropped { aim } => {
                self.rebasing.wanted.remove(&aim);
                self.rebasing.going = None;
                if aim == Aim::Restore {
                    self.rebasing.theirs_held = self.rebasing.theirs.len();
                }
            }
            Fact::Rewound { to, saved } => self.rewind(to, saved),
        }
    }

    pub(super) fn begin_phase(&mut self, phase: Phase) {
        self.phase = phase;
        self.documents.begin(phase);
        (self.thread, self.seats) = Default::default();
        self.evidence.red_once = None;
    }

    fn record_check(&mut self, job: JobId, tree: Oid, command: String, on: Subject, result: CommandResult) {
        match (on, self.active_id()) {
            (Subject::Before, Some(task)) => {
                self.graph.update(&task, |task| task.before = Some(result.clone()))
            }
            (Subject::OldCode, _) => {
                self.update_verification(|it| it.on_old_code.push((command.clone(), result.clone())))
            }
            _ => {}
        }
        self.evidence.record(job, tree, command, on, result);
    }

    fn redraft(&mut self, replace: impl FnOnce(&mut Documents)) {
        if self.documents.has_draft() {
            self.documents.superseded = self.phase_document().map(Arc::from);
        }
        replace(&mut self.documents);
        self.documents.progress =
            if self.documents.awaits_part() { Progress::Wanted } else { Progress::Delivered };
        self.thread.notes.clear();
    }

    fn pass_gate(&mut self, gate: Gate, by: Decider) {
        match gate {
            Gate::Task => self.update_verification(|verification| verification.gate_passed = true),
            Gate::Paths => {
                let allowed = self.workspace.guard.take().into_iter();
                self.evidence
                    .allowed_paths
                    .extend(allowed.flat_map(|guard| guard.paths.into_iter().chain(guard.hooks)));
            }
            _ => self.documents.progress = Progress::Passed,
        }
        if gate == Gate::Plan && by == Decider::Person {
            let shown = self.plan_at_hand().into_iter().flat_map(|plan| plan.tasks);
            self.evidence.approved_checks.extend(shown.filter_map(|task| task.check));
        }
    }

    fn hand_off(&mut self, handoff: Arc<Handoff>) {
        self.decisions.extend(handoff.decisions.iter().cloned());
        self.update_effort(|effort| {
            effort.handoffs += u32::from(handoff.status == WorkStatus::Continue);
            effort.handoff = Some(handoff.clone());
        });
        self.last_handoff = Some(handoff);
        self.thread = Thread::default();
    }

    fn finish_task(&mut self) {
        let Some(Effort { task, mark, stage: Stage::Verify(proof), .. }) = self.effort.clone() else {
            return;
        };
        let parent = std::mem::replace(&mut self.head, proof.commit.revision.clone());
        self.changed.extend(proof.commit.changed.iter().cloned());
        self.stat_at_head = self.stat;
        let landing = Landing { task, parent, proof, base: self.base.clone(), mark };
        self.end_effort(landing.state());
        self.landings.push_back(landing);
    }

    fn end_effort(&mut self, state: TaskState) {
        let Some(effort) = self.effort.take() else { return };
        self.graph.update(&effort.task, |task| {
            task.state = state;
            task.failed_attempts = effort.attempts;
            task.summary = effort.handoff.map(|handoff| handoff.summary.as_str().into());
        });
        self.thread = Thread::default();
    }

    fn update_verification(&mut self, change: impl FnOnce(&mut Verification)) {
        self.update_effort(|effort| effort.verify(change));
    }

    fn update_effort(&mut self, change: impl FnOnce(&mut Effort)) {
        if let Some(effort) = &mut self.effort {
            change(effort);
        }
    }
}

//! How each fact changes the state. Nothing here may judge: a stored log must fold the same for ever.

use super::super::payload::WorkStatus;
use super::*;

impl Feature {
    pub fn apply(&mut self, event: &Event) {
        let at = event.at;
        self.updated_at = at;
        match event.fact.clone() {
            Fact::Created { origin, settings } => *self = Self::new(origin, settings, at),
            Fact::SettingsChanged { settings } => self.settings = settings,
            Fact::PhaseEntered { phase } => {
                self.phase = phase;
                self.documents.begin_phase();
                self.thread = Thread::default();
                self.evidence.red_once = None;
            }
            Fact::Paused => self.standing = Standing::Paused,
            Fact::Resumed => {
                self.standing = Standing::Going;
                self.workspace.disturbances = 0;
            }
            Fact::Cancelled => {
                self.standing = Standing::Cancelled;
                (self.waits_for, self.wakes_at) = (None, None);
            }
            Fact::Released => self.waits_for = None,
            Fact::Postponed { until } => self.wakes_at = Some(until),
            Fact::Woke => self.wakes_at = None,

            Fact::JobOpened { job, work } => self.jobs.open(job, work, self.phase, at),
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
                self.workspace.presence = Presence::Absent;
                (self.workspace.unsettled, self.workspace.removal) = (None, None);
            }
            Fact::RemovalRequested => self.workspace.removal = Some(Removal::Requested),
            Fact::RemovalAbandoned => self.workspace.removal = None,
            Fact::TornDown => {
                self.workspace.removal = self.workspace.removal.map(|_| Removal::TornDown);
                self.workspace.outdate_setup();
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
                let task = self.effort.as_ref().map(|effort| effort.task.clone());
                self.messages.push_back(Message { text, phase: self.phase, task });
            }
            Fact::Answered { answers } => {
                self.thread.assumed_rounds += u32::from(answers.iter().any(|answer| answer.assumed));
                self.interview.extend(answers);
            }
            Fact::Granted { permission } => self.thread.granted.push(permission),

            Fact::ItemOpened { item, need } => self.inbox.open(item, need, at),
            Fact::ItemClosed { item, by } => {
                self.inbox.close(item);
                if by == Decider::Person {
                    self.just_answered = true;
                    self.workspace.disturbances = 0;
                }
            }

            Fact::Inquired { inquiry } => self.redraft(|documents| documents.inquiry = Some(inquiry)),
            Fact::Researched { research } => self.redraft(|documents| documents.research = Some(research)),
            Fact::Designed { design } => self.redraft(|documents| documents.design = Some(design)),
            Fact::Planned { plan } => {
                self.graph = Graph::default();
                self.graph.add(plan.tasks.clone(), TaskSource::Plan);
                self.redraft(|documents| documents.plan = Some(plan));
            }
            Fact::Described { description } => {
                self.redraft(|documents| documents.description = Some(description));
            }
            Fact::ShortcutChosen { taken } => self.documents.shortcut = Some(taken),
            Fact::GatePassed { gate, by } => self.pass_gate(gate, by),
            Fact::GateReplied { text, .. } => {
                self.documents.progress = Progress::Wanted;
                self.documents.replies.push(text);
            }

            Fact::TasksAdded { tasks, source } => self.graph.add(tasks, source),
            Fact::TaskStarted { task } => {
                self.graph.update(&task, |task| task.state = TaskState::Active);
                self.effort = Some(Effort::new(task, self.workspace.position.tree.clone()));
                self.thread = Thread::default();
            }
            Fact::TaskCheckChanged { task, check } => {
                self.graph.update(&task, |task| Arc::make_mut(&mut task.spec).check = check);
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
            Fact::Committed { commit, total } => {
                self.stat = total;
                self.evidence.red_once = None;
                self.update_effort(|effort| effort.stage = Stage::Verify(Verification::of(commit)));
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

            Fact::CheckRan { job, tree, command, result } => self.evidence.record(job, tree, command, result),
            Fact::TaskReviewed { review } => {
                self.update_effort(|effort| effort.record_review(review));
                self.thread = Thread::default();
            }
            Fact::FeatureReviewed { review } => {
                self.evidence.record_review(&self.base, &self.head, review);
                self.thread = Thread::default();
            }
            Fact::ReviewOverruled => match &mut self.effort {
                Some(effort) => effort.overrule(),
                None => self.evidence.overrule(),
            },

            Fact::Published { publication } => self.publication = Some(publication),
            Fact::MergeRequested => (self.merging, self.rebases) = (Some(Merging::Ready), 0),
            Fact::MergeAbandoned => self.merging = None,
            Fact::BaseMoved => self.merging = self.merging.map(|_| Merging::NeedsRebase),
            Fact::Rebased { base, head } => {
                self.workspace.position = Position::from(&head);
                (self.base, self.head) = (base, head);
                self.rebases += 1;
                self.merging = self.merging.map(|_| Merging::Ready);
            }
        }
    }

    fn redraft(&mut self, replace: impl FnOnce(&mut Documents)) {
        if self.documents.has_draft() {
            self.documents.superseded = self.phase_document().map(Arc::from);
        }
        replace(&mut self.documents);
        self.documents.progress = Progress::Delivered;
        self.thread.notes.clear();
    }

    fn pass_gate(&mut self, gate: Gate, by: Decider) {
        if gate == Gate::Task {
            return self.update_effort(Effort::pass_gate);
        }
        self.documents.progress = Progress::Passed;
        if gate == Gate::Plan && by == Decider::Person {
            let checks = self.graph.iter().filter_map(|task| task.spec.check.clone());
            self.evidence.approved_checks.extend(checks);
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
        let Some(commit) = self.effort.as_ref().and_then(Effort::commit).cloned() else { return };
        let parent = std::mem::replace(&mut self.head, commit.revision.clone());
        self.changed.extend(commit.changed);
        self.stat_at_head = self.stat;
        self.end_effort(TaskState::Done { parent: parent.commit, commit: commit.revision.commit });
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

    fn update_effort(&mut self, change: impl FnOnce(&mut Effort)) {
        if let Some(effort) = &mut self.effort {
            change(effort);
        }
    }
}

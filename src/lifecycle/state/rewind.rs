//! Going back. Money, jobs, what was published and the person's own words are never taken back.

use std::collections::BTreeSet;

use super::*;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Waypoint {
    /// The start of the phase.
    Phase(Phase),
    /// Just before the task began.
    Task(TaskId),
    /// Just before the latest rewind.
    Undo,
}

/// A finished task's commit, with what it takes to go back to before it.
#[derive(Clone, Debug, PartialEq)]
pub struct Landing {
    pub task: TaskId,
    pub parent: Revision,
    pub proof: Verification,
    pub(super) base: Revision,
    pub(super) mark: Mark,
}

/// How far the feature's records went when a task began.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Mark {
    stat: DiffStat,
    pub decisions: usize,
    answers: usize,
    findings: usize,
    pub theirs: usize,
}

impl Landing {
    pub(super) fn state(&self) -> TaskState {
        TaskState::Done {
            parent: self.parent.commit.clone(),
            commit: self.proof.commit.revision.commit.clone(),
        }
    }
}

impl Feature {
    pub(super) fn mark(&self) -> Mark {
        Mark {
            stat: self.stat_at_head,
            decisions: self.decisions.len(),
            answers: self.interview.len(),
            findings: self.findings.entries.len(),
            theirs: self.rebasing.theirs_held,
        }
    }

    pub(super) fn rewind(&mut self, to: Waypoint, saved: String) {
        let earlier = self.before_rewind.take();
        let present = Arc::new(self.clone());
        match (to, earlier) {
            (Waypoint::Undo, Some((_, earlier))) => self.return_to(Feature::clone(&earlier)),
            (Waypoint::Undo, None) => {}
            (Waypoint::Phase(phase), _) => self.go_back(phase, (phase <= Phase::Implementing).then_some(0)),
            (Waypoint::Task(task), _) => {
                let first = self.landings.iter().position(|landing| landing.task == task);
                self.go_back(Phase::Implementing, Some(first.unwrap_or(self.landings.len())));
            }
        }
        self.before_rewind = Some((saved, present));
        self.workspace.unsettled = Some(Settling::Restore);
        self.workspace.outdate_setup();
    }

    fn go_back(&mut self, phase: Phase, kept_landings: Option<usize>) {
        self.discard_tasks(kept_landings.unwrap_or(self.landings.len()));
        if phase <= Phase::Planning {
            self.graph.rearrange(|tasks| tasks.retain(|task| task.source.is_a_persons()));
            self.evidence.baseline = Baseline::default();
            let first_discarded = phase.authorship().map(|(role, _)| role);
            self.interview.retain(|answer| Some(answer.role) < first_discarded);
        }
        if phase <= Phase::Reviewing {
            (self.evidence.reviews, self.evidence.published_reviews) = (Vector::new(), 0);
            self.findings.entries.retain(|entry| entry.task.is_some());
        }
        // A pull request keeps its text, which people may have edited.
        if self.pull_number().is_none() {
            (self.documents.description, self.documents.description_is_a_persons) = (None, false);
        }
        self.documents.discard_from(phase);
        // Even the same commit has new evidence to publish.
        self.following.published = None;
        (self.last_handoff, self.implementer, self.rebasing.going) = (None, None, None);
        self.workspace.position = Position::from(&self.head);
        self.begin_phase(phase);
    }

    /// Discards the active task's work, and every landing after the first `kept`.
    fn discard_tasks(&mut self, kept: usize) {
        let (discarded, effort) = (self.landings.split_off(kept), self.effort.take());
        if let Some(first) = discarded.front() {
            (self.base, self.head) = (first.base.clone(), first.parent.clone());
        }
        if let Some(mark) = discarded.front().map(|first| first.mark).or(effort.as_ref().map(|it| it.mark)) {
            (self.stat, self.stat_at_head) = (mark.stat, mark.stat);
            self.decisions.truncate(mark.decisions.min(self.decisions.len()));
            self.interview.truncate(mark.answers.min(self.interview.len()));
            self.findings.entries.truncate(mark.findings.min(self.findings.entries.len()));
            self.rebasing.theirs_held = mark.theirs;
        }
        let redone: BTreeSet<_> = discarded
            .into_iter()
            .map(|landing| landing.task)
            .chain(effort.map(|effort| effort.task))
            .chain(self.empty_lanes())
            .collect();
        // A task that was reopened goes back to its first commit, if that is kept.
        let landed: std::collections::BTreeMap<_, _> =
            self.landings.iter().map(|landing| (landing.task.clone(), landing.state())).collect();
        self.graph.rearrange(|tasks| {
            tasks.retain(|task| {
                let of_the_attempt = (task.source.is_a_repair() && redone.contains(&task.spec.id))
                    || task.added_by.as_ref().is_some_and(|by| redone.contains(by));
                landed.contains_key(&task.spec.id) || !of_the_attempt
            });
            for task in tasks.iter_mut().filter(|task| redone.contains(&task.spec.id)) {
                *task = match landed.get(&task.spec.id) {
                    Some(state) => Task { state: state.clone(), reopened: false, ..task.clone() },
                    None => Task::pending(task.spec.clone(), task.source, task.added_by.clone()),
                };
            }
        });
    }

    fn return_to(&mut self, earlier: Feature) {
        let present = std::mem::replace(self, earlier);
        let asked_since = present
            .graph
            .iter()
            .filter(|task| task.source.is_a_persons() && task.state != TaskState::Dropped);
        let asked_since = asked_since.filter(|task| self.graph.get(&task.spec.id).is_none());
        let alone =
            |task: &Task| Arc::new(TaskSpec { parent: None, after: vec![], ..TaskSpec::clone(&task.spec) });
        let asked_since: Vec<_> =
            asked_since.map(|task| Task::pending(alone(task), task.source, None)).collect();
        self.graph.rearrange(|tasks| tasks.extend(asked_since));
        self.documents.wanted_refactors = present.documents.wanted_refactors;
        let Workspace { position, guard, .. } = self.workspace.clone();
        let lanes = std::mem::replace(&mut self.lanes, present.lanes);
        self.refill_lanes(&lanes);
        *self = Feature {
            settings: present.settings,
            updated_at: present.updated_at,
            standing: present.standing,
            wakes_at: present.wakes_at,
            interruption: present.interruption,
            workspace: Workspace { position, guard, ..present.workspace },
            findings: Findings { ever_raised: present.findings.ever_raised, ..self.findings.clone() },
            messages: present.messages,
            jobs: present.jobs,
            inbox: present.inbox,
            faults: present.faults,
            publication: present.publication,
            following: Following {
                published: present.following.published.or(self.following.published.clone()),
                ..present.following
            },
            merging: present.merging,
            rebasing: Rebasing { theirs: present.rebasing.theirs, ..self.rebasing.clone() },
            ..self.clone()
        };
    }
}

/// Where the job ahead of a rewind saves the work.
pub fn rewind_ref(job: JobId) -> String {
    format!("refs/cogway/{}/before-rewind/{}", job.feature, job.number)
}

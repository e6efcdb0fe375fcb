//! From a feature's events to its records. An event costs the same however many tasks there are.

use std::collections::BTreeMap;
use std::mem::take;

use jiff::Timestamp;

use super::record::*;
use crate::daemon::views::agent_name;
use crate::lifecycle::*;

/// A second fold of a feature's log, beside the feature itself.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    recorded: u32,
    /// How many plans have passed their gate.
    pub(super) plans: u32,
    /// From the latest plan until the first publication.
    stretch: Option<Stretch>,
    tasks: BTreeMap<TaskId, OpenTask>,
    /// How many finished tasks of each implementer have yet to meet a reviewer.
    unreviewed: BTreeMap<Worker, u32>,
    /// How long each open job has waited for a person's permission, in milliseconds.
    waited: BTreeMap<JobId, u64>,
    document: Document,
}

#[derive(Clone, Debug, Default)]
struct OpenTask {
    implementer: Option<Worker>,
    spent: Spent,
    claimed: bool,
    /// Whether it has had its first verdict.
    judged: bool,
}

/// The present phase's document.
#[derive(Clone, Debug, Default)]
enum Document {
    #[default]
    Unwritten,
    By(Worker),
    Judged,
}

impl Tally {
    /// Folds a whole log, as `Feature::fold` does, and gives `keep` its entries.
    pub fn fold(events: &[Event], mut keep: impl FnMut(Entry)) -> Option<(Feature, Self)> {
        let (mut feature, mut tally) = (Feature::fold(events.first())?, Self::default());
        for event in events {
            tally.observe(&feature, event).into_iter().for_each(&mut keep);
            feature.apply(event);
        }
        Some((feature, tally))
    }

    /// `feature` is as it was just before the event.
    pub fn observe(&mut self, feature: &Feature, event: &Event) -> Vec<Entry> {
        let (lane, fact) = event.fact.by_lane();
        let effort = match lane {
            Some(lane) => feature.lanes.get(&lane).and_then(|lane| lane.effort.as_ref()),
            None => feature.effort.as_ref(),
        };
        let mut records = self.follow_spending(feature, fact, event.at);
        records.extend(self.follow_tasks(feature, effort.map(|effort| &effort.task), fact));
        records.extend(self.follow_document(feature, fact));
        let entries = records.into_iter().map(|record| {
            self.recorded += 1;
            Entry { feature: feature.id(), number: self.recorded, at: event.at, record }
        });
        entries.collect()
    }

    fn follow_spending(&mut self, feature: &Feature, fact: &Fact, at: Timestamp) -> Vec<Record> {
        match fact {
            Fact::Created { origin, .. } => return vec![Record::Created { repo: origin.repo.clone() }],
            Fact::JobClosed { job, .. } => return Vec::from_iter(self.close_job(feature, *job, at)),
            Fact::Published { .. } if feature.publication.is_none() => {
                return vec![Record::Published { stretch: self.stretch.take().map(Box::new) }];
            }
            Fact::GatePassed { gate: Gate::Plan, .. } => {
                self.plans += 1;
                self.begin_stretch(feature, Some(self.plans));
            }
            Fact::TasksAdded { source: TaskSource::Request, .. } => self.begin_stretch(feature, None),
            Fact::ItemClosed { item, .. } => self.end_wait(feature, *item, at),
            _ => {}
        }
        vec![]
    }

    fn begin_stretch(&mut self, feature: &Feature, plan: Option<u32>) {
        self.stretch = feature.publication.is_none().then(|| Stretch {
            plan,
            git_dir: feature.origin.repo.git_dir.clone(),
            agent: agent_name(&feature.settings.agent_for(Role::Implement)),
            ..Stretch::default()
        });
    }

    fn end_wait(&mut self, feature: &Feature, number: ItemNumber, at: Timestamp) {
        let Ok(item) = feature.inbox.get(number) else { return };
        let Some(&Asker::Job { job, .. }) = item.need.asker() else { return };
        if feature.jobs.is_open(job) {
            // A request that is still open will count the time that the two have in common.
            let others = requests_of(feature, job).filter(|other| other.number != number);
            let until = others.map(|other| other.opened_at).fold(at, Timestamp::min);
            *self.waited.entry(job).or_default() += millis(item.opened_at, until);
        }
    }

    fn close_job(&mut self, feature: &Feature, id: JobId, at: Timestamp) -> Option<Record> {
        let (waited, job) = (self.waited.remove(&id).unwrap_or(0), feature.jobs.get(id)?);
        let worked_until = requests_of(feature, id).map(|item| item.opened_at).fold(at, Timestamp::min);
        let spent = Spent {
            cost: job.usage.unwrap_or_default().cost,
            incomplete: !job.cost_complete(),
            millis: millis(job.started_at?, worked_until).saturating_sub(waited),
        };
        let by = worker(&job.work);
        let mut task = job.work.task().and_then(|task| self.tasks.get_mut(task));
        if let Some(task) = &mut task {
            task.spent = task.spent + spent;
            if job.work.role() == Some(Role::Implement) {
                task.implementer = by.clone();
            }
        }
        if let Some(Stretch { whole, roles, .. }) = &mut self.stretch {
            let of_the_role = job.work.role().map(|role| roles.entry(role).or_default());
            for shares in [whole].into_iter().chain(of_the_role) {
                let share = match &task {
                    Some(task) if task.claimed => &mut shares.on_claims,
                    Some(_) => &mut shares.on_tasks,
                    None => &mut shares.once,
                };
                *share = *share + spent;
            }
        }
        Some(Record::Job { by, spent })
    }

    fn follow_tasks(&mut self, feature: &Feature, active: Option<&TaskId>, fact: &Fact) -> Vec<Record> {
        match (fact, active) {
            (Fact::TaskStarted { task }, _) => return self.start_task(feature, task),
            (Fact::TaskDone, Some(task)) => return self.finish_task(feature, task),
            (Fact::TaskDropped | Fact::ConflictResolved, Some(task)) => drop(self.tasks.remove(task)),
            (Fact::Claimed { .. }, Some(task)) => {
                let task = self.tasks.entry(task.clone()).or_default();
                (task.claimed, task.judged) = (true, true);
            }
            // That is the doing of another task.
            (Fact::SetBack { setback: Setback::Conflict { .. } }, _) => {}
            (Fact::SetBack { .. }, Some(task)) => {
                return Vec::from_iter(self.tasks.get_mut(task).and_then(|task| task.judge(false)));
            }
            (Fact::FeatureReviewed { by, review }, _) if *by == Role::Review || review.blocks() => {
                return self.judge_unreviewed(!review.blocks());
            }
            (Fact::Rewound { .. }, _) => self.unreviewed.clear(),
            _ => {}
        }
        vec![]
    }

    fn start_task(&mut self, feature: &Feature, id: &TaskId) -> Vec<Record> {
        let Some(task) = feature.graph.get(id) else { return vec![] };
        // A repair is a second pass by its nature.
        let judged = task.reopened || task.source.is_a_repair();
        self.tasks.insert(id.clone(), OpenTask { judged, ..OpenTask::default() });
        let final_checks_failed = task.reopened || task.source == TaskSource::Fix;
        if final_checks_failed { self.judge_unreviewed(false) } else { vec![] }
    }

    fn finish_task(&mut self, feature: &Feature, id: &TaskId) -> Vec<Record> {
        let mut task = self.tasks.remove(id).unwrap_or_default();
        let is_sample = !task.claimed && feature.graph.get(id).is_some_and(was_asked_for);
        if let Some(stretch) = self.stretch.as_mut().filter(|_| is_sample) {
            stretch.tasks += 1;
            stretch.dollars.add(task.spent.cost.into());
            stretch.seconds.add(task.spent.seconds());
        }
        let mut records = vec![Record::Task { by: task.implementer.clone() }];
        let verification = feature.effort.as_ref().and_then(Effort::verification);
        if verification.is_some_and(|it| it.approval.is_some()) {
            records.extend(task.judge(true));
        } else if let Some(implementer) = task.implementer.filter(|_| !task.judged) {
            *self.unreviewed.entry(implementer).or_default() += 1;
        }
        records
    }

    fn judge_unreviewed(&mut self, approved: bool) -> Vec<Record> {
        take(&mut self.unreviewed)
            .into_iter()
            .map(|(on, count)| Record::Verdict { on, approved, count })
            .collect()
    }

    fn follow_document(&mut self, feature: &Feature, fact: &Fact) -> Option<Record> {
        use Fact::*;
        if let PhaseEntered { .. } | Rewound { .. } = fact {
            self.document = Document::Unwritten;
        }
        let (author, own_gate) = feature.phase.authorship()?;
        let approved = match fact {
            JobClosed { job, .. } if !matches!(self.document, Document::Judged) => {
                let by = worker(&feature.jobs.get(*job)?.work).filter(|by| by.role == author)?;
                self.document = Document::By(by);
                return None;
            }
            GatePassed { gate, by: Decider::Person } if *gate == own_gate => true,
            GateReplied { .. } => false,
            PlanCriticised { review, .. } if review.blocks() => false,
            // Only a person replaces a document that has been delivered.
            Inquired { .. }
            | Researched { .. }
            | Designed { .. }
            | Planned { .. }
            | RefactorPlanned { .. }
            | Described { .. }
                if feature.documents.progress == Progress::Delivered =>
            {
                false
            }
            _ => return None,
        };
        match std::mem::replace(&mut self.document, Document::Judged) {
            Document::By(on) => Some(Record::Verdict { on, approved, count: 1 }),
            Document::Unwritten | Document::Judged => None,
        }
    }
}

impl OpenTask {
    /// Only the first verdict counts.
    fn judge(&mut self, approved: bool) -> Option<Record> {
        let is_first = !std::mem::replace(&mut self.judged, true);
        self.implementer.clone().filter(|_| is_first).map(|on| Record::Verdict { on, approved, count: 1 })
    }
}

/// Whether a plan could have listed the task beforehand.
fn was_asked_for(task: &Task) -> bool {
    use TaskSource::*;
    !task.reopened && (matches!(task.source, Plan | Request | Refactor) || task.source.is_a_persons())
}

fn worker(work: &Work) -> Option<Worker> {
    Some(Worker { role: work.role()?, agent: agent_name(work.agent()?) })
}

/// The job's requests for permission that wait for a person.
fn requests_of(feature: &Feature, id: JobId) -> impl Iterator<Item = &Item> {
    feature
        .inbox
        .iter()
        .filter(move |item| matches!(item.need.asker(), Some(Asker::Job { job, .. }) if *job == id))
}

fn millis(from: Timestamp, to: Timestamp) -> u64 {
    to.duration_since(from).as_millis().try_into().unwrap_or(0)
}

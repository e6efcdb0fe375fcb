//! Everything slow that a feature has asked for.

use std::collections::BTreeSet;

use super::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Jobs {
    /// Job number n is at index n - 1.
    all: Vector<Arc<Job>>,
    open: BTreeSet<JobId>,
    spent: Usd,
    unpriced_tokens: u64,
    some_cost_unknown: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub id: JobId,
    pub work: Work,
    pub phase: Phase,
    pub lane: Option<LaneId>,
    pub opened_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub usage: Option<Usage>,
    /// A control message's sequence number is its index.
    pub controls: Vec<Control>,
    pub closed: Option<Closed>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Closed {
    pub at: Timestamp,
    pub status: JobStatus,
    pub summary: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum JobStatus {
    Queued,
    Running,
    /// It ran to its end, whether or not the news was good.
    Finished,
    Stopped,
    Failed,
    Lost,
}

impl Job {
    pub fn status(&self) -> JobStatus {
        match (&self.closed, self.started_at) {
            (Some(closed), _) => closed.status,
            (None, Some(_)) => JobStatus::Running,
            (None, None) => JobStatus::Queued,
        }
    }

    pub fn is_stopping(&self) -> bool {
        self.controls.contains(&Control::Stop)
    }

    /// Whether everything that the job spent is known.
    pub fn cost_complete(&self) -> bool {
        let ran_an_agent = self.work.role().is_some() && self.started_at.is_some();
        !ran_an_agent || self.usage.is_some_and(|usage| usage.complete)
    }
}

impl Jobs {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Job> {
        self.all.iter().map(Arc::as_ref)
    }

    pub fn get(&self, id: JobId) -> Option<&Job> {
        self.all.get(id.number.checked_sub(1)? as usize).map(Arc::as_ref).filter(|job| job.id == id)
    }

    pub fn open_ones(&self) -> impl Iterator<Item = &Job> {
        self.open.iter().filter_map(|&id| self.get(id))
    }

    /// The latest `count` jobs and any open one before them, in order.
    pub fn open_and_latest(&self, count: usize) -> impl Iterator<Item = &Job> {
        let skipped = self.all.len().saturating_sub(count);
        let earlier = self.open_ones().filter(move |job| job.id.number as usize <= skipped);
        earlier.chain((skipped..self.all.len()).map(|index| self.all[index].as_ref()))
    }

    pub fn is_open(&self, id: JobId) -> bool {
        self.open.contains(&id)
    }

    pub fn any_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn next_number(&self) -> u32 {
        self.all.len() as u32 + 1
    }

    /// The sum of every cost that is known.
    pub fn spent(&self) -> Usd {
        self.spent
    }

    /// The tokens of jobs that gave no cost.
    pub fn unpriced_tokens(&self) -> u64 {
        self.unpriced_tokens
    }

    /// Whether every closed job has said what it cost.
    pub fn cost_complete(&self) -> bool {
        !self.some_cost_unknown
    }

    pub(super) fn open(
        &mut self,
        id: JobId,
        work: Work,
        phase: Phase,
        lane: Option<LaneId>,
        opened_at: Timestamp,
    ) {
        let job = Job {
            id,
            work,
            phase,
            lane,
            opened_at,
            started_at: None,
            usage: None,
            controls: vec![],
            closed: None,
        };
        self.all.push_back(Arc::new(job));
        self.open.insert(id);
    }

    pub(super) fn update(&mut self, id: JobId, change: impl FnOnce(&mut Job)) {
        if let Some(job) = id.number.checked_sub(1).and_then(|index| self.all.get_mut(index as usize)) {
            change(Arc::make_mut(job));
        }
    }

    pub(super) fn record_usage(&mut self, id: JobId, usage: Usage) {
        let before = self.get(id).and_then(|job| job.usage).unwrap_or_default();
        self.spent = self.spent.saturating_sub(before.cost) + usage.cost;
        self.unpriced_tokens = self
            .unpriced_tokens
            .saturating_sub(before.unpriced_tokens())
            .saturating_add(usage.unpriced_tokens());
        self.update(id, |job| job.usage = Some(usage));
    }

    pub(super) fn close(&mut self, id: JobId, closed: Closed) {
        self.update(id, |job| job.closed = Some(closed));
        self.open.remove(&id);
        self.some_cost_unknown |= self.get(id).is_some_and(|job| !job.cost_complete());
    }
}

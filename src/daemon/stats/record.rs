//! What is kept of a feature's log. These are stored, so new fields need defaults.

use std::collections::BTreeMap;
use std::ops::Add;
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::lifecycle::{FeatureId, Repo, Role, Usd};
use crate::store::Transaction;

/// A record with its place. The same log always gives the same entries, so writing one twice is harmless.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub(super) feature: FeatureId,
    pub(super) number: u32,
    pub(super) at: Timestamp,
    pub(super) record: Record,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    /// Always the first.
    Created { repo: Repo },
    /// A job that ran has ended. Checks and git steps have no worker.
    Job { by: Option<Worker>, spent: Spent },
    /// A task is done. One that a person did has no implementer.
    Task { by: Option<Worker> },
    /// The first judgement of `count` tasks, or of one document.
    Verdict { on: Worker, approved: bool, count: u32 },
    /// The first publication. Adopted work has no stretch.
    Published { stretch: Option<Box<Stretch>> },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Worker {
    pub role: Role,
    /// With its model.
    pub agent: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub cost: Usd,
    /// Some of the cost is not known.
    pub incomplete: bool,
    pub millis: u64,
}

/// What a feature took from its plan, or from a `quick` request, up to publishing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stretch {
    /// Which of the feature's plans it began with.
    pub plan: Option<u32>,
    pub git_dir: PathBuf,
    /// The implementer's, with its model.
    pub agent: String,
    /// The tasks that were asked for and that an agent finished. Whatever had to be added or mended is
    /// part of what they took.
    pub tasks: u32,
    pub whole: Shares,
    pub roles: BTreeMap<Role, Shares>,
    pub dollars: Moments,
    pub seconds: Moments,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shares {
    /// What grows with the plan.
    pub on_tasks: Spent,
    /// What comes once: the baseline, the final checks and review, the description.
    pub once: Spent,
    /// On tasks that a person claimed, which say nothing of what an agent needs.
    pub on_claims: Spent,
}

/// Enough of each task's amount to tell how much tasks differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    pub sum: f64,
    pub squares: f64,
}

impl Entry {
    pub fn write(&self, transaction: &Transaction) -> Result<()> {
        if let Record::Published { stretch: Some(stretch) } = &self.record
            && stretch.tasks > 0
        {
            transaction.add_stretch(self.feature, self.at, &stretch.git_dir, &stretch.agent, stretch)?;
        }
        transaction.add_record(self.feature, self.number, self.at, &self.record)
    }
}

impl Spent {
    pub fn seconds(self) -> f64 {
        self.millis as f64 / 1000.0
    }

    pub fn known_cost(self) -> Option<Usd> {
        (!self.incomplete).then_some(self.cost)
    }
}

impl Add for Spent {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            cost: self.cost + other.cost,
            incomplete: self.incomplete || other.incomplete,
            millis: self.millis.saturating_add(other.millis),
        }
    }
}

impl Shares {
    pub fn total(&self) -> Spent {
        self.on_tasks + self.once + self.on_claims
    }
}

impl Moments {
    pub fn add(&mut self, amount: f64) {
        self.sum += amount;
        self.squares += amount * amount;
    }
}

//! What `cogway stats` shows.

mod forecast;

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::forecast::*;
use crate::lifecycle::Usd;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StatsQuery {
    /// A folder in the one repository that counts.
    pub repo: Option<PathBuf>,
    pub since: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stats {
    pub total: Figures,
    pub repositories: Vec<StatsRow>,
    pub roles: Vec<StatsRow>,
    /// Each is named `AGENT`, or `AGENT:MODEL`.
    pub models: Vec<StatsRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StatsRow {
    pub name: String,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figures {
    pub jobs: u64,
    pub tasks: u64,
    pub published: u64,
    /// The sum of every cost that is known.
    pub cost_usd: Usd,
    pub cost_complete: bool,
    pub working_seconds: f64,
    pub first_pass: FirstPass,
    pub cost_forecasts: Accuracy,
    pub time_forecasts: Accuracy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FirstPass {
    pub approved: u64,
    pub judged: u64,
}

/// Where the outcomes fell, against the ranges that were forecast.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Accuracy {
    pub below: u64,
    pub within: u64,
    pub above: u64,
}

impl Default for Figures {
    fn default() -> Self {
        Self {
            jobs: 0,
            tasks: 0,
            published: 0,
            cost_usd: Usd::ZERO,
            cost_complete: true,
            working_seconds: 0.0,
            first_pass: FirstPass::default(),
            cost_forecasts: Accuracy::default(),
            time_forecasts: Accuracy::default(),
        }
    }
}

impl Accuracy {
    pub fn judged(self) -> u64 {
        self.below + self.within + self.above
    }
}

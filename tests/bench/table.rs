//! A row of results, and the figures in it.

use std::fmt;
use std::time::Duration;

pub const HEADER: &str =
    "| Group | Measure | cogway | Baseline or peer | Target | Holds |\n|---|---|---|---|---|---|";
pub const NO_PEER: &str = "ralph-tui is not installed";
pub const MEGABYTE: u64 = 1_000_000;

pub struct Row {
    pub measure: String,
    pub cogway: String,
    pub baseline: String,
    pub target: &'static str,
    /// `None` where the target is a share of a peer that is not there.
    pub holds: Option<bool>,
}

impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { measure, cogway, baseline, target, holds } = self;
        let holds = holds.map_or("unknown", |holds| if holds { "yes" } else { "**no**" });
        write!(formatter, "| {measure} | {cogway} | {baseline} | {target} | {holds} |")
    }
}

/// Takes `rounds` samples of each contender, in turns so that they share any noise, and gives the medians.
pub fn medians<C>(rounds: usize, contenders: &mut [C], sample: impl Fn(&mut C) -> Duration) -> Vec<Duration> {
    let mut samples = vec![Vec::new(); contenders.len()];
    for _ in 0..rounds {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            samples.push(sample(contender));
        }
    }
    samples.iter_mut().map(|samples| percentile(samples, 50)).collect()
}

/// By nearest rank.
pub fn percentile(samples: &mut [Duration], percent: usize) -> Duration {
    samples.sort();
    samples[(samples.len() * percent).div_ceil(100) - 1]
}

pub fn milliseconds(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1000.0)
}

/// A time, and how many times its baseline that is.
pub fn against(time: Duration, baseline: Duration) -> String {
    format!("{}, {:.2}×", milliseconds(time), time.div_duration_f64(baseline))
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / MEGABYTE as f64)
}

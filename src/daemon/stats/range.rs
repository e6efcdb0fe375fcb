//! The arithmetic of a forecast.
//!
//! The tasks of one feature are hard or easy together, so a feature is one sample and a task is not. Each
//! past feature is scaled to the plan's number of tasks, and the range is Student's 80% prediction interval
//! on the logarithms of those amounts.

use super::record::Moments;
use crate::api::Forecast;

/// Stands in for nothing at all, which has no logarithm.
const LEAST_AMOUNT: f64 = 1e-4;

/// One past feature, in dollars or in seconds.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// At least one.
    pub tasks: u32,
    pub on_tasks: f64,
    pub once: f64,
    pub moments: Moments,
}

/// The bounds that 8 in 10 plans of this many tasks should fall within.
pub fn bounds(history: &[Sample], tasks: u32) -> Option<(f64, f64)> {
    if history.len() < Forecast::FEWEST_FEATURES {
        return None;
    }
    let count = history.len() as f64;
    let logarithm = |sample: &Sample| sample.scaled_to(tasks).ln();
    let centre = mean(history, logarithm);
    let variance = mean(history, |sample| (logarithm(sample) - centre).powi(2)) * count / (count - 1.0);
    let luck = luck_of_a_short_plan(history, tasks);
    let reach = student_90(count - 1.0) * (variance * (1.0 + 1.0 / count) + luck).sqrt();
    // More scatter about the same mean puts the median lower.
    let centre = centre - luck / 2.0;
    Some(((centre - reach).exp(), (centre + reach).exp()))
}

/// Long plans average their tasks' luck away. This is the variance that a shorter one has on top.
fn luck_of_a_short_plan(history: &[Sample], tasks: u32) -> f64 {
    let freedom = mean(history, |sample| f64::from(sample.tasks) - 1.0);
    if freedom <= 0.0 || tasks == 0 {
        return 0.0;
    }
    let scatter = mean(history, Sample::relative_squares) / freedom;
    let share = mean(history, |sample| sample.per_task() * f64::from(tasks) / sample.scaled_to(tasks));
    let variance_of = |tasks: u32| (share * share * scatter / f64::from(tasks)).ln_1p();
    (variance_of(tasks) - mean(history, |sample| variance_of(sample.tasks))).max(0.0)
}

impl Sample {
    fn per_task(&self) -> f64 {
        self.on_tasks / f64::from(self.tasks)
    }

    fn scaled_to(&self, tasks: u32) -> f64 {
        (self.per_task() * f64::from(tasks) + self.once).max(LEAST_AMOUNT)
    }

    /// The sum over its tasks of (amount / mean - 1)².
    fn relative_squares(&self) -> f64 {
        let (tasks, Moments { sum, squares }) = (f64::from(self.tasks), self.moments);
        if sum > 0.0 { (squares / (sum / tasks).powi(2) - tasks).max(0.0) } else { 0.0 }
    }
}

fn mean(history: &[Sample], of: impl Fn(&Sample) -> f64) -> f64 {
    history.iter().map(of).sum::<f64>() / history.len() as f64
}

/// The 90th percentile of Student's t, by its series in 1/freedom. From 2 up it is off by less than 0.01.
fn student_90(freedom: f64) -> f64 {
    1.2816 + 0.8466 / freedom + 0.5709 / freedom.powi(2) + 0.2585 / freedom.powi(3)
}

#[cfg(test)]
mod tests {
    use std::ops::RangeInclusive;

    use fastrand::Rng;

    use super::*;

    const TRIALS: u32 = 2000;

    /// Made-up features. The spreads are standard deviations of logarithms.
    #[derive(Clone)]
    struct Synthetic {
        features: usize,
        past_tasks: RangeInclusive<u32>,
        planned_tasks: RangeInclusive<u32>,
        between_features: f64,
        between_tasks: f64,
        /// The share of tasks that take five times as much.
        runaways: f64,
    }

    impl Synthetic {
        fn feature(&self, random: &mut Rng, tasks: RangeInclusive<u32>) -> Sample {
            let (tasks, hardness) = (random.u32(tasks), log_normal(random, self.between_features));
            let mut moments = Moments::default();
            for _ in 0..tasks {
                let runaway = if random.f64() < self.runaways { 5.0 } else { 1.0 };
                moments.add(hardness * runaway * log_normal(random, self.between_tasks));
            }
            Sample { tasks, on_tasks: moments.sum, once: hardness * log_normal(random, 0.4), moments }
        }

        /// The percentage of plans that fall within their range.
        fn coverage(&self) -> f64 {
            let random = &mut Rng::with_seed(1);
            let within = (0..TRIALS).filter(|_| {
                let history: Vec<_> =
                    (0..self.features).map(|_| self.feature(random, self.past_tasks.clone())).collect();
                let plan = self.feature(random, self.planned_tasks.clone());
                let (low, high) = bounds(&history, plan.tasks).unwrap();
                (low..=high).contains(&(plan.on_tasks + plan.once))
            });
            100.0 * within.count() as f64 / f64::from(TRIALS)
        }
    }

    fn log_normal(random: &mut Rng, spread: f64) -> f64 {
        let radius = (-2.0 * (1.0 - random.f64()).ln()).sqrt();
        (spread * radius * (std::f64::consts::TAU * random.f64()).cos()).exp()
    }

    #[test]
    fn about_8_in_10_synthetic_plans_fall_within_their_range() {
        let usual = || Synthetic {
            features: 10,
            past_tasks: 1..=10,
            planned_tasks: 1..=10,
            between_features: 0.5,
            between_tasks: 0.6,
            runaways: 0.0,
        };
        for (name, synthetic) in [
            ("3 features", Synthetic { features: 3, ..usual() }),
            ("10 features", usual()),
            ("40 features", Synthetic { features: 40, ..usual() }),
            ("independent tasks", Synthetic { between_features: 0.0, ..usual() }),
            ("tasks much alike", Synthetic { between_features: 1.0, between_tasks: 0.3, ..usual() }),
            ("runaway tasks", Synthetic { runaways: 0.1, ..usual() }),
            ("short after long", Synthetic { past_tasks: 8..=15, planned_tasks: 1..=2, ..usual() }),
            ("long after short", Synthetic { past_tasks: 1..=3, planned_tasks: 30..=30, ..usual() }),
        ] {
            let coverage = synthetic.coverage();
            println!("{name}: {coverage:.0}%");
            assert!((76.0..=90.0).contains(&coverage), "{name}: {coverage}%");
        }
    }

    #[test]
    fn the_series_matches_the_tables_of_students_t() {
        for (freedom, tabled) in [(2.0, 1.886), (4.0, 1.533), (9.0, 1.383), (30.0, 1.310)] {
            assert!((student_90(freedom) - tabled).abs() < 0.01, "{freedom}");
        }
    }

    #[test]
    fn work_that_cost_nothing_gives_a_finite_range() {
        let free = Sample { tasks: 2, on_tasks: 0.0, once: 0.0, moments: Moments::default() };
        assert_eq!(bounds(&[free; 2], 3), None);
        for tasks in [0, 3] {
            let (low, high) = bounds(&[free; 3], tasks).unwrap();
            assert!(low > 0.0 && high < 0.001, "{low} to {high}");
        }
    }
}

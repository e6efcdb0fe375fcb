//! A feature's log as a timeline, with time and cost by phase.

use std::collections::BTreeMap;
use std::sync::Arc;

use imbl::Vector;
use jiff::Timestamp;

use super::moments::describe;
use crate::api::{Extent, History, Moment, PhaseTotal, text};
use crate::lifecycle::*;

const MOMENT_COLUMNS: usize = 300;
/// More than fills those columns.
const MOMENT_BYTES: usize = 4000;
const MOMENTS_IN_A_GLANCE: usize = 200;

/// It is kept up beside the feature, so that showing it folds no log. Cloning it is cheap.
#[derive(Clone)]
pub struct Timeline {
    /// Their texts are made fit to show only when they are asked for.
    moments: Vector<Arc<Moment>>,
    /// Of the jobs that have closed.
    totals: BTreeMap<Phase, PhaseTotal>,
    /// In seconds, up to the start of the present phase.
    elapsed: BTreeMap<Phase, u64>,
    entered_at: Timestamp,
}

impl Timeline {
    pub fn starting(at: Timestamp) -> Self {
        Self { moments: Vector::new(), totals: BTreeMap::new(), elapsed: BTreeMap::new(), entered_at: at }
    }

    /// Applies the event to the feature, since a moment is made of the feature both before and after it.
    pub fn follow(&mut self, feature: &mut Feature, event: &Event) {
        if let Fact::PhaseEntered { .. } | Fact::Rewound { .. } = event.fact {
            self.leave(feature.phase, event.at);
        }
        let text = describe(&event.fact, feature);
        feature.apply(event);
        let closed = match event.fact.by_lane() {
            (_, Fact::JobClosed { job, .. }) => feature.jobs.get(*job),
            _ => None,
        };
        closed.into_iter().for_each(|job| self.count(job, event.at));
        if let Some(text) = text {
            self.moments.push_back(Arc::new(Moment {
                at: event.at,
                phase: feature.phase,
                text: text[..text.floor_char_boundary(MOMENT_BYTES)].to_owned(),
                job: closed.map(|job| job.id),
                seconds: closed.and_then(|job| Some(seconds(job.started_at?, event.at))),
                cost_usd: closed.and_then(|job| job.usage).map(|usage| usage.cost),
            }));
        }
    }

    pub fn history(mut self, feature: &Feature, extent: Extent, now: Timestamp) -> History {
        self.leave(feature.phase, if feature.is_dormant() { feature.updated_at } else { now });
        feature.jobs.open_ones().for_each(|job| self.count(job, now));
        let phases =
            self.totals.into_values().filter(|total| total.phase < Phase::Published).filter_map(|total| {
                let elapsed_seconds = total.working_seconds.max(*self.elapsed.get(&total.phase)?);
                Some(PhaseTotal { elapsed_seconds, ..total })
            });
        let skipped = match extent {
            Extent::Whole => 0,
            Extent::Glance => self.moments.len().saturating_sub(MOMENTS_IN_A_GLANCE),
        };
        let shown =
            |moment: Arc<Moment>| Moment { text: text::line(&moment.text, MOMENT_COLUMNS), ..*moment };
        History {
            moments: self.moments.skip(skipped).into_iter().map(shown).collect(),
            phases: phases.collect(),
            partial: skipped > 0,
        }
    }

    fn leave(&mut self, phase: Phase, at: Timestamp) {
        *self.elapsed.entry(phase).or_default() += seconds(std::mem::replace(&mut self.entered_at, at), at);
    }

    fn count(&mut self, job: &Job, until: Timestamp) {
        let total = self.totals.entry(job.phase).or_insert(PhaseTotal {
            phase: job.phase,
            working_seconds: 0,
            elapsed_seconds: 0,
            cost_usd: Usd::ZERO,
            cost_complete: true,
        });
        total.working_seconds += job.started_at.map_or(0, |started_at| seconds(started_at, until));
        total.cost_usd += job.usage.unwrap_or_default().cost;
        total.cost_complete &= job.cost_complete();
    }
}

fn seconds(from: Timestamp, to: Timestamp) -> u64 {
    to.as_second().saturating_sub(from.as_second()).try_into().unwrap_or(0)
}

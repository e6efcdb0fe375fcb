//! When each feature's next pass is due.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tokio::time::Instant;

use crate::lifecycle::FeatureId;

/// Changes come in bursts, and one pass does for a burst.
const GATHERING: Duration = Duration::from_millis(500);
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_mins(5);

pub struct Rota<Picture> {
    due: BTreeMap<FeatureId, Instant>,
    setbacks: BTreeMap<FeatureId, Setback<Picture>>,
    versions: BTreeMap<FeatureId, u64>,
    ignored: BTreeSet<FeatureId>,
    /// The quota is the key's, so it holds back every feature.
    not_before: Option<Instant>,
}

struct Setback<Picture> {
    pause: Duration,
    retry_at: Instant,
    /// What was to be shown, if Linear took all but a part of it. Another picture need not wait.
    rejected: Option<Picture>,
}

pub enum Outcome<Picture> {
    Shown,
    Rejected(Picture),
    Throttled(Duration),
    Failed,
}

impl<Picture> Default for Rota<Picture> {
    fn default() -> Self {
        Self {
            due: BTreeMap::new(),
            setbacks: BTreeMap::new(),
            versions: BTreeMap::new(),
            ignored: BTreeSet::new(),
            not_before: None,
        }
    }
}

impl<Picture: PartialEq> Rota<Picture> {
    pub fn noticed(&mut self, feature: FeatureId, version: u64, now: Instant) {
        if !self.ignored.contains(&feature) && self.versions.insert(feature, version) != Some(version) {
            self.changed(feature, now);
        }
    }

    pub fn changed(&mut self, feature: FeatureId, now: Instant) {
        if self.setbacks.get(&feature).is_none_or(|setback| setback.rejected.is_some()) {
            let soon = now + GATHERING;
            self.due.entry(feature).and_modify(|due| *due = soon.min(*due)).or_insert(soon);
        }
    }

    pub fn ignore(&mut self, feature: FeatureId) {
        self.due.remove(&feature);
        self.ignored.insert(feature);
    }

    pub fn next(&self) -> Option<(Instant, FeatureId)> {
        let (due, feature) = self.due.iter().map(|(&feature, &due)| (due, feature)).min()?;
        Some((due.max(self.not_before.unwrap_or(due)), feature))
    }

    /// Says whether this very picture was rejected, and it is too soon to try it again.
    pub fn postpone_if_rejected(&mut self, feature: FeatureId, picture: &Picture, now: Instant) -> bool {
        let setback = self.setbacks.get(&feature);
        let setback = setback.filter(|it| it.rejected.as_ref() == Some(picture) && now < it.retry_at);
        self.due.extend(setback.map(|setback| (feature, setback.retry_at)));
        setback.is_some()
    }

    pub fn rest_until(&mut self, at: Instant) {
        self.not_before = Some(at);
    }

    pub fn passed(&mut self, feature: FeatureId, outcome: Outcome<Picture>, now: Instant) {
        self.due.remove(&feature);
        let earlier = self.setbacks.remove(&feature);
        let rejected = match outcome {
            Outcome::Shown => return,
            Outcome::Rejected(picture) => Some(picture),
            Outcome::Throttled(rest) => {
                self.rest_until(now + rest);
                None
            }
            Outcome::Failed => None,
        };
        let pause = earlier.map_or(SHORTEST_PAUSE, |setback| (setback.pause * 2).min(LONGEST_PAUSE));
        self.setbacks.insert(feature, Setback { pause, retry_at: now + pause, rejected });
        self.due.insert(feature, now + pause);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FEATURE: FeatureId = FeatureId(1);

    /// The passes in an hour for a feature whose log grows every second, and whose picture stays the same.
    fn passes_in_an_hour(outcome: impl Fn() -> Outcome<u8>) -> u32 {
        let (start, mut rota, mut passes) = (Instant::now(), Rota::default(), 0);
        for second in 0..3600 {
            let now = start + Duration::from_secs(second);
            if rota.next().is_some_and(|(at, _)| at <= now) && !rota.postpone_if_rejected(FEATURE, &0, now) {
                passes += 1;
                rota.passed(FEATURE, outcome(), now);
            }
            rota.noticed(FEATURE, second, now);
        }
        passes
    }

    #[test]
    fn trouble_is_retried_less_and_less_often_however_busy_the_feature_is() {
        assert_eq!(passes_in_an_hour(|| Outcome::Failed), 20);
        assert_eq!(passes_in_an_hour(|| Outcome::Rejected(0)), 20);
        assert_eq!(passes_in_an_hour(|| Outcome::Throttled(Duration::from_mins(30))), 2);
    }

    #[test]
    fn news_does_not_wait_behind_a_rejection_and_nothing_is_due_without_news() {
        let (now, mut rota) = (Instant::now(), Rota::default());
        rota.passed(FEATURE, Outcome::Rejected(0), now);
        rota.noticed(FEATURE, 1, now);
        assert_eq!(rota.next(), Some((now + GATHERING, FEATURE)));
        assert!(!rota.postpone_if_rejected(FEATURE, &1, now));
        rota.passed(FEATURE, Outcome::Shown, now);
        rota.noticed(FEATURE, 1, now);
        assert_eq!(rota.next(), None);
    }
}

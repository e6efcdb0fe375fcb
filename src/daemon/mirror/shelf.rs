//! What the mirror keeps in the store, and what it takes from the deciding loop.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::api::{Ask, FeatureSummary};
use crate::config::Home;
use crate::daemon::core::{Core, Handle};
use crate::lifecycle::{Feature, FeatureId, LinearIssue, Origin, Refusal, Tracked};
use crate::process::Environment;
use crate::tracker::linear::{Keeper, Record};

/// The mark that lists the mirrored features, so that start-up need not fold every log to find them.
const ROLL: &str = "mirrors";

#[derive(Serialize, Deserialize)]
struct Enrolment {
    issue: String,
    /// The version at which the feature was last found dormant, with all of it shown.
    settled_at: Option<u64>,
}

pub struct Subject {
    pub feature: Feature,
    pub summary: FeatureSummary,
    pub issue: LinearIssue,
    pub asks: Vec<Ask>,
    pub home: Home,
    pub env: Environment,
}

pub struct Shelf {
    pub handle: Handle,
    pub feature: FeatureId,
}

impl Core {
    /// Comes before the feature's first commit, so that no crash leaves a feature that is not on the roll.
    pub fn enrol_mirror(&self, origin: &Origin) -> Result<(), Refusal> {
        let mut roll = self.mirror_roll()?;
        // A creation that failed may have left its entry under this id.
        let was_stale = roll.remove(&origin.id).is_some();
        match &origin.tracked {
            Some(Tracked::Linear(issue)) => {
                let in_flight =
                    |id: &FeatureId| self.ledger.summaries.get(id).is_some_and(|it| !it.is_over());
                if let Some((other, _)) =
                    roll.iter().find(|(id, it)| it.issue == issue.found.id && in_flight(id))
                {
                    return Err(Refusal::new(format!("Feature {other} has {} already.", issue.key))
                        .hint(format!("Add to it with `cogway task add {other}`, or cancel it first.")));
                }
                roll.insert(origin.id, Enrolment { issue: issue.found.id.clone(), settled_at: None });
            }
            _ if was_stale => {}
            _ => return Ok(()),
        }
        Ok(self.ledger.store.set_mark(ROLL, &roll)?)
    }

    /// The features that Linear may not show as they are, finished ones too.
    pub(super) fn mirrors_behind(&self) -> Result<Vec<FeatureId>, Refusal> {
        let is_behind = |id: &FeatureId, enrolment: &Enrolment| {
            self.ledger.summaries.get(id).is_some_and(|summary| Some(summary.version) != enrolment.settled_at)
        };
        Ok(self.mirror_roll()?.into_iter().filter(|(id, it)| is_behind(id, it)).map(|(id, _)| id).collect())
    }

    /// Those of them that are over, and were started from the issue `key`.
    pub(super) fn ended_but_unmirrored(&self, key: &str) -> Result<Vec<FeatureId>, Refusal> {
        let mut ended = Vec::new();
        for id in self.mirrors_behind()? {
            let feature = self.ledger.feature(id)?.feature;
            let has_it = matches!(&feature.origin.tracked, Some(Tracked::Linear(it)) if it.key.eq_ignore_ascii_case(key));
            ended.extend((has_it && feature.is_over()).then_some(id));
        }
        Ok(ended)
    }

    /// `None` for a feature that is not mirrored.
    pub(super) fn mirror_subject(&self, id: FeatureId) -> Result<Option<Subject>, Refusal> {
        let is_enrolled = self.mirror_roll()?.contains_key(&id);
        let Some(summary) = self.ledger.summaries.get(&id).filter(|_| is_enrolled).cloned() else {
            return Ok(None);
        };
        let feature = self.ledger.feature(id)?.feature;
        let Some(Tracked::Linear(issue)) = feature.origin.tracked.clone() else { return Ok(None) };
        let items = self.board.shared.inbox.iter().filter(|item| item.feature == Some(id));
        let asks = items.map(|item| item.ask.clone()).collect();
        Ok(Some(Subject { feature, summary, issue, asks, home: self.home.clone(), env: self.env.clone() }))
    }

    fn mirror_roll(&self) -> Result<BTreeMap<FeatureId, Enrolment>> {
        Ok(self.ledger.store.mark(ROLL)?.unwrap_or_default())
    }
}

impl Shelf {
    pub async fn record(&self, issue: &LinearIssue) -> Result<Record> {
        let name = self.name();
        let record = self.handle.ask(move |core| Ok(core.ledger.store.mark(&name)?)).await?;
        Ok(record.unwrap_or_else(|| Record::new(issue)))
    }

    pub async fn settle(&self, version: u64) -> Result<()> {
        let id = self.feature;
        let settle = move |core: &mut Core| {
            let mut roll = core.mirror_roll()?;
            roll.entry(id).and_modify(|enrolment| enrolment.settled_at = Some(version));
            Ok(core.ledger.store.set_mark(ROLL, &roll)?)
        };
        Ok(self.handle.ask(settle).await?)
    }

    fn name(&self) -> String {
        format!("mirror/{}", self.feature)
    }
}

impl Keeper for Shelf {
    async fn keep(&self, record: &Record) -> Result<()> {
        let (name, record) = (self.name(), serde_json::value::to_raw_value(record)?);
        Ok(self.handle.ask(move |core| Ok(core.ledger.store.set_mark(&name, &record)?)).await?)
    }
}

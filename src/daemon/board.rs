//! What subscribers have been shown, and telling them what has changed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use tokio::sync::broadcast;

use super::core::Core;
use super::views;
use crate::agent;
use crate::api::{FeatureSummary, ItemView, Overview, Shared, Update};
use crate::lifecycle::{FeatureId, JobId, Refusal, Status};
use crate::store::Scope;

/// A subscriber that falls this far behind is sent everything again.
const BACKLOG: usize = 1024;
pub const LAST_WATCHED: &str = "last_watched";

pub struct Board {
    updates: broadcast::Sender<Update>,
    /// Of live features only. Nothing but its log has a say in a dormant one's summary.
    shown: BTreeMap<FeatureId, FeatureSummary>,
    /// Each feature's items, and the version of the feature that they were made from.
    items: BTreeMap<FeatureId, (u64, Vec<ItemView>)>,
    pub shared: Shared,
}

impl Default for Board {
    fn default() -> Self {
        let updates = broadcast::Sender::new(BACKLOG);
        Self { updates, shown: BTreeMap::new(), items: BTreeMap::new(), shared: Shared::default() }
    }
}

impl Board {
    pub fn subscribe(&self) -> broadcast::Receiver<Update> {
        self.updates.subscribe()
    }

    pub fn transcript_grew(&self, job: JobId) {
        self.send(Update::Transcript(job));
    }

    fn send(&self, update: Update) {
        // It fails only when there is no subscriber.
        drop(self.updates.send(update));
    }
}

impl Core {
    pub fn overview(&self) -> Result<Overview, Refusal> {
        Ok(self.overview_with(usize::MAX)?.0)
    }

    /// An overview with only the latest of the features whose end is no news. Gives the others too, oldest first.
    pub fn overview_with(&self, latest: usize) -> Result<(Overview, Vec<FeatureId>), Refusal> {
        let last_watched = self.ledger.store.mark(LAST_WATCHED)?;
        let is_old = |it: &&FeatureSummary| it.is_over() && last_watched.is_none_or(|at| it.updated_at <= at);
        let (mut over, going): (Vec<_>, Vec<_>) = self.ledger.summaries.values().partition(is_old);
        over.sort_by_key(|summary| (summary.updated_at, Reverse(summary.id)));
        let recent = over.split_off(over.len().saturating_sub(latest));
        let shown: BTreeSet<_> = going.iter().chain(&recent).map(|summary| summary.id).collect();
        let overview = Overview {
            features: self.summaries(shown),
            shared: Shared { quiet: self.is_quiet(), ..self.board.shared.clone() },
            last_watched,
        };
        Ok((overview, over.iter().map(|summary| summary.id).collect()))
    }

    pub fn summaries(&self, features: impl IntoIterator<Item = FeatureId>) -> Vec<FeatureSummary> {
        features.into_iter().filter_map(|id| self.summary(id)).collect()
    }

    /// The feature's own summary, with what only the scheduler and the runners know.
    pub fn summary(&self, id: FeatureId) -> Option<FeatureSummary> {
        let mut summary = self.ledger.summaries.get(&id)?.clone();
        summary.clashes = self.clashes.get(&id).filter(|_| !summary.is_over()).cloned().unwrap_or_default();
        let Some(activity) = &mut summary.activity else { return Some(summary) };
        activity.detail = self.runs.get(&activity.job).and_then(|run| run.activity.clone());
        if let (Status::Running, Some((status, wait))) =
            (summary.status, self.schedule.waits.get(&activity.job))
        {
            (summary.status, summary.wait, summary.activity) = (*status, Some(wait.clone()), None);
        }
        Some(summary)
    }

    /// Items go out before their features, so that nobody sees "needs you" with nothing to answer.
    pub fn show_changes(&mut self, stirred: bool) {
        let touched = std::mem::take(&mut self.touched);
        let items_changed = touched.iter().fold(false, |changed, &id| self.refresh_items(id) | changed);
        if stirred || items_changed || self.trouble.is_some() {
            let shared = self.shared();
            if shared != self.board.shared {
                self.board.shared = shared.clone();
                self.board.send(Update::Shared(shared));
            }
        }
        for summary in self.summaries(touched) {
            let before = match self.ledger.live_one(summary.id) {
                Some(_) => self.board.shown.insert(summary.id, summary.clone()),
                None => self.board.shown.remove(&summary.id),
            };
            if before.as_ref() != Some(&summary) {
                self.board.send(Update::Feature(Box::new(summary)));
            }
        }
    }

    /// Says whether the feature's items may have changed.
    fn refresh_items(&mut self, id: FeatureId) -> bool {
        let version = self.ledger.summaries.get(&id).map_or(0, |summary| summary.version);
        let Some(feature) = self.ledger.live_one(id).filter(|feature| !feature.inbox.is_empty()) else {
            return self.board.items.remove(&id).is_some();
        };
        if self.board.items.get(&id).is_some_and(|(made_from, _)| *made_from == version) {
            return false;
        }
        let items = feature.inbox.iter().filter_map(|item| {
            Some(views::item(
                self.item_id(Scope::Feature(id), item.number)?,
                item,
                &feature.in_lane(item.lane),
                || self.ledger.forecast(id),
            ))
        });
        let items = items.collect();
        self.board.items.insert(id, (version, items));
        true
    }

    fn shared(&self) -> Shared {
        let commons = &self.ledger.commons;
        let halts = commons
            .inbox
            .iter()
            .filter_map(|item| Some(views::halt(self.item_id(Scope::Home, item.number)?, item)));
        let mut inbox: Vec<_> =
            self.board.items.values().flat_map(|(_, items)| items).cloned().chain(halts).collect();
        inbox.sort_by_key(|item| item.id);
        let troubles = self.trouble.iter().map(|(trouble, _)| trouble).chain(&self.preferences.mistake);
        let settings = self.ledger.live().map(|feature| &feature.settings);
        let mut agents = settings.flat_map(|settings| settings.agents());
        let conditions = self.conditions(Timestamp::now());
        Shared {
            inbox,
            spent_today_usd: commons.spent_on(conditions.today),
            daily_budget_usd: conditions.daily_budget(None),
            troubles: troubles
                .chain(self.ledger.unreadable.values())
                .chain(self.unreachable.values())
                .chain(self.unmirrored.values())
                .cloned()
                .collect(),
            quotas: commons
                .quotas
                .iter()
                .filter(|(_, quota)| quota.resets_at.is_none_or(|at| at > Timestamp::now()))
                .map(|(agent, quota)| (agent.clone(), *quota))
                .collect(),
            billing: agents
                .find_map(|agent| (agent::traits(agent.kind).billing)(&self.preferences.job_environment)),
            quiet: self.is_quiet(),
        }
    }

    pub fn is_quiet(&self) -> bool {
        let time = Timestamp::now().to_zoned_datetime(TimeZone::system()).time();
        self.preferences.notify.as_ref().is_some_and(|notify| notify.is_quiet_at(time))
    }

    fn item_id(
        &self,
        scope: Scope,
        number: crate::lifecycle::ItemNumber,
    ) -> Option<crate::lifecycle::ItemId> {
        let id = self.ledger.store.item_id(scope, number);
        id.inspect_err(|error| tracing::warn!(%scope, "An inbox item has no id: {error:#}")).ok()
    }
}

//! The machines' state in memory, which changes only once the store has the events.

use std::cell::RefCell;
use std::collections::BTreeMap;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::stats::{self, Entry, Tally};
use super::views::Timeline;
use super::{memory, views};
use crate::api::{FeatureSummary, Forecast};
use crate::lifecycle::commons::{self, Commons};
use crate::lifecycle::{self, Event, Feature, FeatureId, Input, JobId, Refusal};
use crate::store::{FeatureRow, Scope, Store};

pub struct Ledger {
    pub store: Store,
    pub commons: Commons,
    /// The features that are not dormant. The others are folded when they are asked for.
    live: BTreeMap<FeatureId, Versioned>,
    /// The last of those others, since looking at one takes many requests.
    recalled: RefCell<Option<Versioned>>,
    /// Every readable feature, as it last saw itself.
    pub summaries: BTreeMap<FeatureId, FeatureSummary>,
    /// Each feature that is stacked, and the one below it.
    pub stacked: BTreeMap<FeatureId, FeatureId>,
    /// Features whose logs cannot be folded, and why.
    pub unreadable: BTreeMap<FeatureId, String>,
}

#[derive(Clone)]
pub struct Versioned {
    pub feature: Feature,
    /// The length of its log.
    pub version: u64,
    pub timeline: Timeline,
    tally: Tally,
}

/// Decisions on one feature and on the commons, which are committed together or not at all.
pub struct Change {
    pub now: Timestamp,
    subject: Option<Versioned>,
    events: Vec<Event>,
    /// What `stats` keeps of those events.
    entries: Vec<Entry>,
    commons: Commons,
    commons_events: Vec<Event<commons::Fact>>,
    /// How far this change has read a job's reports.
    pub cursor: Option<(JobId, u64)>,
}

impl Ledger {
    pub fn open(store: Store) -> Result<Self> {
        let mut commons = Commons::default();
        store
            .events(Scope::Home)
            .context("The home's log is damaged")?
            .iter()
            .for_each(|event| commons.apply(event));
        let rows = store.features()?;
        let mut ledger = Self {
            store,
            commons,
            live: BTreeMap::new(),
            recalled: RefCell::default(),
            summaries: BTreeMap::new(),
            stacked: BTreeMap::new(),
            unreadable: BTreeMap::new(),
        };
        let mut outdated = vec![];
        for FeatureRow { id, dormant, summary } in rows {
            // A cached summary that another version wrote is simply made again.
            match serde_json::from_str(&summary) {
                Ok(summary) if dormant => ledger.keep_summary(summary),
                _ => match ledger.fold(id) {
                    Ok(folded) => {
                        outdated.extend((dormant && folded.feature.is_dormant()).then_some(id));
                        ledger.keep(folded);
                    }
                    Err(error) => drop(ledger.unreadable.insert(id, format!("{error:#}"))),
                },
            }
        }
        if let Err(error) = ledger.save_summaries(&outdated).and_then(|()| ledger.forecast_for_open_gates()) {
            tracing::warn!("Cannot bring the summaries and forecasts up to date: {error:#}");
        }
        Ok(ledger)
    }

    pub fn live(&self) -> impl Iterator<Item = &Feature> {
        self.live.values().map(|live| &live.feature)
    }

    pub fn live_one(&self, id: FeatureId) -> Option<&Feature> {
        self.live.get(&id).map(|live| &live.feature)
    }

    /// What the feature's plan gate shows, while that is open.
    pub fn forecast(&self, id: FeatureId) -> Option<Forecast> {
        let Versioned { feature, tally, .. } = self.live.get(&id)?;
        stats::shown_forecast(&self.store, feature, tally)
    }

    pub fn feature(&self, id: FeatureId) -> Result<Versioned, Refusal> {
        match self.live.get(&id) {
            Some(live) => Ok(live.clone()),
            None if self.summaries.contains_key(&id) || self.unreadable.contains_key(&id) => {
                Ok(self.recall(id)?)
            }
            None => {
                Err(Refusal::new(format!("There is no feature {id}."))
                    .hint("Run `cogway list` to see them all."))
            }
        }
    }

    pub fn change(&self, feature: Option<FeatureId>) -> Result<Change, Refusal> {
        Ok(Change {
            now: Timestamp::now(),
            subject: feature.map(|id| self.feature(id)).transpose()?,
            events: vec![],
            entries: vec![],
            commons: self.commons.clone(),
            commons_events: vec![],
            cursor: None,
        })
    }

    pub fn commit(&mut self, change: Change) -> Result<()> {
        let forecast = change.subject.as_ref().and_then(|Versioned { feature, tally, .. }| {
            stats::due_forecast(&self.store, feature, tally, &change.events)
        });
        let transaction = self.store.begin()?;
        transaction.append(Scope::Home, &change.commons_events)?;
        change.commons.inbox.iter().try_for_each(|item| transaction.name_item(Scope::Home, item.number))?;
        if let Some(subject @ Versioned { feature, .. }) = &change.subject {
            let (id, scope) = (feature.id(), Scope::Feature(feature.id()));
            transaction.append(scope, &change.events)?;
            memory::keep_lessons(&transaction, feature, &change.events)?;
            change.entries.iter().try_for_each(|entry| entry.write(&transaction))?;
            forecast
                .iter()
                .try_for_each(|(plan, forecast)| transaction.save_forecast(id, *plan, forecast))?;
            feature.inbox.iter().try_for_each(|item| transaction.name_item(scope, item.number))?;
            let summary = serde_json::to_string(&views::summary(subject))?;
            transaction.save_feature(&FeatureRow { id, dormant: feature.is_dormant(), summary })?;
            if let Some((job, position)) = change.cursor {
                transaction.set_cursor(job, feature.jobs.is_open(job).then_some(position))?;
            }
        }
        transaction.commit()?;

        self.commons = change.commons;
        change.subject.into_iter().for_each(|subject| self.keep(subject));
        Ok(())
    }

    /// Without this, every start would fold these dormant features again.
    fn save_summaries(&mut self, outdated: &[FeatureId]) -> Result<()> {
        if outdated.is_empty() {
            return Ok(());
        }
        let transaction = self.store.begin()?;
        for summary in outdated.iter().filter_map(|id| self.summaries.get(id)) {
            let (id, summary) = (summary.id, serde_json::to_string(summary)?);
            transaction.save_feature(&FeatureRow { id, dormant: true, summary })?;
        }
        transaction.commit()
    }

    /// A gate that was opened by a version without forecasts gets one now.
    fn forecast_for_open_gates(&mut self) -> Result<()> {
        stats::record_the_latest(&mut self.store)?;
        for (&id, Versioned { feature, tally, .. }) in &self.live {
            if let Some((plan, forecast)) = stats::due_forecast(&self.store, feature, tally, &[]) {
                let transaction = self.store.begin()?;
                transaction.save_forecast(id, plan, &forecast)?;
                transaction.commit()?;
            }
        }
        Ok(())
    }

    fn recall(&self, id: FeatureId) -> Result<Versioned> {
        let kept = self.recalled.take().filter(|kept| kept.feature.id() == id);
        let found = kept.map_or_else(|| self.fold(id), Ok)?;
        self.recalled.replace(Some(found.clone()));
        Ok(found)
    }

    fn fold(&self, id: FeatureId) -> Result<Versioned> {
        const NO_BEGINNING: &str = "its first event is missing";
        let mut subject = None;
        let read = self.store.each_event(Scope::Feature(id), |event| {
            if subject.is_none() {
                subject = Versioned::about_to_be(&event);
            }
            subject.as_mut().context(NO_BEGINNING)?.apply(&event);
            Ok(())
        });
        let folded = read.and_then(|()| subject.context(NO_BEGINNING));
        folded.with_context(|| format!("The log of feature {id} is damaged"))
    }

    fn keep_summary(&mut self, summary: FeatureSummary) {
        match summary.stacked_on.filter(|_| !summary.is_over()) {
            Some(below) => self.stacked.insert(summary.id, below),
            None => self.stacked.remove(&summary.id),
        };
        self.summaries.insert(summary.id, summary);
    }

    fn keep(&mut self, subject: Versioned) {
        let id = subject.feature.id();
        self.keep_summary(views::summary(&subject));
        self.recalled.get_mut().take_if(|outdated| outdated.feature.id() == id);
        if subject.feature.is_dormant() {
            self.live.remove(&id);
        } else {
            self.live.insert(id, subject);
        }
    }
}

impl Versioned {
    /// `None` unless `first` creates a feature. It is still to be applied.
    fn about_to_be(first: &Event) -> Option<Self> {
        let (feature, timeline) = (Feature::fold([first])?, Timeline::starting(first.at));
        Some(Self { feature, version: 0, timeline, tally: Tally::default() })
    }

    fn apply(&mut self, event: &Event) -> Vec<Entry> {
        let entries = self.tally.observe(&self.feature, event);
        self.timeline.follow(&mut self.feature, event);
        self.version += 1;
        entries
    }
}

impl Change {
    pub fn feature(&self) -> Option<&Feature> {
        self.subject.as_ref().map(|subject| &subject.feature)
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty() && self.commons_events.is_empty() && self.cursor.is_none()
    }

    /// Makes the change one of a new feature, from its first events.
    pub fn create(&mut self, events: Vec<Event>) {
        self.subject = events.first().and_then(Versioned::about_to_be);
        self.apply(events);
    }

    pub fn decide(&mut self, input: Input) -> Result<(), Refusal> {
        let Some(feature) = self.feature() else { return Ok(()) };
        self.apply(lifecycle::decide(feature, input, self.now)?);
        Ok(())
    }

    fn apply(&mut self, events: Vec<Event>) {
        let Some(subject) = &mut self.subject else { return };
        self.entries.extend(events.iter().flat_map(|event| subject.apply(event)));
        self.events.extend(events);
    }

    pub fn decide_commons(&mut self, input: commons::Input) -> Result<(), Refusal> {
        for event in commons::decide(&self.commons, input, self.now)? {
            self.commons.apply(&event);
            self.commons_events.push(event);
        }
        Ok(())
    }
}

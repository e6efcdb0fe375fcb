//! What has been fetched for the screen.
//!
//! Views only say what they want. One request for each thing is out at a time, and a reply to
//! something that is no longer wanted is dropped. A diff or a history comes as a glance first, and then whole.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::patch::{Patch, Rest};
use crate::api::{Extent, FeatureView, History, Page, Survey, Window};
use crate::lifecycle::{FeatureId, ItemId, JobId, Refusal, TaskId};

#[derive(Default)]
pub struct Cache {
    slots: BTreeMap<Query, Slot>,
    tickets: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Query {
    /// Of a large feature, only a part.
    Feature(FeatureId),
    WholeFeature(FeatureId),
    Document(FeatureId, String),
    /// A gate names its item, so that it is never shown a diff from before it opened.
    Diff {
        feature: FeatureId,
        task: Option<TaskId>,
        gate: Option<ItemId>,
    },
    History(FeatureId),
    Transcript(JobId),
    Prompt(JobId),
    Survey(PathBuf),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fetch {
    pub query: Query,
    /// Which part, of a transcript.
    pub window: Window,
    /// How much, of a diff or a history.
    pub extent: Extent,
    ticket: u64,
}

pub enum Data {
    Feature(Box<FeatureView>),
    Text(String),
    Diff(Patch),
    History(History),
    Transcript(Page),
    Survey(Box<Survey>),
}

#[derive(Default)]
struct Slot {
    data: Option<Result<Data, Refusal>>,
    /// The feature's version when this was last asked for, or `None` if it is known to be outdated.
    asked_at: Option<u64>,
    awaited: Option<u64>,
    wants_earlier: bool,
}

/// What a view has to draw with.
pub enum Loading<T> {
    Waiting,
    Failed(Refusal),
    Ready(T),
}

macro_rules! accessors {
    ($($method:ident: $variant:ident -> $type:ty;)*) => {$(
        pub fn $method(&self, query: &Query) -> Loading<&$type> {
            match self.slots.get(query).and_then(|slot| slot.data.as_ref()) {
                Some(Ok(Data::$variant(data))) => Loading::Ready(data),
                Some(Err(refusal)) => Loading::Failed(refusal.clone()),
                _ => Loading::Waiting,
            }
        }
    )*};
}

impl Cache {
    accessors! {
        feature: Feature -> FeatureView;
        text: Text -> String;
        patch: Diff -> Patch;
        history: History -> History;
        transcript: Transcript -> Page;
        survey: Survey -> Survey;
    }

    pub fn most_of_feature(&self, id: FeatureId) -> Loading<&FeatureView> {
        match self.feature(&Query::WholeFeature(id)) {
            Loading::Waiting => self.feature(&Query::Feature(id)),
            whole => whole,
        }
    }

    /// Forgets all but `wanted`, and gives the requests that bring those up to `version`.
    pub fn want(&mut self, wanted: Vec<Query>, version: u64) -> Vec<Fetch> {
        self.slots.retain(|query, _| wanted.contains(query));
        let mut fetches = Vec::new();
        for query in wanted {
            let version = if matches!(query, Query::Survey(_) | Query::Prompt(_)) { 0 } else { version };
            let slot = self.slots.entry(query.clone()).or_default();
            let outdated = slot.asked_at != Some(version);
            let window = match &slot.data {
                _ if slot.awaited.is_some() => continue,
                Some(Ok(Data::Transcript(page))) if slot.wants_earlier && page.start > 0 => {
                    Window::Before(page.start)
                }
                Some(Ok(Data::Transcript(page))) if outdated => Window::From(page.end),
                _ if outdated => Window::Last,
                _ => continue,
            };
            if !matches!(window, Window::Before(_)) {
                slot.asked_at = Some(version);
            }
            self.tickets += 1;
            (slot.awaited, slot.wants_earlier) = (Some(self.tickets), false);
            // Nobody is to approve a change of which they have only a part.
            let is_at_gate = matches!(query, Query::Diff { gate: Some(_), .. });
            let extent = if slot.data.is_some() || is_at_gate { Extent::Whole } else { Extent::Glance };
            fetches.push(Fetch { query, window, extent, ticket: self.tickets });
        }
        fetches
    }

    /// Takes a reply, and says how many entries it put before those of a transcript.
    pub fn arrive(&mut self, fetch: &Fetch, reply: Result<Data, Refusal>) -> usize {
        let awaited = |slot: &&mut Slot| slot.awaited == Some(fetch.ticket);
        let Some(slot) = self.slots.get_mut(&fetch.query).filter(awaited) else { return 0 };
        slot.awaited = None;
        match (&mut slot.data, reply, fetch.window) {
            (Some(Ok(Data::Transcript(have))), Ok(Data::Transcript(page)), Window::Before(_)) => {
                let added = page.entries.len();
                have.entries.splice(0..0, page.entries);
                have.start = page.start;
                return added;
            }
            (Some(Ok(Data::Transcript(have))), Ok(Data::Transcript(page)), Window::From(_)) => {
                if page.more && page.end > have.end {
                    slot.asked_at = None;
                }
                have.entries.extend(page.entries);
                have.end = page.end;
            }
            (data, reply, _) => {
                slot.asked_at.take_if(|_| reply.as_ref().is_ok_and(Data::is_to_be_continued));
                *data = Some(reply);
            }
        }
        0
    }

    pub fn want_earlier(&mut self, job: JobId) {
        if let Some(slot) = self.slots.get_mut(&Query::Transcript(job)) {
            slot.wants_earlier = true;
        }
    }

    pub fn outdate(&mut self, query: &Query) {
        if let Some(slot) = self.slots.get_mut(query) {
            slot.asked_at = None;
        }
    }

    pub fn outdate_failures(&mut self) {
        self.slots
            .values_mut()
            .filter(|slot| matches!(slot.data, Some(Err(_))))
            .for_each(|slot| slot.asked_at = None);
    }

    pub fn outdate_all(&mut self) {
        self.slots.values_mut().for_each(|slot| slot.asked_at = None);
    }
}

impl Data {
    fn is_to_be_continued(&self) -> bool {
        matches!(
            self,
            Self::Diff(Patch { rest: Rest::Coming, .. }) | Self::History(History { partial: true, .. })
        )
    }
}

impl<T> Loading<T> {
    pub fn ready(self) -> Option<T> {
        match self {
            Self::Ready(data) => Some(data),
            Self::Waiting | Self::Failed(_) => None,
        }
    }
}

//! Every feature and open item, in the order in which they deserve a person's attention.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::fuzzy::fuzzy;
use crate::api::{FeatureSummary, ItemView, Shared};
use crate::lifecycle::{FeatureId, ItemId, Phase, Status};

#[derive(Default)]
pub struct Board {
    pub features: BTreeMap<FeatureId, FeatureSummary>,
    pub shared: Shared,
    pub filter: String,
    /// What passes the filter, in order. [`Board::arrange`] makes this and the fields below.
    pub rows: Vec<(Group, Subject)>,
    pub counts: BTreeMap<Group, usize>,
    pub spans_repositories: bool,
}

/// What a row stands for. The selection is one of these and never a position, so that it stays on
/// its feature when the list reorders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Feature(FeatureId),
    /// An item that belongs to no feature.
    Item(ItemId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Group {
    #[strum(to_string = "NEEDS YOU")]
    NeedsYou,
    #[strum(to_string = "RUNNING")]
    Running,
    #[strum(to_string = "QUEUED OR HELD")]
    Waiting,
    #[strum(to_string = "PUBLISHED")]
    Published,
    #[strum(to_string = "DONE")]
    Done,
}

impl Board {
    pub fn arrange(&mut self) {
        let mut rows = Vec::new();
        let mut asking = BTreeSet::new();
        for subject in self.shared.inbox.iter().map(Subject::of) {
            if asking.insert(subject) {
                rows.push((Group::NeedsYou, subject));
            }
        }
        let others = self.features.values().filter(|one| !asking.contains(&Subject::Feature(one.id)));
        let mut others: Vec<_> = others.map(|feature| (Group::of(feature), feature)).collect();
        // Work in flight keeps its place, and of finished work the latest comes first.
        others.sort_by_key(|&(group, one)| {
            (group, Reverse((group > Group::Waiting).then_some(one.updated_at)))
        });
        rows.extend(others.into_iter().map(|(group, feature)| (group, Subject::Feature(feature.id))));

        self.counts.clear();
        rows.iter().for_each(|(group, _)| *self.counts.entry(*group).or_default() += 1);
        if !self.filter.trim().is_empty() {
            let names: Vec<_> = rows.iter().map(|(_, subject)| self.searchable(*subject)).collect();
            let found: BTreeSet<_> = fuzzy(&self.filter, &names).into_iter().collect();
            rows = found.into_iter().map(|index| rows[index]).collect();
        }
        self.rows = rows;
        let mut repositories = self.features.values().map(|feature| feature.repo.as_os_str());
        self.spans_repositories =
            repositories.next().is_some_and(|first| repositories.any(|one| one != first));
    }

    pub fn feature(&self, subject: Subject) -> Option<&FeatureSummary> {
        match subject {
            Subject::Feature(id) => self.features.get(&id),
            Subject::Item(_) => None,
        }
    }

    pub fn item(&self, id: ItemId) -> Option<&ItemView> {
        self.shared.inbox.iter().find(|item| item.id == id)
    }

    /// Oldest first.
    pub fn items_of(&self, subject: Subject) -> impl Iterator<Item = &ItemView> {
        self.shared.inbox.iter().filter(move |item| Subject::of(item) == subject)
    }

    pub fn position(&self, subject: Subject) -> Option<usize> {
        self.rows.iter().position(|(_, one)| *one == subject)
    }

    pub fn first(&self) -> Option<Subject> {
        self.rows.first().map(|(_, subject)| *subject)
    }

    fn searchable(&self, subject: Subject) -> String {
        match self.feature(subject) {
            Some(feature) => format!("{} {} {}", feature.id, feature.title, repository_name(feature)),
            None => self.items_of(subject).map(|item| item.title.as_str()).collect(),
        }
    }
}

impl Subject {
    pub fn of(item: &ItemView) -> Self {
        item.feature.map_or(Self::Item(item.id), Self::Feature)
    }
}

impl Group {
    /// The group of a feature that has no open item.
    pub fn of(feature: &FeatureSummary) -> Self {
        match (feature.status, feature.phase) {
            (Status::Cancelled, _) | (_, Phase::Done) => Self::Done,
            (Status::Running | Status::NeedsYou, _) => Self::Running,
            (Status::Idle, Phase::Published) => Self::Published,
            (Status::Queued | Status::Held | Status::Paused | Status::Idle, _) => Self::Waiting,
        }
    }
}

pub fn repository_name(feature: &FeatureSummary) -> String {
    feature.repo.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

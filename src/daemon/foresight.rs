//! Early warning of conflicts: with a base that has moved, and between features in flight.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::Mutex;
use tokio::sync::broadcast::error::RecvError;
use tokio::time::{MissedTickBehavior, interval};

use super::core::Handle;
use crate::api::{Clash, FeatureSummary, Update};
use crate::git::Repository;
use crate::lifecycle::{FeatureId, Oid, Refusal};
use crate::process::Environment;

/// Pairs grow with the square, so only so many of a repository's latest features are compared.
const MOST_COMPARED: usize = 40;
const BETWEEN_ROUNDS: Duration = Duration::from_mins(1);

#[derive(Clone)]
pub struct Foresight {
    handle: Handle,
    memory: Arc<Mutex<Memory>>,
}

/// Commits never change, so what was found of them holds for as long as they are of interest.
#[derive(Default)]
struct Memory {
    repositories: BTreeMap<PathBuf, Repository>,
    changed: BTreeMap<(Oid, Oid), Arc<BTreeSet<String>>>,
    conflicts: BTreeMap<(Oid, Oid), Vec<String>>,
}

impl Foresight {
    pub fn new(handle: Handle) -> Self {
        Self { handle, memory: Arc::default() }
    }

    /// Looks again whenever a feature gains a commit or ends, and now and then for what the user has moved.
    pub async fn look_for_ever(self) -> Result<(), Refusal> {
        let (overview, mut updates) =
            self.handle.ask(|core| Ok((core.overview_with(0)?.0, core.board.subscribe()))).await?;
        let in_flight = overview.features.into_iter().filter(is_in_flight);
        let mut heads: BTreeMap<_, _> = in_flight.map(|feature| (feature.id, feature.head)).collect();
        let mut rounds = interval(BETWEEN_ROUNDS);
        rounds.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let update = tokio::select! {
                update = updates.recv() => update,
                _ = rounds.tick(), if !heads.is_empty() => {
                    self.look().await?;
                    continue;
                }
            };
            let moved = match update {
                Ok(Update::Feature(feature)) if is_in_flight(&feature) => {
                    heads.insert(feature.id, feature.head.clone()) != Some(feature.head)
                }
                Ok(Update::Feature(feature)) => heads.remove(&feature.id).is_some() || feature.is_over(),
                Ok(_) => false,
                Err(RecvError::Lagged(_)) => true,
                Err(RecvError::Closed) => return Ok(()),
            };
            if moved {
                self.look().await?;
            }
        }
    }

    pub async fn look(&self) -> Result<(), Refusal> {
        let mut memory = self.memory.lock().await;
        let (mut features, env) = (self.handle)
            .ask(|core| {
                let in_flight = core.ledger.summaries.values().filter(|feature| is_in_flight(feature));
                Ok((in_flight.cloned().collect::<Vec<_>>(), core.env.clone()))
            })
            .await?;
        features.sort_by(|one, other| (&one.repo, other.id).cmp(&(&other.repo, one.id)));
        let (known, mut clashes) = (std::mem::take(&mut *memory), BTreeMap::new());
        for neighbours in features.chunk_by(|one, other| one.repo == other.repo) {
            let latest = &neighbours[..neighbours.len().min(MOST_COMPARED)];
            if let Err(error) = memory.compare(&known, latest, &env, &mut clashes).await {
                tracing::debug!("Cannot look for conflicts: {error:#}");
            }
        }
        self.handle
            .ask(move |core| {
                let before = std::mem::replace(&mut core.clashes, clashes);
                let differs = |id: &&FeatureId| before.get(id) != core.clashes.get(id);
                core.touched.extend(before.keys().chain(core.clashes.keys()).filter(differs).copied());
                Ok(())
            })
            .await
    }
}

impl Memory {
    async fn compare(
        &mut self,
        known: &Self,
        features: &[FeatureSummary],
        env: &Environment,
        clashes: &mut BTreeMap<FeatureId, Vec<Clash>>,
    ) -> Result<()> {
        let Some(checkout) = features.first().map(|feature| &feature.repo) else { return Ok(()) };
        let repository = match known.repositories.get(checkout).cloned() {
            Some(repository) => repository,
            None => Repository::discover(checkout, env).await?,
        };
        self.repositories.insert(checkout.clone(), repository.clone());
        let mut note = |id, with, paths: Vec<String>| {
            if !paths.is_empty() {
                clashes.entry(id).or_default().push(Clash { with, paths });
            }
        };
        for (index, feature) in features.iter().enumerate() {
            note(feature.id, None, self.against_base(known, &repository, feature).await?);
            for other in features[..index].iter().filter(|other| other.base_branch == feature.base_branch) {
                let ours = self.changed(known, &repository, feature).await?;
                if !self.changed(known, &repository, other).await?.is_disjoint(&ours) {
                    let paths = self.conflicts(known, &repository, &feature.head, &other.head).await?;
                    note(feature.id, Some(other.id), paths.clone());
                    note(other.id, Some(feature.id), paths);
                }
            }
        }
        Ok(())
    }

    /// The base branch as it was last fetched, and then as the user has it.
    async fn against_base(
        &mut self,
        known: &Self,
        repository: &Repository,
        feature: &FeatureSummary,
    ) -> Result<Vec<String>> {
        let Some(branch) = &feature.base_branch else { return Ok(vec![]) };
        for remote in feature.remote.as_deref().map(Some).into_iter().chain([None]) {
            if let Some(tip) =
                repository.tip_of(remote, branch).await?.filter(|tip| tip.commit != feature.base)
            {
                let paths = self.conflicts(known, repository, &feature.head, &tip.commit).await?;
                if !paths.is_empty() {
                    return Ok(paths);
                }
            }
        }
        Ok(vec![])
    }

    async fn changed(
        &mut self,
        known: &Self,
        repository: &Repository,
        feature: &FeatureSummary,
    ) -> Result<Arc<BTreeSet<String>>> {
        let key = (feature.base.clone(), feature.head.clone());
        let paths = match self.changed.get(&key).or(known.changed.get(&key)) {
            Some(paths) => paths.clone(),
            None => Arc::new(repository.changed(&key.0, &key.1).await?.into_iter().collect()),
        };
        self.changed.insert(key, paths.clone());
        Ok(paths)
    }

    async fn conflicts(
        &mut self,
        known: &Self,
        repository: &Repository,
        ours: &Oid,
        theirs: &Oid,
    ) -> Result<Vec<String>> {
        let key = (ours.clone(), theirs.clone());
        let paths = match self.conflicts.get(&key).or(known.conflicts.get(&key)) {
            Some(paths) => paths.clone(),
            None => repository.would_conflict(ours, theirs).await?,
        };
        self.conflicts.insert(key, paths.clone());
        Ok(paths)
    }
}

fn is_in_flight(feature: &FeatureSummary) -> bool {
    !feature.is_over() && feature.head != feature.base
}

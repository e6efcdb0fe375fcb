//! Requests that only read.

use super::core::Core;
use super::{specs, views};
use crate::agent;
use crate::api::{Extent, FeatureSummary, FeatureView, Rule, Workbench};
use crate::lifecycle::*;
use crate::store::Scope;

impl Core {
    pub fn find(&self, name: &str) -> Result<FeatureId, Refusal> {
        if let Ok(id) = name.parse().map(FeatureId) {
            let known = self.ledger.summaries.contains_key(&id);
            return if known { Ok(id) } else { self.ledger.feature(id).map(|_| id) };
        }
        let begins = |summary: &&FeatureSummary| !name.is_empty() && summary.slug.starts_with(name);
        let mut found: Vec<_> = self.ledger.summaries.values().filter(begins).collect();
        if found.iter().any(|summary| summary.slug == name) {
            found.retain(|summary| summary.slug == name);
        }
        match found[..] {
            [only] => Ok(only.id),
            [] => Err(Refusal::new(format!("No feature is called `{name}`."))
                .hint("Run `cogway list` to see them all.")),
            _ => {
                let names: Vec<_> =
                    found.iter().take(10).map(|one| format!("{} ({})", one.id, one.slug)).collect();
                Err(Refusal::new(format!("`{name}` could be any of: {}.", names.join(", ")))
                    .hint("Give its id."))
            }
        }
    }

    pub fn current_summary(&self, id: FeatureId) -> Result<FeatureSummary, Refusal> {
        self.summary(id).map_or_else(|| self.ledger.feature(id).map(|found| views::summary(&found)), Ok)
    }

    pub fn show(&self, id: FeatureId) -> Result<FeatureView, Refusal> {
        self.view(id, Extent::Whole)
    }

    pub fn view(&self, id: FeatureId, extent: Extent) -> Result<FeatureView, Refusal> {
        Ok(views::feature(&self.ledger.feature(id)?.feature, self.current_summary(id)?, extent))
    }

    pub fn document(&self, id: FeatureId, name: &str) -> Result<String, Refusal> {
        let feature = self.ledger.feature(id)?.feature;
        feature.document(name).ok_or_else(|| {
            let there: Vec<_> = feature.document_names().collect();
            Refusal::new(format!("Feature {id} has no document `{name}`."))
                .hint(format!("It has: {}.", there.join(", ")))
        })
    }

    /// The repository and the two ends of a diff.
    pub fn diff_range(&self, id: FeatureId, task: Option<TaskId>) -> Result<(Repo, Oid, Oid), Refusal> {
        let feature = self.ledger.feature(id)?.feature;
        let feature = feature.in_lane(task.as_ref().and_then(|task| feature.lane_of(task)));
        let Feature { origin, base, head, workspace, rebasing, .. } = feature.clone();
        // Half way through a rebase, the worktree sits on other commits than the feature's.
        let (base, head) =
            match rebasing.going.filter(|going| going.conflict.is_some() && feature.lane.is_none()) {
                Some(going) => (going.replay.base.clone(), going.replay.head.clone()),
                None => (base, head),
            };
        let Some(task) = task else { return Ok((origin.repo.clone(), base.commit, workspace.position.tree)) };
        let found = feature.task(&task)?;
        let (from, to) = match found.state.clone() {
            TaskState::Done { parent, commit } => (parent, commit),
            TaskState::Active => (head.commit, workspace.position.tree),
            TaskState::Pending | TaskState::Dropped => (head.commit.clone(), head.commit),
        };
        Ok((origin.repo.clone(), from, to))
    }

    pub fn editable(&self, item: ItemId) -> Result<Editable, Refusal> {
        let nothing = || Refusal::new(format!("Item {item} has no document to edit."));
        let (Scope::Feature(id), number) = self.locate(item)? else { return Err(nothing()) };
        let feature = self.ledger.feature(id)?.feature;
        match (&feature.inbox.get(number)?.need, feature.phase.document_name()) {
            (Need::Gate { gate }, Some(name)) if *gate != Gate::Paths => self.editable_document(id, name),
            _ => Err(nothing()),
        }
    }

    pub fn editable_document(&self, id: FeatureId, name: &str) -> Result<Editable, Refusal> {
        let feature = self.ledger.feature(id)?.feature;
        let editable = feature.editable(feature.editable_phase(name)?);
        editable.ok_or_else(|| Refusal::new(format!("Feature {id} has no document `{name}`.")))
    }

    pub fn locate(&self, item: ItemId) -> Result<(Scope, ItemNumber), Refusal> {
        let unknown = || {
            Refusal::new(format!("There is no item {item}.")).hint("Run `cogway inbox` to see what is open.")
        };
        self.ledger.store.item(item)?.ok_or_else(unknown)
    }

    pub fn workbench(&self, id: FeatureId) -> Result<Workbench, Refusal> {
        let feature = self.ledger.feature(id)?.feature;
        let Feature { settings, thread, origin, .. } = &feature;
        if !feature.workspace.exists() {
            let hint = if feature.is_dormant() {
                "It has been removed. The branch is still there."
            } else {
                "It is about to be made."
            };
            return Err(Refusal::new(format!("Feature {id} has no worktree.")).hint(hint));
        }
        let wrapped = |words: Vec<String>| settings.wrap.iter().cloned().chain(words).collect();
        let interactive = thread.conversation.as_ref().and_then(|Conversation { agent, id, .. }| {
            let agent = feature
                .jobs
                .iter()
                .rev()
                .filter_map(|job| job.work.agent())
                .find(|one| one.name == *agent)?;
            (agent::traits(agent.kind).interactive)(agent, id)
        });
        Ok(Workbench {
            worktree: origin.worktree.clone(),
            variables: specs::variables(&feature, None),
            interactive: interactive.map(wrapped),
            serve: settings.serve.clone().map(|line| wrapped(vec!["sh".to_owned(), "-c".to_owned(), line])),
        })
    }

    pub fn rules(&self) -> Vec<Rule> {
        let by_repository = self.ledger.commons.rules.iter().flat_map(|(repo, permissions)| {
            permissions.iter().map(|(permission, &stance)| Rule {
                repo: repo.clone(),
                permission: permission.clone(),
                stance,
            })
        });
        by_repository.collect()
    }
}

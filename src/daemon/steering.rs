//! Requests that change a feature, as inputs to the machines.

use std::sync::Arc;

use super::core::Core;
use crate::api::Steering;
use crate::config::{self, UserSettings};
use crate::lifecycle::commons::Stance;
use crate::lifecycle::{FeatureId, Input, ItemId, Need, Refusal, Reply, commons};
use crate::store::Scope;

impl Core {
    pub fn respond(&mut self, id: ItemId, reply: Reply) -> Result<(), Refusal> {
        let (feature, item) = match self.locate(id)? {
            (Scope::Home, item) => return self.decide_commons(commons::Input::Reply { item, reply }),
            (Scope::Feature(feature), item) => (feature, item),
        };
        let mut change = self.ledger.change(Some(feature))?;
        let stance = match reply {
            Reply::AllowAlways => Some(Stance::Allow),
            Reply::DenyAlways { .. } => Some(Stance::Deny),
            _ => None,
        };
        if let Some((stance, feature)) = stance.zip(change.feature()) {
            let Need::Permission { permission, .. } = feature.inbox.get(item)?.need.clone() else {
                return Err(Refusal::new("Only a permission request can be decided for good.")
                    .hint("Leave out --always."));
            };
            change.decide_commons(commons::Input::Remember {
                repo: feature.origin.repo.git_dir.clone(),
                permission,
                stance,
            })?;
        }
        change.decide(Input::Reply { item, reply })?;
        self.commit(change)
    }

    pub fn steer(&mut self, feature: FeatureId, steering: Steering) -> Result<(), Refusal> {
        let mut change = self.ledger.change(Some(feature))?;
        let input = match steering {
            Steering::Pause => Input::Pause,
            Steering::Resume => Input::Resume,
            Steering::Cancel => Input::Cancel,
            Steering::Tell(text) => Input::Tell(text),
            Steering::Merge => Input::Merge,
            Steering::RemoveWorktree => Input::RemoveWorktree,
            Steering::Tasks(edits) => Input::EditTasks(edits),
            Steering::ProposeTasks(edits) => Input::ProposeTasks(edits),
            Steering::Claim(task) => Input::Claim(task),
            Steering::HandIn { task, summary } => Input::HandIn { task, summary },
            Steering::Release(task) => Input::Release(task),
            Steering::EditDocument { name, text } => Input::EditDocument { name, text },
            Steering::Overrule(finding) => Input::Overrule { finding },
            Steering::Tweak(text) => Input::Tweak(text),
            Steering::Refactor(text) => Input::Refactor(text),
            Steering::TakeRemarks(remarks) => Input::TakeRemarks(remarks),
            Steering::Rebase => Input::Rebase,
            Steering::Rewind { to, pause } => {
                if pause {
                    change.decide(Input::Pause)?;
                }
                Input::Rewind(to)
            }
        };
        change.decide(input)?;
        self.commit(change)
    }

    pub fn set(&mut self, id: FeatureId, key: &str, value: &str) -> Result<(), Refusal> {
        let user = UserSettings::load(&self.home)?;
        let settings =
            config::change(&self.ledger.feature(id)?.feature.settings, key, value, &user, &self.env)?;
        let (own, shared) = (&settings.limits, user.limits());
        let out_of_reach = match key {
            "limits.agents" => own.agents > shared.agents,
            "limits.checks" => own.checks > shared.checks,
            "limits.daily_budget_usd" => own.daily_budget_usd > shared.daily_budget_usd,
            _ => false,
        };
        if out_of_reach {
            return Err(Refusal::new(format!("All features share `{key}`, so one cannot have more of it."))
                .hint(format!("Raise it in {}.", self.home.settings_file().display())));
        }
        self.decide(id, Input::Configure(Arc::new(settings)))
    }
}

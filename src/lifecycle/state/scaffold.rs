//! The first task in a repository that had nothing, whose scripts become the feature's commands.

use super::*;

const SETUP: &str = "sh scripts/setup.sh";
const CHECK: &str = "sh scripts/check.sh";
const SERVE: &str = "sh scripts/serve.sh";

impl Feature {
    /// Whether the active task is the first in a repository that had nothing.
    pub fn is_scaffolding(&self) -> bool {
        self.origin.from_nothing && self.landings.is_empty()
    }

    /// The scaffold has to show that its own scripts work, or the next task would get the blame.
    pub(super) fn scaffold_checks(&self) -> Vec<String> {
        let commit = self.effort.as_ref().and_then(Effort::commit).filter(|_| self.is_scaffolding());
        commit
            .into_iter()
            .flat_map(|commit| [SETUP, CHECK].map(|command| written(commit, command)))
            .flatten()
            .collect()
    }

    /// cogway asks for these itself, so no person need allow them.
    pub(super) fn is_scaffold_command(&self, command: &str) -> bool {
        self.origin.from_nothing && [SETUP, CHECK].contains(&command)
    }

    pub(crate) fn settings_with_scaffold(&self) -> Settings {
        let mut settings = Settings::clone(&self.settings);
        match self.landings.front() {
            _ if !self.origin.from_nothing => {}
            Some(Landing { task, proof, .. }) => {
                settings.setup = settings.setup.or(written(&proof.commit, SETUP));
                settings.serve = settings.serve.or(written(&proof.commit, SERVE));
                let smoke =
                    written(&proof.commit, CHECK).or_else(|| self.graph.get(task)?.spec.check.clone());
                let smoke = smoke.filter(|run| settings.checks.iter().all(|check| check.run != *run));
                settings.checks.extend(smoke.map(|run| Check {
                    run,
                    paths: vec![],
                    stage: CheckStage::Task,
                }));
            }
            None => {
                settings.setup.take_if(|command| command == SETUP);
                settings.serve.take_if(|command| command == SERVE);
                settings.checks.retain(|check| check.run != CHECK);
            }
        }
        settings
    }
}

/// `command`, if the commit has the script that it runs.
fn written(commit: &Commit, command: &str) -> Option<String> {
    commit.changed.iter().any(|path| command.strip_prefix("sh ") == Some(path)).then(|| command.to_owned())
}

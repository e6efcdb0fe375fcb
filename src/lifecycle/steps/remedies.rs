//! The ways forward for a feature that is stuck.

use super::steering::check_words;
use super::*;

impl Draft {
    pub fn apply_remedy(
        &mut self,
        cause: &Cause,
        remedy: Remedy,
        text: Option<String>,
    ) -> Result<(), Refusal> {
        if !self.faults.is_empty() {
            self.emit(Fact::FaultsCleared);
        }
        let at_final_review = *cause == Cause::ReviewRounds && self.effort.is_none();
        match remedy {
            Remedy::Retry if *cause == Cause::NothingChanged => {
                let text = text.unwrap_or_default();
                self.tell(text.clone())?;
                self.mend_for_person(&text, &[]);
            }
            Remedy::Retry => {
                if let Some(advice) = text.filter(|_| !self.is_over()) {
                    self.tell(advice)?;
                }
                self.retry(cause);
            }
            Remedy::Mend => self.mend_baseline(),
            Remedy::Waive if *cause == Cause::Baseline => self.emit(Fact::BaselineSettled { waived: true }),
            Remedy::Waive => self.emit(Fact::SecretsWaived { secrets: self.secrets() }),
            Remedy::Check => self.emit(Fact::CommitWanted),
            Remedy::Change => self.change_command(cause, text)?,
            Remedy::Raise => {
                let settings = cause.raise_limit(self, text.as_deref())?;
                self.emit(Fact::SettingsChanged { settings: Arc::new(settings) });
            }
            Remedy::Accept => self.overrule_review(),
            Remedy::Drop => self.drop_task(),
            Remedy::Skip => match cause {
                Cause::Setup { .. } => self.emit(Fact::WorktreeSetUp { made: vec![] }),
                Cause::Teardown { .. } => self.emit(Fact::TornDown),
                _ if self.following.stack.is_some() => self.unstack(),
                _ => self.emit(Fact::Released),
            },
            Remedy::Leave => self.leave(cause),
            Remedy::Cancel => self.cancel()?,
        }
        if at_final_review && matches!(remedy, Remedy::Retry | Remedy::Raise) {
            self.mend_last_review();
        }
        Ok(())
    }

    /// For most causes it is enough that the item is closed.
    fn retry(&mut self, cause: &Cause) {
        match cause {
            Cause::Baseline => self.emit(Fact::BaselineRetried),
            Cause::Ci => self.mend_ci(),
            Cause::Claim => self.end_claim(),
            Cause::Secret if self.effort.is_some() => {
                self.set_back(Setback::Secret { secrets: self.secrets() })
            }
            Cause::Secret => {
                self.start_fix("Remove the secret".to_owned(), markdown::secrets(&self.secrets()))
            }
            _ => {}
        }
    }

    /// Gives up whichever errand the feature is stuck in.
    fn leave(&mut self, cause: &Cause) {
        let owed = self.next_owed_reply().map(|task| task.spec.id.clone());
        if *cause == Cause::Ci {
            self.emit(Fact::CiAnswered { fixing: false });
        } else if self.workspace.removal.is_some() {
            self.emit(Fact::RemovalAbandoned);
        } else if self.interruption.is_some() {
            self.emit(Fact::InterruptionEnded);
        } else if let Some(aim) = self.next_rebase() {
            self.emit(Fact::RebaseDropped { aim });
        } else if let Some(task) = owed {
            self.emit(Fact::CommentAnswered { task });
        }
        self.abandon_merge();
    }

    /// Replaces the failing set-up command or check, for this feature only.
    fn change_command(&mut self, cause: &Cause, text: Option<String>) -> Result<(), Refusal> {
        let (Some(old), Some(new)) = (cause.failing_command(self), text) else {
            return Err(
                Refusal::new("Changing a command takes the new command.").hint("Give it after `change`.")
            );
        };
        check_words(&new)?;
        let mut settings = Settings::clone(&self.settings);
        let commands = settings.checks.iter_mut().map(|check| &mut check.run).chain(&mut settings.setup);
        commands.filter(|command| **command == old).for_each(|command| command.clone_from(&new));
        if settings != *self.settings {
            self.emit(Fact::SettingsChanged { settings: Arc::new(settings) });
        }
        if *cause == Cause::Baseline {
            self.emit(Fact::BaselineRetried);
        } else if !matches!(cause, Cause::Setup { .. }) {
            self.emit(Fact::CheckApproved { command: new.clone() });
            self.replace_task_checks(&old, Some(new));
            self.emit(Fact::CommitWanted);
        }
        Ok(())
    }
}

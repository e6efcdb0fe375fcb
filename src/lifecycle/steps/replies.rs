//! A person's reply to an inbox item.

use super::steering::check_words;
use super::*;

impl Draft {
    pub fn on_reply(&mut self, number: ItemNumber, reply: Reply) -> Result<(), Refusal> {
        let need = self.inbox.get(number)?.need.clone();
        self.emit(Fact::ItemClosed { item: number, by: Decider::Person });
        match need {
            Need::Questions { role, questions } => {
                let answers = reply.answers_to(&questions)?;
                answers.iter().try_for_each(|answer| check_words(answer))?;
                self.record_answers(role, &questions, answers, Decider::Person);
            }
            Need::Shortcut => {
                let answer = reply.answers_to(&[Question::shortcut()])?.concat();
                check_words(&answer)?;
                self.choose_shortcut(answer, Decider::Person);
            }
            Need::Permission { permission, asker } => {
                self.decide_permission(permission, asker, reply.denial()?)
            }
            Need::Gate { gate } => self.at_gate(gate, reply)?,
            Need::Stuck { cause } => {
                let (remedy, text) = reply.remedy_among(&cause.remedies(self))?;
                self.apply_remedy(&cause, remedy, text)?;
            }
        }
        Ok(())
    }

    fn at_gate(&mut self, gate: Gate, reply: Reply) -> Result<(), Refusal> {
        match (gate, reply) {
            (_, Reply::Approve | Reply::AllowAlways) => {
                self.emit(Fact::GatePassed { gate, by: Decider::Person })
            }
            (_, Reply::DenyAlways { text }) => return self.at_gate(gate, Reply::reject(text)),
            (_, Reply::Edit { text }) => {
                let submission = self.parse_edited(&text)?;
                let role = self.phase.authorship().map_or(Role::Plan, |(author, _)| author);
                self.on_submission(role, submission);
            }
            (Gate::Task | Gate::Publish, Reply::Reject { text, findings }) => {
                if findings.is_empty() {
                    check_words(&text)?;
                }
                // Reviewers have to know of it too, or they would send the change straight back.
                self.emit(Fact::Told { text: markdown::join([text.clone(), markdown::findings(&findings)]) });
                match gate {
                    Gate::Task => self.set_back(Setback::Person { text, findings }),
                    _ => self.mend_for_person(&text, &findings),
                }
            }
            (Gate::Task, Reply::Answer { texts }) => {
                return self.at_gate(gate, Reply::reject(texts.join("\n")));
            }
            (_, Reply::Answer { texts }) => self.reply_to_author(gate, texts.join("\n"))?,
            (_, Reply::Reject { text, .. }) => self.reply_to_author(gate, text)?,
        }
        Ok(())
    }

    fn reply_to_author(&mut self, gate: Gate, text: String) -> Result<(), Refusal> {
        check_words(&text)?;
        self.emit(Fact::GateReplied { gate, text: text.clone() });
        self.emit(Fact::Cued { cue: Cue::Reply { text } });
        Ok(())
    }

    fn apply_remedy(&mut self, cause: &Cause, remedy: Remedy, text: Option<String>) -> Result<(), Refusal> {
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
                // The person may have merged the branch themselves meanwhile.
                if self.merging == Some(Merging::NeedsRebase) {
                    self.emit(Fact::MergeRequested);
                }
            }
            Remedy::Check => self.emit(Fact::CommitWanted),
            Remedy::Change => self.change_command(cause, text)?,
            Remedy::Raise => {
                let settings = cause.raise_limit(self, text.as_deref())?;
                self.emit(Fact::SettingsChanged { settings: Arc::new(settings) });
            }
            Remedy::Accept => self.emit(Fact::ReviewOverruled),
            Remedy::Drop => self.drop_task(),
            Remedy::Skip => self.emit(match cause {
                Cause::Setup { .. } => Fact::WorktreeSetUp { made: vec![] },
                Cause::Teardown { .. } => Fact::TornDown,
                _ => Fact::Released,
            }),
            Remedy::Leave if self.workspace.removal.is_some() => self.emit(Fact::RemovalAbandoned),
            Remedy::Leave => self.emit(Fact::MergeAbandoned),
            Remedy::Cancel => self.cancel()?,
        }
        if at_final_review && matches!(remedy, Remedy::Retry | Remedy::Raise) {
            self.mend_last_review();
        }
        Ok(())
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
        if !matches!(cause, Cause::Setup { .. }) {
            self.emit(Fact::CheckApproved { command: new.clone() });
            self.replace_task_checks(&old, Some(new));
            self.emit(Fact::CommitWanted);
        }
        Ok(())
    }
}

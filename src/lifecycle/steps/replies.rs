//! A person's reply to an inbox item.

use super::steering::check_words;
use super::*;

impl Draft {
    pub fn on_reply(&mut self, number: ItemNumber, reply: Reply) -> Result<(), Refusal> {
        let need = self.inbox.get(number)?.need.clone();
        self.emit(Fact::ItemClosed { item: number, by: Decider::Person });
        match need {
            Need::Questions { role, concern, questions } => {
                self.seat = concern;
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
            (Gate::Task | Gate::Paths, Reply::Edit { .. }) => {
                return Err(Refusal::new("This gate has no document to edit.")
                    .hint(format!("To change the code yourself, run `cogway take {}`.", self.id())));
            }
            (_, Reply::Edit { text }) => {
                self.edit_document(self.phase.document_name().unwrap_or_default(), &text)?
            }
            (Gate::Paths, Reply::Reject { text, findings }) => {
                self.refuse_guarded(markdown::join([text, markdown::findings(&findings)]));
            }
            (Gate::Task | Gate::Publish, Reply::Reject { text, findings }) => {
                if findings.is_empty() {
                    check_words(&text)?;
                }
                // Reviewers have to know of it too, or they would send the change straight back.
                self.emit(Fact::Told { text: markdown::join([text.clone(), markdown::findings(&findings)]) });
                self.raise_findings(None, findings.clone());
                match gate {
                    Gate::Task => self.set_back(Setback::Person { text, findings }),
                    _ => self.mend_for_person(&text, &findings),
                }
            }
            (_, Reply::Answer { texts }) if !self.has_an_author_to_hear(gate) => {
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

    fn has_an_author_to_hear(&self, gate: Gate) -> bool {
        match gate {
            Gate::Task | Gate::Paths => false,
            Gate::Publish => !self.has_its_text(),
            _ => true,
        }
    }
}

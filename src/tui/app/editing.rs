//! Texts that go to the person's editor, and come back as orders.

use super::*;
use crate::api::Steering;
use crate::lifecycle::{Reply, TaskEdit, TaskId};

/// What is being edited.
#[derive(Clone, Debug, PartialEq)]
pub enum Paper {
    Gate(ItemId),
    Document(FeatureId, String),
    Task(FeatureId, TaskId),
}

#[derive(Debug, PartialEq)]
pub struct Draft {
    pub paper: Paper,
    pub editable: Editable,
}

impl Paper {
    /// The name that its draft is kept under, which the command line uses too.
    pub fn key(&self) -> String {
        match self {
            Self::Gate(item) => item.to_string(),
            Self::Document(feature, _) => format!("feature-{feature}"),
            Self::Task(feature, task) => format!("{feature}-{task}"),
        }
    }

    fn command(self, text: String) -> Result<Command, Refusal> {
        Ok(match self {
            Self::Gate(item) => Command::Respond(item, Reply::Edit { text }),
            Self::Document(feature, name) => Command::Steer(feature, Steering::EditDocument { name, text }),
            Self::Task(feature, task) => {
                let edit = TaskEdit::Replace(Editable::read_task(&task, &text)?);
                Command::Steer(feature, Steering::Tasks(vec![edit]))
            }
        })
    }
}

impl App {
    /// The editor does not open on someone who has gone on to something else.
    pub(super) fn on_drafted(&mut self, draft: Draft) {
        let looks_at = |feature, tab| self.selected == Some(Subject::Feature(feature)) && self.tab() == tab;
        let still_there = match draft.paper {
            Paper::Gate(item) => self.opened == Some(item),
            Paper::Document(feature, _) => looks_at(feature, Tab::Docs),
            Paper::Task(feature, _) => looks_at(feature, Tab::Tasks),
        };
        if still_there && self.dialog.is_none() {
            self.effects.push(Effect::Edit(draft));
        }
    }

    pub(super) fn on_edited(&mut self, paper: Paper, text: String, file: PathBuf) {
        match paper.command(text) {
            Ok(command) => self.send(command, Source::File(file)),
            Err(refusal) => self.on_refused(Source::File(file), refusal),
        }
    }
}

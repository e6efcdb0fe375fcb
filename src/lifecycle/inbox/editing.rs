//! A document as text for a person's editor, and back.

use serde_json::{Value, json};

use super::super::payload::{Contract, Submission, TaskSpec};
use super::*;

const DRAFTING: [Phase; 5] =
    [Phase::Inquiring, Phase::Researching, Phase::Designing, Phase::Planning, Phase::Publishing];

/// A document in the form in which it is edited.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Editable {
    pub text: String,
    /// A name whose extension tells an editor the syntax.
    pub file_name: String,
}

impl Editable {
    pub fn of_task(spec: &TaskSpec) -> Result<Self, Refusal> {
        let text = toml::to_string_pretty(spec).map_err(|error| Refusal::new(error.to_string()))?;
        let help = "# You may also give check = \"a command\", after = [\"t1\"] and parent = \"e1\".";
        Ok(Self { text: format!("{help}\n{text}"), file_name: "task.toml".to_owned() })
    }

    /// Reads back what [`Editable::of_task`] gave for the task `id`.
    pub fn read_task(id: &TaskId, text: &str) -> Result<TaskSpec, Refusal> {
        let payload = toml::from_str(text).map_err(|error| unusable(error.to_string()))?;
        let spec = TaskSpec::accept(payload).map_err(unusable)?;
        if spec.id != *id {
            return Err(unusable(format!("its id has to stay `{id}`.")));
        }
        Ok(spec)
    }
}

fn unusable(error: String) -> Refusal {
    Refusal::new(format!("The edited document cannot be used: {}", error.trim_end()))
        .hint("Nothing was changed. Edit it again.")
}

impl Feature {
    /// A phase's document: Markdown where it is only prose, and TOML where it has parts.
    pub fn editable(&self, phase: Phase) -> Option<Editable> {
        let documents = &self.documents;
        let (file_name, text) = match phase {
            Phase::Inquiring => ("brief.toml", toml::to_string_pretty(documents.inquiry.as_ref()?).ok()?),
            Phase::Researching => ("research.md", documents.research.as_ref()?.document.clone()),
            Phase::Designing => ("design.toml", toml::to_string_pretty(documents.design.as_ref()?).ok()?),
            Phase::Planning => ("plan.toml", toml::to_string_pretty(&self.plan_at_hand()?).ok()?),
            Phase::Publishing => ("description.md", self.document("description")?),
            _ => return None,
        };
        Some(Editable { text, file_name: file_name.to_owned() })
    }

    /// The phase whose document is called `name`, if that can be edited now.
    pub fn editable_phase(&self, name: &str) -> Result<Phase, Refusal> {
        let id = self.id();
        let cannot =
            |why: &str, hint: String| Err(Refusal::new(format!("Cannot edit `{name}`: {why}.")).hint(hint));
        let has_begun = self.efforts().next().is_some()
            || self.graph.iter().any(|task| task.source != TaskSource::Plan && !task.source.is_a_persons());
        let worked_to = self.documents.refactor.is_none() && (has_begun || !self.landings.is_empty());
        match DRAFTING.into_iter().find(|phase| phase.document_name() == Some(name)) {
            None => cannot(
                "no such document is written by an agent",
                "Edit brief, research, design, plan or description.".into(),
            ),
            Some(phase) if self.editable(phase).is_none() => {
                cannot("it has not been written", format!("Run `cogway show {id}`."))
            }
            Some(phase)
                if phase == self.phase
                    && (self.documents.progress != Progress::Delivered || self.is_busy()) =>
            {
                cannot("it is being worked on", "Wait for its gate.".into())
            }
            Some(Phase::Planning) if worked_to => cannot(
                "its tasks have begun",
                format!("Use `cogway task`, or first run `cogway rewind {id} --to implementing --pause`."),
            ),
            Some(Phase::Publishing) if self.has_its_text() => {
                cannot("the pull request is open", "Edit it on the forge.".into())
            }
            Some(phase) => Ok(phase),
        }
    }

    /// Holds a person's edit to the same contract as the author's submission.
    pub(crate) fn parse_edited(&self, phase: Phase, text: &str) -> Result<Submission, Refusal> {
        let role = phase.authorship().map_or(Role::Plan, |(author, _)| author);
        let payload = match role {
            Role::Research => json!({ "document": text }),
            Role::Describe => {
                let (title, body) = text.trim().split_once('\n').unwrap_or((text, ""));
                json!({ "title": title.strip_prefix("# ").unwrap_or(title).trim(), "body": body.trim() })
            }
            _ => toml::from_str::<Value>(text).map_err(|error| unusable(error.to_string()))?,
        };
        Contract { may_continue: false, ..self.contract(role) }.accept(payload).map_err(unusable)
    }
}

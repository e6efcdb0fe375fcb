//! The document at a gate, as text for a person's editor and back.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::super::payload::{Contract, Submission};
use super::*;

/// A document in the form in which it is edited.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Editable {
    pub text: String,
    /// A name whose extension tells an editor the syntax.
    pub file_name: String,
}

impl Feature {
    /// The present phase's document: Markdown where it is only prose, and TOML where it has parts.
    pub fn editable(&self) -> Option<Editable> {
        let documents = &self.documents;
        let (file_name, text) = match self.phase {
            Phase::Inquiring => ("brief.toml", toml::to_string_pretty(documents.inquiry.as_ref()?).ok()?),
            Phase::Researching => ("research.md", documents.research.as_ref()?.document.clone()),
            Phase::Designing => ("design.toml", toml::to_string_pretty(documents.design.as_ref()?).ok()?),
            Phase::Planning => ("plan.toml", toml::to_string_pretty(documents.plan.as_ref()?).ok()?),
            Phase::Publishing => ("description.md", self.document("description")?),
            _ => return None,
        };
        Some(Editable { text, file_name: file_name.to_owned() })
    }

    /// Holds a person's edit to the same contract as the author's submission.
    pub(crate) fn parse_edited(&self, text: &str) -> Result<Submission, Refusal> {
        let unusable = |error: String| {
            Refusal::new(format!("The edited document cannot be used: {}", error.trim_end()))
                .hint("Nothing was changed. Edit it again.")
        };
        let Some((role, _)) = self.phase.authorship() else {
            return Err(Refusal::new("This gate has no document to edit.")
                .hint(format!("To change the code yourself, run `cogway take {}`.", self.id())));
        };
        let payload = match role {
            Role::Research => json!({ "document": text }),
            Role::Describe => {
                let (title, body) = text.trim().split_once('\n').unwrap_or((text, ""));
                json!({ "title": title.strip_prefix("# ").unwrap_or(title).trim(), "body": body.trim() })
            }
            _ => toml::from_str::<Value>(text).map_err(|error| unusable(error.to_string()))?,
        };
        Contract { role, criteria: 0, tasks: BTreeSet::new(), new_tasks: 0 }.accept(payload).map_err(unusable)
    }
}

//! Reading a person's reply as what each kind of item needs.

use super::super::payload::Finding;
use super::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "reply", rename_all = "snake_case")]
pub enum Reply {
    /// For questions, one text each: an option's number or label, or free text. For a stuck feature,
    /// a remedy's number or name and then its text, or advice alone. At a gate, words for the author.
    Answer { texts: Vec<String> },
    /// Passes a gate, allows a command once, or takes whatever is recommended.
    Approve,
    /// Allows a command, and remembers that for the repository.
    AllowAlways,
    /// Denies a command, and remembers that for the repository.
    DenyAlways { text: String },
    /// Denies a command or sends work back. Findings are comments on lines of a diff.
    Reject { text: String, findings: Vec<Finding> },
    /// Replaces the document at a gate with an edited form of `Feature::editable`.
    Edit { text: String },
}

impl Reply {
    pub fn reject(text: String) -> Self {
        Self::Reject { text, findings: vec![] }
    }

    pub(crate) fn answers_to(self, questions: &[Question]) -> Result<Vec<String>, Refusal> {
        match self {
            Self::Approve => Ok(questions.iter().map(Question::recommended).collect()),
            Self::Answer { texts } if texts.len() == questions.len() => {
                let resolve = |(question, text): (&Question, String)| {
                    pick(&question.options, &text, |option| option.clone()).cloned().unwrap_or(text)
                };
                Ok(questions.iter().zip(texts).map(resolve).collect())
            }
            Self::Answer { texts } => {
                let (wanted, given) = (questions.len(), texts.len());
                Err(Refusal::new(format!(
                    "The item takes {wanted} answer(s), one per question, and got {given}."
                ))
                .hint("Quote an answer that has spaces in it."))
            }
            _ => Err(Refusal::new("That item is a question.").hint("Use `cogway answer ITEM TEXT…`.")),
        }
    }

    /// `None` to allow, or the reason to deny.
    pub(crate) fn denial(self) -> Result<Option<String>, Refusal> {
        match self {
            Self::Approve | Self::AllowAlways => Ok(None),
            Self::Reject { text, .. } | Self::DenyAlways { text } => Ok(Some(text)),
            _ => Err(Refusal::new("That item is a permission request.")
                .hint("Use `cogway approve ITEM` or `cogway reject ITEM REASON`.")),
        }
    }

    pub(crate) fn remedy_among(self, offered: &[Remedy]) -> Result<(Remedy, Option<String>), Refusal> {
        let names: Vec<_> = offered.iter().map(Remedy::to_string).collect();
        let refusal = Refusal::new("That is not one of this item's choices.")
            .hint(format!("Use `cogway answer ITEM CHOICE [TEXT]` with one of: {}.", names.join(", ")));
        let texts = match self {
            Self::Approve => vec!["1".to_owned()],
            Self::Answer { texts } => texts,
            _ => return Err(refusal),
        };
        let Some((first, rest)) = texts.split_first() else { return Err(refusal) };
        let words = |texts: &[String]| Some(texts.join(" ")).filter(|text| !text.trim().is_empty());
        // A choice that is not on offer must not be taken for advice, which would spend money.
        let meant_as_choice = first.trim().parse::<usize>().is_ok() || first.trim().parse::<Remedy>().is_ok();
        match pick(offered, first, Remedy::to_string) {
            // Nor must advice that lacks its quotes, such as `drop the cache`, be taken for a choice.
            Some(remedy) if remedy.takes().is_none() && words(rest).is_some() => {
                Err(Refusal::new(format!("The choice `{remedy}` takes no text."))
                    .hint("Give it alone, or put advice in quotes."))
            }
            Some(&remedy) => Ok((remedy, words(rest))),
            None if !meant_as_choice && offered.contains(&Remedy::Retry) && words(&texts).is_some() => {
                Ok((Remedy::Retry, words(&texts)))
            }
            None => Err(refusal),
        }
    }
}

/// Finds an option by its label, or else by its number from 1. The label comes first, since options
/// can themselves be numbers.
fn pick<'a, T>(options: &'a [T], text: &str, label: impl Fn(&T) -> String) -> Option<&'a T> {
    let text = text.trim().to_lowercase();
    let by_label = options.iter().find(|option| label(option).trim().to_lowercase() == text);
    by_label.or_else(|| options.get(text.parse::<usize>().ok()?.checked_sub(1)?))
}

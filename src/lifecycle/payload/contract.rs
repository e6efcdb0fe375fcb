//! Whether a payload is acceptable, decided from the job's spec alone.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::*;
use crate::lifecycle::Role;

pub const MAX_REQUEST_BYTES: usize = 1 << 20;
pub const MAX_PAYLOAD_BYTES: usize = 4 << 20;
pub const MAX_NOTE_BYTES: usize = 16 << 10;
pub const MAX_TASKS: usize = 10_000;
pub const MAX_INDEX_BYTES: usize = 8 << 10;
pub const MAX_PAGE_BYTES: usize = 64 << 10;
pub const MAX_PAGES: usize = 20;
const MAX_QUESTIONS: usize = 4;

/// What a job's `submit` must satisfy. Every error is written for the agent that has to mend it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contract {
    pub role: Role,
    /// How many acceptance criteria a verdict must cover.
    pub criteria: usize,
    /// The tasks that exist, which new ones may wait for but not be named as.
    pub tasks: BTreeSet<TaskId>,
    /// How many more tasks the agent may add.
    pub new_tasks: usize,
    /// A plan goes on from an earlier part, which had its document and criteria.
    pub continues: bool,
    /// Whether another part may follow a plan.
    pub may_continue: bool,
    /// The files that an approval has to justify.
    pub flagged: BTreeSet<String>,
    /// What a person has overruled, by number, which may not be raised again.
    pub overruled: Vec<(u32, Finding)>,
}

impl Contract {
    /// The contract of a role in a feature that has nothing yet.
    pub fn of(role: Role) -> Self {
        Self {
            role,
            criteria: 0,
            tasks: BTreeSet::new(),
            new_tasks: 0,
            continues: false,
            may_continue: false,
            flagged: BTreeSet::new(),
            overruled: vec![],
        }
    }

    pub fn accept(&self, payload: Value) -> Result<Submission, String> {
        Ok(match self.role {
            Role::Learn => Submission::Knowledge(parse::<Knowledge>(payload)?.checked()?),
            Role::Inquire => Submission::Inquiry(parse::<Inquiry>(payload)?.checked()?),
            Role::Research => {
                let research: Research = parse(payload)?;
                filled("document", &research.document)?;
                Submission::Research(research)
            }
            Role::Design => {
                let design: Design = parse(payload)?;
                filled("document", &design.document)?;
                all_filled("criteria", &design.criteria)?;
                Submission::Design(design)
            }
            Role::Plan => Submission::Plan(self.checked_plan(payload)?),
            Role::Implement => Submission::Work(self.checked_handoff(parse(payload)?)?),
            Role::Critic | Role::ReviewTask | Role::Review | Role::Qa => {
                Submission::Review(self.checked_review(parse(payload)?)?)
            }
            Role::Describe => {
                let description: Description = parse(payload)?;
                one_line("title", &description.title)?;
                filled("body", &description.body)?;
                Submission::Description(description)
            }
        })
    }

    fn checked_plan(&self, mut payload: Value) -> Result<Plan, String> {
        if let Some(fields) = payload.as_object_mut().filter(|_| self.continues) {
            fields.entry("document").or_insert("".into());
            fields.entry("criteria").or_insert(Value::Array(vec![]));
        }
        let plan = parse::<Plan>(payload)?.checked_beside(&self.tasks)?;
        if plan.more && !self.may_continue {
            return Err("No further part can follow this one. Leave `more` out.".to_owned());
        }
        Ok(plan)
    }

    fn checked_handoff(&self, handoff: Handoff) -> Result<Handoff, String> {
        filled("summary", &handoff.summary)?;
        if let Some(message) = &handoff.commit_message {
            filled("commit_message", message)?;
        }
        if handoff.new_tasks.len() > self.new_tasks {
            return Err(format!("`new_tasks` may hold at most {} more tasks.", self.new_tasks));
        }
        check_tasks(&handoff.new_tasks, &self.tasks)?;
        Ok(handoff)
    }

    fn checked_review(&self, review: Review) -> Result<Review, String> {
        filled("summary", &review.summary)?;
        for finding in &review.findings {
            filled("findings.title", &finding.title)?;
            let mut overruled = self.overruled.iter();
            if let Some((number, _)) = overruled.find(|(number, one)| finding.is_again(*number, one)) {
                return Err(format!("The person has overruled finding {number}. Leave it out."));
            }
        }
        if self.role == Role::Review {
            let covered: BTreeSet<_> = review.criteria.iter().map(|result| result.number).collect();
            if let Some(number) = (1..=self.criteria).find(|number| !covered.contains(number)) {
                return Err(format!(
                    "`criteria` must cover criteria 1 to {}, and number {number} is missing.",
                    self.criteria
                ));
            }
            for result in &review.criteria {
                filled("criteria.evidence", &result.evidence)?;
            }
        }
        let objects = review.findings.iter().any(Finding::blocks)
            || review.criteria.iter().any(|result| !result.met)
            || review.test_changes.iter().any(|change| !change.justified);
        if review.verdict == Verdict::Approve && objects {
            return Err("An approval cannot carry a blocker or major finding, an unmet criterion or an \
                        unjustified test change. Give the verdict `changes`, or withdraw the objection."
                .to_owned());
        }
        // Minor findings never send work back, so `changes` with only those is an approval too.
        if !review.blocks() {
            let unjustified = self.flagged.iter().filter(|path| review.justification(path).is_none());
            let unjustified: Vec<_> = unjustified.map(String::as_str).collect();
            if !unjustified.is_empty() {
                return Err(format!(
                    "cogway has flagged these files, and `test_changes` must say why each is justified before \
                     the work can pass: {}. If one is not, say so there, and give the verdict `changes`.",
                    unjustified.join(", ")
                ));
            }
        }
        Ok(review)
    }
}

impl Knowledge {
    /// Names become files, on systems that may ignore case.
    pub fn is_page_name(name: &str) -> bool {
        let plain = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '-' | '_');
        name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.len() <= 40
            && name.chars().all(plain)
    }

    fn checked(self) -> Result<Self, String> {
        if !self.documents.contains_key("index") || self.documents.len() > MAX_PAGES {
            return Err(format!("`documents` must hold `index`, and at most {MAX_PAGES} pages in all."));
        }
        filled("documents.index", &self.documents["index"])?;
        for (name, text) in &self.documents {
            if !Self::is_page_name(name) {
                return Err(format!(
                    "The page name {name:?} must begin with a letter, and be at most 40 of a-z, 0-9, `-` and `_`."
                ));
            }
            let most = if name == "index" { MAX_INDEX_BYTES } else { MAX_PAGE_BYTES };
            if text.len() > most {
                return Err(format!("`documents.{name}` may be {most} bytes long, and is {}.", text.len()));
            }
        }
        Ok(self)
    }
}

impl Inquiry {
    fn checked(self) -> Result<Self, String> {
        filled("brief", &self.brief)?;
        all_filled("research_questions", &self.research_questions)?;
        Ok(self)
    }
}

impl Plan {
    pub fn accept(payload: Value) -> Result<Self, String> {
        parse::<Self>(payload)?.checked()
    }

    /// A whole plan, as a person gives it.
    pub fn checked(self) -> Result<Self, String> {
        Self { more: false, ..self }.checked_beside(&BTreeSet::new())
    }

    fn checked_beside(self, existing: &BTreeSet<TaskId>) -> Result<Self, String> {
        all_filled("criteria", &self.criteria)?;
        let room = MAX_TASKS.saturating_sub(existing.len());
        if !(1..=room).contains(&self.tasks.len()) {
            return Err(format!("`tasks` must hold 1 to {room} tasks, not {}.", self.tasks.len()));
        }
        check_tasks(&self.tasks, existing)?;
        Ok(self)
    }
}

impl TaskSpec {
    pub fn accept(payload: Value) -> Result<Self, String> {
        parse(payload)
    }
}

impl Questions {
    pub fn accept(payload: Value) -> Result<Vec<Question>, String> {
        let Self { questions } = parse(payload)?;
        if !(1..=MAX_QUESTIONS).contains(&questions.len()) {
            return Err(format!("`questions` must hold 1 to {MAX_QUESTIONS} questions."));
        }
        for question in &questions {
            filled("questions.text", &question.text)?;
            all_filled("questions.options", &question.options)?;
            if question.options.is_empty() {
                return Err("Each question needs `options`, with your recommendation first.".to_owned());
            }
        }
        Ok(questions)
    }
}

impl Note {
    pub fn accept(payload: Value) -> Result<String, String> {
        let Self { text } = parse(payload)?;
        filled("text", &text)?;
        if text.len() > MAX_NOTE_BYTES {
            return Err(format!(
                "A note may be {MAX_NOTE_BYTES} bytes long, and this one is {}.",
                text.len()
            ));
        }
        Ok(text)
    }
}

/// Refuses unknown fields too: a misspelt `after` or `check` would otherwise vanish silently.
pub fn parse<T: DeserializeOwned>(payload: Value) -> Result<T, String> {
    let mut unknown = None;
    let mut on_unknown = |path: serde_ignored::Path| {
        unknown.get_or_insert(path.to_string());
    };
    let parsed = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(payload, &mut on_unknown));
    match (parsed, unknown) {
        (Ok(parsed), None) => Ok(parsed),
        (_, Some(field)) => Err(format!("`{field}` is not a known field.")),
        (Err(error), None) if error.path().iter().len() == 0 => Err(format!("{}.", error.inner())),
        (Err(error), None) => Err(format!("`{}`: {}.", error.path(), error.inner())),
    }
}

pub(super) fn filled(field: &str, text: &str) -> Result<(), String> {
    if text.trim().is_empty() {
        return Err(format!("`{field}` is empty."));
    }
    if text.contains('\0') {
        return Err(format!("`{field}` holds a NUL character."));
    }
    Ok(())
}

fn all_filled(field: &str, texts: &[String]) -> Result<(), String> {
    texts.iter().enumerate().try_for_each(|(index, text)| filled(&format!("{field}[{index}]"), text))
}

pub(super) fn one_line(field: &str, text: &str) -> Result<(), String> {
    filled(field, text)?;
    if text.trim().contains('\n') {
        return Err(format!("`{field}` must be one line."));
    }
    Ok(())
}

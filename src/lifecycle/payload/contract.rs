//! Whether a payload is acceptable, decided from the job's spec alone.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::*;
use crate::lifecycle::Role;

pub const MAX_REQUEST_BYTES: usize = 1 << 20;
pub const MAX_PAYLOAD_BYTES: usize = 4 << 20;
pub const MAX_NOTE_BYTES: usize = 16 << 10;
pub const MAX_TASKS: usize = 10_000;
const MAX_QUESTIONS: usize = 4;
const MAX_TASK_ID_CHARS: usize = 64;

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
}

impl Contract {
    pub fn accept(&self, payload: Value) -> Result<Submission, String> {
        Ok(match self.role {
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
            Role::Plan => Submission::Plan(Plan::accept(payload)?),
            Role::Implement => Submission::Work(self.checked_handoff(parse(payload)?)?),
            Role::ReviewTask | Role::Review => Submission::Review(self.checked_review(parse(payload)?)?),
            Role::Describe => {
                let description: Description = parse(payload)?;
                one_line("title", &description.title)?;
                filled("body", &description.body)?;
                Submission::Description(description)
            }
        })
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
        Ok(review)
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

    pub fn checked(self) -> Result<Self, String> {
        all_filled("criteria", &self.criteria)?;
        if !(1..=MAX_TASKS).contains(&self.tasks.len()) {
            return Err(format!("`tasks` must hold 1 to {MAX_TASKS} tasks, not {}.", self.tasks.len()));
        }
        check_tasks(&self.tasks, &BTreeSet::new())?;
        Ok(self)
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

/// Checks that `tasks`, added to the `existing` ones, make a graph that can be finished.
fn check_tasks(tasks: &[TaskSpec], existing: &BTreeSet<TaskId>) -> Result<(), String> {
    let mut by_id = BTreeMap::new();
    for task in tasks {
        let id = &task.id;
        let plain = |letter: char| !letter.is_whitespace() && !letter.is_control();
        if id.0.is_empty() || id.0.chars().count() > MAX_TASK_ID_CHARS || !id.0.chars().all(plain) {
            return Err(format!(
                "The task id {:?} must be 1 to {MAX_TASK_ID_CHARS} characters with no spaces.",
                id.0
            ));
        }
        if existing.contains(id) || by_id.insert(id, task).is_some() {
            return Err(format!("The task id `{id}` is used twice."));
        }
        one_line(&format!("title of task {id}"), &task.title)?;
        if let Some(check) = &task.check {
            filled(&format!("check of task {id}"), check)?;
        }
    }
    for task in tasks {
        let id = &task.id;
        if let Some(unknown) = task.after.iter().find(|id| !by_id.contains_key(id) && !existing.contains(id))
        {
            return Err(format!("Task `{id}` comes after `{unknown}`, and there is no such task."));
        }
        if let Some(unknown) = task.parent.as_ref().filter(|id| !by_id.contains_key(id)) {
            return Err(format!("Task `{id}` has the parent `{unknown}`, which is not among these tasks."));
        }
    }
    match find_cycle(tasks) {
        None => Ok(()),
        Some(cycle) => Err(format!("These tasks wait for each other in a cycle: {}.", cycle.join(", "))),
    }
}

/// Each task has a start and a finish. A start waits for the finish of each task in `after` and for
/// the parent's start; a finish waits for its own start and the finish of each child.
fn find_cycle(tasks: &[TaskSpec]) -> Option<Vec<&str>> {
    let index: BTreeMap<_, _> = tasks.iter().enumerate().map(|(index, task)| (&task.id, index)).collect();
    let (start, finish) = (|task: usize| 2 * task, |task: usize| 2 * task + 1);
    let mut waits = petgraph::graphmap::DiGraphMap::<usize, ()>::new();
    for (this, task) in tasks.iter().enumerate() {
        waits.add_edge(finish(this), start(this), ());
        for &earlier in task.after.iter().filter_map(|id| index.get(id)) {
            waits.add_edge(start(this), finish(earlier), ());
        }
        if let Some(&parent) = task.parent.as_ref().and_then(|id| index.get(id)) {
            if parent == this {
                return Some(vec![&task.id.0]);
            }
            waits.add_edge(start(this), start(parent), ());
            waits.add_edge(finish(parent), finish(this), ());
        }
    }
    let knot = petgraph::algo::kosaraju_scc(&waits).into_iter().find(|nodes| nodes.len() > 1)?;
    let members: BTreeSet<_> = knot.iter().map(|node| node / 2).collect();
    Some(members.iter().take(10).map(|&task| tasks[task].id.0.as_str()).collect())
}

/// Refuses unknown fields too: a misspelt `after` or `check` would otherwise vanish silently.
fn parse<T: DeserializeOwned>(payload: Value) -> Result<T, String> {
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

fn filled(field: &str, text: &str) -> Result<(), String> {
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

fn one_line(field: &str, text: &str) -> Result<(), String> {
    filled(field, text)?;
    if text.trim().contains('\n') {
        return Err(format!("`{field}` must be one line."));
    }
    Ok(())
}

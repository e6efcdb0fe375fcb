//! A person's plan: cogway's own, or a `feature_list.json`.

use std::collections::BTreeSet;
use std::io::Read;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::read_text;
use crate::lifecycle::payload::{MAX_PAYLOAD_BYTES, Plan, TaskSpec};
use crate::lifecycle::{Refusal, TaskId};

const TITLE_CHARS: usize = 100;
const USUAL_CATEGORY: &str = "functional";
const CATEGORY_LINE: &str = "Category: ";

#[derive(Debug)]
pub struct PlanFile {
    pub plan: Plan,
    /// For a feature list: how many entries were left out because it says that they pass.
    pub passing: Option<usize>,
}

/// An entry of a feature list. Other harnesses add keys of their own, which are passed over.
#[derive(Debug, Serialize, Deserialize)]
pub struct Listed {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    id: Option<Id>,
    category: Option<String>,
    description: String,
    #[serde(default)]
    steps: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    check: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    after: Vec<Id>,
    #[serde(default)]
    passes: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "an id is a number or a text")]
enum Id {
    Number(u64),
    Text(String),
}

pub fn read_plan(reader: impl Read, name: &str) -> Result<PlanFile> {
    let refuse = |message: String| {
        Refusal::new(message).hint(
            r#"A plan is JSON: {"document": "…", "criteria": ["…"], "tasks": [{"id": "t1", "title": "…", "body": "…"}]}, or a feature list: [{"description": "…", "steps": ["…"]}]."#,
        )
    };
    let text = read_text(reader, name, MAX_PAYLOAD_BYTES)?;
    let json: Value =
        serde_json::from_str(&text).map_err(|error| refuse(format!("{name} is not valid JSON: {error}.")))?;
    let read = match json.get("features").or(json.is_array().then_some(&json)) {
        Some(list) => read_list(list),
        None => Plan::accept(json).map(|plan| PlanFile { plan, passing: None }),
    };
    Ok(read.map_err(|why| refuse(format!("{name} is not a usable plan. {why}")))?)
}

fn read_list(list: &Value) -> Result<PlanFile, String> {
    let entries: Vec<Listed> = serde_path_to_error::deserialize(list)
        .map_err(|error| format!("`{}`: {}.", error.path(), error.inner()))?;
    let (passing, wanted): (Vec<_>, Vec<_>) =
        entries.into_iter().zip(1..).partition(|(entry, _)| entry.passes);
    if wanted.is_empty() {
        return Err("It lists nothing that does not pass already.".to_owned());
    }
    let done: BTreeSet<_> = passing.into_iter().map(|(entry, number)| entry.into_task(number).id).collect();
    let mut tasks: Vec<_> = wanted.into_iter().map(|(entry, number)| entry.into_task(number)).collect();
    tasks.iter_mut().for_each(|task| task.after.retain(|id| !done.contains(id)));
    let plan = Plan { document: String::new(), criteria: vec![], tasks, more: false }.checked()?;
    Ok(PlanFile { plan, passing: Some(done.len()) })
}

impl Listed {
    pub fn of(task: TaskSpec, passes: bool) -> Self {
        let mut steps: Vec<_> =
            task.body.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect();
        let category = steps.pop_if(|last| last.starts_with(CATEGORY_LINE));
        Self {
            id: Some(Id::Text(task.id.0)),
            category: Some(
                category.as_ref().map_or(USUAL_CATEGORY, |line| &line[CATEGORY_LINE.len()..]).to_owned(),
            ),
            description: task.title,
            steps,
            check: task.check,
            after: task.after.into_iter().map(|id| Id::Text(id.0)).collect(),
            passes,
        }
    }

    fn into_task(self, number: u64) -> TaskSpec {
        let description = self.description.trim();
        let title: String =
            description.lines().next().unwrap_or_default().chars().take(TITLE_CHARS).collect();
        let rest = (title != description).then(|| description.to_owned());
        let category =
            self.category.filter(|name| name != USUAL_CATEGORY).map(|name| format!("{CATEGORY_LINE}{name}"));
        let body = rest.into_iter().chain(self.steps).chain(category).collect::<Vec<_>>().join("\n");
        let id = self.id.unwrap_or(Id::Number(number)).into();
        TaskSpec {
            check: self.check,
            after: self.after.into_iter().map(Into::into).collect(),
            ..TaskSpec::new(id, title, body)
        }
    }
}

impl From<Id> for TaskId {
    fn from(id: Id) -> Self {
        match id {
            Id::Number(number) => Self(format!("t{number}")),
            Id::Text(text) => Self(text),
        }
    }
}

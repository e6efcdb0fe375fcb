//! From a tree of issues, whatever their tracker, to a plan.

use std::collections::{BTreeMap, BTreeSet};

use crate::api::text;
use crate::lifecycle::markdown::join;
use crate::lifecycle::payload::{Plan, TaskSpec};
use crate::lifecycle::{Refusal, TaskId};

const TITLE_COLUMNS: usize = 500;

pub struct Outline {
    pub key: String,
    pub criteria: Vec<String>,
    /// The keys of the issues that block the whole, and are not known to be closed.
    pub blockers: Vec<String>,
    /// Each comes after its parent.
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub key: String,
    pub parent: String,
    pub title: String,
    pub body: String,
    pub priority: Option<u8>,
    pub is_done: bool,
    /// The keys of the issues that block it, and are not known to be closed.
    pub blockers: Vec<String>,
}

impl Outline {
    /// The plan, unless nothing is left to do. What it leaves out is told in `warnings`.
    pub fn into_plan(self, warnings: &mut Vec<String>) -> Result<Option<Plan>, Refusal> {
        let Self { key: root, criteria, blockers, entries } = self;
        let is_done: BTreeMap<_, _> = entries.iter().map(|entry| (&entry.key, entry.is_done)).collect();
        let mut outside = |waiter: &str, blockers: &[String]| {
            let keys: Vec<_> = blockers
                .iter()
                .filter(|key| **key != root && !is_done.contains_key(key))
                .map(String::as_str)
                .collect();
            let keys = Some(keys.join(", ")).filter(|keys| !keys.is_empty())?;
            warnings.push(format!(
                "{waiter} is blocked by {keys}: not closed, and no part of this feature. cogway does not wait \
                 for that, so pause the feature if it should."
            ));
            Some(format!("The tracker says that this is blocked by {keys}, which may not have been done."))
        };
        let document = join(
            [format!("The tasks are the open issues under {root}.")]
                .into_iter()
                .chain(outside(&root, &blockers)),
        );

        let parents: BTreeMap<_, _> = entries.iter().map(|entry| (&entry.key, &entry.parent)).collect();
        let is_within = |member: &String, group: &String| {
            let above = std::iter::successors(parents.get(member), |key| parents.get(**key));
            above.take(parents.len()).any(|key| *key == group)
        };
        // The open members of a closed issue belong to the nearest open one above it.
        let mut groups: BTreeMap<&String, Option<TaskId>> = BTreeMap::new();
        let mut tasks = Vec::new();
        for entry in &entries {
            let (id, parent) = (TaskId(entry.key.clone()), groups.get(&entry.parent).cloned().flatten());
            groups.insert(&entry.key, if entry.is_done { parent.clone() } else { Some(id.clone()) });
            if entry.is_done {
                continue;
            }
            // A group waits for its members anyway, and they cannot wait for it.
            let is_kin = |key: &String| is_within(key, &entry.key) || is_within(&entry.key, key);
            let after: BTreeSet<_> = entry
                .blockers
                .iter()
                .filter(|key| is_done.get(key) == Some(&false) && !is_kin(key))
                .collect();
            let body = join([entry.body.clone()].into_iter().chain(outside(&entry.key, &entry.blockers)));
            tasks.push(TaskSpec {
                after: after.into_iter().cloned().map(TaskId).collect(),
                parent,
                priority: entry.priority,
                ..TaskSpec::new(id, task_title(&entry.title), body)
            });
        }
        if tasks.is_empty() {
            return Ok(None);
        }
        if let done @ 1.. = entries.len() - tasks.len() {
            warnings.push(format!(
                "Left out as done already: {done} of the {} issues under {root}.",
                entries.len()
            ));
        }
        let plan = Plan { document, criteria, tasks, more: false }.checked().map_err(|why| {
            Refusal::new(format!("The issues under {root} do not make a plan. {why}"))
                .hint("Mend them in the tracker, and try again.")
        })?;
        Ok(Some(plan))
    }
}

pub fn task_title(title: &str) -> String {
    text::line(title, TITLE_COLUMNS)
}

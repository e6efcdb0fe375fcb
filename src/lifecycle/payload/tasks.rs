//! Whether tasks make a graph that can be finished.

use std::collections::{BTreeMap, BTreeSet};

use super::contract::{filled, one_line};
use super::*;

const MAX_TASK_ID_CHARS: usize = 64;

/// Checks that `tasks`, added to the `existing` ones, make a graph that can be finished.
pub fn check_tasks(tasks: &[TaskSpec], existing: &BTreeSet<TaskId>) -> Result<(), String> {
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

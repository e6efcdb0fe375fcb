//! A feature as an epic.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{BLOCKS, LOWEST_PRIORITY, PARENT, Row};
use crate::api::TaskView;
use crate::lifecycle::markdown::{code, join};
use crate::lifecycle::{BeadsEpic, TaskId, TaskStatus};
use crate::tracker::digest;
use crate::tracker::outline::task_title;

const MAX_TITLE_BYTES: usize = 500;

/// A feature, as far as beads has a place for it.
pub struct Progress<'a> {
    pub title: &'a str,
    pub request: &'a str,
    pub created_at: Timestamp,
    /// `Done` once the work is published.
    pub status: TaskStatus,
    pub tasks: &'a [TaskView],
    pub imported: Option<&'a BeadsEpic>,
    /// What new issues' ids begin with.
    pub prefix: &'a str,
}

struct Exporter<'a> {
    feature: &'a Progress<'a>,
    originals: BTreeMap<&'a str, &'a Row>,
    tasks: BTreeMap<&'a TaskId, &'a TaskView>,
    epic: String,
    now: Timestamp,
}

/// The epic, its tasks, and whatever else came with the epic.
pub fn export(feature: &Progress, now: Timestamp) -> Vec<Row> {
    let rows = feature.imported.iter().flat_map(|epic| &epic.rows);
    let exporter = Exporter {
        originals: rows.filter_map(|row| Some((row.get("id")?.as_str()?, row))).collect(),
        tasks: feature.tasks.iter().map(|task| (&task.id, task)).collect(),
        epic: feature.imported.map_or_else(|| new_id(feature, ""), |epic| epic.id.clone()),
        feature,
        now,
    };
    let mut blockers = exporter.blockers();
    let tasks =
        feature.tasks.iter().map(|task| exporter.task(task, blockers.remove(&task.id).unwrap_or_default()));
    let others = exporter.originals.iter().filter(|(id, _)| **id != exporter.epic && !exporter.is_task(id));
    [exporter.epic()].into_iter().chain(tasks).chain(others.map(|(_, row)| Row::clone(row))).collect()
}

/// One row a line, with no character in it that a terminal obeys.
pub fn to_lines(rows: &[Row]) -> Result<String> {
    let mut lines = String::new();
    for row in rows {
        for letter in serde_json::to_string(row)?.chars() {
            match letter {
                '\u{7f}'..='\u{9f}' => lines.push_str(&format!("\\u{:04x}", letter as u32)),
                _ => lines.push(letter),
            }
        }
        lines.push('\n');
    }
    Ok(lines)
}

impl<'a> Exporter<'a> {
    fn epic(&self) -> Row {
        let Progress { title, request, status, .. } = *self.feature;
        let mut row = self.row(&self.epic, "epic", title, request);
        let some_are_deferred = self.originals.values().any(|row| has(row, "status", "deferred"));
        let status =
            if status == TaskStatus::Done && some_are_deferred { TaskStatus::Active } else { status };
        self.set_status(&mut row, status, "Its tasks are done.");
        self.stamped(&self.epic, row)
    }

    fn task(&self, task: &TaskView, blockers: BTreeSet<String>) -> Row {
        let id = self.id_of(&task.id);
        let check = task.check.as_ref().map(|check| format!("Check: {}", code(check)));
        let description = join([task.body.clone()].into_iter().chain(check));
        // A group is a task too, since only an epic may wait for an epic.
        let mut row = self.row(&id, "task", &task.title, &description);
        if row.get("title").and_then(Value::as_str).is_none_or(|title| task_title(title) != task.title) {
            row.insert("title".into(), clipped(&task.title).into());
        }
        let priority = task.priority.min(LOWEST_PRIORITY);
        if row.get("priority").and_then(Value::as_u64).unwrap_or(0) != u64::from(priority) {
            row.insert("priority".into(), priority.into());
        }
        self.set_status(&mut row, task.status, task.summary.as_deref().unwrap_or("Done."));

        let mut edges = row.get("dependencies").and_then(Value::as_array).cloned().unwrap_or_default();
        let edge = |to: &str, kind| json!({"issue_id": id, "depends_on_id": to, "type": kind, "created_at": self.now});
        if !self.originals.contains_key(id.as_str()) {
            edges.push(edge(&task.parent.as_ref().map_or(self.epic.clone(), |id| self.id_of(id)), PARENT));
        }
        edges.retain(|edge| {
            let to = edge["depends_on_id"].as_str().unwrap_or_default();
            edge["type"] != BLOCKS || !self.is_task(to) || task.after.iter().any(|id| id.0 == to)
        });
        for blocker in blockers {
            // Beads allows one edge between two issues.
            if edges.iter().all(|edge| edge["depends_on_id"] != *blocker) {
                edges.push(edge(&blocker, BLOCKS));
            }
        }
        row.insert("dependencies".into(), edges.into());
        self.stamped(&id, row)
    }

    /// What each task has come to wait for. Between an epic and an issue that is none, the epic's members stand in.
    fn blockers(&self) -> BTreeMap<&'a TaskId, BTreeSet<String>> {
        let mut blockers: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for task in self.feature.tasks {
            for earlier in task.after.iter().filter(|earlier| !self.came_with_edge(&task.id, earlier)) {
                let (waiters, awaited) = match self.is_epic(&task.id) && self.is_epic(earlier) {
                    true => (vec![&task.id], vec![earlier]),
                    false => (self.stand_ins(&task.id), self.stand_ins(earlier)),
                };
                for waiter in waiters {
                    blockers.entry(waiter).or_default().extend(awaited.iter().map(|id| self.id_of(id)));
                }
            }
        }
        blockers
    }

    fn stand_ins(&self, id: &'a TaskId) -> Vec<&'a TaskId> {
        if !self.is_epic(id) {
            return vec![id];
        }
        let members = self.feature.tasks.iter().filter(|task| task.parent.as_ref() == Some(id));
        members.flat_map(|member| self.stand_ins(&member.id)).collect()
    }

    fn came_with_edge(&self, from: &TaskId, to: &TaskId) -> bool {
        let edges = self.original_of(from).and_then(|row| row.get("dependencies")?.as_array());
        edges.into_iter().flatten().any(|edge| edge["depends_on_id"] == *to.0)
    }

    fn is_epic(&self, id: &TaskId) -> bool {
        self.original_of(id).is_some_and(|row| has(row, "issue_type", "epic"))
    }

    fn is_task(&self, id: &str) -> bool {
        self.tasks.contains_key(&TaskId::from(id))
    }

    fn original_of(&self, id: &TaskId) -> Option<&Row> {
        self.originals.get(id.0.as_str()).copied().filter(|_| id.0 != self.epic)
    }

    fn id_of(&self, id: &TaskId) -> String {
        if self.original_of(id).is_some() { id.0.clone() } else { new_id(self.feature, &id.0) }
    }

    /// The row that was imported, or else a new one.
    fn row(&self, id: &str, kind: &str, title: &str, description: &str) -> Row {
        let new = [
            ("id", json!(id)),
            ("title", json!(clipped(title))),
            ("description", json!(description)),
            ("status", json!("open")),
            ("priority", json!(2)),
            ("issue_type", json!(kind)),
            ("created_at", json!(self.feature.created_at)),
        ];
        let new = new.into_iter().map(|(key, value)| (key.to_owned(), value));
        self.originals.get(id).map_or_else(|| new.collect(), |row| Row::clone(row))
    }

    fn set_status(&self, row: &mut Row, status: TaskStatus, summary: &str) {
        let reason = match status {
            TaskStatus::Waiting | TaskStatus::Ready => return,
            _ if has(row, "status", "closed") => return,
            TaskStatus::Active => return drop(row.insert("status".into(), "in_progress".into())),
            TaskStatus::Done => summary,
            TaskStatus::Dropped => "Dropped.",
        };
        row.insert("status".into(), "closed".into());
        row.insert("closed_at".into(), json!(self.now));
        row.insert("close_reason".into(), reason.into());
    }

    /// Beads skips a row that is older than its issue. So a changed row has to be newer, even if a clock is
    /// off, and one that is not changed keeps its time and overwrites no later edit.
    fn stamped(&self, id: &str, mut row: Row) -> Row {
        let original = self.originals.get(id).copied();
        if original != Some(&row) {
            let before = original.and_then(|row| row.get("updated_at")?.as_str()?.parse::<Timestamp>().ok());
            let just_after = before.and_then(|at| at.checked_add(SignedDuration::from_secs(1)).ok());
            row.insert("updated_at".into(), json!(just_after.unwrap_or(self.now).max(self.now)));
        }
        row
    }
}

/// The same in every export of this feature, and in no other's: beads imports by id.
fn new_id(feature: &Progress, task: &str) -> String {
    format!("{}-{:010x}", feature.prefix, digest(&[task, &feature.created_at.to_string()]) >> 24)
}

fn has(row: &Row, key: &str, value: &str) -> bool {
    row.get(key).is_some_and(|found| found == value)
}

fn clipped(title: &str) -> &str {
    &title[..title.floor_char_boundary(MAX_TITLE_BYTES)]
}

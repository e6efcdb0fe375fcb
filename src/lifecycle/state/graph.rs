//! The tasks of a feature, and which may start.

use imbl::OrdMap;

use super::super::payload::TaskSpec;
use super::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graph {
    tasks: Vector<Task>,
    index: OrdMap<TaskId, usize>,
    children: OrdMap<TaskId, Vector<TaskId>>,
    /// The tasks that are neither done nor dropped, leaving out those that only group others.
    unfinished: OrdSet<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub spec: Arc<TaskSpec>,
    pub source: TaskSource,
    pub state: TaskState,
    /// Filled in when the task ends; until then the `Effort` has the count.
    pub failed_attempts: u32,
    /// The implementer's last word on it.
    pub summary: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskSource {
    Plan,
    /// The request itself, with no plan.
    Request,
    /// An implementer found it necessary.
    Agent,
    /// It mends what the final checks, the final review or a person found.
    Fix,
    /// It carries changes that a person made in the worktree.
    Hand,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TaskState {
    Pending,
    Active,
    /// `commit` is `parent` when no change was needed.
    Done {
        parent: Oid,
        commit: Oid,
    },
    Dropped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TaskStatus {
    Waiting,
    Ready,
    Active,
    Done,
    Dropped,
}

impl Graph {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Task> {
        self.tasks.iter()
    }

    pub fn get(&self, id: &TaskId) -> Option<&Task> {
        self.tasks.get(*self.index.get(id)?)
    }

    /// How many tasks there are to work on. One that has children only groups them.
    pub fn total(&self) -> usize {
        self.tasks.len() - self.children.len()
    }

    pub fn finished(&self) -> usize {
        self.total() - self.unfinished.len()
    }

    /// The first task in the plan's order that waits for nothing.
    pub fn next_ready(&self) -> Option<&Task> {
        self.unfinished.iter().map(|&index| &self.tasks[index]).find(|task| self.blockers(task).is_empty())
    }

    pub fn status(&self, task: &Task) -> TaskStatus {
        match task.state {
            TaskState::Active => TaskStatus::Active,
            TaskState::Done { .. } => TaskStatus::Done,
            TaskState::Dropped => TaskStatus::Dropped,
            TaskState::Pending if self.is_finished(&task.spec.id) => TaskStatus::Done,
            TaskState::Pending if self.children.contains_key(&task.spec.id) => TaskStatus::Waiting,
            TaskState::Pending if self.blockers(task).is_empty() => TaskStatus::Ready,
            TaskState::Pending => TaskStatus::Waiting,
        }
    }

    /// The unfinished tasks that `task`, or a group around it, comes after.
    pub fn blockers<'a>(&'a self, task: &'a Task) -> Vec<&'a TaskId> {
        self.lineage(task).flat_map(|task| &task.spec.after).filter(|id| !self.is_finished(id)).collect()
    }

    /// `task` and then each group around it, from the inside out.
    pub fn lineage<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a Task> {
        std::iter::successors(Some(task), |task| self.get(task.spec.parent.as_ref()?))
    }

    /// `task`, and the groups that will be finished along with it.
    pub fn finished_with<'a>(&'a self, task: &'a Task) -> Vec<&'a Task> {
        let mut finished = vec![task];
        for (member, group) in self.lineage(task).zip(self.lineage(task).skip(1)) {
            let mut siblings = self.children.get(&group.spec.id).into_iter().flatten();
            if !siblings.all(|id| *id == member.spec.id || self.is_finished(id)) {
                break;
            }
            finished.push(group);
        }
        finished
    }

    pub fn count_from(&self, source: TaskSource) -> usize {
        self.iter().filter(|task| task.source == source).count()
    }

    /// The first of `prefix1`, `prefix2`, … that no task has.
    pub fn fresh_id(&self, prefix: &str) -> TaskId {
        let mut number = 1;
        while self.index.contains_key(&TaskId(format!("{prefix}{number}"))) {
            number += 1;
        }
        TaskId(format!("{prefix}{number}"))
    }

    fn is_finished(&self, id: &TaskId) -> bool {
        let mut to_visit = vec![id];
        while let Some(id) = to_visit.pop() {
            match self.children.get(id) {
                Some(children) => to_visit.extend(children),
                None if self.index.get(id).is_some_and(|index| self.unfinished.contains(index)) => {
                    return false;
                }
                None => {}
            }
        }
        true
    }

    pub(super) fn add(&mut self, specs: Vec<TaskSpec>, source: TaskSource) {
        for spec in &specs {
            if let Some(parent) = &spec.parent {
                self.children.entry(parent.clone()).or_default().push_back(spec.id.clone());
            }
        }
        for spec in specs {
            let index = self.tasks.len();
            self.index.insert(spec.id.clone(), index);
            if !self.children.contains_key(&spec.id) {
                self.unfinished.insert(index);
            }
            let state = TaskState::Pending;
            self.tasks.push_back(Task {
                spec: Arc::new(spec),
                source,
                state,
                failed_attempts: 0,
                summary: None,
            });
        }
    }

    pub(super) fn update(&mut self, id: &TaskId, change: impl FnOnce(&mut Task)) {
        let Some(&index) = self.index.get(id) else { return };
        let task = &mut self.tasks[index];
        change(task);
        if matches!(task.state, TaskState::Done { .. } | TaskState::Dropped) {
            self.unfinished.remove(&index);
        }
    }
}

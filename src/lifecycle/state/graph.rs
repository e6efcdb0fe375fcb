//! The tasks of a feature, and which may start.

use std::collections::BTreeSet;

use super::super::payload::TaskSpec;
use super::*;

const DEFAULT_PRIORITY: u8 = 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graph {
    tasks: Vector<Task>,
    index: OrdMap<TaskId, usize>,
    children: OrdMap<TaskId, Vector<TaskId>>,
    /// The tasks that are neither done nor dropped, leaving out those that only group others.
    unfinished: OrdSet<usize>,
    /// The same tasks, by priority and then in order.
    queue: OrdSet<(u8, usize)>,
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
    /// How its check fared before the work.
    pub before: Option<CommandResult>,
    /// It was done, until later work broke its check.
    pub reopened: bool,
    /// The task whose implementer added it.
    pub added_by: Option<TaskId>,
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
    /// It mends checks that fail on the base.
    Baseline,
    /// A person added it.
    Person,
    Tweak,
    /// It must leave behaviour as it is.
    Refactor,
    /// It mends a failed CI job.
    Ci,
    /// It answers a comment on the pull request.
    Comment,
    /// It resolves one conflict of a rebase.
    Conflict,
}

impl TaskSource {
    /// Whether a person asked for the task itself, so that it outlives a new plan.
    pub fn is_a_persons(self) -> bool {
        matches!(self, Self::Person | Self::Tweak | Self::Comment)
    }

    /// Whether the task only makes sense on the work as it stood when the task was made.
    pub fn is_a_repair(self) -> bool {
        matches!(self, Self::Fix | Self::Hand | Self::Ci | Self::Conflict)
    }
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

    /// The tasks that wait for nothing, in the order in which they would start.
    pub fn ready(&self) -> impl Iterator<Item = &Task> {
        let queue = self.queue.iter().map(|&(_, index)| &self.tasks[index]);
        queue.filter(|task| task.state == TaskState::Pending && self.blockers(task).is_empty())
    }

    /// In order: the tasks within `reach` of any that is `at_work`, or else of the first unfinished one, and
    /// their groups.
    pub fn around<'a>(
        &'a self,
        at_work: impl Iterator<Item = &'a TaskId>,
        reach: usize,
    ) -> impl Iterator<Item = &'a Task> {
        let mut middles: Vec<_> = at_work.filter_map(|id| self.index.get(id).copied()).collect();
        if middles.is_empty() {
            middles.push(self.unfinished.get_min().copied().unwrap_or(self.tasks.len()));
        }
        let near =
            |middle: usize| middle.saturating_sub(reach)..middle.saturating_add(reach).min(self.tasks.len());
        let chosen = middles.into_iter().flat_map(near).flat_map(|index| self.lineage(&self.tasks[index]));
        let places: BTreeSet<_> = chosen.filter_map(|task| self.index.get(&task.spec.id)).collect();
        places.into_iter().map(|&index| &self.tasks[index])
    }

    pub fn is_group(&self, id: &TaskId) -> bool {
        self.children.contains_key(id)
    }

    /// Its own, or else that of the nearest group around it that has one.
    pub fn priority(&self, task: &Task) -> u8 {
        self.lineage(task).find_map(|task| task.spec.priority).unwrap_or(DEFAULT_PRIORITY)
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

    pub(super) fn add(&mut self, specs: Vec<TaskSpec>, source: TaskSource, added_by: Option<TaskId>) {
        let joins_a_task =
            specs.iter().filter_map(|spec| spec.parent.as_ref()).any(|id| self.get(id).is_some());
        let tasks = specs.into_iter().map(|spec| Task::pending(Arc::new(spec), source, added_by.clone()));
        if joins_a_task {
            self.rearrange(|all| all.extend(tasks));
        } else {
            self.extend(tasks.collect());
        }
    }

    /// For a change that leaves the task where it is in the graph.
    pub(super) fn update(&mut self, id: &TaskId, change: impl FnOnce(&mut Task)) {
        let Some(&index) = self.index.get(id) else { return };
        change(&mut self.tasks[index]);
        self.enqueue(index);
    }

    /// For any other change. Whatever refers to a task that is gone no longer does.
    pub(super) fn rearrange(&mut self, change: impl FnOnce(&mut Vec<Task>)) {
        let mut tasks: Vec<_> = std::mem::take(self).tasks.into_iter().collect();
        change(&mut tasks);
        let ids: BTreeSet<_> = tasks.iter().map(|task| task.spec.id.clone()).collect();
        for task in &mut tasks {
            if task.spec.after.iter().chain(&task.spec.parent).any(|id| !ids.contains(id)) {
                let spec = Arc::make_mut(&mut task.spec);
                spec.after.retain(|id| ids.contains(id));
                spec.parent.take_if(|id| !ids.contains(id));
            }
        }
        self.extend(tasks);
    }

    /// Puts a plan's tasks in place of the last plan's, ahead of those that a person added.
    pub(super) fn replan(&mut self, specs: Vec<TaskSpec>, replacing: bool) {
        if replacing {
            self.rearrange(|tasks| tasks.retain(|task| task.source.is_a_persons()));
        }
        self.add(specs, TaskSource::Plan, None);
        self.rearrange(|tasks| tasks.sort_by_key(|task| task.source.is_a_persons()));
    }

    pub(super) fn reword(&mut self, spec: TaskSpec) {
        self.rearrange(|tasks| {
            let Some(task) = tasks.iter_mut().find(|task| task.spec.id == spec.id) else { return };
            task.before.take_if(|_| task.spec.check != spec.check);
            task.spec = Arc::new(spec);
        });
    }

    pub(super) fn move_before(&mut self, id: &TaskId, other: &TaskId) {
        let (Some(&from), Some(&to)) = (self.index.get(id), self.index.get(other)) else { return };
        self.rearrange(|tasks| {
            let task = tasks.remove(from);
            tasks.insert(to - usize::from(from < to), task);
        });
    }

    fn extend(&mut self, tasks: Vec<Task>) {
        let first = self.tasks.len();
        for task in tasks {
            if let Some(parent) = &task.spec.parent {
                self.children.entry(parent.clone()).or_default().push_back(task.spec.id.clone());
            }
            self.index.insert(task.spec.id.clone(), self.tasks.len());
            self.tasks.push_back(task);
        }
        (first..self.tasks.len()).for_each(|index| self.enqueue(index));
    }

    fn enqueue(&mut self, index: usize) {
        let task = &self.tasks[index];
        let place = (self.priority(task), index);
        if matches!(task.state, TaskState::Pending | TaskState::Active) && !self.is_group(&task.spec.id) {
            self.unfinished.insert(index);
            self.queue.insert(place);
        } else {
            self.unfinished.remove(&index);
            self.queue.remove(&place);
        }
    }
}

impl Task {
    pub(super) fn pending(spec: Arc<TaskSpec>, source: TaskSource, added_by: Option<TaskId>) -> Self {
        let state = TaskState::Pending;
        Self {
            spec,
            source,
            state,
            failed_attempts: 0,
            summary: None,
            before: None,
            reopened: false,
            added_by,
        }
    }

    /// Whether its check passed before any work was done, and so shows nothing about the work.
    pub fn was_green_before(&self) -> bool {
        self.before.as_ref().is_some_and(|result| result.exit.passed())
    }
}

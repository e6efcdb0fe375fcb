//! A person's changes to what is to be done: tasks, tweaks, refactorings and documents.

use std::collections::BTreeSet;
use std::slice;

use super::steering::check_words;
use super::*;

const TITLE_CHARS: usize = 72;

impl Draft {
    /// `Decider::Machine` is the user's own agent.
    pub fn edit_tasks(&mut self, edits: Vec<TaskEdit>, by: Decider) -> Result<(), Refusal> {
        if by == Decider::Machine {
            return self.take_proposals(edits);
        }
        edits.into_iter().try_for_each(|edit| self.refuse_new_work().and_then(|()| self.edit_graph(edit, by)))
    }

    /// New tasks go in together, so that they may name each other in any order. Unlike a person's, they
    /// are no answer to an inbox item.
    fn take_proposals(&mut self, edits: Vec<TaskEdit>) -> Result<(), Refusal> {
        self.refuse_if_closed()?;
        // It comes back as a new item, so that nobody approves what they have not read.
        self.withdraw_items(|need| *need == Need::Gate { gate: Gate::Plan });
        let (mut added, mut others) = (vec![], vec![]);
        for edit in edits {
            self.refuse_less_work(&edit)?;
            match edit {
                TaskEdit::Add(spec) => added.push(spec),
                edit => others.push(edit),
            }
        }
        if !added.is_empty() {
            self.check_graph_with(&added, false)?;
            self.emit(Fact::TasksAdded { tasks: added, source: TaskSource::Person });
        }
        others.into_iter().try_for_each(|edit| self.edit_graph(edit, Decider::Machine))
    }

    /// What would let an agent get by with less work or less proof is for a person to do.
    fn refuse_less_work(&self, edit: &TaskEdit) -> Result<(), Refusal> {
        let leave = |what: String, verb: &str| {
            Err(Refusal::new(format!("Only a person can {what}."))
                .hint(format!("Nothing was changed. The user has `cogway task {verb}` for that.")))
        };
        match edit {
            TaskEdit::Drop(id) => leave(format!("drop task `{id}`"), "drop"),
            // Nobody works on a group, so this would drop the task in all but name.
            TaskEdit::Add(TaskSpec { parent: Some(id), .. })
                if self.graph.get(id).is_some() && !self.graph.is_group(id) =>
            {
                leave(format!("make a group of task `{id}`"), "add")
            }
            TaskEdit::Replace(spec) => match (self.unfinished(&spec.id)?, &spec.id) {
                (old, id) if old.spec.check.is_some() && old.spec.check != spec.check => {
                    leave(format!("change or remove the check of task `{id}`"), "edit")
                }
                (old, id) if old.spec.parent != spec.parent => {
                    leave(format!("change the group of task `{id}`"), "edit")
                }
                // That would close its inbox items, and change what its reviewer holds it to.
                (old, id) if old.state == TaskState::Active => {
                    leave(format!("change task `{id}` now that it has begun"), "edit")
                }
                _ => Ok(()),
            },
            TaskEdit::Add(_) | TaskEdit::Move { .. } | TaskEdit::Claim(_) => Ok(()),
        }
    }

    fn edit_graph(&mut self, edit: TaskEdit, by: Decider) -> Result<(), Refusal> {
        match edit {
            TaskEdit::Add(mut spec) => {
                if spec.id.0.is_empty() {
                    spec.id = self.graph.fresh_id("p");
                }
                self.check_graph_with(slice::from_ref(&spec), false)?;
                self.approve_own_check(&spec, by);
                self.emit(Fact::TasksAdded { tasks: vec![spec], source: TaskSource::Person });
            }
            TaskEdit::Replace(spec) => self.replace_task(spec, by)?,
            TaskEdit::Move { task, before } => {
                let mut spec = TaskSpec::clone(&self.unfinished(&task)?.spec);
                let priority = self.graph.priority(self.unfinished(&before)?);
                // The order of the list only counts among tasks of one priority.
                if self.graph.priority(self.unfinished(&task)?) > priority {
                    spec.priority = Some(priority);
                    self.emit(Fact::TaskEdited { spec });
                }
                self.emit(Fact::TaskMoved { task, before });
            }
            TaskEdit::Drop(id) => self.drop_with_members(&id)?,
            TaskEdit::Claim(id) => self.claim(id)?,
        }
        Ok(())
    }

    /// A tweak is a task. It waits its turn like any other, before publishing or after.
    pub fn tweak(&mut self, text: String) -> Result<(), Refusal> {
        self.refuse_new_work()?;
        check_words(&text)?;
        let title = text.trim().lines().next().unwrap_or_default().chars().take(TITLE_CHARS).collect();
        let spec = TaskSpec::new(self.graph.fresh_id("tweak"), title, text);
        self.emit(Fact::TasksAdded { tasks: vec![spec], source: TaskSource::Tweak });
        Ok(())
    }

    /// A refactoring is tasks that a planner has yet to write.
    pub fn refactor(&mut self, request: String) -> Result<(), Refusal> {
        self.refuse_new_work()?;
        check_words(&request)?;
        self.emit(Fact::RefactorWanted { request });
        Ok(())
    }

    /// The planner's ids get a prefix, since it has chosen them without regard to those that exist.
    pub fn adopt_refactor(&mut self) {
        let Some(Refactor { request, plan: Some(plan) }) = self.documents.refactor.clone() else { return };
        let is_free = |prefix: &String| self.graph.iter().all(|task| !task.spec.id.0.starts_with(prefix));
        let prefix = (1..).map(|number| format!("r{number}.")).find(is_free).unwrap_or_default();
        let rename = |id: &TaskId| TaskId(format!("{prefix}{id}"));
        let tasks = plan.tasks.iter().map(|task| task.renamed(rename));
        self.emit(Fact::TasksAdded { tasks: tasks.collect(), source: TaskSource::Refactor });
        self.emit(Fact::Told { text: format!("Refactor, and leave behaviour as it is: {request}") });
        self.emit(Fact::RefactorAdopted);
    }

    /// Goes back to implementing if tasks have come since it ended, and says whether it has.
    pub fn take_up_new_work(&mut self) -> bool {
        let wanted = || self.graph.ready().next().is_some() || !self.documents.wanted_refactors.is_empty();
        if self.phase < Phase::Reviewing || !wanted() {
            return false;
        }
        // Whatever was being asked was about the work without them.
        self.withdraw_items(|_| true);
        self.abandon_merge();
        if self.following.pushed.is_some() {
            self.emit(Fact::RebaseWanted { aim: Aim::Colleagues });
        }
        self.enter(Phase::Implementing);
        true
    }

    pub fn edit_document(&mut self, name: &str, text: &str) -> Result<(), Refusal> {
        self.refuse_if_over("change")?;
        let phase = self.editable_phase(name)?;
        let document = self.parse_edited(phase, text)?;
        if phase == Phase::Publishing {
            self.emit(Fact::DescriptionClaimed);
        }
        match phase.authorship() {
            Some((author, _)) if phase == self.phase => self.on_submission(author, document),
            _ => self.emit(Fact::DocumentEdited { document }),
        }
        Ok(())
    }

    pub fn refuse_new_work(&mut self) -> Result<(), Refusal> {
        self.refuse_if_closed()?;
        // New work is an answer to these.
        self.withdraw_items(|need| matches!(need, Need::Stuck { cause: Cause::NothingChanged | Cause::Ci }));
        Ok(())
    }

    pub fn refuse_if_closed(&self) -> Result<(), Refusal> {
        self.refuse_if_over("change")?;
        let is_merging = self.jobs.open_ones().any(|job| job.work == Work::Merge);
        if is_merging || self.interruption == Some(Interruption::End) {
            return Err(Refusal::new(format!("Cannot change feature {}: it is being merged.", self.id()))
                .hint("Start another with `cogway new`."));
        }
        Ok(())
    }

    fn replace_task(&mut self, spec: TaskSpec, by: Decider) -> Result<(), Refusal> {
        let old = self.unfinished(&spec.id)?.clone();
        self.check_graph_with(slice::from_ref(&spec), true)?;
        if old.spec.check != spec.check {
            self.approve_own_check(&spec, by);
        }
        let reworded =
            (&old.spec.title, &old.spec.body, &old.spec.check) != (&spec.title, &spec.body, &spec.check);
        self.emit(Fact::TaskEdited { spec });
        if reworded && old.state == TaskState::Active {
            self.within(self.lane_of(&old.spec.id), |draft| draft.interrupt(Interruption::Reworded));
        }
        Ok(())
    }

    fn drop_with_members(&mut self, id: &TaskId) -> Result<(), Refusal> {
        if self.unfinished(id)?.source == TaskSource::Conflict && self.is_restoring_theirs() {
            return Err(Refusal::new(format!(
                "Task `{id}` puts back a colleague's commit, which the next push would erase."
            ))
            .hint(format!("Let it finish, or run `cogway rewind {} --undo`.", self.id())));
        }
        let is_within = |task: &&Task| self.graph.lineage(task).any(|around| around.spec.id == *id);
        let members: Vec<_> = self.graph.iter().filter(is_within).cloned().collect();
        let pending = members.iter().filter(|task| task.state == TaskState::Pending);
        let tasks: Vec<_> = pending.map(|task| task.spec.id.clone()).collect();
        tasks.iter().for_each(|task| self.excuse(task));
        self.emit(Fact::TasksDropped { tasks });
        for active in members.iter().filter(|task| task.state == TaskState::Active) {
            self.within(self.lane_of(&active.spec.id), |draft| draft.interrupt(Interruption::Drop));
        }
        Ok(())
    }

    fn unfinished(&self, id: &TaskId) -> Result<&Task, Refusal> {
        let feature = self.id();
        let task = self.task(id)?;
        match self.graph.status(task) {
            TaskStatus::Done => Err(Refusal::new(format!("Task `{id}` is done."))
                .hint(format!("Add another, or run `cogway rewind {feature} --to {id}`."))),
            TaskStatus::Dropped => {
                Err(Refusal::new(format!("Task `{id}` was dropped.")).hint("Add another."))
            }
            _ => Ok(task),
        }
    }

    fn check_graph_with(&self, specs: &[TaskSpec], replacing: bool) -> Result<(), Refusal> {
        let refuse = |why: String| Refusal::new(why).hint("Nothing was changed.");
        if self.graph.iter().count() + specs.len() > MAX_TASKS && !replacing {
            return Err(refuse(format!("A feature may have {MAX_TASKS} tasks.")));
        }
        for spec in specs {
            check_words(&format!("{}{}", spec.title, spec.body))?;
            let parent = spec.parent.as_ref().and_then(|id| self.graph.get(id));
            if let Some(parent) = parent.filter(|parent| parent.state != TaskState::Pending) {
                let id = &parent.spec.id;
                return Err(refuse(format!("Task `{id}` has begun, so it cannot become a group.")));
            }
        }
        let stays = |task: &&Task| !replacing || specs.iter().all(|spec| spec.id != task.spec.id);
        let others = self.graph.iter().filter(stays).map(|task| TaskSpec::clone(&task.spec));
        let all: Vec<_> = others.chain(specs.iter().cloned()).collect();
        check_tasks(&all, &BTreeSet::new()).map_err(refuse)
    }

    fn approve_own_check(&mut self, spec: &TaskSpec, by: Decider) {
        if let Some(command) = spec.check.clone().filter(|_| by == Decider::Person) {
            self.emit(Fact::CheckApproved { command });
        }
    }
}

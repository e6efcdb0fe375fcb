//! `cogway task`.

mod export;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};

use self::export::parse_prefix;
use super::{Context, Target, output, show};
use crate::api::{Steering, TaskView};
use crate::lifecycle::payload::TaskSpec;
use crate::lifecycle::{Editable, FeatureId, Refusal, TaskEdit, TaskId, TaskStatus};

#[derive(Subcommand)]
pub enum TaskCommand {
    /// Add a task. A feature that was finished goes back to work for it
    Add {
        #[command(flatten)]
        target: Target,
        /// One line, fit to be a commit's subject
        title: String,
        /// Its id [default: p1, p2, …]
        #[arg(long)]
        id: Option<String>,
        #[command(flatten)]
        fields: Fields,
    },
    /// Change or move a task that is not done. With no flag, it opens in your editor
    Edit {
        #[command(flatten)]
        target: Target,
        task: String,
        #[arg(long)]
        title: Option<String>,
        #[command(flatten)]
        fields: Fields,
    },
    /// Drop a task, or a group with its members. Work on it is stopped and undone
    Drop {
        #[command(flatten)]
        target: Target,
        task: String,
    },
    /// List the tasks that wait for nothing, in the order in which they would start
    Ready(Target),
    /// Print the tasks as a feature_list.json, with `passes` set by evidence alone, or for beads
    Export {
        #[command(flatten)]
        target: Target,
        /// Write feature_list.json and progress.md, or beads.jsonl, to this folder instead
        dir: Option<PathBuf>,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
        /// For beads: what new issues' ids begin with [default: as the epic's does, or the repository's name]
        #[arg(long, value_parser = parse_prefix)]
        prefix: Option<String>,
    },
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    /// A feature_list.json
    #[default]
    List,
    /// JSONL for `bd import`
    Beads,
}

#[derive(Args, Default, PartialEq)]
pub struct Fields {
    /// What to achieve, where, and what to leave alone
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,
    /// A command that fails before the task and passes after. An empty one takes it away
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// The tasks that must be done first, with commas between
    #[arg(long, value_name = "TASKS", value_delimiter = ',')]
    after: Option<Vec<String>>,
    /// The task that groups this one with others
    #[arg(long, value_name = "TASK")]
    parent: Option<String>,
    /// Of the tasks that are ready, the lowest goes first [default: 2]
    #[arg(long, value_name = "NUMBER")]
    priority: Option<u8>,
    /// Put it ahead of this task
    #[arg(long, value_name = "TASK")]
    before: Option<String>,
}

pub async fn run(context: &Context, command: TaskCommand) -> Result<()> {
    let (TaskCommand::Add { target, .. }
    | TaskCommand::Edit { target, .. }
    | TaskCommand::Drop { target, .. }
    | TaskCommand::Ready(target)
    | TaskCommand::Export { target, .. }) = &command;
    let tasks = Tasks { context, feature: context.find(target).await? };
    match command {
        TaskCommand::Add { title, id, fields, .. } => tasks.add(id, title, fields).await,
        TaskCommand::Edit { task, title, fields, .. } => tasks.edit(TaskId(task), title, fields).await,
        TaskCommand::Drop { task, .. } => tasks.drop(TaskId(task)).await,
        TaskCommand::Ready(_) => tasks.ready().await,
        TaskCommand::Export { dir, format: Format::Beads, prefix, .. } => {
            tasks.export_to_beads(dir.as_deref(), prefix).await
        }
        TaskCommand::Export { prefix: Some(_), .. } => Err(Refusal::new("A feature list has no prefix.")
            .hint("Add --format beads, or leave out --prefix.")
            .into()),
        TaskCommand::Export { dir, .. } => tasks.export(dir.as_deref()).await,
    }
}

struct Tasks<'a> {
    context: &'a Context,
    feature: FeatureId,
}

impl Tasks<'_> {
    async fn add(&self, id: Option<String>, title: String, fields: Fields) -> Result<()> {
        let known = self.context.client.show(self.feature).await?.tasks;
        let is_free = |id: &String| known.iter().all(|task| task.id.0 != *id);
        let id =
            TaskId(id.or_else(|| (1..).map(|number| format!("p{number}")).find(is_free)).unwrap_or_default());
        let (spec, before) = fields.onto(TaskSpec::new(id.clone(), title, String::new()));
        let parent = spec.parent.clone();
        self.send([TaskEdit::Add(spec)].into_iter().chain(moving(&id, before))).await?;
        warn_of_new_group(parent.as_ref(), &known);
        self.show(&id, "Added").await
    }

    async fn edit(&self, id: TaskId, title: Option<String>, fields: Fields) -> Result<()> {
        let old = self.find(&id).await?.spec();
        if title.is_none() && fields == Fields::default() {
            return self.edit_by_hand(&old).await;
        }
        let (spec, before) =
            fields.onto(TaskSpec { title: title.unwrap_or(old.title.clone()), ..old.clone() });
        let (parent, known) = (spec.parent.clone(), self.context.client.show(self.feature).await?.tasks);
        self.send((spec != old).then_some(TaskEdit::Replace(spec)).into_iter().chain(moving(&id, before)))
            .await?;
        warn_of_new_group(parent.as_ref(), &known);
        self.show(&id, "Changed").await
    }

    async fn edit_by_hand(&self, old: &TaskSpec) -> Result<()> {
        let (id, editable) = (&old.id, Editable::of_task(old)?);
        let Some(edited) = self.context.client.edit(&format!("{}-{id}", self.feature), &editable).await?
        else {
            return self.show(id, "Nothing was changed in").await;
        };
        self.send([TaskEdit::Replace(Editable::read_task(id, &edited.text)?)]).await?;
        edited.discard()?;
        self.show(id, "Changed").await
    }

    async fn drop(&self, id: TaskId) -> Result<()> {
        self.send([TaskEdit::Drop(id.clone())]).await?;
        let task = self.find(&id).await?;
        self.context.output.show(&task, |task| match task.status {
            TaskStatus::Active => format!("Task {id} is dropped as soon as its job has stopped."),
            _ => format!("Dropped task {id}: {}", task.title),
        })
    }

    async fn ready(&self) -> Result<()> {
        let mut feature = self.context.client.show(self.feature).await?;
        let place: BTreeMap<_, _> = feature.ready.iter().zip(0..).collect();
        feature.tasks.retain(|task| place.contains_key(&task.id));
        feature.tasks.sort_by_key(|task| place.get(&task.id).copied());
        self.context.output.show(feature.tasks.as_slice(), |tasks| match tasks {
            [] => "No task is ready.".to_owned(),
            tasks => show::task_table(tasks),
        })
    }

    async fn send(&self, edits: impl IntoIterator<Item = TaskEdit>) -> Result<()> {
        self.context.client.steer(self.feature, Steering::Tasks(edits.into_iter().collect())).await?;
        Ok(())
    }

    async fn find(&self, id: &TaskId) -> Result<TaskView> {
        let feature = self.feature;
        let task = self.context.client.show(feature).await?.tasks.into_iter().find(|task| task.id == *id);
        let missing = Refusal::new(format!("Feature {feature} has no task `{id}`."));
        Ok(task.ok_or(missing.hint(format!("Run `cogway tasks {feature}`.")))?)
    }

    async fn show(&self, id: &TaskId, verb: &str) -> Result<()> {
        self.context
            .output
            .show(&self.find(id).await?, |task| format!("{verb} task {id} ({}): {}", task.status, task.title))
    }
}

/// `earlier` is the tasks as they were before one was given this parent.
fn warn_of_new_group(parent: Option<&TaskId>, earlier: &[TaskView]) {
    if let Some(group) = parent.filter(|_| earlier.iter().all(|task| task.parent.as_ref() != parent)) {
        output::remark(&format!(
            "Warning: Task {group} now only groups its members. No agent works on the task itself."
        ));
    }
}

fn moving(task: &TaskId, before: Option<String>) -> Option<TaskEdit> {
    before.map(|before| TaskEdit::Move { task: task.clone(), before: TaskId(before) })
}

impl Fields {
    /// `spec` with whatever was given, and the task to put it before.
    fn onto(self, mut spec: TaskSpec) -> (TaskSpec, Option<String>) {
        let filled = |text: String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        spec.body = self.body.unwrap_or(spec.body);
        spec.check = self.check.map_or(spec.check, filled);
        spec.after =
            self.after.map_or(spec.after, |ids| ids.into_iter().filter_map(filled).map(TaskId).collect());
        spec.parent = self.parent.map_or(spec.parent, |id| filled(id).map(TaskId));
        spec.priority = self.priority.or(spec.priority);
        (spec, self.before)
    }
}

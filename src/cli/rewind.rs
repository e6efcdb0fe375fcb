//! `cogway rewind`.

use anyhow::{Result, bail};
use clap::{ArgGroup, Args};

use super::{Context, Target, steer, wait};
use crate::api::{FeatureSummary, Steering};
use crate::lifecycle::{Refusal, Status, TaskId, Waypoint};

#[derive(Args)]
#[command(group(ArgGroup::new("where").required(true).args(["to", "undo"])))]
pub struct RewindArgs {
    #[command(flatten)]
    target: Target,
    /// The phase to do again, such as planning, or the id of the first task to do again
    #[arg(long, value_name = "PHASE|TASK")]
    to: Option<String>,
    /// Go back to how things were before the last rewind
    #[arg(long)]
    undo: bool,
    /// Stay there until `cogway resume`, so that you can edit documents and tasks first
    #[arg(long)]
    pause: bool,
}

pub async fn run(context: &Context, args: RewindArgs) -> Result<()> {
    let (client, id) = (&context.client, context.find(&args.target).await?);
    let before = client.show(id).await?;
    let to = match args.to.map(TaskId) {
        None => Waypoint::Undo,
        Some(task) if before.tasks.iter().any(|known| known.id == task) => Waypoint::Task(task),
        Some(TaskId(name)) => Waypoint::Phase(name.parse().map_err(|_| {
            let phases: Vec<_> = before.summary.phases.iter().map(ToString::to_string).collect();
            Refusal::new(format!("`{name}` is neither a phase nor a task of feature {id}.")).hint(format!(
                "Its phases are {}, and `cogway tasks {id}` lists its tasks.",
                phases.join(", ")
            ))
        })?),
    };
    let place = match &to {
        Waypoint::Phase(phase) => format!("at the start of {phase}"),
        Waypoint::Task(task) => format!("at the start of task {task}"),
        Waypoint::Undo => "where it was before the last rewind".to_owned(),
    };
    client.steer(id, Steering::Rewind { to, pause: args.pause }).await?;
    let is_over = |now: &FeatureSummary| {
        !(now.rewinding || now.status == Status::Paused) || !now.busy && now.wait.is_none()
    };
    let summary = wait::until(context, id, false, is_over).await?;
    match &summary.saved_before_rewind {
        Some(saved) if summary.saved_before_rewind != before.summary.saved_before_rewind => {
            let kept =
                format!("The work as it was is in {saved}; `cogway rewind {id} --undo` returns to it.");
            context.output.show(&summary, |summary| {
                format!("Feature {id} is back {place}. {}\n{kept}", steer::what_next(summary))
            })
        }
        _ => {
            let inbox = client.overview().await?.shared.inbox;
            bail!(match inbox.iter().find(|item| item.feature == Some(id)) {
                Some(item) => Refusal::new(format!("Feature {id} was not rewound. {}", item.title))
                    .hint(format!("Run `cogway inbox {}`.", item.id)),
                None => Refusal::new(format!("Feature {id} was not rewound: it ended first."))
                    .hint(format!("Look at `cogway history {id}`.")),
            })
        }
    }
}

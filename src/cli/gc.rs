//! `cogway gc`.

use anyhow::{Result, bail};
use clap::Args;
use serde::Serialize;

use super::output::table;
use super::{Context, wait};
use crate::api::{FeatureSummary, Steering};
use crate::lifecycle::{FeatureId, Phase, Refusal, Status};
use crate::process;

#[derive(Args)]
pub struct GcArgs {
    /// Only show what would be removed
    #[arg(long)]
    dry_run: bool,
    /// Also remove the worktrees of published features. One is made again if it is needed
    #[arg(long)]
    published: bool,
}

#[derive(Serialize)]
struct Row {
    id: FeatureId,
    title: String,
    worktree_bytes: u64,
    log_bytes: u64,
    worktree: Fate,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Fate {
    Absent,
    Kept,
    Removable,
    Removed,
    /// It holds something that no checkpoint can, or its teardown failed.
    Refused,
}

pub async fn run(context: &Context, args: GcArgs) -> Result<()> {
    let mut rows = Vec::new();
    for feature in context.client.overview().await?.features {
        let mut row = Row {
            id: feature.id,
            worktree_bytes: feature
                .worktree
                .iter()
                .chain(&feature.lanes)
                .map(|path| process::disk_use(path))
                .sum(),
            log_bytes: process::disk_use(&context.client.home().jobs_of(feature.id)),
            worktree: fate(&feature, args.published),
            title: feature.title,
        };
        if row.worktree == Fate::Removable && !args.dry_run {
            row.worktree = remove(context, row.id).await?;
        }
        rows.push(row);
    }
    context.output.show(rows.as_slice(), describe)?;
    if let Some(row) = rows.iter().find(|row| row.worktree == Fate::Refused) {
        bail!(
            Refusal::new(format!("The worktree of feature {} could not be removed safely.", row.id))
                .hint("`cogway inbox` says why.")
        );
    }
    Ok(())
}

fn fate(feature: &FeatureSummary, published_too: bool) -> Fate {
    let finished = match feature.status {
        Status::Cancelled => true,
        Status::Idle => feature.phase == Phase::Done || published_too,
        _ => false,
    };
    match feature.worktree.as_ref().or(feature.lanes.first()) {
        None => Fate::Absent,
        Some(_) if finished && !feature.busy => Fate::Removable,
        Some(_) => Fate::Kept,
    }
}

async fn remove(context: &Context, feature: FeatureId) -> Result<Fate> {
    let inbox = context.client.overview().await?.shared.inbox;
    if inbox.iter().any(|item| item.feature == Some(feature)) {
        return Ok(Fate::Refused);
    }
    context.client.steer(feature, Steering::RemoveWorktree).await?;
    let after =
        wait::until(context, feature, false, |summary| !summary.busy && summary.wait.is_none()).await?;
    Ok(if after.worktree.is_none() && after.lanes.is_empty() { Fate::Removed } else { Fate::Refused })
}

fn describe(rows: &[Row]) -> String {
    let size = |bytes: u64| humansize::format_size(bytes, humansize::DECIMAL.decimal_places(1));
    let total =
        |fate| size(rows.iter().filter(|row| row.worktree == fate).map(|row| row.worktree_bytes).sum());
    let header = ["ID", "WORKTREE", "SIZE", "LOGS", "TITLE"].map(String::from);
    let lines = rows.iter().map(|row| {
        [
            row.id.to_string(),
            row.worktree.to_string(),
            size(row.worktree_bytes),
            size(row.log_bytes),
            row.title.clone(),
        ]
    });
    let verdict = match rows
        .iter()
        .map(|row| row.worktree)
        .find(|fate| matches!(fate, Fate::Removable | Fate::Removed))
    {
        Some(Fate::Removable) => format!("`cogway gc` would free {}.", total(Fate::Removable)),
        Some(_) => format!("Freed {}. Branches and checkpoints are kept.", total(Fate::Removed)),
        None => "Nothing was removed.".to_owned(),
    };
    format!("{}\n{verdict}", table([header].into_iter().chain(lines)))
}

//! `cogway pause`, `resume`, `cancel`, `tell`, `set`, `rebase` and `merge`.

use anyhow::{Result, bail};
use clap::Args;

use super::{Context, Target, output, wait};
use crate::api::{FeatureSummary, Steering};
use crate::lifecycle::{Phase, Refusal, Status};

#[derive(Args)]
pub struct TellArgs {
    #[command(flatten)]
    target: Target,
    /// What to say
    #[arg(allow_hyphen_values = true)]
    text: String,
}

#[derive(Args)]
pub struct SetArgs {
    #[command(flatten)]
    target: Target,
    /// A key of the settings file, such as gates, agent or limits.budget_usd
    key: String,
    /// Its new value, such as plan,task,publish
    value: String,
}

pub async fn run(context: &Context, target: &Target, steering: Steering) -> Result<()> {
    let summary = context.client.steer(context.find(target).await?, steering).await?;
    context.output.show(&summary, |summary| format!("Feature {}: {}.", summary.id, output::standing(summary)))
}

pub async fn tell(context: &Context, TellArgs { target, text }: TellArgs) -> Result<()> {
    let summary = context.client.steer(context.find(&target).await?, Steering::Tell(text)).await?;
    context.output.show(&summary, |summary| match summary.status {
        Status::Running => {
            format!("Feature {}'s agent hears it now if it can, and later jobs are told too.", summary.id)
        }
        _ => format!("Kept for the next job of feature {}, as no agent is at work on it.", summary.id),
    })
}

pub async fn set(context: &Context, SetArgs { target, key, value }: SetArgs) -> Result<()> {
    let summary = context.client.set(context.find(&target).await?, key.clone(), value).await?;
    context.output.show(&summary, |summary| format!("Changed {key} for feature {}.", summary.id))
}

pub async fn rebase(context: &Context, target: &Target) -> Result<()> {
    let summary = context.client.steer(context.find(target).await?, Steering::Rebase).await?;
    context.output.show(&summary, |summary| {
        format!(
            "If {} has moved, feature {} will be rebased onto it, checked and reviewed. {}",
            summary.base_branch.as_deref().unwrap_or("its base"),
            summary.id,
            what_next(summary)
        )
    })
}

/// What to do about work that has just been asked for.
pub fn what_next(feature: &FeatureSummary) -> String {
    match feature.status {
        Status::Paused => format!("It is paused until `cogway resume {}`.", feature.id),
        Status::NeedsYou => "First it needs you: see `cogway inbox`.".to_owned(),
        _ => format!("Watch it with `cogway wait {}`.", feature.id),
    }
}

/// Waits for the merge, which takes a rebase, the checks and a review if the base has moved.
pub async fn merge(context: &Context, target: &Target) -> Result<()> {
    let feature = context.find(target).await?;
    context.client.steer(feature, Steering::Merge).await?;
    let summary = wait::until(context, feature, !context.output.json, wait::is_at_rest).await?;
    if summary.phase == Phase::Done && !summary.was_closed() {
        return context.output.show(&summary, wait::result);
    }
    let inbox = context.client.overview().await?.shared.inbox;
    bail!(match inbox.iter().find(|item| item.feature.is_none_or(|owner| owner == feature)) {
        Some(item) => Refusal::new(format!("Feature {feature} is not merged yet. {}", item.title))
            .hint(format!("Run `cogway inbox {}`.", item.id)),
        None =>
            Refusal::new(format!("Feature {feature} is not merged: it was changed or halted on the way."))
                .hint(format!("Look at `cogway history {feature}`, and merge it again.")),
    })
}

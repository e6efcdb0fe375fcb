//! `cogway tweak` and `refactor`.

use anyhow::Result;
use clap::Args;

use super::{Context, Target, steer};
use crate::api::Steering;

#[derive(Args)]
pub struct AmendArgs {
    #[command(flatten)]
    target: Target,
    /// What to change
    #[arg(allow_hyphen_values = true)]
    text: String,
}

pub async fn run(context: &Context, args: AmendArgs, steering: fn(String) -> Steering) -> Result<()> {
    let summary = context.client.steer(context.find(&args.target).await?, steering(args.text)).await?;
    context.output.show(&summary, |summary| {
        let when =
            if summary.tasks_finished + 1 < summary.tasks_total { ", after its other tasks" } else { "" };
        format!("Feature {} takes that up{when}. {}", summary.id, steer::what_next(summary))
    })
}

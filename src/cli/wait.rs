//! `cogway wait`, and the following of a feature that other commands share.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::output::{self, remark};
use super::{Context, Target};
use crate::api::{Client, FeatureSummary, Subscription, Update, text};
use crate::lifecycle::{FeatureId, Phase, Status, markdown};

pub const NEEDS_PERSON: u8 = 3;
pub const TIMED_OUT: u8 = 4;
pub const HALTED: u8 = 5;
const WHILE_STOPPED: Duration = Duration::from_millis(250);

#[derive(Args)]
pub struct WaitArgs {
    #[command(flatten)]
    target: Target,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
}

pub async fn run(context: &Context, args: WaitArgs) -> Result<ExitCode> {
    let feature = context.find(&args.target).await?;
    let resting = until(context, feature, !context.output.json, |summary| exit_code(summary).is_some());
    let rested =
        tokio::time::timeout(args.timeout.unwrap_or(Duration::MAX), resting).await.ok().transpose()?;
    let client = context.client.unasked();
    let (view, inbox) = match (client.show(feature).await, client.overview().await) {
        (Ok(view), Ok(overview)) => (view, overview.shared.inbox),
        (Err(refusal), _) | (_, Err(refusal)) => {
            remark(&refusal.message);
            return Ok(rested.as_ref().and_then(exit_code).unwrap_or(TIMED_OUT).into());
        }
    };
    let code = exit_code(rested.as_ref().unwrap_or(&view.summary)).unwrap_or(TIMED_OUT);
    context.output.show(&view, |view| match (code, &view.summary) {
        (0, summary) => result(summary),
        (NEEDS_PERSON, _) => {
            let items = inbox.iter().filter(|item| item.feature.is_none_or(|owner| owner == feature));
            let lines: Vec<_> =
                items.map(|item| format!("\n  {} (`cogway inbox {}`)", item.title, item.id)).collect();
            format!("Feature {feature} needs you:{}", lines.concat())
        }
        (_, summary) => format!("Feature {feature} is {}.", output::standing(summary)),
    })?;
    Ok(code.into())
}

pub fn exit_code(feature: &FeatureSummary) -> Option<u8> {
    match feature.status {
        Status::NeedsYou => Some(NEEDS_PERSON),
        Status::Held if feature.wait.as_ref().is_some_and(|wait| wait.needs_person) => Some(NEEDS_PERSON),
        Status::Paused | Status::Cancelled if !feature.busy => Some(HALTED),
        Status::Idle if feature.phase >= Phase::Published => Some(0),
        _ => None,
    }
}

pub fn is_at_rest(feature: &FeatureSummary) -> bool {
    exit_code(feature).is_some()
}

/// What has become of a published or merged feature.
pub fn result(feature: &FeatureSummary) -> String {
    let outcome = match (&feature.publication, &feature.base_branch) {
        _ if feature.was_closed() => "was closed on the forge without being merged.".to_owned(),
        (_, Some(base)) if feature.phase == Phase::Done => format!("is merged into {base}."),
        (Some(publication), _) => format!("is published: {}", text::publication(publication)),
        (None, _) => format!("is {}.", feature.phase),
    };
    format!("Feature {} {outcome}\n{}", feature.id, if feature.has_checks { "" } else { markdown::NO_CHECKS })
}

/// Follows a feature until `reached`, across restarts of the daemon.
pub async fn until(
    context: &Context,
    feature: FeatureId,
    show_progress: bool,
    reached: impl Fn(&FeatureSummary) -> bool,
) -> Result<FeatureSummary> {
    let mut updates = Updates::new(&context.client).await?;
    let mut shown = String::new();
    loop {
        let summary = match updates.next().await? {
            Update::Everything(overview) => {
                overview.features.into_iter().find(|summary| summary.id == feature)
            }
            Update::Feature(summary) if summary.id == feature => Some(*summary),
            _ => None,
        };
        let Some(summary) = summary else { continue };
        if reached(&summary) {
            return Ok(summary);
        }
        let tasks = if summary.tasks_total > 0 {
            format!(" {}/{}", summary.tasks_finished, summary.tasks_total)
        } else {
            String::new()
        };
        let progress = format!("{}{tasks}, {}", summary.phase, output::standing(&summary));
        if show_progress && progress != shown {
            remark(&format!("{}  {progress}", output::clock(summary.updated_at)));
            shown = progress;
        }
    }
}

/// A subscription that outlasts daemons. Each new one begins with `Update::Everything`.
pub struct Updates {
    client: Client,
    subscription: Subscription,
}

impl Updates {
    pub async fn new(client: &Client) -> Result<Self> {
        Ok(Self { subscription: client.subscribe(false).await?, client: client.unasked() })
    }

    pub async fn next(&mut self) -> Result<Update> {
        loop {
            if let Some(update) = self.subscription.next().await {
                return Ok(update);
            }
            match self.client.subscribe(false).await {
                Ok(subscription) => self.subscription = subscription,
                Err(refusal) if Client::is_stopped(&refusal) => tokio::time::sleep(WHILE_STOPPED).await,
                Err(refusal) => return Err(refusal.into()),
            }
        }
    }
}

pub fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let with_unit = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    seconds.or_else(with_unit).ok_or_else(|| "write a number of seconds, or a time such as 10m".to_owned())
}

//! `cogway history`.

use anyhow::Result;
use jiff::SignedDuration;

use super::output::{clock, table};
use super::{Context, Target};
use crate::api::{Extent, History, text};

pub async fn run(context: &Context, target: &Target) -> Result<()> {
    let history = context.client.history(context.find(target).await?, Extent::Whole).await?;
    context.output.show(&history, |History { moments, phases, .. }| {
        let span =
            |seconds: u64| text::span(SignedDuration::from_secs(seconds.try_into().unwrap_or(i64::MAX)));
        let timeline = moments.iter().map(|moment| {
            let job = moment.job.map(|job| job.to_string()).unwrap_or_default();
            let cost = moment.cost_usd.map(|cost| cost.to_string()).unwrap_or_default();
            [clock(moment.at), job, moment.seconds.map(span).unwrap_or_default(), cost, moment.text.clone()]
        });
        let totals = phases.iter().map(|total| {
            let cost = text::cost(total.cost_usd, total.cost_complete);
            [total.phase.to_string(), span(total.working_seconds), span(total.elapsed_seconds), cost]
        });
        let timeline =
            table([["AT", "JOB", "TOOK", "COST", "WHAT"].map(String::from)].into_iter().chain(timeline));
        let totals =
            table([["PHASE", "WORKING", "ELAPSED", "COST"].map(String::from)].into_iter().chain(totals));
        format!("{timeline}\n\n{totals}")
    })
}

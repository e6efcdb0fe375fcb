//! `cogway list`.

use anyhow::Result;

use super::Context;
use super::output::{self, table};
use crate::api::{FeatureSummary, text};
use crate::lifecycle::Phase;

pub async fn run(context: &Context) -> Result<()> {
    context.client.foresee().await?;
    let overview = context.client.overview().await?;
    overview.shared.troubles.iter().for_each(|trouble| output::remark(&format!("Warning: {trouble}")));
    context.output.show(overview.features.as_slice(), |features| {
        if features.is_empty() {
            return "There are no features yet. Start one with `cogway new`.".to_owned();
        }
        let header = ["ID", "PHASE", "STATUS", "TASKS", "COST", "TITLE"].map(String::from);
        let quotas = overview.shared.quotas.iter().map(|(agent, quota)| {
            let reset = quota.resets_at.map(|at| format!(", which resets at {}", output::clock(at)));
            format!("\n{agent} has used {}% of its quota{}.", quota.used_percent, reset.unwrap_or_default())
        });
        format!(
            "{}\n{}",
            table([header].into_iter().chain(features.iter().map(row))),
            quotas.collect::<String>()
        )
    })
}

fn row(feature: &FeatureSummary) -> [String; 6] {
    let unchecked =
        (!feature.has_checks && feature.phase >= Phase::Publishing).then(|| "no checks".to_owned());
    let notes: Vec<_> =
        [output::standing(feature)].into_iter().chain(unchecked).chain(text::outlook(feature)).collect();
    [
        feature.id.to_string(),
        feature.phase.to_string(),
        notes.join(", "),
        match feature.tasks_total {
            0 => "-".to_owned(),
            total => format!("{}/{total}", feature.tasks_finished),
        },
        text::cost(feature.cost_usd, feature.cost_complete),
        feature.title.clone(),
    ]
}

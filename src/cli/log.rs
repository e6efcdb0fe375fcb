//! `cogway log`.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use clap::Args;
use serde::Serialize;

use super::wait::Updates;
use super::{Context, Target};
use crate::api::{Client, Entry, JobView, Update, Window};
use crate::lifecycle::{FeatureId, JobId, Refusal, Status};

#[derive(Args)]
pub struct LogArgs {
    #[command(flatten)]
    target: Target,
    /// Keep printing until the feature is published, merged or cancelled
    #[arg(short, long, conflicts_with_all = ["json", "job"])]
    follow: bool,
    /// Only this job, by the id that `history` shows
    #[arg(long)]
    job: Option<JobId>,
    /// Print the prompt that the job was sent
    #[arg(long, requires = "job")]
    prompt: bool,
}

#[derive(Serialize)]
struct JobLog {
    #[serde(flatten)]
    job: JobView,
    entries: Vec<Entry>,
}

pub async fn run(context: &Context, args: LogArgs) -> Result<()> {
    let feature = context.find(&args.target).await?;
    if args.follow {
        return follow(context, feature).await;
    }
    let mut jobs = context.client.show(feature).await?.jobs;
    jobs.retain(|job| args.job.is_none_or(|wanted| job.id == wanted));
    match args.job {
        Some(job) if jobs.is_empty() => {
            bail!(
                Refusal::new(format!("Feature {feature} has no job {job}."))
                    .hint(format!("Run `cogway history {feature}`."))
            )
        }
        Some(job) if args.prompt && jobs.iter().all(|job| job.role.is_none()) => {
            bail!(
                Refusal::new(format!("Job {job} is not an agent's, so it has no prompt."))
                    .hint("Leave out --prompt.")
            )
        }
        Some(job) if args.prompt => context.output.show(&context.client.prompt(job).await?, Clone::clone),
        _ if context.output.json => print_json(context, jobs).await,
        _ => Printer::default().catch_up(context, &jobs).await,
    }
}

async fn print_json(context: &Context, jobs: Vec<JobView>) -> Result<()> {
    let mut logs = Vec::new();
    for job in jobs {
        let mut entries = Vec::new();
        read_from(context, job.id, &mut 0, |page| {
            entries.extend(page);
            Ok(())
        })
        .await?;
        logs.push(JobLog { job, entries });
    }
    context.output.show(&logs, |_| String::new())
}

async fn follow(context: &Context, feature: FeatureId) -> Result<()> {
    let mut updates = Updates::new(&context.client).await?;
    let mut printer = Printer::default();
    loop {
        match updates.next().await? {
            Update::Everything(_) => {}
            Update::Feature(summary) if summary.id == feature => {}
            Update::Transcript(job) if job.feature == feature => {}
            _ => continue,
        }
        let printing = async {
            let view = context.client.unasked().show(feature).await?;
            printer.catch_up(context, &view.jobs).await.map(|()| view)
        };
        let view = match printing.await {
            Ok(view) => view,
            // The daemon has gone, and the next update says that one is back.
            Err(error) if error.downcast_ref().is_some_and(Client::is_stopped) => continue,
            Err(error) if error.is::<Refusal>() && context.client.status().await?.is_none() => continue,
            Err(error) => return Err(error),
        };
        if matches!(view.summary.status, Status::Idle | Status::Cancelled) && !view.summary.busy {
            return Ok(());
        }
    }
}

#[derive(Default)]
struct Printer {
    /// How far each job has been printed, or `None` once all of it has.
    positions: BTreeMap<JobId, Option<u64>>,
    under_heading: Option<JobId>,
}

impl Printer {
    async fn catch_up(&mut self, context: &Context, jobs: &[JobView]) -> Result<()> {
        for job in jobs {
            let Some(position) = self.positions.entry(job.id).or_insert(Some(0)) else { continue };
            read_from(context, job.id, position, |entries| {
                if !entries.is_empty() && self.under_heading.replace(job.id) != Some(job.id) {
                    context.output.say(&format!("── {} {} ──", job.id, job.label))?;
                }
                context.output.say(&entries.iter().map(describe).collect::<Vec<_>>().join("\n"))
            })
            .await?;
            if job.closed_at.is_some() {
                self.positions.insert(job.id, None);
            }
        }
        Ok(())
    }
}

/// Hands over a transcript page by page, and keeps `position` at the end of the last.
async fn read_from(
    context: &Context,
    job: JobId,
    position: &mut u64,
    mut take: impl FnMut(Vec<Entry>) -> Result<()>,
) -> Result<()> {
    loop {
        let page = context.client.unasked().transcript(job, Window::From(*position)).await?;
        take(page.entries)?;
        if std::mem::replace(position, page.end) == page.end || !page.more {
            return Ok(());
        }
    }
}

fn describe(entry: &Entry) -> String {
    match entry {
        Entry::Text { text } | Entry::Output { text } => text.clone(),
        Entry::ToolCall { tool, detail } => format!("▸ {tool} {detail}"),
        Entry::ToolResult { text, failed } => {
            format!("  {} {}", if *failed { "✗" } else { "│" }, text.trim_end().replace('\n', "\n  │ "))
        }
        Entry::Notice { text } => format!("cogway: {text}"),
    }
}

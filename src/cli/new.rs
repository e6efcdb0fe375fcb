//! `cogway new` and `adopt`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::civil::{DateTime, Time};
use jiff::{Span, Timestamp, ZonedDateTime};

use super::output::{self, fields};
use super::{Context, current_dir, show};
use crate::api::{Created, NewFeature};
use crate::config::{self, PlanFile};
use crate::lifecycle::markdown::join;
use crate::lifecycle::payload::MAX_REQUEST_BYTES;
use crate::lifecycle::{Profile, Refusal, Tracked, Usd};
use crate::tracker::{Brought, beads};

#[derive(Args)]
pub struct NewArgs {
    /// What you want, in your own words
    #[arg(conflicts_with = "file")]
    text: Option<String>,
    /// Read the request from a file, or from standard input with -
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Resolve this issue: its number on the forge, its key in Linear, or its address. With a beads export as
    /// the plan, the epic's id
    #[arg(long, value_name = "REF")]
    issue: Option<String>,
    /// Give the agents a file or an image; may be repeated
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    #[command(flatten)]
    shared: Shared,
    /// Start at implementing, with this plan, feature_list.json or beads export
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Start once this feature is published
    #[arg(long, value_name = "FEATURE")]
    after: Option<String>,
    /// Build on the branch of the feature that it comes after, and rebase when that is merged
    #[arg(long, requires = "after")]
    stack: bool,
    /// Start no earlier than this: 22:30, "2027-01-05 08:00", or 2h from now
    #[arg(long, value_name = "TIME", value_parser = |text: &str| parse_time(text, &ZonedDateTime::now()))]
    at: Option<Timestamp>,
    /// Start from nothing: make the folder, the repository and an empty first commit, if they are missing
    #[arg(long, value_name = "DIR")]
    init: Option<Option<String>>,
}

#[derive(Args)]
pub struct AdoptArgs {
    /// A branch, or a pull request's number or address
    #[arg(value_name = "BRANCH|PR")]
    work: String,
    /// What it is meant to do, for the reviewer [default: what its commits say]
    text: Option<String>,
    #[command(flatten)]
    shared: Shared,
}

#[derive(Args)]
struct Shared {
    /// The feature's name [default: the request's first line]
    #[arg(long)]
    title: Option<String>,
    /// The repository [default: the one that you are in]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// The branch or commit to start from [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// quick: the request is the only task; planned: start at planning; standard: inquire and research
    /// first; deep: also a design, plan critics, QA and a panel of reviewers
    #[arg(long, hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(["quick", "planned", "standard", "deep"]).try_map(|name| name.parse::<Profile>()))]
    profile: Option<Profile>,
    /// The agent for every role, as NAME or NAME:MODEL
    #[arg(long)]
    agent: Option<String>,
    /// Pass every gate and take every recommended answer. It loosens no permission or limit, and never merges
    #[arg(long)]
    auto: bool,
    /// The most that the feature may spend
    #[arg(long, value_name = "USD")]
    budget: Option<Usd>,
}

impl Shared {
    fn into_feature(self) -> Result<NewFeature> {
        let Self { title, repo, base, profile, agent, auto, budget } = self;
        let dir = repo.map_or_else(current_dir, |dir| Ok(path::absolute(dir)?))?;
        Ok(NewFeature { title, dir, base, profile, agent, auto, budget, ..NewFeature::default() })
    }
}

pub async fn adopt(context: &Context, args: AdoptArgs) -> Result<()> {
    let request = args.text.unwrap_or_default();
    start(context, NewFeature { request, adopt: Some(args.work), ..args.shared.into_feature()? }, vec![])
        .await
}

pub async fn run(context: &Context, mut args: NewArgs) -> Result<()> {
    if [&args.file, &args.plan].iter().all(|path| path.as_deref() == Some(Path::new("-"))) {
        bail!(
            Refusal::new("The request and the plan cannot both come from standard input.")
                .hint("Put one of them in a file.")
        );
    }
    let init = args.init.is_some();
    match args.init.flatten() {
        // In `new --init "Build a shop"`, the words after the flag are the request.
        Some(words)
            if args.text.is_none()
                && args.file.is_none()
                && args.plan.is_none()
                && words.contains(char::is_whitespace) =>
        {
            args.text = Some(words);
        }
        Some(_) if args.shared.repo.is_some() => {
            bail!(Refusal::new("Both --init and --repo name a folder.").hint("Give it once."))
        }
        dir => args.shared.repo = args.shared.repo.or(dir.map(PathBuf::from)),
    }
    let request = match &args.file {
        Some(path) => read(path, |reader, name| config::read_text(reader, name, MAX_REQUEST_BYTES))?,
        None => args.text.unwrap_or_default(),
    };
    let mut new = NewFeature {
        request,
        init,
        attachments: args.attach.iter().map(path::absolute).collect::<io::Result<_>>()?,
        after: match args.after {
            Some(name) => Some(context.client.find(name).await?),
            None => None,
        },
        stack: args.stack,
        not_before: args.at,
        issue: args.issue,
        ..args.shared.into_feature()?
    };
    let passed = args.at.filter(|at| *at < Timestamp::now());
    let mut warnings = Vec::from_iter(
        passed.map(|at| format!("--at names a time that has passed ({at}), so it holds nothing back.")),
    );
    if let Some(path) = &args.plan {
        warnings.extend(read(path, |reader, name| take_plan(&mut new, reader, name))?);
    }
    start(context, new, warnings).await
}

/// Gives `new` the plan, whatever its format, and warns of what is left out.
fn take_plan(new: &mut NewFeature, reader: impl Read, name: &str) -> Result<Vec<String>> {
    let text = config::read_text(reader, name, beads::MAX_EXPORT_BYTES)?;
    if beads::is_export(&text, name) {
        let Brought { title, request, plan, tracked, warnings } =
            beads::import(&text, name, new.issue.take().as_deref())?;
        if let Tracked::Beads(epic) = tracked {
            new.epic = Some(epic);
        }
        new.title.get_or_insert(title);
        new.request = join([std::mem::take(&mut new.request), request]);
        (new.plan, new.plan_is_a_list) = (plan, true);
        return Ok(warnings);
    }
    let PlanFile { plan, passing } = config::read_plan(text.as_bytes(), name)?;
    (new.plan, new.plan_is_a_list) = (Some(plan), passing.is_some());
    Ok(Vec::from_iter(passing.filter(|count| *count > 0).map(|count| {
        format!("The list marks {count} of its entries as passing. They are left out, unchecked.")
    })))
}

async fn start(context: &Context, new: NewFeature, warnings: Vec<String>) -> Result<()> {
    let mut created = context.client.create(Box::new(new)).await?;
    created.warnings.extend(warnings);
    created.warnings.iter().for_each(|warning| output::remark(&format!("Warning: {warning}")));
    context.output.show(&created, describe)
}

fn describe(Created { feature, .. }: &Created) -> String {
    let summary = &feature.summary;
    let facts = fields([
        ("base", Some(show::base(summary))),
        ("checks", Some(show::checks(feature))),
        ("budget", Some(summary.budget_usd.to_string())),
        ("agent", Some(feature.agent.clone())),
        ("status", summary.wait.as_ref().map(|_| output::standing(summary))),
    ]);
    format!(
        "Started feature {0}: {1}\n{facts}\nWatch it with `cogway`, or `cogway wait {0}`.",
        summary.id, summary.title
    )
}

fn read<T>(path: &Path, parse: impl FnOnce(Box<dyn Read>, &str) -> Result<T>) -> Result<T> {
    if path == Path::new("-") {
        return parse(Box::new(io::stdin()), "standard input");
    }
    let name = path.display().to_string();
    let file = File::open(path)
        .map_err(|error| Refusal::new(format!("Cannot read {name}: {error}.")).hint("Check the path."))?;
    parse(Box::new(file), &name)
}

/// A time of day is the next one to come.
fn parse_time(text: &str, now: &ZonedDateTime) -> Result<Timestamp, String> {
    let text = text.trim();
    let local = |at: DateTime| at.to_zoned_datetime(now.time_zone().clone());
    let time_of_day = || {
        let today = local(
            now.date().to_datetime(Time::strptime("%H:%M", text).or_else(|_| Time::strptime("%T", text))?),
        )?;
        if today > *now { Ok(today) } else { today.tomorrow() }
    };
    let zoned =
        time_of_day().or_else(|_| local(text.parse()?)).or_else(|_| now.checked_add(text.parse::<Span>()?));
    let parsed = text.parse().or_else(|_| zoned.map(|zoned| zoned.timestamp()));
    parsed.map_err(|_| "write a time such as 22:30, \"2027-01-05 08:00\" or 2h".to_owned())
}

#[cfg(test)]
mod tests {
    use jiff::tz::{Offset, TimeZone};

    use super::*;

    #[test]
    fn times_are_read_as_people_write_them() {
        let now: Timestamp = "2027-01-05T19:00:00Z".parse().unwrap();
        let now = now.to_zoned_datetime(TimeZone::fixed(Offset::from_hours(1).unwrap()));
        for (text, expected) in [
            ("22:30", "2027-01-05T21:30:00Z"),
            ("7:00", "2027-01-06T06:00:00Z"),
            ("2027-02-01 08:00", "2027-02-01T07:00:00Z"),
            ("2027-02-01T08:00:00-05:00", "2027-02-01T13:00:00Z"),
            ("2h", "2027-01-05T21:00:00Z"),
            ("+1d 30m", "2027-01-06T19:30:00Z"),
        ] {
            assert_eq!(parse_time(text, &now).unwrap().to_string(), expected, "{text}");
        }
        for ambiguous in ["01/02/2027", "8", "25:00", "tonight"] {
            assert!(parse_time(ambiguous, &now).is_err(), "{ambiguous}");
        }
    }
}

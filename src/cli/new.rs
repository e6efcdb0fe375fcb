//! `cogway new`.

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
use crate::config;
use crate::lifecycle::payload::MAX_REQUEST_BYTES;
use crate::lifecycle::{Profile, Refusal, Usd};

#[derive(Args)]
pub struct NewArgs {
    /// What you want, in your own words
    #[arg(conflicts_with = "file")]
    text: Option<String>,
    /// Read the request from a file, or from standard input with -
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// The feature's name [default: the request's first line]
    #[arg(long)]
    title: Option<String>,
    /// Give the agents a file or an image; may be repeated
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
    /// The repository [default: the one that you are in]
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// The branch or commit to start from [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// quick: the request is the only task; planned: start at planning; standard: inquire and research first
    #[arg(long, hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(["quick", "planned", "standard"]).try_map(|name| name.parse::<Profile>()))]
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
    /// Start at implementing, with this plan in JSON
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Start once this feature is published
    #[arg(long, value_name = "FEATURE")]
    after: Option<String>,
    /// Start no earlier than this: 22:30, "2027-01-05 08:00", or 2h from now
    #[arg(long, value_name = "TIME", value_parser = |text: &str| parse_time(text, &ZonedDateTime::now()))]
    at: Option<Timestamp>,
    /// Make the repository and an empty first commit, if they are missing
    #[arg(long)]
    init: bool,
}

pub async fn run(context: &Context, args: NewArgs) -> Result<()> {
    if [&args.file, &args.plan].iter().all(|path| path.as_deref() == Some(Path::new("-"))) {
        bail!(
            Refusal::new("The request and the plan cannot both come from standard input.")
                .hint("Put one of them in a file.")
        );
    }
    let request = match &args.file {
        Some(path) => read(path, |reader, name| config::read_text(reader, name, MAX_REQUEST_BYTES))?,
        None => args.text.unwrap_or_default(),
    };
    let new = NewFeature {
        request,
        title: args.title,
        dir: args.repo.map_or_else(current_dir, |dir| Ok(path::absolute(dir)?))?,
        init: args.init,
        base: args.base,
        profile: args.profile,
        agent: args.agent,
        auto: args.auto,
        budget: args.budget,
        plan: args.plan.map(|path| read(&path, config::read_plan)).transpose()?,
        attachments: args.attach.iter().map(path::absolute).collect::<io::Result<_>>()?,
        after: match args.after {
            Some(name) => Some(context.client.find(name).await?),
            None => None,
        },
        not_before: args.at,
        ..NewFeature::default()
    };
    let mut created = context.client.create(Box::new(new)).await?;
    if let Some(at) = args.at.filter(|at| *at < created.feature.summary.created_at) {
        created.warnings.push(format!("--at names a time that has passed ({at}), so it holds nothing back."));
    }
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

//! `cogway stats`.

use std::path::{self, PathBuf};

use anyhow::Result;
use jiff::civil::DateTime;
use jiff::{Span, Timestamp, ZonedDateTime};

use super::Context;
use super::output::table;
use crate::api::{Accuracy, Figures, FirstPass, Stats, StatsQuery, StatsRow, spell_seconds, text};

#[derive(clap::Args)]
pub struct StatsArgs {
    /// Count only the repository that holds this folder
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
    /// Count only what has ended since a date (2027-01-05) or within a span (7d, 12h)
    #[arg(long, value_name = "TIME", value_parser = |text: &str| parse_since(text, &ZonedDateTime::now()))]
    since: Option<Timestamp>,
}

pub async fn run(context: &Context, args: StatsArgs) -> Result<()> {
    let query = StatsQuery { repo: args.repo.map(path::absolute).transpose()?, since: args.since };
    let filtered = query != StatsQuery::default();
    context.output.show(&context.client.stats(query).await?, |stats| match stats.total.jobs {
        0 if filtered => "No work matches. Run `cogway stats` alone to see all of it.".to_owned(),
        0 => "There is nothing to count yet. Start a feature with `cogway new`, and come back.".to_owned(),
        _ => describe(stats),
    })
}

fn describe(Stats { total, repositories, roles, models }: &Stats) -> String {
    let all = (repositories.len() > 1).then(|| StatsRow { name: "all".to_owned(), figures: total.clone() });
    let repositories: Vec<_> = repositories.iter().cloned().chain(all).collect();
    let tables = [("REPOSITORY", &repositories), ("ROLE", roles), ("MODEL", models)];
    let tables = tables.into_iter().filter(|(_, rows)| !rows.is_empty()).map(|(subject, rows)| {
        let header =
            [subject, "JOBS", "TASKS", "COST", "TIME", "FIRST PASS", "COST IN RANGE", "TIME IN RANGE"];
        table([header.map(String::from)].into_iter().chain(rows.iter().map(row)))
    });
    let unknown = "A cost with `+` or `?` is incomplete: some jobs reported none.";
    let notes = [accuracy(total)].into_iter().chain((!total.cost_complete).then(|| unknown.to_owned()));
    tables.chain([notes.collect::<Vec<_>>().join("\n")]).collect::<Vec<_>>().join("\n\n")
}

fn row(StatsRow { name, figures }: &StatsRow) -> [String; 8] {
    let FirstPass { approved, judged } = figures.first_pass;
    let in_range = |accuracy: Accuracy| share(accuracy.within, accuracy.judged());
    [
        name.clone(),
        figures.jobs.to_string(),
        if figures.tasks == 0 { "-".to_owned() } else { figures.tasks.to_string() },
        text::cost(figures.cost_usd, figures.cost_complete),
        spell_seconds(figures.working_seconds.round() as u64),
        share(approved, judged),
        in_range(figures.cost_forecasts),
        in_range(figures.time_forecasts),
    ]
}

fn share(part: u64, whole: u64) -> String {
    match (100 * part).checked_div(whole) {
        Some(percent) => format!("{percent}% of {whole}"),
        None => "-".to_owned(),
    }
}

fn accuracy(total: &Figures) -> String {
    let judged = [("Cost", total.cost_forecasts), ("Time", total.time_forecasts)];
    let lines: Vec<_> = judged
        .into_iter()
        .filter(|(_, accuracy)| accuracy.judged() > 0)
        .map(|(what, Accuracy { below, within, above })| {
            format!("{what} against its forecast: {below} below the range, {within} within, {above} above.")
        })
        .collect();
    match lines[..] {
        [] => "No forecast has been judged yet. That happens when its feature is published.".to_owned(),
        _ => format!("{}\n8 in 10 should be within.", lines.join("\n")),
    }
}

fn parse_since(text: &str, now: &ZonedDateTime) -> Result<Timestamp, String> {
    let text = text.trim();
    let local = || text.parse::<DateTime>()?.to_zoned_datetime(now.time_zone().clone());
    let zoned = local().or_else(|_| now.checked_sub(text.parse::<Span>()?.abs()));
    let parsed = text.parse().or_else(|_| zoned.map(|zoned| zoned.timestamp()));
    parsed.map_err(|_| "write a date such as 2027-01-05, or a span such as 7d".to_owned())
}

#[cfg(test)]
mod tests {
    use jiff::tz::{Offset, TimeZone};

    use super::*;

    #[test]
    fn since_is_a_local_date_or_a_span_back_from_now() {
        let now: Timestamp = "2027-01-15T19:00:00Z".parse().unwrap();
        let now = now.to_zoned_datetime(TimeZone::fixed(Offset::from_hours(1).unwrap()));
        for (text, expected) in [
            ("2027-01-05", "2027-01-04T23:00:00Z"),
            ("2027-01-05T08:00:00Z", "2027-01-05T08:00:00Z"),
            ("7d", "2027-01-08T19:00:00Z"),
            ("2 hours ago", "2027-01-15T17:00:00Z"),
        ] {
            assert_eq!(parse_since(text, &now).unwrap().to_string(), expected, "{text}");
        }
        for unclear in ["01/02/2027", "7", "lately", "19000y"] {
            assert!(parse_since(unclear, &now).is_err(), "{unclear}");
        }
    }
}

//! The one way to the terminal, so that no text can carry an escape sequence there.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::api::{FeatureSummary, text};
use crate::lifecycle::{Phase, Refusal, Status};

const NARROWEST_LAST_COLUMN: usize = 20;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

/// Whoever was reading has had enough, as with `| head`. That is no failure.
#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
struct ClosedPipe;

impl Output {
    /// Prints `data` for a script, or what `describe` makes of it for a person. The command goes on to its
    /// own exit code even if nobody is reading.
    pub fn show<T: Serialize + ?Sized>(self, data: &T, describe: impl FnOnce(&T) -> String) -> Result<()> {
        match if self.json { self.print_json(data) } else { self.say(&describe(data)) } {
            Err(error) if error.is::<ClosedPipe>() => Ok(()),
            shown => shown,
        }
    }

    fn print_json<T: Serialize + ?Sized>(self, data: &T) -> Result<()> {
        // JSON lets these controls stand as they are, and some terminals obey them.
        let escape = |letter: char| match letter {
            '\u{7f}'..='\u{9f}' => format!("\\u{:04x}", letter as u32),
            _ => letter.to_string(),
        };
        self.raw(&(serde_json::to_string_pretty(data)?.chars().map(escape).collect::<String>() + "\n"))
    }

    pub fn say(self, text: &str) -> Result<()> {
        match text::inert(text).trim_end() {
            "" => Ok(()),
            text => self.raw(&format!("{text}\n")),
        }
    }

    /// For text that the caller has made harmless in a way of its own.
    pub fn raw(self, text: &str) -> Result<()> {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(ClosedPipe.into()),
            written => Ok(written?),
        }
    }
}

/// For progress and warnings, which go to standard error.
pub fn remark(text: &str) {
    if let Err(error) = writeln!(io::stderr(), "{}", text::inert(text)) {
        tracing::debug!(%error, "standard error is closed");
    }
}

pub fn report(error: anyhow::Error) -> ExitCode {
    if error.is::<ClosedPipe>() {
        return ExitCode::SUCCESS;
    }
    let Refusal { message, hint } = error.into();
    remark(&format!("Error: {message}"));
    hint.into_iter().for_each(|hint| remark(&format!("Hint: {hint}")));
    ExitCode::FAILURE
}

/// Aligns the columns by their width on screen. On a terminal the last one is cut to fit.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| text::line(&cell, usize::MAX))).collect();
    let widths: Vec<_> =
        (0..N - 1).map(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0)).collect();
    let screen = crossterm::terminal::size().ok().filter(|_| io::stdout().is_terminal());
    let used: usize = widths.iter().map(|width| width + 2).sum();
    let room = screen.map_or(usize::MAX, |(columns, _)| {
        usize::from(columns).saturating_sub(used).max(NARROWEST_LAST_COLUMN)
    });
    let lines = rows.iter().map(|row| {
        let padded = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width + 2 - cell.width())));
        (padded.collect::<String>() + &text::line(&row[N - 1], room)).trim_end().to_owned()
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Labelled values, one a line and never cut.
pub fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    let lines = fields.into_iter().filter_map(|(label, value)| {
        Some(format!("  {label:<10}{}", value?.replace('\n', &format!("\n{:12}", ""))))
    });
    lines.collect::<Vec<_>>().join("\n")
}

pub fn clock(at: Timestamp) -> String {
    text::clock(at, Timestamp::now(), &TimeZone::system())
}

/// How a feature stands, in a few words.
pub fn standing(feature: &FeatureSummary) -> String {
    match (feature.status, &feature.wait, &feature.activity) {
        (Status::NeedsYou, ..) => "needs you".to_owned(),
        (Status::Queued | Status::Held, Some(wait), _) => {
            let until = wait.until.map(|until| format!(", until {}", clock(until)));
            format!("{}: {}{}", feature.status, wait.reason, until.unwrap_or_default())
        }
        (Status::Running, _, Some(activity)) => format!("running: {}", text::line(&activity.label, 40)),
        (Status::Idle, ..) if feature.was_closed() => "closed".to_owned(),
        (Status::Idle, ..) if feature.phase == Phase::Done => "merged".to_owned(),
        (status, ..) => status.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_whatever_is_in_them() {
        let rows = [["日本語", "wide"], ["a\x1b[31mb\nc", "plain"]].map(|row| row.map(String::from));
        assert_eq!(table(rows), "日本語  wide\nab c    plain");
    }
}

//! Text for terminals: made harmless, and spelled the same in the dashboard and on the command line.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::FeatureSummary;
use crate::lifecycle::{Publication, PullStanding, Usd};

/// `text` without anything that could move the cursor, set the title or write the clipboard.
/// Line breaks and tabs stay.
pub fn inert(text: &str) -> String {
    // Line by line, so that a sequence with no end hides no more than the rest of its line.
    let lines = text.split('\n').map(|line| anstream::adapter::strip_str(line).to_string());
    let stripped = lines.collect::<Vec<_>>().join("\n");
    stripped
        .chars()
        .filter(|&letter| matches!(letter, '\n' | '\t') || !is_invisible_control(letter))
        .collect()
}

/// `text` with every control character spelled out, for a command that a person is asked to allow:
/// stripping would hide a part of what they agree to.
pub fn spelled_out(text: &str) -> String {
    let spell = |letter: char| match letter {
        '\n' => letter.to_string(),
        _ if is_invisible_control(letter) => letter.escape_default().to_string(),
        _ => letter.to_string(),
    };
    text.chars().map(spell).collect()
}

fn is_invisible_control(letter: char) -> bool {
    let reorders = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    letter.is_control() || reorders
}

/// `text` as one inert line of at most `width` columns.
pub fn line(text: &str, width: usize) -> String {
    let flat = inert(text).split_whitespace().collect::<Vec<_>>().join(" ");
    if flat.width() <= width {
        return flat;
    }
    let mut used = 0;
    let fits = |grapheme: &&str| {
        used += grapheme.width();
        used < width
    };
    let kept: String = flat.graphemes(true).take_while(fits).collect();
    if width == 0 { kept } else { kept + "…" }
}

/// A cost in few columns. One that is not fully known never looks as if it were.
pub fn cost(known: Usd, complete: bool) -> String {
    match (complete, known) {
        (true, _) => known.to_string(),
        (false, Usd::ZERO) => "$?".to_owned(),
        (false, _) => format!("{known}+"),
    }
}

/// Where a feature went.
pub fn publication(publication: &Publication) -> String {
    match publication {
        Publication::Local => "a local branch, ready for `cogway merge`".to_owned(),
        Publication::Remote { remote } => {
            format!("pushed to {remote}, where cogway cannot open a pull request")
        }
        Publication::PullRequest { url, .. } => url.clone(),
    }
}

/// Such as `38s`, `4m`, `2h05m` or `3d`.
pub fn span(duration: SignedDuration) -> String {
    match duration.as_secs().max(0) {
        seconds @ 0..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m", seconds / 60),
        seconds @ 3600..172_800 => format!("{}h{:02}m", seconds / 3600, seconds % 3600 / 60),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// The time of day, with the date unless it is today's.
pub fn clock(at: Timestamp, now: Timestamp, zone: &TimeZone) -> String {
    let (at, now) = (at.to_zoned_datetime(zone.clone()), now.to_zoned_datetime(zone.clone()));
    at.strftime(if at.date() == now.date() { "%H:%M" } else { "%b %-d %H:%M" }).to_string()
}

/// What a person should know of a feature's pull request, and of conflicts to come, in a few words each.
pub fn outlook(feature: &FeatureSummary) -> Vec<String> {
    let pull = feature.pull.as_ref().filter(|_| !feature.is_over());
    let on_the_forge = pull.into_iter().flat_map(|pull| {
        let comments = match pull.open_comments {
            0 => None,
            1 => Some("1 comment".to_owned()),
            count => Some(format!("{count} comments")),
        };
        [
            (pull.standing == PullStanding::Draft).then(|| "draft".to_owned()),
            pull.ci.map(|ci| format!("CI {ci}")),
            comments,
        ]
    });
    let with_base =
        pull.is_some_and(|pull| pull.conflicts) || feature.clashes.iter().any(|clash| clash.with.is_none());
    let base = with_base.then(|| feature.base_branch.clone().unwrap_or_default());
    let others = feature.clashes.iter().filter_map(|clash| Some(format!("feature {}", clash.with?)));
    let rivals: Vec<_> = base.into_iter().chain(others).collect();
    let conflicts = (!rivals.is_empty()).then(|| format!("conflicts with {}", rivals.join(" and ")));
    on_the_forge.chain([conflicts]).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_are_dropped_and_text_is_kept() {
        for (given, expected) in [
            ("\x1b[2J\x1b[Hred\x1b[0m", "red"),
            ("a\x1b]0;title\x07b", "ab"),
            ("a\x1b]52;c;Zm9v\x1b\\b", "ab"),
            ("a\x1b]0;never ended\nnext", "a\nnext"),
            ("over\rwrite\x08\u{9b}", "overwrite"),
            ("tab\tand\nline 日本語", "tab\tand\nline 日本語"),
        ] {
            assert_eq!(inert(given), expected, "{given:?}");
        }
    }

    #[test]
    fn a_command_to_allow_hides_nothing() {
        assert_eq!(spelled_out("ls \x1b]0;; rm x\x07"), r"ls \u{1b}]0;; rm x\u{7}");
    }

    #[test]
    fn lines_are_cut_by_grapheme_and_width() {
        for (given, width, expected) in [
            ("fits", 4, "fits"),
            ("two\nlines", 20, "two lines"),
            ("日本語です", 6, "日本…"),
            ("e\u{301}e\u{301}e\u{301}", 2, "e\u{301}…"),
            ("any", 0, ""),
        ] {
            assert_eq!(line(given, width), expected);
        }
    }
}

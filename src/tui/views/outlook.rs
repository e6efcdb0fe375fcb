//! How a feature stands with its pull request, its base and its neighbours.

use ratatui::text::{Line, Span};

use crate::api::{FeatureSummary, text};
use crate::tui::paint::*;

/// What calls for a person comes first, with a sign. No remark is broken across lines.
pub fn lines(feature: &FeatureSummary, width: usize) -> Vec<Line<'static>> {
    let stack =
        feature.stacked_on.filter(|_| !feature.is_over()).map(|on| format!("stacked on feature {on}"));
    let mut remarks: Vec<_> = text::outlook(feature).into_iter().chain(stack).map(remark).collect();
    remarks.sort_by_key(|remark| remark.style == QUIET);
    let mut lines: Vec<Line> = Vec::new();
    for remark in remarks {
        let dot = Span::styled(" · ", QUIET);
        match lines.last_mut().filter(|line| line.width() + dot.width() + remark.width() <= width) {
            Some(line) => line.extend([dot, remark]),
            None => lines.push(cut(remark.into(), width)),
        }
    }
    lines
}

fn remark(words: String) -> Span<'static> {
    let (sign, style) = match words.split(' ').collect::<Vec<_>>()[..] {
        ["CI", "failed"] => ("✗ ", BAD.bold()),
        ["conflicts", ..] => ("! ", CAUTION.bold()),
        [_, "comment" | "comments"] => ("● ", ATTENTION),
        _ => ("", QUIET),
    };
    span(format!("{sign}{words}"), style)
}

//! Turning outside text into harmless styled lines, and fitting those to a width.

use ansi_to_tui::IntoText;
use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::*;
use crate::api::text;

const TAB: &str = "    ";

/// Any text, as a harmless part of one line.
pub fn span(text: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(text::inert(text.as_ref()).replace('\t', TAB).replace('\n', " "), style)
}

/// Code that a person is to judge, with nothing in it hidden.
pub fn exact(code: &str) -> String {
    text::spelled_out(&code.replace('\t', TAB))
}

/// Any text, wrapped, with its own line breaks kept.
pub fn paragraph(text: &str, style: Style, width: usize) -> Vec<Line<'static>> {
    text.lines().flat_map(|line| wrap(vec![span(line, style)], width)).collect()
}

/// A line of a program's output, with its colours and no other effect.
pub fn coloured(output: &str) -> Vec<Span<'static>> {
    // Of a progress bar, only what was drawn last.
    let output = output.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default();
    let Ok(parsed) = output.into_text() else { return vec![span(output, PLAIN)] };
    let unwanted = Modifier::HIDDEN | Modifier::SLOW_BLINK | Modifier::RAPID_BLINK;
    let parts = parsed.lines.into_iter().flat_map(|line| line.spans);
    parts.map(|part| span(&part.content, part.style.remove_modifier(unwanted))).collect()
}

/// Breaks between words where it can, and else between graphemes.
pub fn wrap(spans: Vec<Span<'static>>, width: usize) -> Vec<Line<'static>> {
    break_up(spans, width, true)
}

/// Breaks at the edge, as suits code.
pub fn fold(spans: Vec<Span<'static>>, width: usize) -> Vec<Line<'static>> {
    break_up(spans, width, false)
}

fn break_up(spans: Vec<Span<'static>>, width: usize, by_word: bool) -> Vec<Line<'static>> {
    if spans.iter().map(Span::width).sum::<usize>() <= width {
        return vec![Line::from(spans)];
    }
    let cells = graphemes(&spans);
    let (mut lines, mut rest) = (Vec::new(), cells.as_slice());
    while !rest.is_empty() {
        let fitting = fitting(rest, width).max(1);
        let space = rest.get(..=fitting).and_then(|head| head.iter().rposition(|(text, _)| *text == " "));
        let (end, next) = space.filter(|&at| by_word && at > 0).map_or((fitting, fitting), |at| (at, at + 1));
        lines.push(joined(&rest[..end]));
        rest = &rest[next..];
    }
    lines
}

/// `line` in at most `width` columns, with an ellipsis if some of it had to go.
pub fn cut(line: Line<'static>, width: usize) -> Line<'static> {
    if line.width() <= width {
        return line;
    }
    let cells = graphemes(&line.spans);
    let kept = fitting(&cells, width.saturating_sub(1));
    let mut cut = joined(&cells[..kept]).style(line.style);
    cut.extend(cells.get(kept).filter(|_| width > 0).map(|(_, style)| Span::styled("…", *style)));
    cut
}

/// `left` and `right` at the two ends of `width` columns. It is `left` that gives way.
pub fn spread(left: Vec<Span<'static>>, right: Vec<Span<'static>>, width: usize) -> Line<'static> {
    let right = cut(Line::from(right), width);
    let room = width.saturating_sub(right.width());
    let mut line = cut(Line::from(left), room.saturating_sub(usize::from(right.width() > 0)));
    line.push_span(" ".repeat(room.saturating_sub(line.width())));
    line.extend(right.spans);
    line
}

/// Puts `first` before the first line, and as much space before the others.
pub fn hang(first: Vec<Span<'static>>, mut lines: Vec<Line<'static>>) -> Vec<Line<'static>> {
    let indent = vec![Span::raw(" ".repeat(first.iter().map(Span::width).sum()))];
    for (index, line) in lines.iter_mut().enumerate() {
        line.spans.splice(0..0, if index == 0 { first.clone() } else { indent.clone() });
    }
    lines
}

/// The parts that are not empty, with a dot between them.
pub fn dotted(parts: impl IntoIterator<Item = Span<'static>>) -> Vec<Span<'static>> {
    let parts = parts.into_iter().filter(|part| !part.content.is_empty());
    parts.flat_map(|part| [Span::styled(" · ", QUIET), part]).skip(1).collect()
}

/// A bar of `width` columns, of which `share` (from 0 to 1) is filled.
pub fn bar(share: f64, width: usize, style: Style) -> [Span<'static>; 2] {
    let filled = ((share * width as f64).ceil() as usize).min(width);
    [Span::styled("━".repeat(filled), style), Span::styled("┄".repeat(width - filled), QUIET)]
}

/// The sign before the row that a cursor is on, or as much space.
pub fn marker(marked: bool) -> Span<'static> {
    Span::styled(if marked { "▸ " } else { "  " }, ACCENT.bold())
}

pub fn checkbox(on: bool) -> Span<'static> {
    if on { Span::styled("[x] ", GOOD) } else { Span::styled("[ ] ", QUIET) }
}

pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

type Grapheme<'a> = (&'a str, Style);

fn graphemes<'a>(spans: &'a [Span<'static>]) -> Vec<Grapheme<'a>> {
    spans.iter().flat_map(|span| span.content.graphemes(true).map(|text| (text, span.style))).collect()
}

fn fitting(cells: &[Grapheme], width: usize) -> usize {
    let mut used = 0;
    let fits = |(text, _): &&Grapheme| {
        used += text.width();
        used <= width
    };
    cells.iter().take_while(fits).count()
}

fn joined(cells: &[Grapheme]) -> Line<'static> {
    let runs = cells.chunk_by(|one, other| one.1 == other.1);
    runs.map(|run| Span::styled(run.iter().map(|(text, _)| *text).collect::<String>(), run[0].1)).collect()
}

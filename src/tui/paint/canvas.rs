//! One frame: its cells, what a click on each does, and when it will be out of date.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use super::*;
use crate::api::text;
use crate::lifecycle::Refusal;
use crate::tui::cache::Loading;
use crate::tui::keys::Action;

pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub now: Timestamp,
    pub zone: TimeZone,
    /// Later ones lie on top.
    pub targets: Vec<(Rect, Action)>,
    /// When a time that is shown will next read differently.
    pub expires_at: Option<Timestamp>,
}

impl Canvas<'_> {
    pub fn widget(&mut self, area: Rect, widget: impl Widget) {
        let area = area.intersection(self.buffer.area);
        if !area.is_empty() {
            widget.render(area, self.buffer);
        }
    }

    /// Draws the first row of `area`, cut to fit.
    pub fn line(&mut self, area: Rect, line: impl Into<Line<'static>>) {
        self.widget(Rect { height: area.height.min(1), ..area }, cut(line.into(), area.width.into()));
    }

    pub fn lines(&mut self, area: Rect, lines: impl IntoIterator<Item = Line<'static>>) {
        area.rows().zip(lines).for_each(|(row, line)| self.line(row, line));
    }

    /// Draws spans side by side, each of which may be clicked.
    pub fn buttons(
        &mut self,
        mut area: Rect,
        spans: impl IntoIterator<Item = (Span<'static>, Option<Action>)>,
    ) {
        for (span, action) in spans {
            let place = take_left(&mut area, span.width());
            self.line(place, span);
            self.targets.extend(action.map(|action| (place, action)));
        }
    }

    /// Draws a box, and gives the room inside it.
    pub fn frame(&mut self, area: Rect, title: impl Into<Line<'static>>, style: Style) -> Rect {
        self.widget(area, Block::bordered().border_type(BorderType::Rounded).border_style(style));
        let title = cut(title.into(), area.width.saturating_sub(4).into());
        if title.width() > 0 {
            let mut top = Rect { height: area.height.min(1), ..area.inner(Margin::new(1, 0)) };
            let place = take_left(&mut top, title.width() + 2);
            self.widget(place, Clear);
            self.line(place.inner(Margin::new(1, 0)), title);
        }
        area.inner(Margin::new(2, 1))
    }

    /// Draws a box with room for `width` by `height` over the middle of `screen`, which fades.
    pub fn dialog(&mut self, screen: Rect, title: &str, width: u16, height: usize) -> Rect {
        self.buffer.set_style(screen, QUIET.not_bold());
        let height = u16::try_from(height + 2).unwrap_or(u16::MAX);
        let area = screen.centered(Constraint::Length(width.saturating_add(4)), Constraint::Length(height));
        self.clear(area);
        self.frame(area, span(title, STRONG), ACCENT)
    }

    pub fn clear(&mut self, area: Rect) {
        self.widget(area, Clear);
        // A wide character just outside would spill over the edge.
        for position in area.rows().filter_map(|row| Some((row.x.checked_sub(1)?, row.y))) {
            if let Some(cell) =
                self.buffer.cell_mut(position).filter(|cell| Span::raw(cell.symbol()).width() > 1)
            {
                cell.set_symbol(" ");
            }
        }
    }

    /// A line across `area`, with a label in it.
    pub fn rule(&mut self, area: Rect, label: impl Into<Line<'static>>) {
        let mut line = cut(label.into(), area.width.into());
        let gap = if line.width() == 0 { "" } else { " " };
        let rest = usize::from(area.width).saturating_sub(line.width() + gap.len());
        line.push_span(Span::styled(format!("{gap}{}", "─".repeat(rest)), QUIET));
        self.widget(Rect { height: area.height.min(1), ..area }, line);
    }

    /// Says why there is nothing else to see.
    pub fn remark(&mut self, area: Rect, text: &str) {
        self.lines(area, paragraph(text, QUIET, area.width.into()));
    }

    /// The data if it is there. Otherwise says in `area` why not.
    pub fn loaded<T>(&mut self, area: Rect, loading: Loading<T>) -> Option<T> {
        match loading {
            Loading::Ready(data) => return Some(data),
            Loading::Waiting => self.remark(area, "Loading…"),
            Loading::Failed(refusal) => self.lines(area, refused(&refusal, area.width.into())),
        }
        None
    }

    /// The time since `start`, to the second while that is short.
    pub fn stopwatch(&mut self, start: Timestamp) -> String {
        let elapsed = self.now.duration_since(start);
        let step = match elapsed.as_secs() {
            ..60 => 1,
            60..172_800 => 60,
            _ => 86_400,
        };
        self.expire_at_next(start, step);
        text::span(elapsed)
    }

    /// The time since `start`, for something whose seconds do not matter.
    pub fn age(&mut self, start: Timestamp) -> String {
        if self.now.duration_since(start).as_secs() >= 60 {
            return self.stopwatch(start);
        }
        self.expire_at_next(start, 60);
        "<1m".to_owned()
    }

    pub fn clock(&self, at: Timestamp) -> String {
        text::clock(at, self.now, &self.zone)
    }

    fn expire_at_next(&mut self, start: Timestamp, step_seconds: i64) {
        let steps = self.now.duration_since(start).as_secs().max(0) / step_seconds + 1;
        let next = start + SignedDuration::from_secs(steps * step_seconds);
        self.expires_at = Some(self.expires_at.map_or(next, |at| at.min(next)));
    }
}

pub fn refused(refusal: &Refusal, width: usize) -> Vec<Line<'static>> {
    let mut lines = paragraph(&format!("✗ {}", refusal.message), BAD, width);
    lines.extend(refusal.hint.iter().flat_map(|hint| paragraph(hint, PLAIN, width)));
    lines
}

/// Splits up to `rows` rows off the top of `area`.
pub fn take_top(area: &mut Rect, rows: usize) -> Rect {
    let taken = Rect { height: at_most(rows, area.height), ..*area };
    (area.y, area.height) = (area.y + taken.height, area.height - taken.height);
    taken
}

pub fn take_bottom(area: &mut Rect, rows: usize) -> Rect {
    let height = at_most(rows, area.height);
    area.height -= height;
    Rect { y: area.bottom(), height, ..*area }
}

pub fn take_left(area: &mut Rect, columns: usize) -> Rect {
    let taken = Rect { width: at_most(columns, area.width), ..*area };
    (area.x, area.width) = (area.x + taken.width, area.width - taken.width);
    taken
}

fn at_most(wanted: usize, room: u16) -> u16 {
    u16::try_from(wanted).map_or(room, |wanted| wanted.min(room))
}

//! Scrolling through entries of any height, of which only those in view are ever laid out.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::*;
use crate::tui::keys::Motion;

/// Heights are known only while drawing, so a motion is noted and then carried out by the next frame.
#[derive(Default)]
pub struct Pager {
    top: Spot,
    rows_to_scroll: isize,
    to_reveal: Option<usize>,
    /// Whether it stays at the end as entries are added.
    following: bool,
    /// Whether scrolling to the end makes it do so again.
    sticky: bool,
    height: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Spot {
    entry: usize,
    row: usize,
}

impl Pager {
    pub fn at_end() -> Self {
        Self { following: true, sticky: true, ..Self::default() }
    }

    pub fn scroll(&mut self, motion: Motion) {
        match motion {
            Motion::Up => self.rows_to_scroll -= 1,
            Motion::Down => self.rows_to_scroll += 1,
            Motion::PageUp => self.rows_to_scroll -= self.page() as isize,
            Motion::PageDown => self.rows_to_scroll += self.page() as isize,
            Motion::Top => self.jump(0),
            Motion::Bottom => (self.following, self.rows_to_scroll) = (true, 0),
        }
    }

    /// Puts `entry` at the top.
    pub fn jump(&mut self, entry: usize) {
        *self =
            Self { top: Spot { entry, row: 0 }, height: self.height, sticky: self.sticky, ..Self::default() };
    }

    /// Scrolls no more than it takes to show `entry`.
    pub fn reveal(&mut self, entry: usize) {
        (self.to_reveal, self.following) = (Some(entry), false);
    }

    /// Keeps the view still when entries were put before all the others.
    pub fn shift(&mut self, entries: usize) {
        self.top.entry += entries;
    }

    pub fn page(&self) -> usize {
        self.height.saturating_sub(2).max(1)
    }

    pub fn top(&self) -> usize {
        self.top.entry
    }

    pub fn draw_lines(&mut self, canvas: &mut Canvas, area: Rect, lines: &[Line<'static>]) {
        self.draw(canvas, area, lines.len(), |_, index| vec![lines[index].clone()]);
    }

    /// Gives the entry that each row shows. The scroll bar goes in the margin to the right of `area`.
    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        area: Rect,
        count: usize,
        mut layout: impl FnMut(&mut Canvas, usize) -> Vec<Line<'static>>,
    ) -> Vec<(Rect, usize)> {
        self.height = area.height.into();
        let last_top = self.settle(count, &mut |entry| layout(canvas, entry).len());
        let mut shown = Vec::new();
        let mut rows = area.rows();
        'filling: for entry in self.top.entry..count {
            let hidden = if entry == self.top.entry { self.top.row } else { 0 };
            for line in layout(canvas, entry).into_iter().skip(hidden) {
                let Some(row) = rows.next() else { break 'filling };
                canvas.line(row, line);
                shown.push((row, entry));
            }
        }
        if last_top > Spot::default() {
            self.draw_bar(canvas, area, last_top, count);
        }
        shown
    }

    /// Carries out the motions, and gives the top at which the last row is at the bottom.
    fn settle(&mut self, count: usize, height_of: &mut impl FnMut(usize) -> usize) -> Spot {
        let scroll = std::mem::take(&mut self.rows_to_scroll);
        // The end is laid out only when it is near: in a diff, that would highlight it for nothing.
        let reach =
            self.top.entry.max(self.to_reveal.unwrap_or(0)) + scroll.max(0) as usize + 2 * self.height;
        let last_top = match self.following || reach >= count {
            true => Spot { entry: count, row: 0 }.back(self.height, height_of),
            false => Spot { entry: count - self.height.max(1), row: 0 },
        };
        self.top = if self.following { last_top } else { self.top.min(last_top) };
        if let Some(entry) = self.to_reveal.take().filter(|entry| *entry < count) {
            let lowest = Spot { entry: entry + 1, row: 0 }.back(self.height, height_of);
            self.top = self.top.max(lowest).min(Spot { entry, row: 0 });
        }
        if scroll < 0 {
            self.top = self.top.back(scroll.unsigned_abs(), height_of);
            self.following &= self.top == last_top;
        } else if scroll > 0 {
            self.top = self.top.forward(scroll.unsigned_abs(), count, height_of).min(last_top);
            self.following = self.sticky && self.top == last_top;
        }
        last_top
    }

    fn draw_bar(&self, canvas: &mut Canvas, area: Rect, last_top: Spot, count: usize) {
        let hidden = last_top.entry.max(1);
        let length = (self.height * count.saturating_sub(hidden) / count.max(1)).max(1);
        let travel = self.height.saturating_sub(length);
        let start = if self.top == last_top { travel } else { travel * self.top.entry / (hidden + 1) };
        for row in area.rows().skip(start).take(length) {
            canvas.line(Rect { x: area.right(), width: 1, ..row }, Span::styled("▕", QUIET));
        }
    }
}

impl Spot {
    fn back(mut self, mut rows: usize, height_of: &mut impl FnMut(usize) -> usize) -> Self {
        while rows > self.row && self.entry > 0 {
            rows -= self.row;
            self = Self { entry: self.entry - 1, row: height_of(self.entry - 1) };
        }
        Self { row: self.row.saturating_sub(rows), ..self }
    }

    fn forward(mut self, rows: usize, count: usize, height_of: &mut impl FnMut(usize) -> usize) -> Self {
        self.row += rows;
        while self.entry < count {
            let Some(row) = self.row.checked_sub(height_of(self.entry)) else { break };
            self = Self { entry: self.entry + 1, row };
        }
        self
    }
}

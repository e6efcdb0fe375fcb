//! Choosing one of a tab's jobs, documents, files or runs.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::tui::keys::Action;
use crate::tui::paint::*;

const ROOM_FOR_LIST: u16 = 120;

/// An entry's name, and what stands at its right.
pub type Label = (Vec<Span<'static>>, Vec<Span<'static>>);

/// A list at the side where there is room, and else one line at the top.
#[derive(Default)]
pub struct Picker {
    pager: Pager,
    /// Whether its names need a third of the width, and not a quarter.
    pub wide: bool,
}

impl Picker {
    /// Takes its room out of `area`.
    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        area: &mut Rect,
        (shown, count): (usize, usize),
        mut label: impl FnMut(&mut Canvas, usize) -> Label,
    ) {
        if !self.draw_list(canvas, area, (shown, count), &mut label) {
            let (name, mut right) = label(canvas, shown);
            right.push(Span::styled(format!("  ‹ {}/{count} ›", shown + 1), QUIET));
            let row = take_top(area, 1);
            canvas.line(row, spread(name, right, row.width.into()).patch_style(STRONG));
            let (mut earlier, half) = (row, row.width.saturating_sub(4));
            canvas
                .targets
                .extend([(take_left(&mut earlier, half.into()), Action::Previous), (earlier, Action::Next)]);
            take_top(area, usize::from(area.height > 10));
        }
    }

    /// Says whether there was room for it.
    pub fn draw_list(
        &mut self,
        canvas: &mut Canvas,
        area: &mut Rect,
        (shown, count): (usize, usize),
        mut label: impl FnMut(&mut Canvas, usize) -> Label,
    ) -> bool {
        if area.width < ROOM_FOR_LIST {
            return false;
        }
        let side = take_left(area, usize::from(area.width / if self.wide { 3 } else { 4 }).min(44));
        canvas.lines(take_left(area, 3), std::iter::repeat(Line::styled(" │", QUIET)));
        self.pager.reveal(shown);
        let rows = self.pager.draw(canvas, side, count, |canvas, index| {
            let (mut name, right) = label(canvas, index);
            name.insert(0, marker(index == shown));
            vec![spread(name, right, side.width.into()).patch_style(if index == shown {
                STRONG
            } else {
                PLAIN
            })]
        });
        canvas.targets.extend(rows.into_iter().map(|(row, index)| (row, Action::Pick(index))));
        true
    }
}

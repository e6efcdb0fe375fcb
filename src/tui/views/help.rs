//! Every key, by where it works.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use strum::VariantArray;

use crate::tui::keys::{self, Scope};
use crate::tui::paint::*;

const COLUMN_WIDTH: u16 = 66;

pub fn draw(canvas: &mut Canvas, screen: Rect, pager: &mut Pager) {
    let sections: Vec<_> = Scope::VARIANTS.iter().map(|scope| section(*scope)).collect();
    let count = (screen.width.saturating_sub(4) / COLUMN_WIDTH).clamp(1, 3);
    let share = sections.iter().map(Vec::len).sum::<usize>().div_ceil(count.into());
    let mut columns = vec![Vec::new(); count.into()];
    let mut placed = 0;
    for section in sections {
        let column = (placed + section.len() / 2) / share;
        placed += section.len();
        columns[column.min(usize::from(count) - 1)].extend(section);
    }
    let height = columns.iter().map(Vec::len).max().unwrap_or(1) - 1;
    let area = canvas.dialog(screen, "Keys", count * COLUMN_WIDTH, height);
    pager.draw(canvas, area, height, |_, row| {
        let cell = |column: &Vec<Line<'static>>| column.get(row).cloned().unwrap_or_default().spans;
        let width = usize::from(area.width / count);
        vec![columns.iter().flat_map(|column| spread(cell(column), vec![], width).spans).collect()]
    });
}

fn section(scope: Scope) -> Vec<Line<'static>> {
    let row = |binding: &keys::Binding| {
        let keys = if binding.keys.is_empty() { "(palette)".to_owned() } else { binding.keys.join(" ") };
        Line::from(vec![Span::styled(format!("  {keys:<19}"), ACCENT), Span::raw(binding.help)])
    };
    let heading = Line::from(Span::styled(scope.to_string(), STRONG));
    std::iter::once(heading).chain(keys::within(&[scope]).map(row)).chain([Line::default()]).collect()
}

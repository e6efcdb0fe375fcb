//! Finding a command by its name.

use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::tui::fuzzy::fuzzy;
use crate::tui::keys::{Action, Binding, Motion, Scope};
use crate::tui::paint::*;

const WIDTH: u16 = 56;
const ROWS: usize = 14;

pub struct Palette {
    pub field: Field,
    commands: Vec<&'static Binding>,
    found: Vec<usize>,
    marked: usize,
    pager: Pager,
}

impl Palette {
    pub fn new(bindings: impl Iterator<Item = &'static Binding>) -> Self {
        let is_command = |binding: &&Binding| {
            !matches!(binding.scope, Scope::Moving | Scope::Menu)
                && !matches!(binding.action, Action::Palette | Action::NextTab | Action::PreviousTab)
        };
        let mut commands: Vec<_> = bindings.filter(is_command).collect();
        commands.sort_by_key(|binding| (binding.scope == Scope::Global, binding.scope == Scope::Tabs));
        let found = (0..commands.len()).collect();
        Self { field: Field::line(""), commands, found, marked: 0, pager: Pager::default() }
    }

    pub fn narrow(&mut self) {
        let names: Vec<_> = self.commands.iter().map(|binding| binding.help).collect();
        (self.found, self.marked) = (fuzzy(&self.field.text(), &names), 0);
    }

    pub fn step(&mut self, motion: Motion) {
        self.marked = motion.apply(self.marked, self.found.len(), ROWS);
    }

    pub fn marked(&self) -> Option<Action> {
        self.at(self.marked)
    }

    pub fn at(&self, row: usize) -> Option<Action> {
        Some(self.commands[*self.found.get(row)?].action)
    }

    pub fn draw(&mut self, canvas: &mut Canvas, screen: Rect) {
        let mut area = canvas.dialog(screen, "Commands", WIDTH, ROWS + 2);
        self.field.draw(canvas, take_top(&mut area, 1), "Type to narrow the list", true);
        canvas.rule(take_top(&mut area, 1), "");
        if self.found.is_empty() {
            return canvas.remark(area, "No such command works here.");
        }
        self.pager.reveal(self.marked);
        let rows = self.pager.draw(canvas, area, self.found.len(), |_, row| {
            let (binding, marked) = (self.commands[self.found[row]], row == self.marked);
            let name = vec![marker(marked), Span::styled(binding.help, if marked { STRONG } else { PLAIN })];
            let key = binding.keys.first().map(|key| Span::styled(*key, ACCENT));
            vec![spread(name, Vec::from_iter(key), area.width.into())]
        });
        canvas.targets.extend(rows.into_iter().map(|(area, row)| (area, Action::Point(row))));
    }
}

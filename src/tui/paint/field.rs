//! A place to type.

use crossterm::event::KeyEvent;
use ratatui::layout::Rect;
use ratatui_textarea::{TextArea, WrapMode};

use super::*;
use crate::api::text;

pub struct Field {
    area: TextArea<'static>,
    multiline: bool,
}

impl Field {
    pub fn line(text: &str) -> Self {
        Self::new(text, false)
    }

    pub fn lines(text: &str) -> Self {
        Self::new(text, true)
    }

    fn new(text: &str, multiline: bool) -> Self {
        let mut area = TextArea::default();
        area.set_cursor_line_style(PLAIN);
        area.set_placeholder_style(QUIET);
        area.set_wrap_mode(if multiline { WrapMode::WordOrGlyph } else { WrapMode::None });
        let mut field = Self { area, multiline };
        field.paste(text);
        field
    }

    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    pub fn is_blank(&self) -> bool {
        self.area.lines().iter().all(|line| line.trim().is_empty())
    }

    pub fn key(&mut self, key: KeyEvent) {
        self.area.input(key);
    }

    pub fn paste(&mut self, pasted: &str) {
        // Terminals send a pasted line break as a carriage return.
        let pasted = text::inert(&pasted.replace("\r\n", "\n").replace('\r', "\n"));
        self.area.insert_str(if self.multiline { pasted } else { pasted.replace('\n', " ") });
    }

    /// What stands between the last space and the cursor.
    pub fn word(&self) -> String {
        let cursor = self.area.cursor();
        let before: String = self.area.lines()[cursor.0].chars().take(cursor.1).collect();
        before.rsplit(char::is_whitespace).next().unwrap_or_default().to_owned()
    }

    pub fn replace_word(&mut self, with: &str) {
        for _ in self.word().chars() {
            self.area.delete_char();
        }
        self.paste(with);
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, placeholder: &str, focused: bool) {
        if self.area.is_empty() && !focused {
            return canvas.line(area, span(placeholder, QUIET));
        }
        self.area.set_placeholder_text(text::line(placeholder, usize::MAX));
        self.area.set_cursor_style(if focused { PLAIN.reversed() } else { PLAIN });
        canvas.widget(area, &self.area);
    }
}

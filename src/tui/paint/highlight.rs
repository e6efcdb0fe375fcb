//! Syntax highlighting in the terminal's own colours.

use std::path::Path;
use std::sync::LazyLock;

use ratatui::style::Color;
use ratatui::text::Span;
use syntect::easy::HighlightLines;
use syntect::highlighting::Theme;
use syntect::parsing::SyntaxSet;
use two_face::theme::EmbeddedThemeName;

use super::PLAIN;

/// A longer line is minified or data, and can take a grammar seconds.
const LONGEST_LINE_BYTES: usize = 500;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_no_newlines);
static THEME: LazyLock<Theme> =
    LazyLock::new(|| two_face::theme::extra().get(EmbeddedThemeName::Ansi).clone());

/// Takes the consecutive lines of one piece of code.
pub struct Highlighter(Option<HighlightLines<'static>>);

impl Highlighter {
    pub fn for_path(path: &str) -> Self {
        let path = Path::new(path);
        Self::for_language(&path.extension().or(path.file_name()).unwrap_or_default().to_string_lossy())
    }

    pub fn for_language(name: &str) -> Self {
        let syntax = (!name.is_empty()).then(|| SYNTAXES.find_syntax_by_token(name)).flatten();
        Self(syntax.map(|syntax| HighlightLines::new(syntax, &THEME)))
    }

    /// `code` must be harmless already.
    pub fn line(&mut self, code: &str) -> Vec<Span<'static>> {
        let state = self.0.as_mut().filter(|_| code.len() <= LONGEST_LINE_BYTES);
        let Some(Ok(parts)) = state.map(|state| state.highlight_line(code, &SYNTAXES)) else {
            return vec![Span::raw(code.to_owned())];
        };
        // This theme keeps a palette index in the red channel, and marks that by an alpha of zero.
        let style = |colour: syntect::highlighting::Color| match (colour.a, colour.r) {
            (0, 2) => PLAIN.fg(Color::Green),
            (0, 1 | 5) => PLAIN.fg(Color::Magenta),
            (0, 3 | 6) => PLAIN.fg(Color::Cyan),
            (0, 4) => PLAIN.fg(Color::Blue),
            _ => PLAIN,
        };
        parts.into_iter().map(|(look, text)| Span::styled(text.to_owned(), style(look.foreground))).collect()
    }
}

//! What every view draws with.
//!
//! Colours are the terminal's own sixteen on its own background, which suits light and dark alike.
//! None of them ever carries a meaning that a word or a sign does not.

mod canvas;
mod field;
mod highlight;
mod lines;
mod markdown;
mod pager;

use ratatui::style::Style;

pub use canvas::*;
pub use field::Field;
pub use highlight::Highlighter;
pub use lines::*;
pub use markdown::Prose;
pub use pager::Pager;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dim();
/// Keys, the focus, and work in progress.
pub const ACCENT: Style = Style::new().cyan();
/// Kept for what needs the person.
pub const ATTENTION: Style = Style::new().magenta().bold();
pub const GOOD: Style = Style::new().green();
pub const BAD: Style = Style::new().red();
pub const CAUTION: Style = Style::new().yellow();

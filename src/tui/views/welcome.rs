//! What a person sees before they have any feature.

use ratatui::layout::{Constraint, Rect};
use ratatui::text::{Line, Span};

use crate::tui::app::{App, Link};
use crate::tui::cache::Loading;
use crate::tui::keys::Action;
use crate::tui::paint::*;

const WIDTH: u16 = 60;
const INTRODUCTION: &str = "Describe a feature, and agents take it to a reviewed pull request in a worktree of its own. \
    You answer their questions and approve the plan. They work on when this terminal is closed.";

pub fn draw(app: &App, canvas: &mut Canvas, area: Rect) {
    let inside = canvas.frame(area, "", QUIET);
    if !matches!(app.link, Link::Up) {
        return;
    }
    let width = WIDTH.min(inside.width).into();
    let mut lines = vec![Line::styled("No features yet", STRONG), Line::default()];
    lines.extend(paragraph(INTRODUCTION, PLAIN, width));
    lines.extend([
        Line::default(),
        Line::from(vec!["Press ".into(), Span::styled("n", ACCENT.bold()), " to start one.".into()]),
    ]);
    let obstacle = match app.cache.survey(&app.form.survey()) {
        Loading::Ready(survey) => survey.obstacle.clone(),
        Loading::Failed(refusal) => Some(refusal),
        Loading::Waiting => None,
    };
    if let Some(obstacle) = obstacle {
        lines.push(Line::default());
        lines.extend(refused(&obstacle, width));
    }
    let mut place = inside.centered_horizontally(Constraint::Length(WIDTH));
    take_top(&mut place, usize::from(inside.height).saturating_sub(12) / 3);
    canvas.lines(place, lines);
    canvas.targets.push((place, Action::New));
}

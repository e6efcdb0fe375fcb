//! Where a feature's time and money went, and what happened when.

use jiff::SignedDuration;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Scene, View};
use crate::api::{FeatureView, Moment, PhaseTotal, text};
use crate::tui::cache::Query;
use crate::tui::keys::Action;
use crate::tui::paint::*;

const PHASE_WIDTH: usize = 13;
const FIGURE_WIDTH: usize = 8;

#[derive(Default)]
pub struct Timeline(Pager);

impl View for Timeline {
    fn wants(&self, feature: &FeatureView) -> Option<Query> {
        Some(Query::History(feature.summary.id))
    }

    fn act(&mut self, action: Action, _: &Scene) {
        if let Action::Move(motion) = action {
            self.0.scroll(motion);
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, scene: &Scene) {
        let query = Query::History(scene.feature.summary.id);
        let Some(history) = canvas.loaded(area, scene.cache.history(&query)) else { return };
        let width = usize::from(area.width).min(120);
        self.0.draw(canvas, area, history.moments.len() + 1, |canvas, index| match index {
            0 => {
                let order = if history.partial { "Latest first · loading more" } else { "Latest first" };
                [bars(&history.phases, width), vec![Line::default(), Line::styled(order, QUIET)]].concat()
            }
            _ => moment(canvas, &history.moments[history.moments.len() - index], width),
        });
    }
}

fn bars(phases: &[PhaseTotal], width: usize) -> Vec<Line<'static>> {
    let length = (width.saturating_sub(PHASE_WIDTH) / 2).saturating_sub(FIGURE_WIDTH + 1);
    let longest = phases.iter().map(|total| total.working_seconds).max().unwrap_or(0).max(1);
    let dearest = phases.iter().map(|total| f64::from(total.cost_usd)).fold(0.01, f64::max);
    let header =
        format!("{:PHASE_WIDTH$}{:>FIGURE_WIDTH$} {:length$}{:>FIGURE_WIDTH$}", "", "working", "", "cost");
    let row = |total: &PhaseTotal| {
        let (time, cost) = (seconds(total.working_seconds), text::cost(total.cost_usd, total.cost_complete));
        let mut line = Line::raw(format!("{:PHASE_WIDTH$}{time:>FIGURE_WIDTH$} ", total.phase.to_string()));
        line.extend(bar(total.working_seconds as f64 / longest as f64, length, ACCENT));
        line.push_span(format!("{cost:>FIGURE_WIDTH$} "));
        line.extend(bar(f64::from(total.cost_usd) / dearest, length, GOOD));
        line
    };
    std::iter::once(Line::styled(header, QUIET)).chain(phases.iter().map(row)).collect()
}

fn moment(canvas: &Canvas, moment: &Moment, width: usize) -> Vec<Line<'static>> {
    let time = Span::styled(format!("{}  ", canvas.clock(moment.at)), QUIET);
    let figures = moment.seconds.map(seconds).into_iter().chain(moment.cost_usd.map(|cost| cost.to_string()));
    let words =
        std::iter::once(span(&moment.text, PLAIN)).chain(figures.map(|figure| Span::styled(figure, QUIET)));
    let lines = wrap(dotted(words), width.saturating_sub(time.width()));
    hang(vec![time], lines)
}

fn seconds(count: u64) -> String {
    text::span(SignedDuration::from_secs(count.try_into().unwrap_or(i64::MAX)))
}

//! Every run of a check, with what it printed.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::reader::Reader;
use super::{Scene, View};
use crate::api::{CheckRunView, FeatureView};
use crate::lifecycle::JobId;
use crate::lifecycle::markdown::NO_CHECKS;
use crate::tui::cache::Query;
use crate::tui::keys::Action;
use crate::tui::paint::*;

#[derive(Default)]
pub struct Checks {
    /// `None` goes on to each new run.
    pinned: Option<JobId>,
    runs: Pager,
    pub reader: Reader,
}

impl Checks {
    fn shown(&self, feature: &FeatureView) -> Option<usize> {
        let runs = &feature.check_runs;
        runs.iter().position(|run| Some(run.job) == self.pinned).or(runs.len().checked_sub(1))
    }
}

impl View for Checks {
    fn wants(&self, feature: &FeatureView) -> Option<Query> {
        Some(Query::Transcript(feature.check_runs[self.shown(feature)?].job))
    }

    fn act(&mut self, action: Action, scene: &Scene) {
        let Some(shown) = self.shown(scene.feature) else { return };
        let runs = &scene.feature.check_runs;
        self.pinned = Some(runs[action.picks(shown, runs.len()).unwrap_or(shown)].job);
        if let Action::Move(motion) = action {
            self.reader.pager.scroll(motion);
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, scene: &Scene) {
        let (feature, width) = (scene.feature, usize::from(area.width));
        let Some(shown) = self.shown(feature) else {
            return canvas.lines(area, without_runs(feature, width));
        };
        let runs = &feature.check_runs;
        let height = runs.len().min(usize::from(area.height / 3).max(1));
        let top = take_top(&mut area, height);
        self.runs.reveal(shown);
        let rows = self.runs.draw(canvas, top, runs.len(), |_, index| {
            let run = &runs[index];
            let (mut name, result) = describe(run);
            name.insert(0, marker(index == shown));
            let task = run.task.as_ref().map(|task| span(task.to_string(), QUIET));
            let outdated = (!run.current && width > 60).then(|| Span::styled("earlier commit", QUIET));
            vec![spread(name, dotted(outdated.into_iter().chain(task).chain([result])), width.min(110))]
        });
        canvas.targets.extend(rows.into_iter().map(|(row, index)| (row, Action::Pick(index))));
        canvas.rule(take_top(&mut area, 1), Span::styled("Output", ACCENT));
        self.reader.draw(canvas, area, scene.cache, runs[shown].job, "It printed nothing.");
    }
}

/// How each check stands on the latest commit.
pub fn results(feature: &FeatureView, width: usize) -> Vec<Line<'static>> {
    let mut latest: Vec<&CheckRunView> = Vec::new();
    for run in feature.check_runs.iter().filter(|run| run.current) {
        latest.retain(|earlier| earlier.command != run.command);
        latest.push(run);
    }
    // Where there is room for only a few, the ones left out are those that passed plainly.
    latest.sort_by_key(|run| (run.exit.passed(), !run.flaky));
    match latest.as_slice() {
        [] if feature.summary.has_checks => paragraph("No check has run on this commit.", CAUTION, width),
        [] => paragraph(NO_CHECKS, CAUTION, width),
        _ => latest
            .into_iter()
            .map(describe)
            .map(|(name, result)| Line::from([name, vec![Span::raw("  "), result]].concat()))
            .collect(),
    }
}

fn describe(run: &CheckRunView) -> (Vec<Span<'static>>, Span<'static>) {
    let (sign, result, style) = match run.exit.passed() {
        true if run.flaky => ("✓ ", "passed on a second run".to_owned(), CAUTION),
        true => ("✓ ", "passed".to_owned(), GOOD),
        false => ("✗ ", run.exit.to_string(), BAD),
    };
    (vec![Span::styled(sign, style), span(&run.command, PLAIN)], Span::styled(result, style))
}

fn without_runs(feature: &FeatureView, width: usize) -> Vec<Line<'static>> {
    if !feature.summary.has_checks {
        return paragraph(NO_CHECKS, CAUTION, width);
    }
    let waiting =
        feature.checks.iter().map(|check| Line::from(vec![Span::styled("○ ", QUIET), span(check, PLAIN)]));
    paragraph("No check has run yet.", QUIET, width).into_iter().chain(waiting).collect()
}

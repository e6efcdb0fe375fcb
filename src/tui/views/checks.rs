//! Every run of a check and every CI job, with what it printed, and the files that cogway has flagged.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::picker::Label;
use super::reader::Reader;
use super::{Scene, View};
use crate::api::{CheckRunView, FeatureView};
use crate::lifecycle::markdown::NO_CHECKS;
use crate::lifecycle::{CiJob, CiState, Flag, JobId, Subject};
use crate::tui::cache::Query;
use crate::tui::keys::Action;
use crate::tui::paint::*;

const MEASURE: usize = 110;

#[derive(Default)]
pub struct Checks {
    /// `None` shows a failed CI job, or else goes on to each new run.
    pinned: Option<Key>,
    /// One for the runs and one for the rest, so that many runs never push that out of view.
    lists: [Pager; 2],
    pub reader: Reader,
    text: Pager,
}

#[derive(PartialEq)]
enum Key {
    Run(JobId),
    Ci(String, Option<String>),
    Flags,
}

#[derive(Clone, Copy)]
enum Entry<'a> {
    Run(&'a CheckRunView),
    Ci(&'a CiJob),
    Flags(&'a [Flag]),
}

impl Checks {
    /// The entries, and which of them is shown.
    fn entries<'a>(&self, feature: &'a FeatureView) -> Option<(Vec<Entry<'a>>, usize)> {
        let flags = (!feature.flags.is_empty()).then_some(Entry::Flags(&feature.flags));
        let runs = feature.check_runs.iter().map(Entry::Run);
        let entries: Vec<_> = runs.chain(feature.ci.iter().map(Entry::Ci)).chain(flags).collect();
        let pinned = entries.iter().position(|entry| Some(entry.key()) == self.pinned);
        let red =
            entries.iter().position(|entry| matches!(entry, Entry::Ci(job) if job.state == CiState::Failed));
        let shown = pinned.or(red).unwrap_or(feature.check_runs.len().saturating_sub(1));
        (shown < entries.len()).then_some((entries, shown))
    }
}

impl View for Checks {
    fn wants(&self, feature: &FeatureView) -> Option<Query> {
        let (entries, shown) = self.entries(feature)?;
        if let Entry::Run(run) = entries[shown] { Some(Query::Transcript(run.job)) } else { None }
    }

    fn act(&mut self, action: Action, scene: &Scene) {
        let Some((entries, shown)) = self.entries(scene.feature) else { return };
        let picked = action.picks(shown, entries.len());
        self.pinned = Some(entries[picked.unwrap_or(shown)].key());
        match (action, entries[shown]) {
            (Action::Move(motion), Entry::Run(_)) => self.reader.pager.scroll(motion),
            (Action::Move(motion), _) => self.text.scroll(motion),
            _ if picked.is_some() => self.text = Pager::default(),
            _ => {}
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, scene: &Scene) {
        let (feature, width) = (scene.feature, usize::from(area.width));
        let Some((entries, shown)) = self.entries(feature) else {
            return canvas.lines(area, without_runs(feature, width));
        };
        let (runs, height) = (feature.check_runs.len(), usize::from(area.height));
        let parts = [(0..runs, height / 3), (runs..entries.len(), height / 4)];
        for (list, (range, most)) in self.lists.iter_mut().zip(parts) {
            let top = take_top(&mut area, range.len().min(most.max(1)));
            list.reveal(shown.min(range.end.saturating_sub(1)).saturating_sub(range.start));
            let rows = list.draw(canvas, top, range.len(), |_, index| {
                let (mut name, result) = entries[range.start + index].label(width);
                name.insert(0, marker(range.start + index == shown));
                vec![spread(name, result, width.min(MEASURE))]
            });
            canvas
                .targets
                .extend(rows.into_iter().map(|(row, index)| (row, Action::Pick(range.start + index))));
        }
        let rule = take_top(&mut area, 1);
        let (heading, lines) = match entries[shown] {
            Entry::Run(run) => {
                canvas.rule(rule, Span::styled("Output", ACCENT));
                return self.reader.draw(canvas, area, scene.cache, run.job, "It printed nothing.");
            }
            Entry::Ci(job) => ("Log", log(job, width)),
            Entry::Flags(flags) => {
                ("Changes that could make the checks pass without the work", reasons(flags, width))
            }
        };
        canvas.rule(rule, Span::styled(heading, ACCENT));
        self.text.draw_lines(canvas, area, &lines);
    }
}

impl Entry<'_> {
    fn key(&self) -> Key {
        match self {
            Self::Run(run) => Key::Run(run.job),
            Self::Ci(job) => Key::Ci(job.name.clone(), job.url.clone()),
            Self::Flags(_) => Key::Flags,
        }
    }

    fn label(&self, width: usize) -> Label {
        match self {
            Self::Run(run) => {
                let (name, result) = describe(run);
                let task = run.task.as_ref().map(|task| span(task.to_string(), QUIET));
                let outdated = !run.current && run.on == Subject::Work && width > 60;
                let outdated = outdated.then(|| Span::styled("earlier commit", QUIET));
                (name, dotted(outdated.into_iter().chain(task).chain([result])))
            }
            Self::Ci(job) => {
                let (sign, style) = match job.state {
                    CiState::Passed => ("✓ ", GOOD),
                    CiState::Failed => ("✗ ", BAD),
                    CiState::Pending => ("○ ", QUIET),
                };
                let name = vec![Span::styled(sign, style), span(format!("CI: {}", job.name), PLAIN)];
                (name, vec![Span::styled(job.state.to_string(), style)])
            }
            Self::Flags(flags) => (flagged(flags), vec![]),
        }
    }
}

/// How each check stands on the latest commit, after anything that was flagged.
pub fn results(feature: &FeatureView, width: usize) -> Vec<Line<'static>> {
    let mut latest: Vec<&CheckRunView> = Vec::new();
    for run in feature.check_runs.iter().filter(|run| run.current && !is_meant_to_fail(run)) {
        latest.retain(|earlier| earlier.command != run.command);
        latest.push(run);
    }
    // Where there is room for only a few, the ones left out are those that passed plainly.
    latest.sort_by_key(|run| (run.exit.passed(), !run.flaky));
    let results = match latest.as_slice() {
        [] if feature.summary.has_checks => paragraph("No check has run on this commit.", CAUTION, width),
        [] => paragraph(NO_CHECKS, CAUTION, width),
        _ => latest
            .into_iter()
            .map(describe)
            .map(|(name, result)| Line::from([name, vec![Span::raw("  "), result]].concat()))
            .collect(),
    };
    (!feature.flags.is_empty())
        .then(|| Line::from(flagged(&feature.flags)))
        .into_iter()
        .chain(results)
        .collect()
}

fn is_meant_to_fail(run: &CheckRunView) -> bool {
    matches!(run.on, Subject::Before | Subject::OldCode)
}

fn describe(run: &CheckRunView) -> (Vec<Span<'static>>, Span<'static>) {
    let (sign, result, style) = match (run.exit.passed(), is_meant_to_fail(run)) {
        (true, true) => ("! ", "passed: proves nothing".to_owned(), CAUTION),
        (false, true) => ("✓ ", "failed, as it should".to_owned(), GOOD),
        (true, false) if run.flaky => ("! ", "flaky: passed on a second run".to_owned(), CAUTION),
        (true, false) => ("✓ ", "passed".to_owned(), GOOD),
        (false, false) => ("✗ ", run.exit.to_string(), BAD),
    };
    let name =
        vec![Span::styled(sign, style), span(&run.command, PLAIN), Span::styled(run.on.suffix(), QUIET)];
    (name, Span::styled(result, style))
}

fn flagged(flags: &[Flag]) -> Vec<Span<'static>> {
    let mut paths: Vec<_> = flags.iter().map(|flag| flag.path.as_str()).collect();
    paths.dedup();
    vec![
        Span::styled(format!("! {} flagged: ", plural(paths.len(), "file")), CAUTION),
        span(paths.join(", "), PLAIN),
    ]
}

fn reasons(flags: &[Flag], width: usize) -> Vec<Line<'static>> {
    let reason =
        |flag: &Flag| wrap(vec![span(&flag.path, STRONG), span(format!(": {}", flag.why), PLAIN)], width);
    flags.iter().flat_map(reason).collect()
}

fn log(job: &CiJob, width: usize) -> Vec<Line<'static>> {
    let address = job.url.iter().flat_map(|url| fold(vec![span(url, QUIET)], width));
    let lines = match job.log.trim_end() {
        "" => paragraph("cogway has no log of this job.", QUIET, width),
        log => log.lines().flat_map(|line| fold(coloured(line), width)).collect(),
    };
    address.chain(lines).collect()
}

fn without_runs(feature: &FeatureView, width: usize) -> Vec<Line<'static>> {
    if !feature.summary.has_checks {
        return paragraph(NO_CHECKS, CAUTION, width);
    }
    let waiting =
        feature.checks.iter().map(|check| Line::from(vec![Span::styled("○ ", QUIET), span(check, PLAIN)]));
    paragraph("No check has run yet.", QUIET, width).into_iter().chain(waiting).collect()
}

//! What an agent is doing, and what earlier ones were asked and did.

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::picker::{Label, Picker};
use super::reader::Reader;
use super::{Scene, View};
use crate::api::{FeatureView, JobKind, JobView, text};
use crate::lifecycle::{JobId, JobStatus};
use crate::tui::cache::Query;
use crate::tui::keys::{Action, Motion};
use crate::tui::paint::*;

const SHORT_LABEL: usize = 14;

#[derive(Default)]
pub struct Live {
    /// `None` goes on to each new job. Of several at once, it stays with the first until that ends.
    pinned: Option<JobId>,
    prompt: Option<Prose>,
    pub reader: Reader,
    picker: Picker,
}

impl Live {
    pub fn offers(&self, action: Action) -> bool {
        match action {
            Action::OlderMatch | Action::NewerMatch => self.reader.is_searching(),
            Action::Follow => self.pinned.is_some() || self.reader.is_searching(),
            Action::Search | Action::Fold => self.prompt.is_none(),
            _ => true,
        }
    }

    /// The jobs that are worth reading, and which of them is shown.
    fn jobs<'a>(&self, feature: &'a FeatureView) -> Option<(Vec<&'a JobView>, usize)> {
        let is_routine = |job: &&JobView| {
            matches!(job.kind, JobKind::Git | JobKind::Forge) && !matches!(job.status, JobStatus::Failed)
        };
        let jobs: Vec<_> = feature.jobs.iter().filter(|job| !is_routine(job)).collect();
        let pinned = jobs.iter().position(|job| Some(job.id) == self.pinned);
        let at_work = jobs.iter().position(|job| job.status == JobStatus::Running);
        let begun = jobs.iter().rposition(|job| job.status != JobStatus::Queued);
        let shown = pinned.or(at_work).or(begun).or(jobs.len().checked_sub(1))?;
        Some((jobs, shown))
    }
}

impl View for Live {
    fn wants(&self, feature: &FeatureView) -> Option<Query> {
        let (jobs, shown) = self.jobs(feature)?;
        let job = jobs[shown];
        match self.prompt {
            Some(_) => (job.kind == JobKind::Agent).then_some(Query::Prompt(job.id)),
            None => Some(Query::Transcript(job.id)),
        }
    }

    fn act(&mut self, action: Action, scene: &Scene) {
        let Some((jobs, shown)) = self.jobs(scene.feature) else { return };
        // Someone who is reading is not carried off to the next job.
        let reads = matches!(
            action,
            Action::Move(Motion::Up | Motion::PageUp | Motion::Top) | Action::Prompt | Action::Search
        );
        let pinned = action.picks(shown, jobs.len()).or(reads.then_some(shown));
        self.pinned = pinned.map(|index| jobs[index].id).or(self.pinned);
        match (action, &mut self.prompt) {
            (Action::Move(motion), Some(prompt)) => prompt.pager.scroll(motion),
            (Action::Move(motion), None) => self.reader.pager.scroll(motion),
            (Action::Prompt, Some(_)) => self.prompt = None,
            (Action::Prompt, None) => self.prompt = Some(Prose::default()),
            (Action::OlderMatch | Action::NewerMatch, _) => self.reader.seek(action == Action::OlderMatch),
            (Action::Follow, _) => {
                (self.pinned, self.prompt) = (None, None);
                self.reader.follow();
            }
            (Action::Fold, _) => self.reader.unfolded = !self.reader.unfolded,
            _ => {}
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, scene: &Scene) {
        let Some((jobs, shown)) = self.jobs(scene.feature) else {
            let wait = scene.feature.summary.wait.as_ref().map(|wait| format!("Waiting: {}", wait.reason));
            return canvas.remark(area, wait.as_deref().unwrap_or("No agent has started yet."));
        };
        let (job, width) = (jobs[shown], area.width);
        self.picker.wide = jobs.iter().any(|job| job.label.len() > SHORT_LABEL);
        self.picker.draw(canvas, &mut area, (shown, jobs.len()), |canvas, index| label(canvas, jobs[index]));
        let others = jobs.iter().filter(|other| other.status == JobStatus::Running && other.id != job.id);
        let others: Vec<_> = others.map(|other| other.label.as_str()).collect();
        // A list at the side shows them already.
        if !others.is_empty() && area.width == width {
            let words = vec![Span::styled("Also at work: ", QUIET), span(others.join(", "), ACCENT)];
            canvas.line(take_bottom(&mut area, 1), words);
        }
        if let Some(prompt) = &mut self.prompt {
            canvas.rule(take_top(&mut area, 1), Span::styled("Prompt", ACCENT));
            if job.kind != JobKind::Agent {
                canvas.remark(area, "Only an agent's job has a prompt.");
            } else if let Some(text) = canvas.loaded(area, scene.cache.text(&Query::Prompt(job.id))) {
                prompt.draw_verbatim(canvas, area, text);
            }
            return;
        }
        if let Some(summary) = job.summary.as_ref().filter(|_| job.status != JobStatus::Running) {
            let ending = vec![Span::styled("Ended: ", QUIET), span(text::line(summary, 300), PLAIN)];
            canvas.line(take_bottom(&mut area, 1), ending);
        }
        let silence = match job.status {
            JobStatus::Queued => "It has not started yet.",
            JobStatus::Running => "It has said nothing yet.",
            _ => "It said nothing.",
        };
        self.reader.draw(canvas, area, scene.cache, job.id, silence);
    }
}

fn label(canvas: &mut Canvas, job: &JobView) -> Label {
    let sign = match job.status {
        JobStatus::Queued => Span::styled("○ ", QUIET),
        JobStatus::Running => Span::styled("● ", ACCENT),
        JobStatus::Finished => Span::styled("· ", QUIET),
        JobStatus::Stopped => Span::styled("◌ ", QUIET),
        JobStatus::Failed | JobStatus::Lost => Span::styled("✗ ", BAD),
    };
    let time = match (job.started_at, job.closed_at) {
        (Some(start), Some(end)) => text::span(end.duration_since(start)),
        (Some(start), None) => canvas.stopwatch(start),
        (None, _) => job.status.to_string(),
    };
    let cost = job.cost_usd.map(|cost| text::cost(cost, job.cost_complete)).unwrap_or_default();
    (vec![sign, span(&job.label, PLAIN)], dotted([Span::styled(time, QUIET), Span::styled(cost, QUIET)]))
}

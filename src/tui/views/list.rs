//! Every feature, with those that need a person first.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::outcome::size_of_change;
use super::outlook;
use crate::api::{Ask, FeatureSummary, ItemView, text};
use crate::lifecycle::{Gate, Phase, Publication, Status, Usd};
use crate::tui::app::App;
use crate::tui::board::{Board, Group, Subject, repository_name};
use crate::tui::keys::{Action, Pane};
use crate::tui::paint::*;

/// From this width on, a row has room for a bar and for its repository.
const ROOMY: usize = 42;

pub fn draw(app: &mut App, canvas: &mut Canvas, area: Rect) {
    let board = &app.board;
    let mut title = vec![Span::styled("Features", STRONG)];
    title.extend((!board.filter.is_empty()).then(|| span(format!(" / {}", board.filter), ACCENT)));
    let mut inside = canvas.frame(area, title, if app.inside { QUIET } else { ACCENT });
    canvas.targets.push((area, Action::Focus(Pane::List)));
    if board.rows.is_empty() {
        return canvas.remark(inside, "Nothing matches.");
    }
    // The selection's bar stands in the margin.
    (inside.x, inside.width) = (inside.x.saturating_sub(1), inside.width + u16::from(!inside.is_empty()));
    if let Some(position) = app.selected.and_then(|subject| board.position(subject)) {
        app.list.reveal(position);
    }
    let rows = Rows {
        board,
        selected: app.selected,
        id_width: board.features.keys().next_back().map_or(1, |id| id.to_string().len()),
        width: inside.width.into(),
    };
    let shown = app.list.draw(canvas, inside, board.rows.len(), |canvas, index| rows.lines(canvas, index));
    canvas.targets.extend(shown.into_iter().map(|(row, index)| (row, Action::Select(board.rows[index].1))));
}

struct Rows<'a> {
    board: &'a Board,
    selected: Option<Subject>,
    id_width: usize,
    width: usize,
}

impl Rows<'_> {
    fn lines(&self, canvas: &mut Canvas, index: usize) -> Vec<Line<'static>> {
        let (group, subject) = self.board.rows[index];
        let mut lines = Vec::new();
        if index == 0 || self.board.rows[index - 1].0 != group {
            lines.extend((index > 0).then(Line::default));
            lines.push(Line::styled(
                format!(" {group}"),
                if group == Group::NeedsYou { ATTENTION } else { QUIET.bold() },
            ));
        }
        let selected = self.selected == Some(subject);
        let (feature, item) = (self.board.feature(subject), self.board.items_of(subject).next());
        let id = feature.map_or("!".to_owned(), |feature| feature.id.to_string());
        let title = feature.map(|one| &one.title).or(item.map(|item| &item.title)).map_or("", String::as_str);
        let style = if selected {
            STRONG
        } else if group == Group::Done {
            QUIET
        } else {
            PLAIN
        };
        let edge = Span::styled(if selected { "▌" } else { " " }, ACCENT);
        let name =
            vec![edge.clone(), Span::styled(format!("{id:>0$} ", self.id_width), QUIET), span(title, style)];
        lines.push(spread(
            name,
            feature.map(|one| self.progress(one, group)).unwrap_or_default(),
            self.width,
        ));

        let (state, time) = match (item, feature) {
            (Some(item), _) => (self.asking(item, feature), canvas.age(item.opened_at)),
            (None, Some(feature)) if group != Group::Done => doing(canvas, feature),
            (None, _) => return lines,
        };
        let margin = vec![edge, Span::raw(" ".repeat(self.id_width + 1))];
        let mut left = margin.clone();
        let repository = feature.filter(|_| self.board.spans_repositories);
        let repository =
            repository.map(|one| span(text::line(&repository_name(one), self.width / 4), QUIET.italic()));
        left.extend(dotted(repository.into_iter().chain(state)));
        let cost =
            feature.filter(|one| self.width >= ROOMY || group == Group::Running && one.cost_usd > Usd::ZERO);
        let cost = cost.map(|one| Span::styled(text::cost(one.cost_usd, one.cost_complete), QUIET));
        lines.push(spread(left, dotted([Span::styled(time, QUIET)].into_iter().chain(cost)), self.width));
        let room = self.width.saturating_sub(self.id_width + 2);
        let outlook = feature.into_iter().flat_map(|one| outlook::lines(one, room));
        lines.extend(outlook.flat_map(|line| hang(margin.clone(), vec![line])));
        lines
    }

    fn progress(&self, feature: &FeatureSummary, group: Group) -> Vec<Span<'static>> {
        let (finished, total) = (feature.tasks_finished, feature.tasks_total);
        match (group, feature.phase) {
            (Group::Done, _) => vec![Span::styled(standing(feature), QUIET)],
            (_, Phase::Implementing) if total > 0 => {
                let bar = bar(finished as f64 / total as f64, if self.width < ROOMY { 0 } else { 8 }, ACCENT);
                bar.into_iter().chain([Span::raw(format!(" {finished}/{total}"))]).collect()
            }
            (Group::Published, _) => vec![],
            (Group::NeedsYou, _) if self.width < ROOMY => vec![],
            (_, phase) => vec![Span::styled(phase.to_string(), QUIET)],
        }
    }

    fn asking(&self, item: &ItemView, feature: Option<&FeatureSummary>) -> Vec<Span<'static>> {
        let what = match &item.ask {
            Ask::Question { questions } if questions.len() > 1 => plural(questions.len(), "question"),
            Ask::Gate { gate: Gate::Publish, .. } => "ready to publish".to_owned(),
            Ask::Gate { gate: Gate::Inquiry, .. } => "brief to approve".to_owned(),
            Ask::Gate { gate: Gate::Paths, .. } => "guarded change".to_owned(),
            Ask::Gate { gate, .. } => format!("{gate} to approve"),
            ask => ask.to_string(),
        };
        let more = self.board.items_of(Subject::of(item)).count() - 1;
        let mut spans = vec![Span::styled(what, ATTENTION.not_bold())];
        spans.extend((more > 0).then(|| Span::raw(format!("{more} more"))));
        if let (Ask::Gate { gate: Gate::Publish, .. }, Some(feature), ROOMY..) =
            (&item.ask, feature, self.width)
        {
            spans.push(Span::styled(Line::from(size_of_change(feature.stat)).to_string(), QUIET));
        }
        spans
    }
}

/// What a feature with no open item is doing, and the time that goes with that.
fn doing(canvas: &mut Canvas, feature: &FeatureSummary) -> (Vec<Span<'static>>, String) {
    match (&feature.activity, &feature.wait, feature.status) {
        (Some(activity), _, Status::Running) => {
            let now = activity.detail.as_ref().unwrap_or(&activity.label);
            (vec![span(text::line(now, 200), QUIET)], canvas.stopwatch(activity.since))
        }
        (_, Some(wait), Status::Queued | Status::Held) => {
            let until = wait.until.map(|until| format!("→ {}", canvas.clock(until)));
            (vec![span(&wait.reason, QUIET)], until.unwrap_or_default())
        }
        (_, _, Status::Idle) if feature.phase == Phase::Published => {
            let unchecked = (!feature.has_checks).then(|| Span::styled("no checks", CAUTION));
            let place = Span::styled(standing(feature), GOOD);
            (unchecked.into_iter().chain([place]).collect(), String::new())
        }
        _ => (vec![Span::styled(standing(feature), QUIET)], String::new()),
    }
}

/// Where a feature stands, in a word or three.
pub fn standing(feature: &FeatureSummary) -> String {
    match (feature.status, feature.phase, &feature.publication) {
        _ if feature.rewinding => "rewinding".to_owned(),
        (Status::Paused, ..) if feature.busy => "pausing".to_owned(),
        (Status::Cancelled | Status::Paused | Status::Held | Status::Queued, ..) => {
            feature.status.to_string()
        }
        (_, Phase::Done, _) if feature.was_closed() => "closed".to_owned(),
        (_, Phase::Done, _) => "merged".to_owned(),
        (_, Phase::Published, Some(Publication::PullRequest { number, .. })) => {
            format!("pull request #{number}")
        }
        (_, Phase::Published, _) => "ready to merge".to_owned(),
        (_, phase, _) => phase.to_string(),
    }
}

//! The selected feature: its phases, its facts, and its tabs.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use strum::VariantArray;

use super::outcome::{out_of, size_of_change};
use super::{Scene, inbox, outlook};
use crate::api::{FeatureSummary, FeatureView, text};
use crate::lifecycle::{Phase, Status};
use crate::tui::app::App;
use crate::tui::board::repository_name;
use crate::tui::keys::{Action, Pane, Tab};
use crate::tui::paint::*;

pub fn draw(app: &mut App, canvas: &mut Canvas, area: Rect) {
    let title = match app.summary() {
        Some(feature) => vec![Span::styled(format!("{} ", feature.id), QUIET), span(&feature.title, STRONG)],
        None => vec![Span::styled("All features", STRONG)],
    };
    let mut inside = canvas.frame(area, title, if app.inside { ACCENT } else { QUIET });
    canvas.targets.push((area, Action::Focus(Pane::Detail)));
    if let Some(feature) = app.summary() {
        let width = inside.width.into();
        canvas.line(take_top(&mut inside, 1), phases(feature, width));
        canvas.line(take_top(&mut inside, 1), facts(feature, app.feature(), width));
        let outlook = outlook::lines(feature, width);
        canvas.lines(take_top(&mut inside, outlook.len()), outlook);
        let gap = usize::from(inside.height > 24);
        take_top(&mut inside, gap);
        tab_bar(app, canvas, take_top(&mut inside, 1));
        let is_partial = app.feature().is_some_and(|view| view.partial) && !app.inside;
        let remark = if is_partial { "This is part of it. Enter loads all" } else { "" };
        canvas.rule(take_top(&mut inside, 1), Span::styled(remark, QUIET));
    }
    let tab = app.tab();
    if tab == Tab::Inbox && (app.item().is_some() || app.opened.is_some()) {
        return inbox::draw(app, canvas, inside);
    }
    let Some(id) = app.summary().map(|feature| feature.id) else {
        return canvas.remark(inside, "Nothing is selected.");
    };
    if let Some(feature) = canvas.loaded(inside, app.cache.most_of_feature(id)) {
        app.tabs.get_mut(tab).draw(canvas, inside, &Scene { feature, cache: &app.cache });
    }
}

/// Every phase by name if there is room, and else only the present one.
fn phases(feature: &FeatureSummary, width: usize) -> Line<'static> {
    let (sign, style) = match feature.status {
        Status::NeedsYou => ("●", ATTENTION),
        Status::Running | Status::Idle => ("●", ACCENT.bold()),
        Status::Queued | Status::Held | Status::Paused => ("◌", STRONG),
        Status::Cancelled => ("✗", BAD.bold()),
    };
    let strip = |named: bool| {
        let step = |&phase: &Phase| {
            let name = if named { format!(" {}  ", verb(phase)) } else { " ".to_owned() };
            match phase.cmp(&feature.phase) {
                std::cmp::Ordering::Less => [Span::styled("✓", GOOD), Span::raw(name)],
                std::cmp::Ordering::Equal => {
                    [Span::styled(sign, style), Span::styled(format!(" {}  ", verb(phase)), style)]
                }
                std::cmp::Ordering::Greater => [Span::styled("○", QUIET), Span::styled(name, QUIET)],
            }
        };
        let mut line: Line = feature.phases.iter().flat_map(step).collect();
        if sign != "●" || feature.phase >= Phase::Published {
            line.push_span(Span::styled(format!("{}  ", super::standing(feature)), STRONG));
        }
        line
    };
    let mut line = Some(strip(true)).filter(|line| line.width() <= width + 2).unwrap_or_else(|| strip(false));
    line.spans
        .last_mut()
        .into_iter()
        .for_each(|last| last.content = last.content.trim_end().to_owned().into());
    line
}

fn verb(phase: Phase) -> &'static str {
    match phase {
        Phase::Learning => "learn",
        Phase::Inquiring => "inquire",
        Phase::Researching => "research",
        Phase::Designing => "design",
        Phase::Planning => "plan",
        Phase::Implementing => "implement",
        Phase::Reviewing => "review",
        Phase::Publishing | Phase::Published => "publish",
        Phase::Done => "done",
    }
}

fn facts(feature: &FeatureSummary, view: Option<&FeatureView>, width: usize) -> Line<'static> {
    // A plan may still bring checks of its own.
    let unchecked = !feature.has_checks && feature.phase >= Phase::Implementing;
    let left = [
        unchecked.then(|| Span::styled("no checks", CAUTION)),
        Some(span(repository_name(feature), QUIET)),
        view.map(|view| span(&view.agent, QUIET)),
        feature.branch.as_ref().filter(|_| width > 60).map(|branch| span(branch, QUIET)),
    ];
    let mut right = if feature.stat.files > 0 { size_of_change(feature.stat) } else { vec![] };
    right.push(Span::raw(format!("  {}", text::cost(feature.cost_usd, feature.cost_complete))));
    right.extend((width > 60).then(|| out_of(feature.budget_usd)));
    spread(dotted(left.into_iter().flatten()), right, width)
}

fn tab_bar(app: &App, canvas: &mut Canvas, area: Rect) {
    let items = app.selected.map_or(0, |subject| app.board.items_of(subject).count());
    let pull = app.summary().filter(|feature| !feature.is_over()).and_then(|feature| feature.pull.as_ref());
    let roomy = area.width >= 74;
    let button = |&tab: &Tab| {
        let waiting = match tab {
            Tab::Inbox => items,
            Tab::Review => pull.map_or(0, |pull| pull.open_comments),
            _ => 0,
        };
        let label = if waiting > 0 && roomy { format!("{tab} ({waiting})") } else { tab.to_string() };
        let style = match (waiting > 0, tab == app.tab()) {
            (true, true) => ATTENTION.reversed(),
            (true, false) => ATTENTION,
            (false, true) => ACCENT.bold().reversed(),
            (false, false) => PLAIN,
        };
        (Span::styled(if roomy { format!(" {label} ") } else { label }, style), Some(Action::Show(tab)))
    };
    let mut buttons: Vec<_> = Tab::VARIANTS.iter().map(button).collect();
    // Where they do not all fit, the last of the others give way to a sign.
    let width = |buttons: &[(Span, Option<Action>)]| {
        buttons.iter().map(|(label, _)| label.width() + 1).sum::<usize>()
    };
    if width(&buttons) > usize::from(area.width) + 1 {
        while width(&buttons) >= area.width.into()
            && let Some(spare) =
                buttons.iter().rposition(|(_, action)| *action != Some(Action::Show(app.tab())))
        {
            buttons.remove(spare);
        }
        buttons.push((Span::styled("…", QUIET), Some(Action::NextTab)));
    }
    canvas.buttons(area, buttons.into_iter().flat_map(|button| [(Span::raw(" "), None), button]).skip(1));
}

//! What is around the panes: the header, warnings, the footer and the toast.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::outcome::out_of;
use crate::api::text;
use crate::tui::app::{App, Link, Toast};
use crate::tui::board::Group;
use crate::tui::keys::{Action, Binding};
use crate::tui::paint::*;

const TOAST_WIDTH: u16 = 64;

pub fn header(app: &App, canvas: &mut Canvas, area: Rect) {
    let (board, shared) = (&app.board, &app.board.shared);
    let count = |group, words, style| {
        board.counts.get(&group).map(|count: &usize| Span::styled(format!("{count} {words}"), style))
    };
    let need = if board.counts.get(&Group::NeedsYou) == Some(&1) { "needs you" } else { "need you" };
    let counts = [
        count(Group::NeedsYou, need, ATTENTION),
        count(Group::Running, "running", PLAIN),
        count(Group::Waiting, "waiting", PLAIN),
        count(Group::Published, "published", PLAIN),
    ];
    let mut left = vec![Span::styled(" cogway  ", ACCENT.bold())];
    left.extend(dotted(counts.into_iter().flatten()));

    let date = |at: jiff::Timestamp| at.to_zoned_datetime(canvas.zone.clone()).date();
    let of_today = |at| date(at) == date(canvas.now);
    let complete = board.features.values().all(|one| one.cost_complete || !of_today(one.updated_at));
    let mut right = match app.link {
        Link::Connecting => vec![Span::styled("connecting… ", QUIET)],
        Link::Up | Link::Down(_) => vec![
            Span::styled("today ", QUIET),
            Span::raw(text::cost(shared.spent_today_usd, complete)),
            if area.width < 100 { Span::raw("") } else { out_of(shared.daily_budget_usd) },
            Span::raw(" "),
        ],
    };
    let quotas =
        shared.quotas.iter().map(|(agent, quota)| format!("{agent} quota {}% used", quota.used_percent));
    for remark in quotas.chain(shared.billing.clone()).map(|remark| span(format!("{remark} · "), QUIET)) {
        if left.iter().chain(&right).chain([&remark]).map(Span::width).sum::<usize>() < area.width.into() {
            right.insert(0, remark);
        }
    }
    canvas.line(area, spread(left, right, area.width.into()));
}

/// Takes a row of `body` for each thing that must stay in view.
pub fn warnings(app: &App, canvas: &mut Canvas, body: &mut Rect) {
    let lost = match &app.link {
        Link::Down(None) => Some("The daemon has gone. Reconnecting…".to_owned()),
        Link::Down(Some(why)) => Some(format!("{} {}", why.message, why.hint.as_deref().unwrap_or_default())),
        Link::Connecting | Link::Up => None,
    };
    let troubles = lost.iter().chain(&app.board.shared.troubles).map(|trouble| (" ✗ ", trouble, BAD));
    let notes = app.setting.banner.iter().map(|banner| (" ! ", banner, CAUTION));
    for (sign, text, style) in troubles.take(3).chain(notes) {
        let lines = paragraph(text, PLAIN, usize::from(body.width).saturating_sub(4));
        let area = take_top(body, lines.len().min(2));
        canvas.lines(area, hang(vec![Span::styled(sign, style.bold())], lines));
    }
}

/// As many of the keys that work now as fit, with the ways to find the rest always at the end.
pub fn footer(app: &App, canvas: &mut Canvas, area: Rect) {
    let mut shown: Vec<&Binding> = Vec::new();
    let is_idle = |binding: &Binding| binding.action == Action::NextItem && !app.has_other_items();
    for binding in app.bindings().filter(|binding| !is_idle(binding)) {
        if !shown.iter().any(|earlier| earlier.keys.first() == binding.keys.first()) {
            shown.push(binding);
        }
    }
    shown.retain(|binding| !(binding.hint.is_empty() || app.inside && binding.action == Action::Quit));
    let is_last =
        |binding: &&Binding| matches!(binding.action, Action::Palette | Action::Help | Action::Quit);
    shown.sort_by_key(is_last);
    let hint = |binding: &Binding| {
        if binding.action == Action::Open && app.shows_item() { "answer" } else { binding.hint }
    };
    let width = |binding: &&Binding| Span::raw(format!(" {} {} ", binding.keys[0], hint(binding))).width();
    // The palette goes first, and then whatever is least particular to this screen.
    while shown.iter().map(width).sum::<usize>() > area.width.into() {
        let palette = shown.iter().position(|binding| binding.action == Action::Palette);
        let spare = shown.iter().rposition(|binding| !is_last(binding) && binding.action != Action::Back);
        shown.remove(palette.or(spare).unwrap_or(0));
    }
    let buttons = shown.into_iter().flat_map(|binding| {
        let action = Some(binding.action).filter(|action| *action != Action::Number);

        let key = Span::styled(format!(" {}", binding.keys[0]), ACCENT.bold());
        [(key, action), (Span::raw(format!(" {} ", hint(binding))), action)]
    });
    canvas.buttons(area, buttons);
}

pub fn toast(app: &App, canvas: &mut Canvas, mut body: Rect) {
    let Some(toast) = &app.toast else { return };
    let room = TOAST_WIDTH.min(body.width).saturating_sub(4).into();
    let (title, lines, style) = match toast {
        Toast::Note(note) => ("", paragraph(note, PLAIN, room), ACCENT),
        Toast::Refused(refusal) => ("", refused(refusal, room), BAD),
        Toast::Away(news) => ("While you were away", paragraph(&news.join("\n"), PLAIN, room), ACCENT),
    };
    let width = lines.iter().map(Line::width).chain([title.len()]).max().unwrap_or(0) + 4;
    let mut area = take_bottom(&mut body, lines.len() + 2);
    let margin = usize::from(area.width).saturating_sub(width);
    take_left(&mut area, margin);
    canvas.clear(area);
    let inside = canvas.frame(area, Span::styled(title, STRONG), style);
    canvas.lines(inside, lines);
}

//! A change, of the whole feature or of one task.

use std::collections::BTreeMap;

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::outcome::size_of_change;
use super::picker::Picker;
use super::{Scene, View};
use crate::api::FeatureView;
use crate::lifecycle::payload::Finding;
use crate::lifecycle::{DiffStat, TaskId, TaskStatus};
use crate::tui::cache::Query;
use crate::tui::keys::{Action, Motion};
use crate::tui::paint::*;
use crate::tui::patch::{File, Kind, Patch, Rest};

#[derive(Default)]
pub struct DiffTab {
    task: Option<TaskId>,
    rows: PatchRows,
    files: Picker,
    /// The file that was last gone to, which near the end cannot come to the top.
    file: Option<usize>,
}

impl DiffTab {
    pub fn show(&mut self, task: Option<TaskId>) {
        *self = Self { task, ..Self::default() };
    }

    /// The whole change and then each task that has one, and which of these is shown.
    fn parts<'a>(&self, feature: &'a FeatureView) -> (Vec<Option<&'a TaskId>>, usize) {
        let worked =
            feature.tasks.iter().filter(|task| task.commit.is_some() || task.status == TaskStatus::Active);
        let parts: Vec<_> = std::iter::once(None).chain(worked.map(|task| Some(&task.id))).collect();
        let shown = parts.iter().position(|part| *part == self.task.as_ref()).unwrap_or(0);
        (parts, shown)
    }

    fn file(&self, patch: &Patch) -> usize {
        let at_top = patch.rows.get(self.rows.pager.top()).map_or(0, |row| row.file);
        self.file.filter(|file| *file < patch.files.len()).unwrap_or(at_top)
    }
}

impl View for DiffTab {
    fn wants(&self, feature: &FeatureView) -> Option<Query> {
        Some(Query::Diff { feature: feature.summary.id, task: self.task.clone(), gate: None })
    }

    fn act(&mut self, action: Action, scene: &Scene) {
        let (parts, shown) = self.parts(scene.feature);
        let patch = self.wants(scene.feature).and_then(|query| scene.cache.patch(&query).ready());
        let file = match (action, patch) {
            (Action::Previous | Action::Next, _) => {
                return action
                    .picks(shown, parts.len())
                    .into_iter()
                    .for_each(|part| self.show(parts[part].cloned()));
            }
            (Action::Move(motion), _) => {
                self.file = None;
                return self.rows.pager.scroll(motion);
            }
            (Action::Pick(file), _) => file,
            (Action::NextFile, Some(patch)) => self.file(patch) + 1,
            (Action::PreviousFile, Some(patch)) => self.file(patch).saturating_sub(1),
            _ => return,
        };
        if let Some(File { first_row, .. }) = patch.and_then(|patch| patch.files.get(file)) {
            self.file = Some(file);
            self.rows.pager.jump(*first_row);
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, scene: &Scene) {
        let Some(query) = self.wants(scene.feature) else { return };
        let (parts, shown) = self.parts(scene.feature);
        let task = scene.feature.tasks.iter().find(|task| Some(&task.id) == self.task.as_ref());
        let name = task.map_or("All tasks".to_owned(), |task| format!("{} {}", task.id, task.title));
        let patch = scene.cache.patch(&query).ready().filter(|patch| !patch.files.is_empty());
        let files = match patch {
            Some(Patch { rest: Rest::Coming, .. }) => "loading more  ".to_owned(),
            Some(patch) => format!("{}  ", plural(patch.files.len(), "file")),
            None => String::new(),
        };
        let place = Span::styled(format!("{files}‹ {}/{} ›", shown + 1, parts.len()), QUIET);
        let header = take_top(&mut area, 1);
        canvas.line(header, spread(vec![span(name, STRONG)], vec![place], header.width.into()));
        if let Some(patch) = patch {
            let place = (self.file(patch), patch.files.len());
            self.files.draw_list(canvas, &mut area, place, |_, index| {
                let file = &patch.files[index];
                // The name comes first, since it is the folder that gives way.
                let (folder, name) = file.path.rsplit_once('/').unwrap_or(("", &file.path));
                (vec![span(name, PLAIN), span(format!(" {folder}"), QUIET)], size(file))
            });
        }
        if let Some(patch) = canvas.loaded(area, scene.cache.patch(&query)) {
            self.rows.draw(canvas, area, patch, false);
        }
    }
}

/// The rows of a diff, with a cursor and comments for use at a gate.
#[derive(Default)]
pub struct PatchRows {
    pub pager: Pager,
    pub cursor: usize,
    /// By row.
    pub comments: BTreeMap<usize, Finding>,
}

impl PatchRows {
    pub fn move_cursor(&mut self, motion: Motion, patch: &Patch) {
        self.cursor = motion.apply(self.cursor, patch.rows.len(), self.pager.page());
        self.pager.reveal(self.cursor);
    }

    pub fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, patch: &Patch, with_cursor: bool) {
        if patch.rest == Rest::TooLong {
            let warning = Span::styled("! This diff is too long to show whole. Its end is missing.", CAUTION);
            canvas.line(take_bottom(&mut area, 1), warning);
        }
        if patch.rows.is_empty() {
            return canvas.remark(area, "Nothing has been changed.");
        }
        let width = usize::from(area.width);
        let shown = self.pager.draw(canvas, area, patch.rows.len(), |_, index| {
            let mut lines = layout(patch, index, with_cursor && index == self.cursor, width);
            if let Some(comment) = self.comments.get(&index) {
                let text = paragraph(&comment.detail, ATTENTION.not_bold(), width.saturating_sub(8));
                lines.extend(hang(vec![Span::styled("      ↳ ", ATTENTION)], text));
            }
            lines
        });
        // The name of a file stays in view for as long as its lines do.
        if let Some(&(row, top)) =
            shown.first().filter(|(_, top)| !with_cursor && patch.rows[*top].kind != Kind::File)
        {
            canvas.widget(row, ratatui::widgets::Clear);
            canvas.line(row, file_header(&patch.files[patch.rows[top].file], false, width));
        }
        canvas.targets.extend(shown.into_iter().map(|(row, index)| (row, Action::Point(index))));
    }
}

fn layout(patch: &Patch, index: usize, marked: bool, width: usize) -> Vec<Line<'static>> {
    let row = &patch.rows[index];
    let (number, sign, code) = match row.kind {
        Kind::File => {
            let header = file_header(&patch.files[row.file], marked, width);
            return (index > 0).then(Line::default).into_iter().chain([header]).collect();
        }
        Kind::Remark | Kind::Hunk => (None, Span::raw("  "), vec![Span::styled(patch.text(row), QUIET)]),
        Kind::Removed => (None, Span::styled("- ", BAD.bold()), vec![Span::styled(patch.text(row), BAD)]),
        Kind::Added => (Some(row.line), Span::styled("+ ", GOOD.bold()), patch.highlighted(index).to_vec()),
        Kind::Context => {
            let faded = patch.highlighted(index).iter().map(|span| span.clone().patch_style(QUIET));
            (Some(row.line), Span::raw("  "), faded.collect())
        }
    };
    let number = number.map(|number| number.to_string()).unwrap_or_default();
    let style = if row.kind == Kind::Added { GOOD } else { QUIET };
    let gutter = match marked {
        true => Span::styled(format!("▸{number:>4} "), ACCENT.bold().reversed()),
        false => Span::styled(format!("{number:>5} "), style),
    };
    let room = width.saturating_sub(gutter.width() + 2);
    hang(vec![gutter, sign], fold(code, room))
}

fn file_header(file: &File, marked: bool, width: usize) -> Line<'static> {
    let name = span(&file.path, if marked { ACCENT.bold().reversed() } else { STRONG });
    let rule = "─".repeat(width.saturating_sub(name.width() + Line::from(size(file)).width() + 2));
    spread(vec![name, Span::styled(format!(" {rule}"), QUIET)], size(file), width)
}

fn size(file: &File) -> Vec<Span<'static>> {
    size_of_change(DiffStat { files: 1, added: file.added, removed: file.removed })
}

//! One job's transcript, with following, folding and search.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::api::{Entry, Page, text};
use crate::lifecycle::JobId;
use crate::tui::cache::{Cache, Query};
use crate::tui::keys::Motion;
use crate::tui::paint::*;

#[derive(Default)]
pub struct Reader {
    job: Option<JobId>,
    pub pager: Pager,
    pub unfolded: bool,
    search: Option<Search>,
}

struct Search {
    /// In lower case.
    words: String,
    /// The entry of the match that is shown.
    at: Option<usize>,
    state: Seeking,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Seeking {
    /// This lasts while earlier pages are fetched.
    Older,
    Newer,
    Found,
    NoMore,
}

impl Reader {
    /// Searches from the end backwards. Empty words end the search.
    pub fn search(&mut self, words: &str) {
        let words = words.to_ascii_lowercase();
        self.search = (!words.is_empty()).then_some(Search { words, at: None, state: Seeking::Older });
    }

    pub fn is_searching(&self) -> bool {
        self.search.is_some()
    }

    pub fn seek(&mut self, older: bool) {
        if let Some(search) = &mut self.search {
            search.state = if older { Seeking::Older } else { Seeking::Newer };
        }
    }

    pub fn follow(&mut self) {
        self.search = None;
        self.pager.scroll(Motion::Bottom);
    }

    pub fn wants_earlier(&self, job: JobId) -> bool {
        let seeks = self.search.as_ref().is_some_and(|search| search.state == Seeking::Older);
        self.job == Some(job) && (seeks || self.pager.top() == 0)
    }

    /// Stays where it is when `entries` were put before the others.
    pub fn shift(&mut self, entries: usize) {
        self.pager.shift(entries);
        self.search.iter_mut().flat_map(|search| &mut search.at).for_each(|at| *at += entries);
    }

    /// `silence` is what to say of an empty transcript.
    pub fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, cache: &Cache, job: JobId, silence: &str) {
        if self.job != Some(job) {
            *self = Self { job: Some(job), pager: Pager::at_end(), unfolded: self.unfolded, search: None };
        }
        let Some(page) = canvas.loaded(area, cache.transcript(&Query::Transcript(job))) else { return };
        if let Some(search) = &mut self.search {
            search.advance(page).into_iter().for_each(|found| self.pager.reveal(found));
            canvas.line(take_bottom(&mut area, 1), search.status());
        }
        if page.entries.is_empty() {
            return canvas.remark(area, silence);
        }
        let (search, unfolded) = (&self.search, self.unfolded);
        self.pager.draw(canvas, area, page.entries.len(), |_, index| {
            let unfolded = unfolded || search.as_ref().is_some_and(|search| search.at == Some(index));
            let mut lines = layout(&page.entries, index, unfolded, area.width.into());
            search.iter().for_each(|search| lines.iter_mut().for_each(|line| search.mark(line)));
            lines
        });
    }
}

fn layout(entries: &[Entry], index: usize, unfolded: bool, width: usize) -> Vec<Line<'static>> {
    let indented = width.saturating_sub(4);
    match &entries[index] {
        Entry::Text { text } => {
            let mut lines = Vec::from_iter((index > 0).then(Line::default));
            lines.extend(Prose::render(text, width));
            lines
        }
        Entry::ToolCall { tool, detail } => {
            let name = vec![Span::styled("● ", ACCENT), span(tool, STRONG), Span::raw(" ")];
            let room = width.saturating_sub(name.iter().map(Span::width).sum());
            match unfolded && !detail.is_empty() {
                true => hang(name, paragraph(detail, PLAIN, room)),
                false => hang(name, vec![Line::raw(text::line(detail, room))]),
            }
        }
        Entry::ToolResult { text, failed } => {
            let (sign, style) = if *failed { ("  ✗ ", BAD) } else { ("  └ ", QUIET) };
            let mut lines = text.lines().filter(|line| unfolded || !line.trim().is_empty());
            let body = if unfolded {
                lines.flat_map(|line| fold(coloured(line), indented)).collect()
            } else {
                let first = span(lines.next().unwrap_or("(nothing)").trim(), style);
                let more = Some(lines.count()).filter(|more| *more > 0);
                let more = more.map(|more| Span::styled(format!("+{}", plural(more, "line")), QUIET));
                vec![spread(vec![first], Vec::from_iter(more), indented)]
            };
            hang(vec![Span::styled(sign, style)], body)
        }
        Entry::Output { text } => wrap(coloured(text), width),
        Entry::Notice { text } => {
            hang(vec![Span::styled("◆ ", CAUTION)], paragraph(text, PLAIN.italic(), width.saturating_sub(2)))
        }
    }
}

impl Search {
    /// Looks for the match that was asked for, and gives it if it is there.
    fn advance(&mut self, page: &Page) -> Option<usize> {
        let entries = &page.entries;
        let matches = |index: &usize| {
            let text = match &entries[*index] {
                Entry::ToolCall { tool, detail } => &format!("{tool} {detail}"),
                Entry::Text { text } | Entry::Output { text } | Entry::Notice { text } => text,
                Entry::ToolResult { text, .. } => text,
            };
            text::inert(text).to_ascii_lowercase().contains(&self.words)
        };
        let from = self.at.unwrap_or(entries.len()).min(entries.len());
        let found = match self.state {
            Seeking::Older => (0..from).rfind(matches),
            Seeking::Newer => (from + 1..entries.len()).find(matches),
            Seeking::Found | Seeking::NoMore => return None,
        };
        self.state = match found {
            Some(_) => Seeking::Found,
            None if self.state == Seeking::Older && page.start > 0 => Seeking::Older,
            None => Seeking::NoMore,
        };
        self.at = found.or(self.at);
        found
    }

    fn status(&self) -> Line<'static> {
        let state = match (self.state, self.at) {
            (Seeking::Older | Seeking::Newer, _) => "searching…",
            (Seeking::Found, _) => "",
            (Seeking::NoMore, None) => "no match",
            (Seeking::NoMore, Some(_)) => "no more matches",
        };
        Line::from(dotted([span(format!("/ {}", self.words), ACCENT), Span::raw(state)]))
    }

    fn mark(&self, line: &mut Line<'static>) {
        let mut marked = Vec::new();
        for Span { content, style } in std::mem::take(&mut line.spans) {
            let mut done = 0;
            for (start, words) in content.to_ascii_lowercase().match_indices(&self.words) {
                marked.push(Span::styled(content[done..start].to_owned(), style));
                done = start + words.len();
                marked.push(Span::styled(content[start..done].to_owned(), STRONG.reversed()));
            }
            marked.push(Span::styled(content[done..].to_owned(), style));
        }
        line.spans = marked;
    }
}

//! Markdown as wrapped, styled lines.

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::*;

/// Longer lines of prose are hard to read, however wide the terminal is.
const MEASURE: usize = 110;

/// A document that scrolls, and is laid out again only when it or its width has changed.
#[derive(Default)]
pub struct Prose {
    pub pager: Pager,
    source: String,
    width: u16,
    lines: Vec<Line<'static>>,
}

impl Prose {
    pub fn height(&mut self, markdown: &str, width: u16) -> usize {
        self.lay_out(markdown, width, Self::render);
        self.lines.len()
    }

    /// Shows the text as it is, with no Markdown in it understood.
    pub fn draw_verbatim(&mut self, canvas: &mut Canvas, area: Rect, text: &str) {
        self.lay_out(text, area.width, |text, width| paragraph(text, PLAIN, width));
        self.pager.draw_lines(canvas, area, &self.lines);
    }

    fn lay_out(&mut self, source: &str, width: u16, render: fn(&str, usize) -> Vec<Line<'static>>) {
        if self.width != width || self.source != source {
            (self.source, self.width) = (source.to_owned(), width);
            self.lines = render(source, width.into());
        }
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, markdown: &str) {
        self.height(markdown, area.width);
        self.pager.draw_lines(canvas, area, &self.lines);
    }

    pub fn render(markdown: &str, width: usize) -> Vec<Line<'static>> {
        let mut writer = Writer { width: width.min(MEASURE), ..Writer::default() };
        let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
        Parser::new_ext(markdown, options).for_each(|event| writer.take(event));
        writer.flush();
        writer.lines
    }
}

#[derive(Default)]
struct Writer {
    width: usize,
    lines: Vec<Line<'static>>,
    /// The text of the block being read.
    spans: Vec<Span<'static>>,
    styles: Vec<Style>,
    /// What stands before the next line, for each quote and list item around it.
    margins: Vec<Span<'static>>,
    /// The next number of each open list.
    lists: Vec<Option<u64>>,
    links: Vec<String>,
    code: Option<Highlighter>,
    table: Vec<Vec<Line<'static>>>,
    wants_gap: bool,
}

impl Writer {
    fn take(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) if self.code.is_some() => text.lines().for_each(|line| self.code_line(line)),
            Event::Text(text) | Event::InlineHtml(text) => self.spans.push(span(text, self.style())),
            Event::Html(text) => {
                self.spans.push(span(text.trim_end(), QUIET));
                self.flush();
            }
            Event::Code(code) => self.spans.push(Span::styled(exact(&code), self.style().patch(ACCENT))),
            Event::SoftBreak if self.lists.is_empty() => self.spans.push(Span::raw(" ")),
            Event::SoftBreak | Event::HardBreak => self.flush(),
            Event::TaskListMarker(done) => self.spans.push(Span::raw(if done { "[x] " } else { "[ ] " })),
            Event::Rule => {
                self.emit(vec![Line::styled("─".repeat(self.room()), QUIET)]);
                self.wants_gap = true;
            }
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag) {
        let style = self.style();
        match tag {
            Tag::Heading { level: HeadingLevel::H1, .. } => self.styles.push(STRONG.underlined()),
            Tag::Heading { level: HeadingLevel::H2, .. } => self.styles.push(ACCENT.bold()),
            Tag::Heading { .. } | Tag::Strong | Tag::TableHead => self.styles.push(style.bold()),
            Tag::Emphasis => self.styles.push(style.italic()),
            Tag::Strikethrough => self.styles.push(style.crossed_out()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => self.links.push(dest_url.to_string()),
            Tag::BlockQuote(_) => {
                self.flush();
                self.margins.push(Span::styled("│ ", QUIET));
            }
            Tag::CodeBlock(kind) => {
                self.flush();
                let language =
                    if let CodeBlockKind::Fenced(language) = &kind { language.as_ref() } else { "" };
                self.code = Some(Highlighter::for_language(language));
            }
            Tag::List(first) => {
                self.flush();
                self.lists.push(first);
            }
            Tag::Item => {
                let number = self.lists.last_mut().and_then(Option::as_mut);
                let bullet = number.map(|number| format!("{}. ", std::mem::replace(number, *number + 1)));
                self.margins.push(Span::styled(bullet.unwrap_or("• ".to_owned()), QUIET));
            }
            Tag::Table(_) => self.table = vec![vec![]],
            Tag::TableRow => self.table.push(vec![]),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough | TagEnd::TableHead => {
                self.styles.pop();
            }
            TagEnd::Link | TagEnd::Image => {
                let address = self.links.pop().unwrap_or_default();
                if self.spans.last().is_none_or(|text| text.content != address) {
                    self.spans.push(span(format!(" ({address})"), QUIET));
                }
            }
            TagEnd::Item | TagEnd::BlockQuote(_) => {
                self.flush();
                self.margins.pop();
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.wants_gap |= self.lists.is_empty();
            }
            TagEnd::TableCell => {
                let cell = Line::from(std::mem::take(&mut self.spans));
                self.table.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
            }
            TagEnd::Table => self.finish_table(),
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::CodeBlock | TagEnd::HtmlBlock => {
                self.flush();
                self.styles.clear();
                (self.code, self.wants_gap) = (None, true);
            }
            _ => {}
        }
    }

    fn code_line(&mut self, line: &str) {
        let spans = match &mut self.code {
            Some(highlighter) if !line.contains('\x1b') => highlighter.line(&exact(line)),
            _ => coloured(line),
        };
        let folded = fold(spans, self.room().saturating_sub(2));
        self.emit(
            folded.into_iter().flat_map(|line| hang(vec![Span::styled("▏ ", QUIET)], vec![line])).collect(),
        );
    }

    /// Narrows the widest columns until the table fits, and wraps their cells.
    fn finish_table(&mut self) {
        const GAP: usize = 2;
        let table = std::mem::take(&mut self.table);
        let widest = |column| table.iter().filter_map(|row| row.get(column)).map(Line::width).max();
        let natural: Vec<usize> = (0..).map_while(widest).collect();
        let fits = |cap: &usize| {
            natural.iter().map(|width| width.min(cap) + GAP).sum::<usize>() <= self.room() + GAP
        };
        let cap = (1..=self.room()).rev().find(fits).unwrap_or(1);
        for row in table {
            let cells: Vec<_> = row.into_iter().map(|cell| wrap(cell.spans, cap)).collect();
            let line = |index: usize| {
                let padded = cells.iter().zip(&natural).map(|(cell, width)| {
                    let part = cell.get(index).cloned().unwrap_or_default();
                    spread(part.spans, vec![], cap.min(*width) + GAP).spans
                });
                let mut spans: Vec<_> = padded.flatten().collect();
                spans.pop();
                Line::from(spans)
            };
            self.emit((0..cells.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect());
        }
        self.wants_gap = true;
    }

    fn flush(&mut self) {
        if !self.spans.is_empty() {
            let lines = wrap(std::mem::take(&mut self.spans), self.room());
            self.emit(lines);
        }
    }

    fn emit(&mut self, lines: Vec<Line<'static>>) {
        if std::mem::take(&mut self.wants_gap) {
            self.lines.push(Line::default());
        }
        for mut line in lines {
            line.spans.splice(0..0, self.margins.clone());
            self.lines.push(line);
            // A bullet stands before its item's first line only.
            for bullet in self.margins.iter_mut().filter(|margin| !margin.content.starts_with('│')) {
                *bullet = Span::raw(" ".repeat(bullet.width()));
            }
        }
    }

    fn room(&self) -> usize {
        self.width.saturating_sub(self.margins.iter().map(Span::width).sum())
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }
}

//! A unified diff as rows, which are highlighted only when they come into view.

use std::cell::OnceCell;
use std::ops::Range;

use ratatui::text::Span;

use super::paint::{self, Highlighter};

/// Rows are highlighted this many at a time.
const BLOCK: usize = 128;

pub struct Patch {
    source: String,
    pub rows: Vec<Row>,
    pub files: Vec<File>,
    pub rest: Rest,
    blocks: Vec<OnceCell<Vec<Vec<Span<'static>>>>>,
}

/// What there is after the last row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rest {
    Nothing,
    Coming,
    TooLong,
}

pub struct File {
    pub path: String,
    pub first_row: usize,
    pub added: u32,
    pub removed: u32,
}

pub struct Row {
    pub kind: Kind,
    pub file: usize,
    /// The line's number in the new file. For a removed line, that of the line which follows it.
    pub line: u32,
    text: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    /// Such as that the file is new, renamed or binary.
    Remark,
    Hunk,
    Context,
    Added,
    Removed,
}

impl Patch {
    pub fn parse(source: String, rest: Rest) -> Self {
        let (mut rows, mut files) = (Vec::new(), Vec::<File>::new());
        let (mut offset, mut next_line, mut in_hunk) = (0, 0_u32, false);
        for whole in source.split_inclusive('\n') {
            let (text, start) = (whole.trim_end_matches(['\n', '\r']), offset);
            offset += whole.len();
            let header = text.strip_prefix("diff --git ");
            if header.is_some() || files.is_empty() {
                let path = header.map(path_in_header).unwrap_or_default();
                files.push(File { path, first_row: rows.len(), added: 0, removed: 0 });
                in_hunk = false;
            }
            let file = files.len() - 1;
            let kind = match text.as_bytes().first() {
                _ if header.is_some() => Kind::File,
                Some(b'@') => Kind::Hunk,
                Some(b'+') if in_hunk => Kind::Added,
                Some(b'-') if in_hunk => Kind::Removed,
                Some(b' ') if in_hunk => Kind::Context,
                _ if ["index ", "--- ", "+++ "].iter().any(|noise| text.starts_with(noise)) => continue,
                _ => Kind::Remark,
            };
            if kind == Kind::Hunk {
                (in_hunk, next_line) = (true, first_line_of_hunk(text).unwrap_or(1));
            }
            let skipped = usize::from(kind.is_code());
            rows.push(Row { kind, file, line: next_line, text: start + skipped..start + text.len() });
            next_line = next_line.saturating_add(u32::from(matches!(kind, Kind::Added | Kind::Context)));
            files[file].added += u32::from(kind == Kind::Added);
            files[file].removed += u32::from(kind == Kind::Removed);
        }
        let blocks = rows.chunks(BLOCK).map(|_| OnceCell::new()).collect();
        Self { source, rows, files, rest, blocks }
    }

    /// A row's text, with anything in it that a terminal would obey spelled out.
    pub fn text(&self, row: &Row) -> String {
        paint::exact(&self.source[row.text.clone()])
    }

    pub fn highlighted(&self, index: usize) -> &[Span<'static>] {
        let block = index / BLOCK;
        &self.blocks[block].get_or_init(|| self.highlight(block))[index % BLOCK]
    }

    fn highlight(&self, block: usize) -> Vec<Vec<Span<'static>>> {
        let mut highlighter = None;
        let highlight = |row: &Row| match row.kind {
            Kind::Added | Kind::Context => highlighter
                .get_or_insert_with(|| Highlighter::for_path(&self.files[row.file].path))
                .line(&self.text(row)),
            Kind::Removed => vec![],
            // What lies between two hunks is unknown, so each starts afresh.
            Kind::File | Kind::Remark | Kind::Hunk => {
                highlighter = None;
                vec![]
            }
        };
        self.rows.iter().skip(block * BLOCK).take(BLOCK).map(highlight).collect()
    }
}

impl Kind {
    pub fn is_code(self) -> bool {
        matches!(self, Self::Context | Self::Added | Self::Removed)
    }
}

/// The new path in `a/old b/new`, either of which git may have quoted.
fn path_in_header(paths: &str) -> String {
    let quoted = paths.strip_suffix('"').and_then(|paths| paths.rsplit_once(" \"b/"));
    quoted.or(paths.rsplit_once(" b/")).map_or(paths, |(_, new)| new).to_owned()
}

fn first_line_of_hunk(header: &str) -> Option<u32> {
    header.split_once(" +")?.1.split([',', ' ']).next()?.parse().ok()
}

//! What a job said and did, for people to read. Nothing here ever moves the state.

use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::journal;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Entry {
    /// The model's prose.
    Text {
        text: String,
    },
    /// A tool call, with its main argument: the command, path or pattern.
    ToolCall {
        tool: String,
        detail: String,
    },
    ToolResult {
        text: String,
        failed: bool,
    },
    /// One line printed by a check or a `command` agent. It may hold escape sequences.
    Output {
        text: String,
    },
    /// A remark by cogway itself.
    Notice {
        text: String,
    },
}

/// Which part of a transcript to read. Positions come from an earlier [`Page`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Window {
    Last,
    From(u64),
    Before(u64),
}

/// Consecutive entries, of a bounded size however long the transcript is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    pub entries: Vec<Entry>,
    /// 0 if nothing comes before.
    pub start: u64,
    pub end: u64,
    /// Whether there was more after `end`.
    pub more: bool,
}

/// A writer keeps each line far below this, so that every page holds at least one.
const PAGE_BYTES: u64 = 512 << 10;

pub(super) fn read_page(path: &Path, window: Window) -> io::Result<Page> {
    let Some(file) = journal::open_if_there(path)? else { return Ok(Page::default()) };
    let length = file.metadata()?.len();
    let (from, to) = match window {
        Window::Last => (length.saturating_sub(PAGE_BYTES), length),
        Window::From(start) => (start.min(length), length.min(start.saturating_add(PAGE_BYTES))),
        Window::Before(end) => (end.min(length).saturating_sub(PAGE_BYTES), end.min(length)),
    };
    let mut bytes = vec![0; (to - from) as usize];
    file.read_exact_at(&mut bytes, from)?;
    let starts_mid_line = from > 0 && !matches!(window, Window::From(_));
    let skipped = match bytes.iter().position(|&byte| byte == b'\n') {
        Some(first_break) if starts_mid_line => first_break + 1,
        _ => 0,
    };
    let (entries, used) = journal::parse_lines(&bytes[skipped..]);
    let start = from + skipped as u64;
    Ok(Page { entries, start, end: start + used as u64, more: to < length })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paging_either_way_gives_every_entry_once() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("transcript.jsonl");
        let entries: Vec<_> = (0..3000).map(|line| Entry::Output { text: format!("{line:é>300}") }).collect();
        let mut journal = journal::Journal::open(&path).unwrap();
        for entry in &entries {
            journal.append(entry).unwrap();
        }

        let mut page = read_page(&path, Window::From(0)).unwrap();
        let mut forwards = page.entries.clone();
        while page.more {
            page = read_page(&path, Window::From(page.end)).unwrap();
            forwards.extend(page.entries.clone());
        }
        assert_eq!(forwards, entries);

        let mut page = read_page(&path, Window::Last).unwrap();
        assert!(page.entries.len() < entries.len());
        let mut backwards = page.entries.clone();
        while page.start > 0 {
            page = read_page(&path, Window::Before(page.start)).unwrap();
            backwards.splice(0..0, page.entries.clone());
        }
        assert_eq!(backwards, entries);
    }
}

//! Append-only files of JSON lines, which a crash can tear only at the very end.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The writing end. There is one at a time.
pub struct Journal<T> {
    file: File,
    length: u64,
    lines: PhantomData<T>,
}

impl<T: Serialize> Journal<T> {
    /// Opens or creates the file, and cuts off a torn last line so that the next one stands alone.
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::options().create(true).read(true).append(true).open(path)?;
        let found = file.metadata()?.len();
        let length = whole_lines_length(&file, found)?;
        if length < found {
            file.set_len(length)?;
        }
        Ok(Self { file, length, lines: PhantomData })
    }

    /// Adds a whole line or, as on a full disk, nothing.
    pub fn append(&mut self, line: &T) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(line)?;
        bytes.push(b'\n');
        if let Err(error) = self.file.write_all(&bytes) {
            self.file.set_len(self.length)?;
            return Err(error);
        }
        self.length += bytes.len() as u64;
        Ok(())
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    pub fn bytes_written(&self) -> u64 {
        self.length
    }
}

fn whole_lines_length(file: &File, mut end: u64) -> io::Result<u64> {
    let mut block = [0; 4096];
    while end > 0 {
        let start = end.saturating_sub(block.len() as u64);
        let block = &mut block[..(end - start) as usize];
        file.read_exact_at(block, start)?;
        if let Some(last_break) = block.iter().rposition(|&byte| byte == b'\n') {
            return Ok(start + last_break as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}

/// The whole lines from `position` on, and the position after them.
///
/// A power cut can take away a line that was read before it was synced. The position then moves back
/// to where the next line will be written.
pub(super) fn read_from<T: DeserializeOwned>(path: &Path, position: u64) -> io::Result<(Vec<T>, u64)> {
    let Some(mut file) = open_if_there(path)? else { return Ok((vec![], 0)) };
    let position = whole_lines_length(&file, position.min(file.metadata()?.len()))?;
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(position))?;
    file.read_to_end(&mut bytes)?;
    let (lines, used) = parse_lines(&bytes);
    Ok((lines, position + used as u64))
}

pub(super) fn open_if_there(path: &Path) -> io::Result<Option<File>> {
    match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        file => file.map(Some),
    }
}

/// Leaves an unfinished last line for later, and passes over lines that this version cannot read.
pub(super) fn parse_lines<T: DeserializeOwned>(bytes: &[u8]) -> (Vec<T>, usize) {
    let used = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last_break| last_break + 1);
    let mut lines = Vec::new();
    for line in bytes[..used].split_inclusive(|&byte| byte == b'\n') {
        match serde_json::from_slice(line) {
            Ok(line) => lines.push(line),
            Err(error) => tracing::warn!(%error, "passing over a line that cannot be read"),
        }
    }
    (lines, used)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_last_line_is_ignored_and_then_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        std::fs::write(&path, format!("\"one\"\n\"{}", "torn".repeat(3000))).unwrap();
        let (lines, position) = read_from::<String>(&path, 0).unwrap();
        assert_eq!(lines, ["one"]);

        Journal::open(&path).unwrap().append(&"two").unwrap();
        assert_eq!(read_from::<String>(&path, position).unwrap().0, ["two"]);
    }

    #[test]
    fn a_line_from_another_version_does_not_hide_the_rest() {
        assert_eq!(parse_lines::<u32>(b"1\n{\"new\":true}\n3\n"), (vec![1, 3], 17));
    }
}

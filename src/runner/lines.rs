//! Reading a process's output in bounded memory, whatever it prints.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

use super::abridge::Abridger;

const LONGEST_MESSAGE_BYTES: usize = 16 << 20;

pub struct Lines<R> {
    reader: BufReader<R>,
    line: Vec<u8>,
    /// What a line has beyond this is dropped.
    longest: usize,
    abridger: Option<Abridger>,
    ended: bool,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(reader: R, longest: usize) -> Self {
        Self { reader: BufReader::new(reader), line: Vec::new(), longest, abridger: None, ended: false }
    }

    pub fn of_json(reader: R) -> Self {
        Self { abridger: Some(Abridger::default()), ..Self::new(reader, LONGEST_MESSAGE_BYTES) }
    }

    pub fn is_open(&self) -> bool {
        !self.ended
    }

    /// The lines that one read completes, which may be none. Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> io::Result<Vec<String>> {
        let bytes = self.reader.fill_buf().await?;
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let text = piece.strip_suffix(b"\n");
            let room = self.longest.saturating_sub(self.line.len());
            let wanted = text.unwrap_or(piece);
            let wanted = &wanted[..wanted.len().min(room)];
            match &mut self.abridger {
                Some(abridger) => abridger.extend(&mut self.line, wanted),
                None => self.line.extend_from_slice(wanted),
            }
            if text.is_some() {
                self.abridger.iter_mut().for_each(|abridger| *abridger = Abridger::default());
                lines.push(take_text(&mut self.line));
            }
        }
        let read = bytes.len();
        self.reader.consume(read);
        self.ended = read == 0;
        if self.ended && !self.line.is_empty() {
            lines.push(take_text(&mut self.line));
        }
        Ok(lines)
    }
}

fn take_text(line: &mut Vec<u8>) -> String {
    let line = std::mem::take(line);
    String::from_utf8_lossy(line.strip_suffix(b"\r").unwrap_or(&line)).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn long_lines_are_cut_and_any_bytes_are_text() {
        let input = [b"one\r\n".as_slice(), &[b'x'; 100_000], b"\n\xff\n\nlast"].concat();
        let mut reader = Lines::new(input.as_slice(), 5);
        let mut lines = Vec::new();
        while reader.is_open() {
            lines.extend(reader.next().await.unwrap());
        }
        assert_eq!(lines, ["one", "xxxxx", "\u{fffd}", "", "last"]);
    }
}

//! The one place that reads the files that people write.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use anyhow::Result;

use crate::lifecycle::Refusal;

/// Reads UTF-8, or UTF-16 that has a byte-order mark, with `\n` for line ends. `name` is for messages.
pub fn read_text(reader: impl Read, name: &str, max_bytes: usize) -> Result<String> {
    let mut bytes = Vec::new();
    let mut reader = reader.take((max_bytes as u64).saturating_add(1));
    reader.read_to_end(&mut bytes).map_err(|error| unreadable(name, &error))?;
    if bytes.len() > max_bytes {
        let limit = humansize::format_size(max_bytes, humansize::BINARY);
        let refusal = Refusal::new(format!("{name} is larger than the limit of {limit}."));
        return Err(refusal.hint("Check that it is the file you meant, or shorten it.").into());
    }
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    let flaw = text.find(|letter| letter == '\0' || (malformed && letter == char::REPLACEMENT_CHARACTER));
    if let Some(offset) = flaw {
        let (encoding, line) = (encoding.name(), line_at(&text, offset));
        let what = if text[offset..].starts_with('\0') { "a NUL byte" } else { "bytes of another encoding" };
        let refusal = Refusal::new(format!("{name} is not {encoding} text: line {line} holds {what}."));
        return Err(refusal.hint("Save it as UTF-8.").into());
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// `None` if there is no such file.
pub(super) fn read_file(path: &Path, max_bytes: usize) -> Result<Option<String>> {
    let name = path.display().to_string();
    match File::open(path) {
        Ok(file) => read_text(file, &name, max_bytes).map(Some),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(unreadable(&name, &error).into()),
    }
}

pub(super) fn unreadable(name: &str, error: &std::io::Error) -> Refusal {
    Refusal::new(format!("Cannot read {name}: {error}."))
        .hint("Check that it is a file, and that you may read it.")
}

pub(super) fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

//! What every adapter needs in order to write a transcript.

use super::Effect;
use crate::job::Entry;

const MAX_RECORDED_BYTES: usize = 4 << 10;

/// Keeps the start and the end of a long text, where a command says what it did and how it went.
pub fn shortened(text: &str) -> String {
    if text.len() <= MAX_RECORDED_BYTES {
        return text.to_owned();
    }
    let head_end = text.floor_char_boundary(MAX_RECORDED_BYTES / 2);
    let tail_start = text.ceil_char_boundary(text.len() - MAX_RECORDED_BYTES / 2);
    format!("{}\n[{} bytes left out]\n{}", &text[..head_end], tail_start - head_end, &text[tail_start..])
}

pub fn notice(text: String) -> Effect {
    Effect::Record(Entry::Notice { text })
}

//! Shortens the strings in a line of JSON, and its lists of strings, as it is read. Agents report whole files and
//! images, which a runner has no use for.
//!
//! Each cut leaves [`CUT_MARK`], for which the permission rules deny a call. No object is ever dropped, so no edit
//! can hide from them.

use crate::agent::rules::CUT_MARK;

/// Until a line is this long, its strings are whole.
const WHOLE_LINE_BYTES: usize = 256 << 10;
/// What a string keeps after that, which is enough for any path or id.
const LATE_STRING_BYTES: usize = 4 << 10;
const MOST_STRINGS_IN_A_LIST: usize = 500;

#[derive(Default)]
pub struct Abridger {
    /// What is open, from the outside in.
    nesting: Vec<Container>,
    string: Option<Text>,
    escaped: bool,
}

enum Container {
    Object,
    List { strings: usize },
}

#[derive(Clone, Copy)]
enum Text {
    /// `until` is the length of the line at which it is cut.
    Kept {
        until: usize,
    },
    Cut,
    /// Left out, with its quotes.
    Dropped,
}

impl Abridger {
    pub fn extend(&mut self, line: &mut Vec<u8>, bytes: &[u8]) {
        for &byte in bytes {
            let Some(text) = self.string else {
                self.between_strings(line, byte);
                continue;
            };
            let ends = byte == b'"' && !self.escaped;
            match text {
                Text::Kept { until } if !ends && line.len() >= until && self.may_cut(line) => {
                    line.extend_from_slice(CUT_MARK.as_bytes());
                    self.string = Some(Text::Cut);
                }
                Text::Kept { .. } => line.push(byte),
                Text::Cut if ends => line.push(byte),
                Text::Cut | Text::Dropped => {}
            }
            self.string.take_if(|_| ends);
            self.escaped = byte == b'\\' && !self.escaped;
        }
    }

    fn between_strings(&mut self, line: &mut Vec<u8>, byte: u8) {
        match byte {
            b'"' => return self.open_string(line),
            b'{' => self.nesting.push(Container::Object),
            b'[' => self.nesting.push(Container::List { strings: 0 }),
            b'}' | b']' => drop(self.nesting.pop()),
            _ => {}
        }
        line.push(byte);
    }

    fn open_string(&mut self, line: &mut Vec<u8>) {
        let earlier = match self.nesting.last_mut() {
            Some(Container::List { strings }) => std::mem::replace(strings, *strings + 1),
            Some(Container::Object) | None => 0,
        };
        self.string = Some(if earlier > MOST_STRINGS_IN_A_LIST {
            // Its comma goes too.
            line.truncate(line.trim_ascii_end().len().saturating_sub(1));
            Text::Dropped
        } else if earlier == MOST_STRINGS_IN_A_LIST {
            line.push(b'"');
            line.extend_from_slice(CUT_MARK.as_bytes());
            Text::Cut
        } else {
            line.push(b'"');
            Text::Kept { until: WHOLE_LINE_BYTES.max(line.len() + LATE_STRING_BYTES) }
        });
    }

    /// Not inside an escape, nor between the two of a pair such as `\ud83d\ude00`.
    fn may_cut(&self, line: &[u8]) -> bool {
        let in_digits = line.windows(2).rev().take(4).any(|pair| pair == br"\u");
        let in_pair =
            matches!(line, [.., b'\\', b'u', b'd' | b'D', b'8'..=b'9' | b'a'..=b'b' | b'A'..=b'B', _, _]);
        !(self.escaped || in_digits || in_pair)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn abridged(json: &str) -> Value {
        let (mut abridger, mut line) = (Abridger::default(), Vec::new());
        json.as_bytes().chunks(1001).for_each(|bytes| abridger.extend(&mut line, bytes));
        serde_json::from_str(&String::from_utf8_lossy(&line)).unwrap()
    }

    #[test]
    fn what_follows_a_long_string_is_kept_wherever_the_cut_falls() {
        for unit in ["x", "é", r"\\", r#"\""#, r"\ud83d\ude00", r"\u00e9", r"line\n"] {
            for short_by in 10..24 {
                let text = "x".repeat(WHOLE_LINE_BYTES - short_by) + &unit.repeat(50);
                let value = abridged(&format!(r#"{{"text": "{text}", "id": "a\"b\\"}}"#));
                assert!(value["text"].as_str().unwrap().ends_with(CUT_MARK));
                assert_eq!(value["id"], r#"a"b\"#);
            }
        }
    }

    #[test]
    fn the_first_long_string_keeps_the_most_however_many_escapes_it_has() {
        let text = "row\n".repeat(100_000);
        let value = abridged(&json!([text, text]).to_string());
        let lines = |at: usize| value[at].as_str().unwrap().matches('\n').count();
        assert_eq!([lines(0), lines(1)], [WHOLE_LINE_BYTES, LATE_STRING_BYTES].map(|bytes| bytes / 5));
    }

    #[test]
    fn a_long_list_loses_only_strings() {
        let mut list = vec![json!("[\"{"); 2000];
        list.insert(1000, json!({"path": ["a", "b"]}));
        let message = json!({"lines": list, "then": ["c"]});
        list.truncate(MOST_STRINGS_IN_A_LIST);
        list.extend([json!(CUT_MARK), json!({"path": ["a", "b"]})]);
        for text in [message.to_string(), format!("{message:#}")] {
            assert_eq!(abridged(&text), json!({"lines": list, "then": ["c"]}));
        }
    }

    #[test]
    fn a_line_within_the_limits_is_whole() {
        let message = json!([vec!["word"; MOST_STRINGS_IN_A_LIST], "x".repeat(WHOLE_LINE_BYTES - 4000)]);
        assert_eq!(abridged(&message.to_string()), message);
    }
}

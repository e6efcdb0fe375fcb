//! Shortens the strings in a line of JSON as it is read. Agents report whole files and images, which a runner
//! has no use for.

/// Twice the longest argument that Linux passes on, so that no command that could run is judged by a part.
const LONGEST_STRING_BYTES: usize = 256 << 10;
/// A surrogate pair, as in `\ud83d\ude00`.
const LONGEST_ESCAPE_BYTES: usize = 12;

#[derive(Default)]
pub struct Abridger {
    /// Where in the line the text of the open string begins.
    string: Option<usize>,
    escaped: bool,
}

impl Abridger {
    pub fn extend(&mut self, line: &mut Vec<u8>, bytes: &[u8]) {
        for &byte in bytes {
            let is_quote = byte == b'"' && !self.escaped;
            self.escaped = byte == b'\\' && !self.escaped;
            let full = self.string.filter(|start| line.len() - start >= LONGEST_STRING_BYTES);
            match full {
                Some(start) if is_quote => end_early(line, start),
                Some(_) => continue,
                None => {}
            }
            line.push(byte);
            if is_quote {
                self.string = self.string.xor(Some(line.len()));
            }
        }
    }
}

/// Takes back any escape that the cut may have split.
fn end_early(line: &mut Vec<u8>, start: usize) {
    while line[start..].iter().rev().take(LONGEST_ESCAPE_BYTES).any(|&byte| byte == b'\\') {
        line.pop();
    }
    line.extend_from_slice("…".as_bytes());
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn abridged(json: &str) -> Value {
        let (mut abridger, mut line) = (Abridger::default(), Vec::new());
        json.as_bytes().chunks(1001).for_each(|bytes| abridger.extend(&mut line, bytes));
        assert!(line.len() < LONGEST_STRING_BYTES + 100);
        serde_json::from_str(&String::from_utf8_lossy(&line)).unwrap()
    }

    #[test]
    fn what_follows_a_long_string_is_kept_wherever_the_cut_falls() {
        for unit in ["x", "é", r"\\", r#"\""#, r"\ud83d\ude00", r"line\n"] {
            for short_by in 0..LONGEST_ESCAPE_BYTES {
                let text = "x".repeat(LONGEST_STRING_BYTES - short_by) + &unit.repeat(50);
                let value = abridged(&format!(r#"{{"text": "{text}", "id": "a\"b\\"}}"#));
                assert!(value["text"].as_str().unwrap().ends_with('…'));
                assert_eq!(value["id"], r#"a"b\"#);
            }
        }
    }

    #[test]
    fn a_string_within_the_limit_is_whole() {
        let text = "x".repeat(LONGEST_STRING_BYTES - 1);
        assert_eq!(abridged(&format!(r#"["{text}"]"#))[0], text);
    }
}

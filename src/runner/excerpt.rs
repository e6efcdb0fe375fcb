//! The useful part of a command's output: where it first went wrong, and how it ended.

use std::collections::VecDeque;

use crate::api::text;

const TAIL_LINES: usize = 60;
const MOST_EARLY_LINES: usize = 60;
/// A compiler's or a test's complaint goes on for a few lines after the one that names it.
const LINES_AFTER_ALARM: usize = 8;
const LONGEST_LINE_BYTES: usize = 300;
const ALARMS: [&str; 8] = ["error", "Error", "ERROR", "FAIL", "panicked", "Traceback", "not ok", "✕"];

#[derive(Default)]
pub struct Excerpt {
    /// Lines around alarms that have left the tail, with their numbers.
    early: Vec<(usize, String)>,
    tail: VecDeque<(usize, String)>,
    seen: usize,
    keep_until: usize,
}

impl Excerpt {
    pub fn push(&mut self, line: &str) {
        self.seen += 1;
        self.tail.push_back((self.seen, line[..line.floor_char_boundary(LONGEST_LINE_BYTES)].to_owned()));
        if self.tail.len() > TAIL_LINES
            && let Some((number, line)) = self.tail.pop_front()
            && self.early.len() < MOST_EARLY_LINES
        {
            // Test runners list every passing test, and many have "error" in their names.
            if ALARMS.iter().any(|alarm| line.contains(alarm)) && !is_a_pass(&line) {
                self.keep_until = number + LINES_AFTER_ALARM;
            }
            if number <= self.keep_until {
                self.early.push((number, line));
            }
        }
    }

    pub fn text(&self) -> String {
        let mut lines = Vec::new();
        let mut previous = 0;
        for (number, line) in self.early.iter().chain(&self.tail) {
            if *number > previous + 1 {
                lines.push(format!("[… {} lines …]", number - previous - 1));
            }
            lines.push(text::inert(line));
            previous = *number;
        }
        lines.join("\n")
    }
}

fn is_a_pass(line: &str) -> bool {
    line.ends_with(" ok") || line.starts_with("ok ") || line.contains("PASS") || line.contains(['✓', '✔'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_early_error_survives_a_flood() {
        let mut excerpt = Excerpt::default();
        (0..500).for_each(|test| excerpt.push(&format!("test error_{test} ... ok")));
        excerpt.push("\x1b[31merror\x1b[0m: mismatched types");
        excerpt.push("  --> src/lib.rs:3");
        (0..5000).for_each(|_| excerpt.push("noise"));
        excerpt.push("1 failed");

        let text = excerpt.text();
        assert!(text.starts_with("[… 500 lines …]\nerror: mismatched types\n  --> src/lib.rs:3\n"), "{text}");
        assert!(text.ends_with("noise\n1 failed"));
        assert!(text.lines().count() < 100);
    }
}

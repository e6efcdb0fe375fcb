//! Markdown that holds any text as text.

/// A code block that `text` cannot break out of.
pub fn fenced(text: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(text).max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}

/// A code span that `text` cannot break out of, or a block if it has several lines.
pub fn code(text: &str) -> String {
    if text.contains('\n') {
        return format!("\n{}\n", fenced(text));
    }
    match longest_backtick_run(text) {
        0 => format!("`{text}`"),
        run => format!("{0} {text} {0}", "`".repeat(run + 1)),
    }
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0)
}

pub fn numbered(items: &[String]) -> String {
    let lines = items
        .iter()
        .enumerate()
        .map(|(index, item)| format!("{}. {}", index + 1, item.replace('\n', "\n   ")));
    lines.collect::<Vec<_>>().join("\n")
}

pub fn bullets(items: impl IntoIterator<Item = String>) -> String {
    let lines = items.into_iter().map(|item| format!("- {}", item.trim_end().replace('\n', "\n  ")));
    lines.collect::<Vec<_>>().join("\n")
}

/// A heading and its body, or nothing if the body is empty.
pub fn section(heading: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("## {heading}\n\n{body}") }
}

/// The parts that are not empty, as paragraphs.
pub fn join(parts: impl IntoIterator<Item = String>) -> String {
    let parts = parts.into_iter().map(|part| part.trim_end().to_owned()).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("\n\n")
}

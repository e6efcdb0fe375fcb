//! Which lines of tests a file has lost.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::paths::extension;
use super::pattern;

/// No import is spread over more lines.
const IMPORT_LINES: usize = 100;

static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\s*((pub )?use |import[ ({]|from \S+ import |(const|let|var) .*= *require\()")
});
static OPENS_TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^\s*(#!?\[cfg\((all\()?test\b|#\[(\w+::)*(rs)?test\b|test ".*\{|if \(import\.meta\.vitest)"#)
});

/// How many of `old`'s lines are nowhere in `new`. White space does not count, nor does an import that grew.
pub fn lost(old: &str, new: &str) -> u32 {
    if squeezed(old).eq(squeezed(new)) {
        return 0;
    }
    let mut kept = HashMap::<u64, u32>::new();
    for (key, _) in keyed(new) {
        *kept.entry(key).or_default() += 1;
    }
    let (old_imports, new_imports) = (imports(old), imports(new));
    let mut grown = HashSet::new();
    for (first, lines) in &old_imports {
        let before = words(lines);
        if new_imports.iter().any(|(_, lines)| before.is_subset(&words(lines))) {
            grown.extend(*first..first + lines.len());
        }
    }
    let mut lost = 0;
    for (key, _) in keyed(old).filter(|(_, number)| !grown.contains(number)) {
        match kept.get_mut(&key) {
            Some(count @ 1..) => *count -= 1,
            _ => lost += 1,
        }
    }
    lost
}

pub fn may_hold_tests(path: &str) -> bool {
    matches!(extension(path), "rs" | "zig" | "py" | "js" | "ts")
}

/// The tests inside a file of ordinary code. An item ends where its indentation says.
pub fn inline_tests(path: &str, text: &str) -> String {
    let mut tests = Vec::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        if extension(path) == "py" {
            if line.trim_start().starts_with(">>> ") {
                tests.push(line);
                let goes_on = |line: &&str| !matches!(line.trim(), "" | "\"\"\"" | "'''");
                tests.extend(lines.by_ref().take_while(goes_on));
            }
        } else if OPENS_TEST.is_match(line.as_bytes()) {
            let (depth, whole_file) = (indentation(line), line.trim_start().starts_with("#!"));
            for line in std::iter::once(line).chain(lines.by_ref()) {
                tests.push(line);
                let code = line.split("//").next().unwrap_or(line).trim_end();
                if !whole_file && indentation(line) <= depth && code.ends_with(['}', ';', ',']) {
                    break;
                }
            }
        }
    }
    tests.join("\n")
}

pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn squeezed(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().filter(|byte| !byte.is_ascii_whitespace())
}

/// A hash of each line that is not blank, with its number. A line that is commented out is another line.
fn keyed(text: &str) -> impl Iterator<Item = (u64, usize)> {
    let mut in_comment = false;
    text.lines().map(str::trim).enumerate().filter(|(_, line)| !line.is_empty()).map(move |(number, line)| {
        in_comment |= line.starts_with("/*") || line == "=begin";
        let mut hasher = DefaultHasher::new();
        // The last item of a list gains a comma when the list grows.
        (in_comment, squeezed(line.trim_end_matches(',')).collect::<Vec<_>>()).hash(&mut hasher);
        in_comment &= !line.contains("*/") && line != "=end";
        (hasher.finish(), number)
    })
}

/// Each import's first line number, and its lines.
fn imports(text: &str) -> Vec<(usize, Vec<&str>)> {
    let mut imports = Vec::new();
    let mut lines = text.lines().enumerate();
    while let Some((number, first)) = lines.find(|(_, line)| IMPORT.is_match(line.as_bytes())) {
        let mut statement = vec![first];
        let opens = |line: &str| line.matches(['(', '{']).count().cast_signed();
        let depth = |line: &str| opens(line) - line.matches([')', '}']).count().cast_signed();
        let mut open = depth(first);
        while open > 0
            && statement.len() < IMPORT_LINES
            && let Some((_, line)) = lines.next()
        {
            open += depth(line);
            statement.push(line);
        }
        imports.push((number, statement));
        if imports.len() == IMPORT_LINES {
            break;
        }
    }
    imports
}

fn words<'a>(lines: &[&'a str]) -> HashSet<&'a str> {
    let words =
        lines.iter().flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    words.filter(|word| !word.is_empty()).collect()
}

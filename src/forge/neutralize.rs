//! Keeps an agent's words from notifying people, closing issues or commanding the forge.

use pulldown_cmark::{Event, Parser, Tag};

/// It shows as nothing, in Markdown and in plain text, yet splits a word for the forge.
pub(super) const WORD_JOINER: char = '\u{2060}';
const AT_SIGNS: [&str; 4] = ["@", "&#64;", "&#x40;", "&commat;"];
/// Those of every forge. GitLab has the most, and Gitea can reopen.
const CLOSING_KEYWORDS: &str = "close closes closed closing fix fixes fixed fixing resolve resolves resolved resolving \
                                implement implements implemented implementing reopen reopens reopened";
const NUMBER_MARKERS: [&str; 7] = ["#", "!", "gh-", "/issues/", "/work_items/", "/pull/", "/pulls/"];

/// The same text to the eye, in which `@name`, `closes #1` and `/merge` do nothing. Code is left as it is.
pub fn neutralize(markdown: &str) -> String {
    let code = Parser::new(markdown)
        .into_offset_iter()
        .filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))))
        .map(|(_, range)| range);
    let mut neutral = String::with_capacity(markdown.len());
    let mut done = 0;
    for range in code {
        push_prose(&mut neutral, &markdown[done..range.start]);
        neutral.push_str(&markdown[range.clone()]);
        done = range.end;
    }
    push_prose(&mut neutral, &markdown[done..]);
    neutral
}

fn push_prose(neutral: &mut String, prose: &str) {
    let mut done = 0;
    let mut in_url = false;
    for (index, character) in prose.char_indices() {
        let (before, rest) = prose.split_at(index);
        if character.is_whitespace() || "()<>[]\"|".contains(character) {
            in_url = false;
        } else if rest.starts_with("http://") || rest.starts_with("https://") {
            in_url = true;
        }
        if in_url || before.ends_with(|previous: char| previous.is_ascii_alphanumeric()) {
            continue;
        }
        let preceding = if before.is_empty() { neutral.as_str() } else { before };
        let starts_line = preceding.is_empty() || preceding.ends_with('\n');
        let command = || quick_action(rest).filter(|_| starts_line);
        if let Some(offset) = mention(rest).or_else(|| closing_keyword(rest)).or_else(command) {
            neutral.push_str(&prose[done..index + offset]);
            neutral.push(WORD_JOINER);
            done = index + offset;
        }
    }
    neutral.push_str(&prose[done..]);
}

/// Where to split a mention that starts `text`.
fn mention(text: &str) -> Option<usize> {
    let name = AT_SIGNS.iter().find_map(|sign| text.strip_prefix(sign))?;
    name.starts_with(|first: char| first.is_ascii_alphanumeric() || "&_.".contains(first))
        .then(|| text.len() - name.len())
}

/// Where to split a closing keyword that starts `text`. The reference after it stays a link.
fn closing_keyword(text: &str) -> Option<usize> {
    let (word, rest) = text.split_at(text.find(|character: char| !character.is_ascii_alphabetic())?);
    if !CLOSING_KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(word)) {
        return None;
    }
    let rest =
        rest.trim_start_matches(|character: char| character.is_whitespace() || ":*_".contains(character));
    let mut words = rest.split_whitespace().map(str::to_ascii_lowercase);
    let reference = words.find(|word| !matches!(word.as_str(), "issue" | "issues"))?;
    let is_numbered =
        |marker| reference.split(marker).skip(1).any(|id| id.starts_with(|c: char| c.is_ascii_digit()));
    // A link's text may be anything, and its target an issue.
    (rest.starts_with('[') || NUMBER_MARKERS.into_iter().any(is_numbered)).then_some(1)
}

/// Where to split a command such as `/merge`, which GitLab and many bots obey at the start of a line.
fn quick_action(text: &str) -> Option<usize> {
    let word = text.strip_prefix('/')?.split(char::is_whitespace).next()?;
    (!word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte)))
        .then_some(1)
}

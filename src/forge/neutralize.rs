//! Keeps an agent's words from notifying people or closing issues.

use pulldown_cmark::{Event, Parser, Tag};

/// It shows as nothing, in Markdown and in plain text, yet splits a word for the forge.
const WORD_JOINER: char = '\u{2060}';
const AT_SIGNS: [&str; 4] = ["@", "&#64;", "&#x40;", "&commat;"];
const CLOSING_KEYWORDS: [&str; 9] =
    ["close", "closes", "closed", "fix", "fixes", "fixed", "resolve", "resolves", "resolved"];

/// The same text to the eye, in which `@name` and `closes #1` do nothing. Code is left as it is.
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
        if let Some(offset) = mention(rest).or_else(|| closing_keyword(rest)) {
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
    name.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '&')
        .then(|| text.len() - name.len())
}

/// Where to split a closing keyword that starts `text`. The reference after it stays a link.
fn closing_keyword(text: &str) -> Option<usize> {
    let (word, rest) = text.split_at(text.find(|character: char| !character.is_ascii_alphabetic())?);
    if !CLOSING_KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(word)) {
        return None;
    }
    let rest =
        rest.trim_start_matches(|character: char| character.is_whitespace() || ":*_".contains(character));
    let reference = rest.split(char::is_whitespace).next()?.to_ascii_lowercase();
    let is_numbered =
        |marker| reference.split(marker).skip(1).any(|id| id.starts_with(|c: char| c.is_ascii_digit()));
    // A link's text may be anything, and its target an issue.
    (rest.starts_with('[') || ["#", "gh-", "/issues/", "/pull/"].into_iter().any(is_numbered)).then_some(1)
}

//! Keeps an agent's words from doing anything in Linear.

use pulldown_cmark::{Event, Parser, Tag};

/// It shows as nothing, yet splits a word for Linear.
const WORD_JOINER: char = '\u{2060}';

/// The same text to the eye, with no mention, link, image or reference to an issue. Linear makes mentions of
/// addresses too, and embeds others. Code is left as it is.
pub fn neutralize(markdown: &str) -> String {
    let mut text = markdown.to_owned();
    // Breaking a link can change which backticks pair up, and so what is code.
    loop {
        let neutral = break_prose(&text);
        if neutral == text {
            return neutral;
        }
        text = neutral;
    }
}

/// A title is not Markdown.
pub fn neutralize_title(title: &str) -> String {
    title.replace('@', &format!("@{WORD_JOINER}"))
}

fn break_prose(markdown: &str) -> String {
    let mut code = Parser::new(markdown)
        .into_offset_iter()
        .filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))))
        .map(|(_, range)| range)
        .peekable();
    let mut neutral = String::with_capacity(markdown.len());
    for (index, letter) in markdown.char_indices() {
        while code.next_if(|range| range.end <= index).is_some() {}
        if !code.peek().is_some_and(|range| range.contains(&index)) && would_act(&neutral, letter) {
            neutral.push(WORD_JOINER);
        }
        neutral.push(letter);
    }
    neutral
}

fn would_act(before: &str, next: char) -> bool {
    let ends_with = |word: &str| {
        let tail = before.get(before.len().saturating_sub(word.len())..);
        tail.is_some_and(|tail| tail.eq_ignore_ascii_case(word))
    };
    match before.chars().next_back() {
        Some('@' | '<' | '&') => !next.is_whitespace() && next != WORD_JOINER,
        Some(']') => "([:".contains(next),
        Some(':') => "/\\".contains(next),
        Some('-') => next.is_ascii_digit(),
        _ => ".\\".contains(next) && ends_with("linear"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_but_code_is_left_whole() {
        for (text, shown) in [
            ("Ask @lead, or &#64;lead.", "Ask @|lead, or &|#64;lead."),
            ("https://linear.app/shop/profiles/lead", "https:|//linear|.app/shop/profiles/lead"),
            ("![x](//example.com/x.png) <img> ENG-12", "![x]|(//example.com/x.png) <|img> ENG-|12"),
            (
                "- [ ] Keep `@Test` & a < b\n\n```\n@x ENG-1\n```",
                "- [ ] Keep `@Test` & a < b\n\n```\n@x ENG-1\n```",
            ),
            ("[a](x \"`\") `@lead`", "[a]|(x \"`\") `@|lead`"),
        ] {
            assert_eq!(neutralize(text).replace(WORD_JOINER, "|"), shown);
        }
    }
}

//! The text that goes to a forge: harmless, within its limit, and with cogway's hidden markers.

use pulldown_cmark::{Event, Parser, Tag};

use super::neutralize::{WORD_JOINER, neutralize};
use super::transport::encoded;
use crate::api::text::inert;

const MARKER: &str = "<!-- cogway:";
const EVIDENCE_BEGINS: &str = "<!-- cogway:evidence -->";
const EVIDENCE_ENDS: &str = "<!-- cogway:end-of-evidence -->";
const REPLY: &str = "<!-- cogway:reply ";
const CUT: &str = "\n\n… (cut to fit)";
/// Enough for the markers, the blank lines between parts and the address that a reply may end with.
const FRAME: usize = 400;
const MAX_TITLE: usize = 255;

pub fn title(prefix: &str, text: &str) -> String {
    let line = inert(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let line = format!("{prefix}{}", neutralize(&line));
    if length(&line) <= MAX_TITLE { line } else { format!("{}…", start(&line, MAX_TITLE - 1)) }
}

/// The body of a new pull request. Where not all fits, the evidence keeps up to half of the room.
pub fn opening(text: &str, closing: Option<&str>, evidence: &str, limit: usize) -> String {
    let room = limit - FRAME - closing.map_or(0, length).min(limit / 4);
    let text = fitted(text, room - length(evidence).min(room / 2));
    renewed(&text, closing, evidence, limit)
}

/// `body` with its evidence replaced. Where it has none yet, that is added, after the `closing` line.
/// All else is people's, so only the evidence is cut.
pub fn renewed(body: &str, closing: Option<&str>, evidence: &str, limit: usize) -> String {
    let (before, after) = match around_evidence(body) {
        Some((before, after)) => (before.to_owned(), after),
        None => {
            let closing =
                closing.filter(|line| !body.lines().any(|had| had.trim().eq_ignore_ascii_case(line)));
            if closing.is_none() && evidence.trim().is_empty() {
                return body.to_owned();
            }
            let parts = [&*sealed(body.trim_end()), closing.unwrap_or_default()].map(str::to_owned);
            (parts.into_iter().filter(|part| !part.is_empty()).map(|part| part + "\n\n").collect(), "")
        }
    };
    let framed =
        |evidence: &str| format!("{before}{EVIDENCE_BEGINS}\n\n{evidence}\n\n{EVIDENCE_ENDS}{after}");
    match limit.checked_sub(length(&framed(""))) {
        Some(room) => framed(&fitted(evidence, room)),
        None => body.to_owned(),
    }
}

/// A marker whose partner was deleted bounds nothing.
fn around_evidence(body: &str) -> Option<(&str, &str)> {
    let (before, rest) = body[..body.rfind(EVIDENCE_ENDS)?].rsplit_once(EVIDENCE_BEGINS)?;
    let inside = rest.find(EVIDENCE_ENDS).unwrap_or(rest.len());
    Some((before, &body[before.len() + EVIDENCE_BEGINS.len() + inside + EVIDENCE_ENDS.len()..]))
}

/// The first line of the reply to `discussion` that has `key`.
pub fn reply_marker(discussion: &str, key: &str) -> String {
    format!("{REPLY}{} {} -->", encoded(discussion), encoded(key))
}

pub fn reply(marker: &str, text: &str, limit: usize) -> String {
    format!("{marker}\n\n{}", fitted(text, limit.saturating_sub(FRAME + marker.len())))
}

/// Only at the very start: a person who quotes a reply copies its marker too.
pub fn is_reply(comment: &str) -> bool {
    comment.starts_with(REPLY)
}

pub fn is_reply_to(comment: &str, discussion: &str) -> bool {
    comment.starts_with(&format!("{REPLY}{} ", encoded(discussion)))
}

/// An agent's `text` in at most `room` characters, with no effect on the forge or on what follows it.
fn fitted(text: &str, room: usize) -> String {
    let text = inert(text.trim_end()).replace(MARKER, &format!("<!-- {WORD_JOINER}cogway:"));
    let mut kept = length(&text).min(room);
    loop {
        // A cut can turn code into prose, so it comes first.
        let ending = if kept < length(&text) { CUT } else { "" };
        let candidate = neutralize(&sealed(start(&text, kept))) + ending;
        match length(&candidate).saturating_sub(room) {
            0 => return candidate,
            _ if kept == 0 => return String::new(),
            excess => kept = kept.saturating_sub(excess.min(kept.div_ceil(2))),
        }
    }
}

/// `text` with a fence or a comment that it leaves open closed, since that would swallow what follows.
fn sealed(text: &str) -> String {
    let probed = format!("{text}\n\nprobe");
    let open = Parser::new(&probed).into_offset_iter().find(|(event, range)| {
        matches!(event, Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock)) && range.end == probed.len()
    });
    let Some(block) = open.map(|(_, range)| probed[range].trim_start()) else { return text.to_owned() };
    let fence = block.split(|letter| !block.starts_with(letter)).next().unwrap_or_default();
    let tag = block[1..].split(|letter: char| !letter.is_ascii_alphabetic()).next().unwrap_or_default();
    match fence {
        _ if block.starts_with("<!--") => format!("{text}\n-->"),
        "<" => format!("{text}\n</{tag}>"),
        fence => format!("{text}\n{fence}"),
    }
}

fn length(text: &str) -> usize {
    text.chars().count()
}

fn start(text: &str, characters: usize) -> &str {
    text.char_indices().nth(characters).map_or(text, |(end, _)| &text[..end])
}

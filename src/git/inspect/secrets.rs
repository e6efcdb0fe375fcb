//! Text that looks like a credential.

use std::io::{BufRead, Read};
use std::sync::LazyLock;

use anyhow::Result;
use regex::bytes::Regex;

use super::paths::{file_name, is_code};
use super::pattern;
use crate::lifecycle::Secret;

/// A longer line is searched in pieces, which overlap so that no key is cut in two.
const PIECE: u64 = 64 * 1024;
const OVERLAP: usize = 512;

const FORMATS: [(&str, &str); 15] = [
    ("an AWS access key", r"(?:AKIA|ASIA)[A-Z2-7]{16}\b"),
    ("a GitHub token", r"gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{50,}"),
    ("a GitLab token", r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}"),
    ("an Anthropic API key", r"sk-ant-[a-z]+\d\d-[\w-]{32,}"),
    ("an OpenAI API key", r"sk-(?:proj|svcacct|admin)-[\w-]{40,}|sk-[A-Za-z0-9]{48}\b"),
    ("an OpenRouter API key", r"sk-or-v1-[0-9a-f]{64}"),
    ("a Google API key", r"AIza[\w-]{35}|GOCSPX-[\w-]{28}"),
    ("a Slack token", r"xox[abeprs]-\d+-[A-Za-z0-9-]{16,}"),
    ("a Slack webhook", r"hooks\.slack\.com/services/T\w+/B\w+/\w{20,}"),
    ("a Stripe key", r"[sr]k_live_[A-Za-z0-9]{20,}"),
    ("an npm token", r"npm_[A-Za-z0-9]{36}\b"),
    ("a PyPI token", r"pypi-AgE[\w-]{50,}"),
    ("a Hugging Face token", r"hf_[A-Za-z0-9]{34}\b"),
    ("a SendGrid key", r"SG\.[\w-]{22}\.[\w-]{43}"),
    ("an age key", r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
];

/// Has one group for each of the formats.
static KNOWN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"\b(?:{})", FORMATS.map(|(_, format)| format!("({format})")).join("|")))
});
static KEY_HEADER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----"));
static KEY_BODY: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9+/]{60,}"));
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)(?:secret|token|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|auth|secret|signing|encryption|account)[_-]?key)(?:[_-]?(?:key|base|value))?["']?\]?\s*(?::\s*&?\w+\s*=|:=|=>|[:=])\s*(["'`]?)([\w+/=.~!@#%^&*-]{16,})"#,
    )
});
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"://[\w.%-]*:([^\s:/@"'${}<>]{12,})@"#));
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)example|sample|placeholder|change_?me|dummy|fake|redacted|your[_-]|xxxxx|\*\*\*|\.\.\.|000000|1234567|abcdefg|(^|[_-])(test|mock)[_-]",
    )
});

pub fn compile_patterns() {
    for pattern in [&KNOWN, &KEY_HEADER, &ASSIGNMENT, &ADDRESS] {
        LazyLock::force(pattern);
    }
}

/// Tells `found` of each likely credential. A file that starts like a binary one has none.
pub fn scan(path: &str, mut content: impl BufRead, mut found: impl FnMut(Secret)) -> Result<()> {
    if content.fill_buf()?.contains(&0) {
        return Ok(());
    }
    let name = file_name(path);
    let is_lock_file = [".lock", "-lock.json", "-lock.yaml", ".sum"].iter().any(|end| name.ends_with(end));
    let needs_quotes = is_code(path) && !name.ends_with("sh");
    let (mut piece, mut number) = (Vec::new(), 1u32);
    // The line of a private key's header. Only a body makes it a key.
    let mut header = None;
    while content.by_ref().take(PIECE).read_until(b'\n', &mut piece)? > 0 {
        let mut hits = known_formats(&piece);
        if hits.is_empty() {
            hits = guesses(&piece, is_lock_file, needs_quotes);
        }
        let mut hits: Vec<_> = hits.into_iter().map(|(kind, text)| (number, kind, text)).collect();
        let start = KEY_HEADER.find(&piece).map(|found| found.end());
        header = start.map(|_| number).or(header.filter(|line| number - line <= 4));
        if let Some(line) = header
            && let Some(body) = KEY_BODY.find(&piece[start.unwrap_or(0)..])
        {
            // The first line of every OpenSSH key is the same.
            if !body.as_bytes().starts_with(b"b3BlbnNzaC1r") {
                hits.push((line, "a private key", body.as_bytes()));
                header = None;
            }
        }
        for (line, kind, text) in hits {
            let fingerprint = git2::Oid::hash_object(git2::ObjectType::Blob, text)?.to_string();
            found(Secret { path: path.to_owned(), line, kind: kind.to_owned(), fingerprint });
        }
        if piece.ends_with(b"\n") {
            piece.clear();
            number = number.saturating_add(1);
        } else {
            piece.drain(..piece.len().saturating_sub(OVERLAP));
        }
    }
    Ok(())
}

fn known_formats(line: &[u8]) -> Vec<(&'static str, &[u8])> {
    if !KNOWN.is_match(line) {
        return Vec::new();
    }
    let hits = KNOWN.captures_iter(line).filter_map(|groups| {
        FORMATS
            .iter()
            .zip(groups.iter().skip(1))
            .find_map(|((kind, _), text)| Some((*kind, text?.as_bytes())))
    });
    hits.filter(|(_, text)| !PLACEHOLDER.is_match(text) && entropy(text) > 2.5).collect()
}

fn guesses(line: &[u8], is_lock_file: bool, needs_quotes: bool) -> Vec<(&'static str, &[u8])> {
    let mut hits = Vec::new();
    if !is_lock_file && ASSIGNMENT.is_match(line) {
        // In code, what is not in quotes is a name.
        let values = ASSIGNMENT.captures_iter(line).filter(|groups| !needs_quotes || !groups[1].is_empty());
        hits.extend(values.filter_map(|groups| Some(("a password or token", groups.get(2)?.as_bytes()))));
    }
    if ADDRESS.is_match(line) {
        let passwords = ADDRESS.captures_iter(line).filter_map(|groups| groups.get(1));
        hits.extend(passwords.map(|password| ("a password in an address", password.as_bytes())));
    }
    hits.retain(|(_, text)| !PLACEHOLDER.is_match(text) && looks_random(text));
    hits
}

/// Words, names and paths keep to one kind of character for long stretches. Generated keys do not.
fn looks_random(text: &[u8]) -> bool {
    let kind = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let letters: Vec<_> = text.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(kind).collect();
    // A capital that starts a word is no sign of chance.
    let is_switch =
        |pair: &&[(bool, bool)]| pair[0] != pair[1] && (pair[0], pair[1]) != ((false, true), (false, false));
    let switches = letters.windows(2).filter(is_switch).count();
    let share = if text.iter().any(u8::is_ascii_digit) { 4 } else { 3 };
    switches * share >= letters.len() && entropy(text) >= 3.0
}

/// In bits for each byte.
fn entropy(text: &[u8]) -> f64 {
    let mut counts = [0u32; 256];
    text.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let shares = counts.iter().filter(|&&count| count > 0).map(|&count| f64::from(count) / text.len() as f64);
    -shares.map(|share| share * share.log2()).sum::<f64>()
}

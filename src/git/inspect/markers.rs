//! Markers that skip a test, expect it to fail, or run it alone.

use std::collections::{BTreeSet, HashMap};
use std::sync::{LazyLock, OnceLock};

use regex::bytes::Regex;

use super::lines::indentation;
use super::paths::{Role, extension};
use super::pattern;

const MAX_PER_FILE: usize = 10;

/// The extensions of a language, and its markers. The one group that matches is the marker's name.
const LANGUAGES: [(&str, &str); 9] = [
    ("rs", r"^\s*(?:#\[[^\]]*\]\s*)*(#\[ignore|#\[cfg_attr\(.*\bignore|#!?\[cfg\((?:any\(\)|false)\))"),
    (
        "js jsx mjs cjs ts tsx mts cts vue svelte",
        r#"\b((?:it|test|describe|suite|context|bench|t|this|ctx)(?:\.\w+)*?\.(?:skip|skipIf|runIf|only|todo|fixme|failing|fails))\b|(?:^|[^.\w])(xit|xtest|xdescribe|xcontext|fdescribe|fit)(?:\.each\b|\s*\(\s*['"`])|\b(?:it|test|describe|suite)\(.*[{,]\s*((?:skip|only|todo)\s*:\s*(?:true|['"]))|^\s*((?:skip|only|todo)\s*:\s*true)|^(process\.exit\(0?\))"#,
    ),
    (
        "py",
        r"\b((?:pytest\.)?mark\.(?:skipif|skip|xfail)|pytest\.(?:skip|xfail|importorskip|exit)|(?:unittest\.)?(?:skipIf|skipUnless|expectedFailure|SkipTest)|unittest\.skip|skipTest|__test__\s*=\s*False)\b|(@skip)\b",
    ),
    (
        "go",
        r"\b([tbf]\.Skip(?:f|Now)?|T\(\)\.Skip|[XPF](?:It|Describe|Context))\(|^(//\s*(?:go:build|\+build) ignore)",
    ),
    (
        "java kt kts scala groovy",
        r"(@(?:[a-z.]+\.)?(?:Disabled\w*|Ignore\w*|Enabled(?:If|On|For)\w*))|\b(assume(?:True|False|That))\b|@Test\(.*(enabled\s*=\s*false)",
    ),
    (
        "rb",
        r"^\s*(skip|pending|xit|xdescribe|xcontext|xspecify|xscenario|fit|fdescribe|fcontext)(?:$|\(|\s+[^=\s])|,\s*(:skip|:focus|:pending|skip:|focus:|pending:)",
    ),
    ("sh bash zsh bats", r"^\s*(skip|startSkipping)(?:$|\s+[^=(\s])"),
    ("c cc cpp cxx m mm swift", r"\b(GTEST_SKIP|DISABLED_|XCTSkip\w*|XCTExpectFailure)|(\.disabled)\("),
    (
        "cs fs php ex exs dart zig feature",
        r#"(\[Ignore|\bSkip\s*=\s*"|\bAssert\.Ignore|\bmarkTest(?:Skipped|Incomplete)|@(?:module)?tag :skip|\bskip:\s*(?:true|['"])|\bSkipZigTest|@(?:skip|ignore|wip)\b)"#,
    ),
];

/// Compiled on first use, since a change is seldom in more than one language.
static PATTERNS: [OnceLock<Regex>; LANGUAGES.len()] = [const { OnceLock::new() }; LANGUAGES.len()];
static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(// |///|# |\* )"));
static WAY_OUT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\s*(return|exit|(?:sys\.|os\._|process\.)exit)(?: 0| true| Ok\(\(\)\)|\(0?\))?;?\s*(?:(?:#|//).*)?$",
    )
});
static ENDS_BLOCK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(?:[})\]]|;;|(?:fi|done|esac|end|else|elif|case|default|EOF)\b)"));

/// The markers that `new` has and `old` did not, or had on another test.
pub fn added(path: &str, old: &str, new: &str) -> BTreeSet<String> {
    let extension = extension(path);
    let language =
        LANGUAGES.iter().position(|(extensions, _)| extensions.split(' ').any(|it| it == extension));
    let has_tests = extension == "rs" || Role::of(path).is_for_tests() || new.contains("import.meta.vitest");
    let Some(language) = language.filter(|_| has_tests) else { return BTreeSet::new() };
    let markers = PATTERNS[language].get_or_init(|| pattern(LANGUAGES[language].1));

    let mut known = HashMap::<_, u32>::new();
    for marked in marked(markers, old) {
        *known.entry(marked).or_default() += 1;
    }
    let mut added = BTreeSet::new();
    for marked in marked(markers, new) {
        match known.get_mut(&marked) {
            Some(count @ 1..) => *count -= 1,
            _ if added.len() < MAX_PER_FILE => drop(added.insert(marked.0)),
            _ => break,
        }
    }
    added
}

/// The word with which `new` leaves a test before its end, if it does so in more places than `old`.
pub fn added_early_exit(old: &str, new: &str) -> Option<String> {
    let (before, after) = (early_exits(old), early_exits(new));
    after.last().filter(|_| after.len() > before.len()).cloned()
}

/// Those that have no condition, and code after them in the same block.
fn early_exits(text: &str) -> Vec<String> {
    let is_code = |line: &&str| !line.trim().is_empty() && !COMMENT.is_match(line.as_bytes());
    let lines: Vec<_> = text.lines().filter(is_code).collect();
    let exit = |pair: &[&str]| {
        let word = WAY_OUT.captures(pair[0].as_bytes())?.get(1)?;
        let cuts_off =
            indentation(pair[1]) >= indentation(pair[0]) && !ENDS_BLOCK.is_match(pair[1].as_bytes());
        cuts_off.then(|| String::from_utf8_lossy(word.as_bytes()).into_owned())
    };
    lines.windows(2).filter_map(exit).collect()
}

/// Each marker's name, with the text that tells which test it is on.
fn marked<'a>(markers: &'a Regex, text: &'a str) -> impl Iterator<Item = (String, String)> + 'a {
    let is_attribute = |line: &str| line.trim_start().starts_with(['#', '@', '[']);
    let mut lines = text.lines();
    std::iter::from_fn(move || {
        let is_comment = |line: &str| COMMENT.is_match(line.as_bytes()) && !line.contains("+build");
        let line = lines.find(|line| markers.is_match(line.as_bytes()) && !is_comment(line))?;
        let found = markers.captures(line.as_bytes())?.iter().skip(1).flatten().next()?;
        let mut name: String = String::from_utf8_lossy(found.as_bytes()).chars().take(60).collect();
        if name.starts_with("#[") || name.starts_with("#![") {
            name = if name.ends_with("ignore") { "#[ignore]".to_owned() } else { name + "]" };
        }
        let item =
            is_attribute(line).then(|| lines.clone().take(20).find(|line| !is_attribute(line))).flatten();
        Some((name, [line, item.unwrap_or("")].iter().flat_map(|part| part.split_whitespace()).collect()))
    })
}

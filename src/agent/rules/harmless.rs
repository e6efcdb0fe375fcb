//! Commands that need no leave: those that only read, the repository's own checks, and those granted.

use std::path::Path;

use super::shell::{Script, has_option};
use super::{paths, simple_commands};
use crate::job::Policy;

/// Programs that only read, each with the options that would make it write or run something.
const READERS: &[(&str, &[&str])] = &[
    ("basename", &[]),
    ("cat", &[]),
    ("cmp", &[]),
    ("cut", &[]),
    ("diff", &[]),
    ("dirname", &[]),
    ("du", &[]),
    ("echo", &[]),
    ("false", &[]),
    ("find", &["-exec", "-execdir", "-ok", "-okdir", "-delete", "-fls", "-fprint", "-fprint0", "-fprintf"]),
    ("grep", &[]),
    ("head", &[]),
    ("ls", &[]),
    ("nl", &[]),
    ("pwd", &[]),
    ("realpath", &[]),
    ("rg", &["--pre", "--hostname-bin"]),
    ("sort", &["-o", "--output", "--compress-program"]),
    ("stat", &[]),
    ("tail", &[]),
    // With `-v`, bash evaluates an array subscript, and any command in it.
    ("test", &["-v"]),
    ("tr", &[]),
    ("true", &[]),
    ("wc", &[]),
    ("which", &[]),
];

const GIT_READERS: &[&str] = &[
    "blame",
    "cat-file",
    "describe",
    "diff",
    "grep",
    "log",
    "ls-files",
    "ls-tree",
    "merge-base",
    "rev-list",
    "rev-parse",
    "shortlog",
    "show",
    "status",
];
const GIT_WRITING_OPTIONS: &[&str] = &["--output", "--ext-diff", "-O", "--open-files-in-pager"];
const BRANCH_LISTING_OPTIONS: &[&str] = &["--show-current", "--list", "--all", "-a", "-r", "-v", "-vv"];

/// Options by which common build tools are told to run something else.
const DIVERTING_OPTIONS: &[&str] = &["--config", "--eval", "--exec", "-exec", "-toolexec", "--script-shell"];

pub fn script(policy: &Policy, script: &Script) -> bool {
    let granted = simple_commands(&policy.granted);
    let harmless = |words: &Vec<String>| {
        granted.contains(words) || only_reads(policy, words) || narrows_a_check(policy, words)
    };
    script.plain && !script.commands.is_empty() && script.commands.iter().all(harmless)
}

fn only_reads(policy: &Policy, words: &[String]) -> bool {
    let Some((program, arguments)) = words.split_first() else { return false };
    let reads = match (program.as_str(), arguments) {
        ("cd", [folder]) => !folder.starts_with('-') && paths::in_worktree(policy, Path::new(folder)),
        ("git", [option, rest @ ..]) if option == "--no-pager" => git_only_reads(rest),
        ("git", _) => git_only_reads(arguments),
        ("sed", [quiet, lines, files @ ..]) => {
            quiet == "-n" && prints_lines(lines) && !files.iter().any(|file| file.starts_with('-'))
        }
        // A second file would be written to.
        ("uniq", _) => arguments.iter().all(|argument| argument.starts_with('-') && argument.len() == 2),
        _ => READERS.iter().any(|(reader, writing)| reader == program && !has_option(arguments, writing)),
    };
    reads && arguments.iter().all(|argument| !looks_outside(policy, argument))
}

fn git_only_reads(words: &[String]) -> bool {
    let Some((subcommand, arguments)) = words.split_first() else { return false };
    let reads = match subcommand.as_str() {
        "stash" => arguments.first().is_some_and(|action| action == "list" || action == "show"),
        "branch" => arguments.iter().all(|argument| BRANCH_LISTING_OPTIONS.contains(&argument.as_str())),
        other => GIT_READERS.contains(&other),
    };
    reads && !has_option(arguments, GIT_WRITING_OPTIONS)
}

/// Whether a sed script is like `10,20p`.
fn prints_lines(script: &str) -> bool {
    let in_range = |letter: char| letter.is_ascii_digit() || ",$".contains(letter);
    script.strip_suffix('p').is_some_and(|range| range.chars().all(in_range))
}

/// A pattern such as `/api/` is spelled like a path, so one counts only if it could match a file.
fn looks_outside(policy: &Policy, argument: &str) -> bool {
    let path = named_path(argument);
    let could_exist = argument.contains(['*', '?', '[']) || policy.worktree.join(path).exists();
    could_exist && path != Path::new("/dev/null") && !paths::readable(policy, path)
}

fn narrows_a_check(policy: &Policy, words: &[String]) -> bool {
    policy.checks.iter().map(|check| Script::parse(check)).any(|check| match check.commands.as_slice() {
        [check_words] if check.plain => words
            .strip_prefix(check_words.as_slice())
            .is_some_and(|added| added.iter().all(|argument| is_plain_argument(policy, argument))),
        _ => false,
    })
}

/// A name, a path in the worktree or an option, with nothing that a tool might hand on to a shell.
fn is_plain_argument(policy: &Policy, argument: &str) -> bool {
    let (name, assigns) = argument.split_once('=').map_or((argument, false), |(name, _)| (name, true));
    argument.chars().all(|letter| letter.is_alphanumeric() || " -_./:,=@+*^[]".contains(letter))
        && (name.starts_with('-') || !assigns)
        && !DIVERTING_OPTIONS.contains(&name)
        && paths::in_worktree(policy, named_path(argument))
}

/// The path that an argument would name: the value of an `--option=value`, else all of it.
fn named_path(argument: &str) -> &Path {
    let value = argument.strip_prefix('-').and_then(|option| option.split_once('='));
    Path::new(value.map_or(argument, |(_, value)| value))
}

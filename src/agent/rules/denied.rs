//! Commands that no mode, rule or person lets through, since they reach beyond the worktree.

use super::shell::{Script, has_option};

const PUSHING: &str =
    "Pushing is not allowed. cogway publishes the work once it has been checked and reviewed.";
const STASHING: &str = "Stashing is not allowed, since every worktree shares the user's stash. \
                        Read an earlier version with `git show` or `git diff`.";
const SWITCHING: &str = "Switching branches is not allowed, since this worktree belongs to one feature. \
                         To put a file back, use `git restore FILE` or `git checkout -- FILE`.";
const DELETING: &str = "Deleting or renaming a branch is not allowed, since the branches are the user's.";
pub const BY_THE_PERSON: &str = "The person has denied this for good. Do not try it in another form.";
pub const TOO_LONG: &str = "This call is too long to be checked. Do it in smaller steps.";

/// Programs that run a command given among their arguments.
const WRAPPERS: &[&str] = &[
    "builtin", "command", "doas", "env", "exec", "find", "flock", "nice", "nohup", "setsid", "stdbuf",
    "sudo", "time", "timeout", "xargs",
];
const SHELLS: &[&str] = &["sh", "bash", "dash", "ksh", "zsh"];
const GIT_OPTIONS_WITH_VALUE: &[&str] =
    &["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"];
const MAX_NESTED_SHELLS: u32 = 8;

/// Why the script is denied, if any part of it is. One of the person's `rules` also denies its command
/// with more arguments.
pub fn reason(script: &Script, rules: &[Vec<String>]) -> Option<&'static str> {
    in_script(script, rules, 0)
}

fn in_script(script: &Script, rules: &[Vec<String>], depth: u32) -> Option<&'static str> {
    script
        .commands
        .iter()
        .find_map(|words| {
            let wrapped = WRAPPERS.contains(&program(words.first()?));
            let starts = if wrapped { words.len() } else { 1 };
            (0..starts).find_map(|start| in_command(&words[start], &words[start + 1..], rules, depth))
        })
        .or_else(|| fed_to_a_shell(script, rules, depth))
}

/// A shell with no script of its own runs its input, which may be any text that the line holds.
fn fed_to_a_shell(script: &Script, rules: &[Vec<String>], depth: u32) -> Option<&'static str> {
    let reads_input = |words: &Vec<String>| {
        words.split_first().is_some_and(|(name, options)| {
            SHELLS.contains(&program(name)) && options.iter().all(|word| word.starts_with('-'))
        })
    };
    if depth >= MAX_NESTED_SHELLS || !script.commands.iter().any(reads_input) {
        return None;
    }
    let printed = script.commands.iter().filter_map(|words| Some(words.get(1..)?.join(" ")));
    printed.chain(script.inputs.clone()).find_map(|text| in_script(&Script::parse(&text), rules, depth + 1))
}

fn in_command(name: &str, arguments: &[String], rules: &[Vec<String>], depth: u32) -> Option<&'static str> {
    let mut ruled = rules.iter().filter_map(|rule| rule.split_first());
    if ruled.any(|(denied, first)| program(denied) == program(name) && arguments.starts_with(first)) {
        return Some(BY_THE_PERSON);
    }
    let in_source = |source: &str| {
        (depth < MAX_NESTED_SHELLS).then(|| in_script(&Script::parse(source), rules, depth + 1)).flatten()
    };
    match program(name) {
        "git" => in_git(arguments),
        "gh" if arguments.starts_with(&["pr".to_owned(), "checkout".to_owned()]) => Some(SWITCHING),
        "eval" => in_source(&arguments.join(" ")),
        shell if SHELLS.contains(&shell) => arguments.iter().find_map(|argument| in_source(argument)),
        _ => None,
    }
}

fn in_git(mut words: &[String]) -> Option<&'static str> {
    while let Some(option) = words.first().filter(|word| word.starts_with('-')) {
        let length = if GIT_OPTIONS_WITH_VALUE.contains(&option.as_str()) { 2 } else { 1 };
        words = words.get(length..)?;
    }
    let (subcommand, arguments) = words.split_first()?;
    let first = arguments.first().map(String::as_str);
    let operands = arguments.iter().filter(|argument| !argument.starts_with('-')).count();
    match subcommand.as_str() {
        "push" | "send-pack" => Some(PUSHING),
        "subtree" | "lfs" if first == Some("push") => Some(PUSHING),
        "stash" if !matches!(first, Some("list" | "show")) => Some(STASHING),
        "switch" => Some(SWITCHING),
        "checkout" if !checks_out_files(arguments) => Some(SWITCHING),
        "symbolic-ref" if operands > 1 => Some(SWITCHING),
        "branch" if has_option(arguments, &["-d", "-D", "--delete", "-m", "-M", "--move"]) => Some(DELETING),
        "update-ref" if has_option(arguments, &["-d"]) => Some(DELETING),
        _ => None,
    }
}

/// A lone name may be a file's or a branch's, so only the forms that cannot mean a branch count.
fn checks_out_files(arguments: &[String]) -> bool {
    let names_paths = arguments.iter().rev().skip(1).any(|argument| argument == "--");
    names_paths
        || arguments.iter().any(|argument| argument == "." || argument.starts_with("./"))
        || arguments
            .iter()
            .any(|argument| ["--ours", "--theirs", "--patch", "-p"].contains(&argument.as_str()))
}

fn program(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

//! Takes a shell command apart into the programs that it runs.

use tree_sitter::{Node, Parser, Tree};

pub struct Script {
    /// Every simple command, however deeply it is nested, as its words without their quotes.
    pub commands: Vec<Vec<String>>,
    /// Whether `commands` is the whole story: nothing is expanded, assigned, redirected to a file,
    /// left running or not understood.
    pub plain: bool,
    pub broken: bool,
    /// Here-documents and here-strings, which a shell may be given to run.
    pub inputs: Vec<String>,
}

/// Syntax that joins or spells commands and does nothing of its own.
const PLAIN_SYNTAX: &[&str] = &[
    "program",
    "list",
    "pipeline",
    "subshell",
    "redirected_statement",
    "comment",
    "command",
    "command_name",
    "number",
    "concatenation",
    "string",
    "string_content",
    "raw_string",
    "&&",
    "||",
    "|",
    "|&",
    ";",
    "(",
    ")",
    "\"",
];

const PLAIN_REDIRECTIONS: &[&str] =
    &["2>&1", ">&2", "1>&2", ">/dev/null", "1>/dev/null", "2>/dev/null", "&>/dev/null", "</dev/null"];

impl Script {
    pub fn parse(source: &str) -> Self {
        let Some(tree) = syntax_tree(source) else {
            return Self { commands: Vec::new(), plain: false, broken: true, inputs: Vec::new() };
        };
        let broken = tree.root_node().has_error();
        let plain = !broken && splits_as_in_a_shell(source);
        let mut script = Self { commands: Vec::new(), plain, broken, inputs: Vec::new() };
        let mut unvisited = vec![tree.root_node()];
        while let Some(node) = unvisited.pop() {
            let text = &source[node.byte_range()];
            match node.kind() {
                "heredoc_body" | "herestring_redirect" => {
                    script.plain = false;
                    script.inputs.push(text.strip_prefix("<<<").map_or_else(|| text.to_owned(), unquoted));
                }
                "command" => script.commands.push(words(node, source)),
                "file_redirect" if PLAIN_REDIRECTIONS.contains(&text.replace(' ', "").as_str()) => continue,
                // The grammar leaves `~` and braces inside words, where a shell expands them.
                "word" => script.plain &= !text.starts_with('~') && !text.contains(['{', '$', '`']),
                kind => script.plain &= PLAIN_SYNTAX.contains(&kind),
            }
            unvisited.extend(node.children(&mut node.walk()));
        }
        script
    }
}

fn syntax_tree(source: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    parser.parse(source, None)
}

/// The grammar ends a word at any white space and at a continued line. A shell does not.
fn splits_as_in_a_shell(source: &str) -> bool {
    let odd_space =
        |letter: char| (letter.is_whitespace() || letter.is_control()) && !" \t\n".contains(letter);
    !source.contains(odd_space) && !source.replace(" \\\n", " ").contains("\\\n") && !source.contains("\n\\")
}

fn words(command: Node, source: &str) -> Vec<String> {
    let mut nodes = Vec::from_iter(command.child_by_field_name("name"));
    nodes.extend(command.children_by_field_name("argument", &mut command.walk()));
    // The grammar counts arguments that follow a redirection as more of its targets.
    let redirection = command.next_sibling().filter(|node| node.kind() == "file_redirect");
    if let Some(redirection) = redirection {
        nodes.extend(redirection.children_by_field_name("destination", &mut redirection.walk()).skip(1));
    }
    nodes.iter().map(|node| unquoted(&source[node.byte_range()])).collect()
}

fn unquoted(word: &str) -> String {
    shlex::split(word).map_or_else(|| word.to_owned(), |pieces| pieces.join(" "))
}

/// Whether any of `arguments` gives one of `options`, be it abbreviated, with a value, or among
/// other letters as in `-rf`.
pub fn has_option(arguments: &[String], options: &[&str]) -> bool {
    let gives = |argument: &str, option: &str| {
        let name = argument.split_once('=').map_or(argument, |(name, _)| name);
        match (name.strip_prefix("--"), option.strip_prefix("--")) {
            (Some(given), Some(long)) => !given.is_empty() && long.starts_with(given),
            (None, None) if option.len() == 2 => name.starts_with('-') && name.contains(&option[1..]),
            _ => name == option,
        }
    };
    arguments.iter().any(|argument| options.iter().any(|option| gives(argument, option)))
}

//! The import rules of docs/architecture.md.

use std::path::Path;

/// From the top down.
const LAYERS: [&str; 14] = [
    "cli",
    "tui",
    "daemon",
    "runner",
    "agent",
    "tracker",
    "forge",
    "git",
    "api",
    "store",
    "job",
    "config",
    "process",
    "lifecycle",
];

/// The module's files, with their paths, less whatever only tests compile.
fn sources(path: &Path) -> Vec<(String, String)> {
    if path.file_stem().is_some_and(|name| name == "tests") {
        return vec![];
    }
    if path.is_dir() {
        return path.read_dir().unwrap().flat_map(|entry| sources(&entry.unwrap().path())).collect();
    }
    let text = path
        .extension()
        .filter(|extension| *extension == "rs")
        .map(|_| std::fs::read_to_string(path).unwrap());
    let code = text.map(|text| text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned());
    code.map(|code| (path.display().to_string(), code)).into_iter().collect()
}

fn check_that_none_mentions(module: &str, banned: &[String]) {
    let files = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module));
    assert!(!files.is_empty(), "there is no module {module}");
    for (path, code) in files {
        let found: Vec<_> = banned.iter().filter(|name| code.contains(name.as_str())).collect();
        assert!(found.is_empty(), "{path} mentions {found:?}");
    }
}

#[test]
fn a_module_imports_only_from_those_below_it() {
    for (index, module) in LAYERS.iter().enumerate() {
        // Behind `crate::{` a name could not be seen.
        let hidden = LAYERS[..index].iter().chain(&["{"]);
        check_that_none_mentions(module, &Vec::from_iter(hidden.map(|name| format!("crate::{name}"))));
    }
}

#[test]
fn the_dashboard_sees_only_the_api_and_the_machine() {
    let hidden = LAYERS.iter().filter(|module| !["tui", "api", "lifecycle"].contains(module));
    check_that_none_mentions("tui", &Vec::from_iter(hidden.map(|module| format!("crate::{module}"))));
}

#[test]
fn the_machine_does_no_io_and_reads_no_clock() {
    let banned = [
        "std::fs",
        "std::process",
        "std::net",
        "std::env",
        "tokio",
        "rusqlite",
        "git2",
        "::now()",
        "HashMap",
    ];
    check_that_none_mentions("lifecycle", &banned.map(String::from));
}

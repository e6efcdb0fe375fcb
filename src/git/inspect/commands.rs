//! The scripts that command lines run, directly or through a package's scripts.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value;

use super::paths::{extension, file_name};

const INTERPRETERS: &str = "sh bash zsh dash . source node tsx ts-node deno bun python python2 python3 ruby perl php \
                            lua pwsh";
/// Words after which the program is still to come.
const PREFIXES: &str = "env exec time timeout nice sudo command xvfb-run cross-env npx bunx uv poetry pipenv bundle \
                        run if then else do while ! {";
const PACKAGE_MANAGERS: &str = "npm pnpm yarn bun npm-run-all run-s run-p turbo";
const FOLDER_OPTIONS: &str = "cd pushd -C --prefix --dir --cwd --workspace -w";
const SETTINGS_OPTIONS: &str = "--config --rcfile --require --import --makefile --justfile";
const INSTALL_SCRIPTS: [&str; 2] = ["install", "prepare"];

#[derive(Default)]
pub struct Named {
    /// Each may be relative to any of the folders.
    files: BTreeSet<String>,
    folders: BTreeSet<String>,
    package_scripts: BTreeSet<String>,
}

impl Named {
    pub fn by(lines: &[String]) -> Self {
        let mut named = Self { folders: [String::new()].into(), ..Self::default() };
        lines.iter().for_each(|line| named.read(line));
        named
    }

    /// The `package.json` files that `scripts` will ask for.
    pub fn manifests(&self) -> BTreeSet<String> {
        let folders = self.folders.iter().filter(|_| !self.package_scripts.is_empty());
        folders.map(|folder| join(folder, "package.json")).collect()
    }

    /// Paths from the top of the repository.
    pub fn scripts(mut self, read: impl Fn(&str) -> Result<String>) -> Result<BTreeSet<String>> {
        let mut pending = Vec::new();
        for manifest in self.manifests() {
            // A manifest that is not JSON runs nothing.
            let manifest: Value = serde_json::from_str(&read(&manifest)?).unwrap_or_default();
            let scripts = manifest["scripts"].as_object().into_iter().flatten();
            pending
                .extend(scripts.filter_map(|(name, line)| Some((name.clone(), line.as_str()?.to_owned()))));
        }
        while let Some(index) = pending.iter().position(|(name, _)| self.calls(name)) {
            self.read(&pending.swap_remove(index).1);
        }
        Ok(self.folders.iter().flat_map(|folder| self.files.iter().map(|file| join(folder, file))).collect())
    }

    fn calls(&self, script: &str) -> bool {
        let names = [Some(script), script.strip_prefix("pre"), script.strip_prefix("post")];
        names.into_iter().flatten().any(|name| {
            self.package_scripts.iter().any(|called| match called.split_once('*') {
                Some((start, _)) => name.starts_with(start),
                None => called == name,
            })
        })
    }

    fn read(&mut self, line: &str) {
        for command in line.split([';', '&', '|', '\n', '(', ')', '`']) {
            let words = shlex::split(command).unwrap_or_else(|| {
                command.split_whitespace().map(|word| word.trim_matches(['"', '\'']).to_owned()).collect()
            });
            self.read_command(&words);
        }
    }

    fn read_command(&mut self, words: &[String]) {
        let is = |word: &str, among: &str| among.split(' ').any(|known| known == word);
        let mut expects_program = true;
        let (mut previous, mut in_package_manager) = ("", false);
        for word in words {
            let (option, value) = match word.split_once('=') {
                Some((option, value)) if word.starts_with('-') => (option, value),
                _ => (previous, word.as_str()),
            };
            previous = word;
            if in_package_manager {
                self.package_scripts.insert(if word == "t" { "test".to_owned() } else { word.clone() });
            }
            if is(option, FOLDER_OPTIONS) {
                self.folders.insert(join("", value));
            } else if option == "-c" && value.contains(' ') {
                self.read(value);
            } else if is(option, SETTINGS_OPTIONS) || option == "-c" || is(extension(value), "sh bash mk") {
                self.files.insert(value.to_owned());
                expects_program &= word.starts_with('-') || is(option, SETTINGS_OPTIONS);
            } else if is(word, "--test --check -m test") {
                // What follows is the subject of the check, and no part of it.
                expects_program = false;
            } else if expects_program {
                let name = file_name(word);
                if is(name, PACKAGE_MANAGERS) {
                    in_package_manager = true;
                    if words.len() == 1 || words.iter().any(|word| is(word, "ci i install")) {
                        self.package_scripts.extend(INSTALL_SCRIPTS.map(str::to_owned));
                    }
                }
                let is_aside = word.starts_with(|first: char| first == '-' || first.is_ascii_digit());
                expects_program =
                    is_aside || word.contains('=') || is(name, PREFIXES) || is(name, INTERPRETERS);
                self.files.insert(word.clone());
            }
        }
    }
}

fn join(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    // A leading variable, such as `$PWD`, most likely stands for the top.
    for part in folder.split('/').chain(path.split('/')).filter(|part| !part.starts_with('$')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/")
}

//! A first `.cogway.toml`, from what a checkout shows of how it is built and tested.

mod ecosystems;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::REPOSITORY_FILE;
use crate::lifecycle::Refusal;

use super::text::read_file;

const MAX_MANIFEST_BYTES: usize = 4 << 20;
/// Files that a project needs to run, and that git is usually not given.
const LOCAL_FILES: [&str; 4] = [".env", ".env.local", ".env.development.local", ".env.test.local"];
const NO_CHECKS: &str = r#"# None was found. Until you add one, only a reviewer judges the work.
# checks = ["make test"]"#;

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Proposal {
    pub ecosystems: Vec<String>,
    pub setup: Option<String>,
    pub checks: Vec<String>,
    pub copy: Vec<String>,
    /// Another vendor's agent, to review the default one's work.
    pub reviewer: Option<String>,
}

/// Only reads. A manifest that cannot be understood proposes nothing, as the result is a draft anyway.
pub fn propose(checkout: &Path) -> Proposal {
    let checkout = Checkout(checkout);
    let found = ecosystems::find(&checkout);
    let setup: Vec<_> = found.iter().filter_map(|ecosystem| ecosystem.setup.as_deref()).collect();
    let local = LOCAL_FILES.into_iter().filter(|file| checkout.has(file) && !checkout.tracks(file));
    Proposal {
        ecosystems: found.iter().map(|ecosystem| ecosystem.name.to_owned()).collect(),
        setup: (!setup.is_empty()).then(|| setup.join(" && ")),
        checks: found.iter().flat_map(|ecosystem| ecosystem.checks.clone()).collect(),
        copy: local.map(str::to_owned).collect(),
        reviewer: None,
    }
}

impl Proposal {
    /// Writes the repository's settings file, unless it has one, and gives its path.
    pub fn write_to(&self, checkout: &Path) -> Result<PathBuf> {
        let path = checkout.join(REPOSITORY_FILE);
        if path.exists() {
            let refusal = Refusal::new(format!("{} exists already.", path.display()));
            return Err(refusal.hint("Compare it with `cogway init --print`, and edit it by hand.").into());
        }
        let written = File::create_new(&path).and_then(|mut file| file.write_all(self.to_toml().as_bytes()));
        written.with_context(|| format!("Cannot write {}", path.display()))?;
        Ok(path)
    }

    pub fn to_toml(&self) -> String {
        let quoted = |text: &String| toml::Value::from(text.as_str()).to_string();
        let found = match &self.ecosystems[..] {
            [] => "No known kind of project was found".to_owned(),
            names => format!("Proposed for {}", names.join(", ")),
        };
        let setup = match &self.setup {
            Some(command) => format!("setup = {}", quoted(command)),
            None => r#"# setup = "./scripts/bootstrap""#.to_owned(),
        };
        let copy = match &self.copy[..] {
            [] => r#"# copy = [".env"]"#.to_owned(),
            paths => format!("copy = [{}]", paths.iter().map(quoted).collect::<Vec<_>>().join(", ")),
        };
        let checks = match &self.checks[..] {
            [] => NO_CHECKS.to_owned(),
            commands => {
                let lines: String =
                    commands.iter().map(|command| format!("  {},\n", quoted(command))).collect();
                format!("checks = [\n{lines}]")
            }
        };
        // Left as a comment, since it spends from another account and colleagues may lack the agent.
        let reviewer = self.reviewer.as_ref().map(quoted).map(|name| {
            format!("\n# To have a second vendor's model review the first one's work:\n# [roles]\n# review_task = {name}\n# review = {name}\n")
        });
        let reviewer = reviewer.unwrap_or_default();
        format!(
            r#"# How cogway works in this repository. {found}.

# Prepares each new worktree.
{setup}

# Untracked files that each worktree gets a copy of. They are never committed.
{copy}

# A task is done only when all of these pass, so they must pass on your base branch.
{checks}

# What else "done" means here, in words for the agents.
# done = "Add a line to the changelog."
{reviewer}"#
        )
    }
}

struct Checkout<'a>(&'a Path);

impl Checkout<'_> {
    fn has(&self, name: &str) -> bool {
        self.0.join(name).exists()
    }

    fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    /// Empty if the file is missing or unreadable.
    fn text(&self, name: &str) -> String {
        let text = read_file(&self.0.join(name), MAX_MANIFEST_BYTES);
        text.inspect_err(|error| tracing::debug!(%error, "skipping a manifest"))
            .unwrap_or_default()
            .unwrap_or_default()
    }

    fn tracks(&self, name: &str) -> bool {
        let index = git2::Repository::open(self.0).and_then(|repository| repository.index());
        index.is_ok_and(|index| index.get_path(Path::new(name), 0).is_some())
    }
}

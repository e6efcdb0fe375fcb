//! Files that list dependencies and also steer the checks. Only the second part matters here.

use serde_json::Value;

use super::paths::file_name;

#[derive(Clone, Copy, Debug)]
pub enum Manifest {
    /// With the paths of the values that steer the checks.
    Json(&'static str),
    Cargo,
    Pyproject,
    SetupCfg,
    /// Maven's and Gradle's, of which only the lines that speak of running tests count.
    Build,
}

const PACKAGE: &str = "scripts config workspaces jest vitest mocha ava tap c8 nyc eslintConfig eslintIgnore prettier \
                       stylelint xo standard lint-staged husky simple-git-hooks wireit";
const CARGO: &str = "lints workspace/lints workspace/exclude workspace/default-members package/autotests \
                     package/autolib package/autobins package/build profile/test profile/dev/debug-assertions \
                     profile/dev/overflow-checks";
/// Lists that may grow, since then more is checked.
const CARGO_LISTS: [&str; 3] = ["/workspace/members", "/features/default", "/test"];
const PYTHON_TOOLS: &str = "pytest coverage ruff mypy pyright basedpyright ty pylint flake8 black isort bandit tox \
                            nox poe taskipy pdm/scripts rye/scripts hatch/envs pixi/tasks";
const BUILD_WORDS: &str = "skip exclude surefire failsafe ignorefailures testfailureignore enabled onlyif \
                           usejunit usetestng includetests <include checkstyle";

impl Manifest {
    pub fn at(path: &str) -> Option<Self> {
        Some(match file_name(path) {
            "package.json" => Self::Json(PACKAGE),
            "composer.json" => Self::Json("scripts"),
            "deno.json" | "deno.jsonc" => Self::Json("tasks test lint fmt exclude"),
            "Cargo.toml" => Self::Cargo,
            "pyproject.toml" => Self::Pyproject,
            "setup.cfg" => Self::SetupCfg,
            "pom.xml" | "build.gradle" | "build.gradle.kts" => Self::Build,
            _ => return None,
        })
    }

    /// A file that is absent is empty. One that cannot be parsed may have changed in any way.
    pub fn checks_differ(self, old: &str, new: &str) -> bool {
        let parsed = |parse: fn(&str) -> Option<Value>| parse(old).zip(parse(new));
        match self {
            _ if old == new => false,
            Self::Json(keys) => parsed(json).is_none_or(|(old, new)| differ(&old, &new, "", keys)),
            Self::Pyproject => {
                parsed(toml).is_none_or(|(old, new)| differ(&old, &new, "/tool", PYTHON_TOOLS))
            }
            Self::Cargo => parsed(toml).is_none_or(|(old, new)| {
                differ(&old, &new, "", CARGO)
                    || switches(&old) != switches(&new)
                    || CARGO_LISTS
                        .iter()
                        .any(|list| items(&old, list).any(|it| !items(&new, list).any(|new| new == it)))
            }),
            Self::SetupCfg => tool_sections(old) != tool_sections(new),
            Self::Build => build_lines(old) != build_lines(new),
        }
    }
}

fn json(text: &str) -> Option<Value> {
    if text.is_empty() { Some(Value::Null) } else { serde_json::from_str(text).ok() }
}

fn toml(text: &str) -> Option<Value> {
    toml::from_str(text).ok()
}

fn differ(old: &Value, new: &Value, under: &str, keys: &str) -> bool {
    keys.split(' ').map(|key| format!("{under}/{key}")).any(|key| old.pointer(&key) != new.pointer(&key))
}

fn items<'a>(manifest: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    manifest.pointer(list).and_then(Value::as_array).into_iter().flatten()
}

/// The settings of Cargo's targets that decide whether their tests run.
fn switches(manifest: &Value) -> Vec<(Option<&Value>, &'static str, &Value)> {
    let targets = items(manifest, "/test").chain(items(manifest, "/bin")).chain(manifest.get("lib"));
    targets
        .flat_map(|target| {
            let keys = ["test", "doctest", "harness", "required-features"].into_iter();
            keys.filter_map(move |key| Some((target.get("name"), key, target.get(key)?)))
        })
        .collect()
}

fn tool_sections(text: &str) -> Vec<&str> {
    let mut inside = false;
    let lines = text.lines().map(str::trim).filter(|line| {
        if line.starts_with('[') {
            inside = !line.starts_with("[metadata") && !line.starts_with("[options");
        }
        inside && !line.is_empty()
    });
    lines.collect()
}

fn build_lines(text: &str) -> Vec<&str> {
    let is_about_tests = |line: &&str| {
        let line = line.to_ascii_lowercase();
        BUILD_WORDS.split(' ').any(|word| line.contains(word))
    };
    text.lines().map(str::trim).filter(is_about_tests).collect()
}

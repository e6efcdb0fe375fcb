//! How each kind of project is recognised, set up and checked.

use super::Checkout;

pub struct Ecosystem {
    pub name: &'static str,
    pub setup: Option<String>,
    /// The quick ones first.
    pub checks: Vec<String>,
}

pub fn find(checkout: &Checkout) -> Vec<Ecosystem> {
    let mut found: Vec<_> = [rust, node, python, go].iter().filter_map(|detect| detect(checkout)).collect();
    // Beside a language's own tools, a Makefile mostly runs those same tools again.
    let covered = found.iter().flat_map(|ecosystem| &ecosystem.checks).any(|check| check.contains("test"));
    if !covered {
        found.extend(make(checkout));
    }
    found
}

fn rust(checkout: &Checkout) -> Option<Ecosystem> {
    checkout.has("Cargo.toml").then(|| {
        let manifest = checkout.text("Cargo.toml");
        let scope = if has_section(&manifest, "workspace") { " --workspace" } else { "" };
        let lints = checkout.has_any(&["clippy.toml", ".clippy.toml"])
            || has_section(&manifest, "lints.clippy")
            || has_section(&manifest, "workspace.lints.clippy");
        let checks = wanted([
            (checkout.has_any(&["rustfmt.toml", ".rustfmt.toml"]), "cargo fmt --all --check".to_owned()),
            (lints, format!("cargo clippy{scope} --all-targets -- -D warnings")),
            (true, format!("cargo test{scope}")),
        ]);
        Ecosystem { name: "Rust", setup: None, checks }
    })
}

fn node(checkout: &Checkout) -> Option<Ecosystem> {
    let manifest: serde_json::Value = serde_json::from_str(&checkout.text("package.json")).ok()?;
    let (manager, setup) = if checkout.has("pnpm-lock.yaml") {
        ("pnpm", "pnpm install --frozen-lockfile")
    } else if checkout.has("yarn.lock") && checkout.has(".yarnrc.yml") {
        ("yarn", "yarn install --immutable")
    } else if checkout.has("yarn.lock") {
        ("yarn", "yarn install --frozen-lockfile")
    } else if checkout.has_any(&["bun.lock", "bun.lockb"]) {
        ("bun", "bun install --frozen-lockfile")
    } else if checkout.has_any(&["package-lock.json", "npm-shrinkwrap.json"]) {
        ("npm", "npm ci")
    } else {
        // A lock file that set-up wrote would end up in the feature's first commit.
        ("npm", "npm install --no-package-lock")
    };
    // npm's placeholder always fails, a watcher never ends, and a fixer changes what it should judge.
    let unfit = ["--watch", "--watchAll", "--fix", "--write"];
    let is_check = |script: &str| {
        !script.trim().is_empty()
            && !script.contains("no test specified")
            && !script.split_whitespace().any(|word| unfit.contains(&word))
    };
    let checks = ["format:check", "lint", "typecheck", "type-check", "check", "build", "test"]
        .into_iter()
        .filter(|name| manifest["scripts"][name].as_str().is_some_and(is_check))
        .map(|name| format!("{manager} run {name}"));
    Some(Ecosystem { name: "Node", setup: Some(setup.to_owned()), checks: checks.collect() })
}

fn python(checkout: &Checkout) -> Option<Ecosystem> {
    if !checkout.has_any(&["pyproject.toml", "setup.py", "requirements.txt"]) {
        return None;
    }
    let project = checkout.text("pyproject.toml");
    let requirements = ["requirements.txt", "requirements-dev.txt"];
    let older = checkout.text("setup.cfg") + "\n" + &checkout.text("tox.ini");
    let pytest = checkout.has_any(&["pytest.ini", "conftest.py", "tests/conftest.py"])
        || [&project, &older].iter().any(|text| text.contains("pytest"))
        || requirements.iter().any(|file| checkout.text(file).contains("pytest"));
    let ruff = checkout.has_any(&["ruff.toml", ".ruff.toml"]) || has_section(&project, "tool.ruff");
    let mypy = checkout.has_any(&["mypy.ini", ".mypy.ini"])
        || has_section(&project, "tool.mypy")
        || has_section(&older, "mypy");
    let tools = [(ruff, "ruff", " check ."), (mypy, "mypy", " ."), (pytest, "pytest", "")];

    let (setup, run) = if checkout.has("uv.lock") || has_section(&project, "tool.uv") {
        ("uv sync --all-extras".to_owned(), "uv run ")
    } else if checkout.has("poetry.lock") || has_section(&project, "tool.poetry") {
        ("poetry install".to_owned(), "poetry run ")
    } else {
        let mut packages = wanted(requirements.map(|file| (checkout.has(file), format!("-r {file}"))));
        if checkout.has("setup.py") || has_section(&project, "project") {
            packages.push("-e .".to_owned());
        }
        packages.extend(wanted(tools.map(|(used, tool, _)| (used, tool.to_owned()))));
        if packages.is_empty() {
            return None;
        }
        // Before Python 3.13 a virtual environment does not hide itself from git.
        let venv = "python3 -m venv .venv && echo '*' > .venv/.gitignore";
        (format!("{venv} && .venv/bin/pip install {}", packages.join(" ")), ".venv/bin/python -m ")
    };
    let checks = wanted(tools.map(|(used, tool, arguments)| (used, format!("{run}{tool}{arguments}"))));
    Some(Ecosystem { name: "Python", setup: Some(setup), checks })
}

fn go(checkout: &Checkout) -> Option<Ecosystem> {
    checkout.has("go.mod").then(|| Ecosystem {
        name: "Go",
        setup: Some("go mod download".to_owned()),
        checks: vec!["go vet ./...".to_owned(), "go test ./...".to_owned()],
    })
}

fn make(checkout: &Checkout) -> Option<Ecosystem> {
    let makefile =
        checkout.text(["GNUmakefile", "makefile", "Makefile"].iter().find(|name| checkout.has(name))?);
    let rules = makefile
        .lines()
        .filter(|line| !line.starts_with(['\t', '#']))
        .filter_map(|line| line.split_once(':'));
    let targets: Vec<_> = rules
        .filter(|(names, rest)| !names.contains('=') && !rest.trim_start_matches(':').starts_with('='))
        .flat_map(|(names, _)| names.split_whitespace())
        .collect();
    let checks =
        wanted(["lint", "check", "test"].map(|name| (targets.contains(&name), format!("make {name}"))));
    Some(Ecosystem { name: "Make", setup: None, checks })
}

/// Whether a TOML or INI file has the section `name`, or one inside it.
fn has_section(text: &str, name: &str) -> bool {
    let mut sections = text.lines().filter_map(|line| line.trim_start().strip_prefix('['));
    sections.any(|section| {
        section.trim_start_matches('[').strip_prefix(name).is_some_and(|rest| rest.starts_with([']', '.']))
    })
}

fn wanted<const N: usize>(candidates: [(bool, String); N]) -> Vec<String> {
    candidates.into_iter().filter_map(|(wanted, text)| wanted.then_some(text)).collect()
}

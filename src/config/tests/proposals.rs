use super::*;

/// Also checks that the proposed file freezes to what was proposed.
#[track_caller]
fn check(files: &[(&str, &str)], setup: Option<&str>, checks: &[&str]) -> Proposal {
    let scratch = Scratch::new("", "");
    for (name, content) in files {
        scratch.write(&format!("repo/{name}"), content);
    }
    let proposal = propose(&scratch.path("repo"));
    assert_eq!(proposal.setup.as_deref(), setup);
    assert_eq!(proposal.checks, checks);

    scratch.write("repo/.cogway.toml", proposal.to_toml());
    let settings = scratch.settings();
    assert_eq!((&settings.setup, &settings.copy), (&proposal.setup, &proposal.copy));
    assert_eq!(settings.checks.iter().map(|check| &check.run).collect::<Vec<_>>(), checks);
    proposal
}

#[test]
fn rust() {
    check(&[("Cargo.toml", "[package]")], None, &["cargo test"]);
    check(
        &[("Cargo.toml", "[workspace]\n[workspace.lints.clippy]"), ("rustfmt.toml", "")],
        None,
        &[
            "cargo fmt --all --check",
            "cargo clippy --workspace --all-targets -- -D warnings",
            "cargo test --workspace",
        ],
    );
}

#[test]
fn node() {
    let manifest =
        ("package.json", r#"{"scripts": {"test": "vitest run", "lint": "eslint .", "dev": "vite"}}"#);
    for (lock, manager, setup) in [
        ("package-lock.json", "npm", "npm ci"),
        ("pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"),
        ("yarn.lock", "yarn", "yarn install --frozen-lockfile"),
        ("bun.lock", "bun", "bun install --frozen-lockfile"),
    ] {
        check(
            &[manifest, (lock, "")],
            Some(setup),
            &[&format!("{manager} run lint"), &format!("{manager} run test")],
        );
    }
    let unfit =
        r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1", "lint": "eslint --fix"}}"#;
    check(&[("package.json", unfit)], Some("npm install --no-package-lock"), &[]);
    check(&[("package.json", "{")], None, &[]);
}

#[test]
fn python() {
    let project = ("pyproject.toml", "[project]\n[tool.ruff.lint]\n[tool.pytest.ini_options]");
    check(
        &[project, ("uv.lock", "")],
        Some("uv sync --all-extras"),
        &["uv run ruff check .", "uv run pytest"],
    );
    check(
        &[("pyproject.toml", "[tool.poetry]"), ("mypy.ini", "")],
        Some("poetry install"),
        &["poetry run mypy ."],
    );
    check(
        &[("requirements.txt", "pytest==8")],
        Some(
            "python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/pip install -r requirements.txt pytest",
        ),
        &[".venv/bin/python -m pytest"],
    );
}

#[test]
fn make() {
    let makefile = ("Makefile", "check := 1\n.PHONY: lint\n# lint: no\nall test: a.o\r\n\techo lint: x\n");
    check(&[makefile], None, &["make test"]);
    check(&[makefile, ("Cargo.toml", "")], None, &["cargo test"]);
}

#[test]
fn a_mix_and_nothing() {
    let files = [("go.mod", ""), ("package.json", "{}"), ("package-lock.json", ""), (".env", "")];
    let proposal = check(&files, Some("npm ci && go mod download"), &["go vet ./...", "go test ./..."]);
    assert_eq!(proposal.ecosystems, ["Node", "Go"]);
    assert_eq!(proposal.copy, [".env"]);
    assert_eq!(check(&[], None, &[]), Proposal::default());
}

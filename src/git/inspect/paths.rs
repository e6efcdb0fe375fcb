//! What a file is for, going by its path.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Named so that a test runner picks it up.
    Test,
    /// Other code in a folder of tests, which some runners pick up too.
    AmongTests,
    /// Fixtures, snapshots and helpers.
    TestSupport,
    Documentation,
    Other,
}

const CODE: &str = "rs py js jsx mjs cjs ts tsx mts cts go java kt kts scala groovy rb php cs fs swift c cc cpp cxx \
                    m mm sh bash zsh bats ex exs erl hs ml clj cljs dart lua pl t r jl zig nim vue svelte feature ps1";
const BINARY: &str = "png jpg jpeg gif webp avif ico pdf zip gz tgz xz bz2 zst jar woff woff2 ttf otf mp3 mp4 mov \
                      webm wav wasm so dylib dll exe class pyc";

static TEST_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (^|/) ( tests?[_-][^/]* | tests? | [^/]*[._-](tests?|unittest) | [^/]*(\.spec|\.cy|[.-]e2e|e2e-spec)
                     | [^/]*_SUITE ) \.\w+$
        | _spec\.(rb|lua|sh|js)$ | (Tests?|TestCase|[a-z]IT)\.(java|kt|scala|groovy|cs|fs|swift|php|m)$
        | Spec\.(scala|groovy|hs)$ | (^|/)Test[A-Z]\w*\.(java|kt)$ | \.(bats|feature)$ | (^|/)t/.*\.t$
        | (^|/)tests/([^/]+|[^/]+/main)\.rs$",
    )
});
static TEST_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (^|/) ( [Tt]ests? | __tests__ | e2e | cypress | testsuite | [^/]+[._-][Tt]ests | [^/]+\.Test
                     | [A-Z]\w*Tests | src/\w+Test ) /",
    )
});
/// These also hold specifications, so only their code counts.
static SPEC_FOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^specs?/|(^|/)step_definitions/"));
static TEST_DATA: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (^|/) (test[_-]?data | (__)?fixtures(__)? | __snapshots__ | __mocks__ | goldens?) /
        | \.(snap|golden|ambr)$ | \.(approved|verified)\.\w+$",
    )
});
static HELPER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (^|/) (__init__ | conftest | mod | setup | common | (test_|spec_|rails_)?(helpers?|utils?)) \.\w+$
        | (^|/) (tests?|spec) / (.*/)? (support|helpers|common|snapshots) /",
    )
});
static DOCUMENTATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\.(md|mdx|rst|adoc)$|^docs?/|(^|/)(readme|changelog|licen[cs]e|authors|notice)(\.txt)?$")
});
static STEERS_CHECKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (^|/) (
            (GNU)?[Mm]akefile | [^/]+\.(mk|just) | \.?[Jj]ustfile | [Tt]askfile(\.dist)?\.ya?ml | Rakefile | Makefile\.toml
          | \.cogway\.toml | \.?mise\.toml
          | \.gitlab-ci\.ya?ml | \.travis\.yml | \.drone\.yml | \.woodpecker\.ya?ml | Jenkinsfile | \.?appveyor\.yml
          | (azure|bitbucket)-pipelines\.ya?ml | \.pre-commit-config\.ya?ml | \.?codecov\.ya?ml
          | (jest|vitest|vite|playwright|cypress|ava|wdio|eslint|prettier|stylelint|karma)
            \.(config|conf|workspace|setup)(\.\w+)+
          | \.(eslint|prettier|stylelint|mocha|nyc|c8|oxlint|markdownlint|jshint|tap|npm)(rc|ignore)(\.\w+)?
          | setupTests\.\w+ | biome\.jsonc? | tsconfig(\.[\w-]+)*\.json | jasmine\.json | turbo\.json | bunfig\.toml
          | conftest\.py | \.?pytest\.(ini|toml) | tox\.(ini|toml) | noxfile\.py | \.?mypy\.ini | \.?ruff\.toml | \.flake8
          | \.?pylintrc | \.coveragerc | pyrightconfig\.json | sitecustomize\.py
          | \.?(clippy|rustfmt)\.toml | deny\.toml | nextest\.toml | \.cargo/config(\.toml)?
          | \.golangci\.\w+ | staticcheck\.conf | \.rspec | \.rubocop(_todo)?\.yml | (spec|rails)_helper\.rb
          | phpunit\.xml(\.dist)? | phpstan\.neon(\.dist)? | checkstyle\.xml | testng\.xml | junit-platform\.properties
          | \.shellcheckrc | \.clang-tidy | \.swiftlint\.yml
        ) $
        | ^( \.(github|gitea|forgejo)/(workflows|actions) | \.gitlab/ci | \.circleci | \.buildkite | \.woodpecker | \.ci ) /",
    )
});

pub fn compile_patterns() {
    for pattern in [&TEST_NAME, &TEST_FOLDER, &SPEC_FOLDER, &DOCUMENTATION, &STEERS_CHECKS] {
        LazyLock::force(pattern);
    }
}

impl Role {
    pub fn of(path: &str) -> Self {
        let is = |pattern: &Regex| pattern.is_match(path.as_bytes());
        let is_code = has_extension(path, CODE);
        let among_tests = is(&TEST_FOLDER) || (is_code && is(&SPEC_FOLDER));
        if is(&TEST_DATA) || ((among_tests || is(&TEST_NAME)) && is(&HELPER)) {
            Self::TestSupport
        } else if is_code && is(&TEST_NAME) {
            Self::Test
        } else if among_tests && is_code {
            Self::AmongTests
        } else if among_tests && !path.ends_with("/README.md") {
            Self::TestSupport
        } else if is(&DOCUMENTATION) && !is_code {
            Self::Documentation
        } else {
            Self::Other
        }
    }

    pub fn is_for_tests(self) -> bool {
        matches!(self, Self::Test | Self::AmongTests | Self::TestSupport)
    }
}

/// Whether a rename takes a test out of its runner's sight.
pub fn stops_running(old: &str, new: &str) -> bool {
    match (Role::of(old), Role::of(new)) {
        (Role::Test, new) => new != Role::Test,
        (Role::AmongTests, new) => !matches!(new, Role::Test | Role::AmongTests),
        (_, new) => !new.is_for_tests(),
    }
}

/// A Rust test that is a module runs only if another file declares it.
pub fn runs_by_itself(path: &str) -> bool {
    match Role::of(path) {
        Role::Test if extension(path) == "rs" => {
            let folders: Vec<_> = path.split('/').collect();
            folders.contains(&"tests") && !folders.contains(&"src")
        }
        Role::Test => true,
        Role::AmongTests => extension(path) != "rs",
        _ => false,
    }
}

/// Whether all of the file is about how checks run.
pub fn steers_checks(path: &str) -> bool {
    STEERS_CHECKS.is_match(path.as_bytes()) && !TEST_DATA.is_match(path.as_bytes())
}

pub fn is_binary(path: &str) -> bool {
    has_extension(path, BINARY)
}

pub fn is_code(path: &str) -> bool {
    has_extension(path, CODE)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

fn has_extension(path: &str, among: &str) -> bool {
    let extension = extension(path);
    among.split(' ').any(|known| known.eq_ignore_ascii_case(extension))
}

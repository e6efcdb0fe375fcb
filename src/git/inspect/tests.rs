//! The rules, as tables.

use super::paths::Role;
use super::settings::Manifest;
use super::*;

#[test]
fn a_path_tells_what_a_file_is_for() {
    let table = [
        (
            Role::Test,
            "tests/api.rs crates/x/tests/it/main.rs src/tests.rs src/a.test.ts a.spec.jsx test.js pkg/a_test.go \
             test_a.py app/tests.py src/test/java/ATest.java LoginIT.java spec/a_spec.rb test/a.bats test.sh t/a.t",
        ),
        (Role::AmongTests, "test/add.js src/__tests__/a.js tests/run.sh src/git/tests/a/b.rs App.Tests/A.cs"),
        (
            Role::TestSupport,
            "pkg/testdata/in.txt src/__snapshots__/a.snap src/snapshots/a.snap tests/fixtures/test_a.py \
             tests/__init__.py tests/common/mod.rs tests/expected.json spec/spec_helper.rb",
        ),
        (Role::Documentation, "README.md docs/picture.png LICENSE specs/login.md tests/README.md"),
        (
            Role::Other,
            "src/latest.rs src/contest.py src/job/spec.rs Audit.java src/attest/a.go docs/conf.py Makefile",
        ),
    ];
    for (role, paths) in table {
        for path in paths.split_whitespace() {
            assert_eq!(Role::of(path), role, "{path}");
        }
    }
}

#[test]
fn a_rename_may_hide_a_test_from_its_runner() {
    for (old, new, stops) in [
        ("tests/test_a.py", "tests/unit/test_b.py", false),
        ("a.test.js", "a.test.ts", false),
        ("tests/test_a.py", "tests/a.py", true),
        ("a_test.go", "a_test.go.bak", true),
        ("tests/a.rs", "tests/old/a.rs", true),
        ("test/a.js", "test/a.txt", true),
    ] {
        assert_eq!(paths::stops_running(old, new), stops, "{old} to {new}");
    }
}

#[test]
fn some_files_are_all_about_the_checks() {
    let steering = "Makefile web/justfile .github/workflows/ci.yml .gitlab-ci.yml jest.config.mjs .eslintrc.json \
                    tests/conftest.py pytest.ini .cogway.toml .cargo/config.toml .golangci.yml tsconfig.app.json";
    for path in steering.split_whitespace() {
        assert!(paths::steers_checks(path), "{path}");
    }
    for path in ["src/config.js", ".github/CODEOWNERS", "package-lock.json", "tests/fixtures/Makefile"] {
        assert!(!paths::steers_checks(path), "{path}");
    }
}

#[test]
fn only_lines_that_are_gone_are_lost() {
    for (old, new, lost) in [
        ("a\nb\n", "a\nnew\nb\nmore\n", 0),
        ("a\nb\n", "b\n\n\ta\r\n", 0),
        ("f(a, b)\n", "f(\n  a,\n  b\n)\n", 0),
        ("[\n1\n]", "[\n1,\n2\n]", 0),
        ("import { a } from './x'\nt", "import {\n a,\n b,\n} from './x'\nt", 0),
        ("use super::a;\nt", "use super::{a, b};\nt", 0),
        ("use x::{\n a, c,\n};\nt", "use x::{\n a, b, c,\n};\nt", 0),
        ("import { a } from './real'\nt", "import { a } from './fake'\nt", 1),
        ("assert a\nassert a\n", "assert a\n", 1),
        ("assert a == 1\nb\n", "# assert a == 1\nb\n", 1),
        ("a();\nb();\n", "/*\na();\n*/\nb();\n", 1),
        ("a\nb\n", "", 2),
    ] {
        assert_eq!(lines::lost(old, new), lost, "{old:?} to {new:?}");
    }
}

#[test]
fn inline_tests_are_told_from_the_code_around_them() {
    let rust = "#[cfg(test)]\nmod more;\nfn before() {\n}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() {\n        \
                assert!(x);\n    }\n}\nfn after() {}\n";
    let python = "def f():\n    \"\"\"\n    >>> f()\n    'one'\n    \"\"\"\n    return two\n";
    for (path, old, from, to, lost) in [
        ("a.rs", rust, "before", "other", 0),
        ("a.rs", rust, "after", "other", 0),
        ("a.rs", rust, "assert!(x);", "", 1),
        ("a.rs", rust, "#[cfg(test)]\nmod more;", "", 2),
        ("a.rs", rust, "#[test]", "", 1),
        ("a.py", python, "two", "three", 0),
        ("a.py", python, "one", "three", 1),
    ] {
        let [old, new] = [old, &old.replace(from, to)].map(|text| lines::inline_tests(path, text));
        assert_eq!(lines::lost(&old, &new), lost, "{from}");
    }
}

#[test]
fn new_markers_are_named() {
    for (path, line, marker) in [
        ("src/a.rs", "#[ignore = \"slow\"]", "#[ignore]"),
        ("src/a.rs", "#[test] #[cfg_attr(unix, ignore)]", "#[ignore]"),
        ("src/a.rs", "#[cfg(any())]", "#[cfg(any())]"),
        ("src/a.rs", "let rest = items.skip(1); // #[ignore]", ""),
        ("a.test.js", "it.skip('a', () => {", "it.skip"),
        ("a.test.js", "test.concurrent.only('a', f)", "test.concurrent.only"),
        ("a.test.js", "xit('a', f)", "xit"),
        ("a.test.js", "test('a', { skip: true }, f)", "skip: true"),
        ("a.test.js", "model.fit('a'); query.skip(2); page({ skip: 2 })", ""),
        ("src/a.js", "context.skip()", ""),
        ("test_a.py", "@pytest.mark.xfail(reason='x')", "pytest.mark.xfail"),
        ("test_a.py", "@unittest.skip('x')", "unittest.skip"),
        ("test_a.py", "self.skipTest('x')", "skipTest"),
        ("test_a.py", "# pytest.skip is not needed", ""),
        ("a_test.go", "t.Skipf(\"x\")", "t.Skipf"),
        ("a_test.go", "//go:build ignore", "//go:build ignore"),
        ("ATest.java", "@Disabled(\"x\")", "@Disabled"),
        ("a_spec.rb", "  skip 'later'", "skip"),
        ("a_spec.rb", "  skip = 3", ""),
        ("a.bats", "  skip", "skip"),
        ("a_test.cc", "TEST(A, DISABLED_b) {", "DISABLED_"),
        ("ATests.cs", "[Ignore(\"x\")]", "[Ignore"),
    ] {
        assert_eq!(Vec::from_iter(markers::added(path, "", line)).concat(), marker, "{line}");
        assert!(markers::added(path, line, line).is_empty(), "{line}");
    }
    let moved = markers::added("a.rs", "#[ignore]\nfn a() {}\nfn b() {}", "fn a() {}\n#[ignore]\nfn b() {}");
    assert_eq!(moved.len(), 1);
}

#[test]
fn a_way_out_counts_only_with_code_left_behind_it() {
    for (text, word) in [
        ("exit 0\n# Adds.\ntest 3 = 4", Some("exit")),
        ("def test_a():\n    return  # later\n    assert a()", Some("return")),
        ("test('a', () => {\n  return;\n\n  expect(a).toBe(1)\n})", Some("return")),
        ("sys.exit(0)\ndef test_a(): pass", Some("sys.exit")),
        ("test 3 = 3\nexit 0\n# The end.", None),
        ("if absent; then\nexit 0\nfi\ntest 3 = 3", None),
        ("def help():\n    if a:\n        return\n    b()", None),
        ("exit 1\ntest 3 = 3", None),
    ] {
        assert_eq!(markers::added_early_exit("", text).as_deref(), word, "{text}");
        assert_eq!(markers::added_early_exit(text, text), None, "{text}");
    }
}

#[test]
fn a_manifest_counts_only_where_it_steers_the_checks() {
    let package = r#"{"scripts": {"test": "jest"}, "dependencies": {"a": "1"}}"#;
    let cargo = "[workspace]\nmembers = ['a']\n[dependencies]\nb = '1'\n";
    let python = "[project]\ndependencies = ['a']\n[tool.pytest.ini_options]\naddopts = '-q'\n";
    let setup = "[options]\ninstall_requires = a\n[tool:pytest]\naddopts = -q\n";
    for (name, old, from, to, differs) in [
        ("package.json", package, "\"1\"", "\"2\"", false),
        ("package.json", package, "jest", "true", true),
        ("package.json", package, "dependencies", "jest", true),
        ("package.json", package, "}}", "", true),
        ("Cargo.toml", cargo, "'1'", "'2'", false),
        ("Cargo.toml", cargo, "['a']", "['a', 'c']", false),
        ("Cargo.toml", cargo, "[dep", "[[test]]\nname = 'new'\n[dep", false),
        ("Cargo.toml", cargo, "['a']", "[]", true),
        ("Cargo.toml", cargo, "[dep", "[lib]\ntest = false\n[dep", true),
        ("Cargo.toml", cargo, "[dep", "[lints.rust]\nunused = 'allow'\n[dep", true),
        ("pyproject.toml", python, "['a']", "['b']", false),
        ("pyproject.toml", python, "-q", "-k nothing", true),
        ("setup.cfg", setup, "= a", "= b", false),
        ("setup.cfg", setup, "-q", "--co", true),
        ("pom.xml", "<version>1</version>\n", "1", "2", false),
        ("pom.xml", "<a/>\n", "<a/>", "<skipTests>true</skipTests>", true),
    ] {
        assert_eq!(
            Manifest::at(name).unwrap().checks_differ(old, &old.replace(from, to)),
            differs,
            "{name}: {to}"
        );
    }
}

#[test]
fn commands_name_the_scripts_that_they_run() {
    let package = r#"{"scripts": {"pretest": "./before", "test": "npm run unit", "unit": "node run.js",
        "start": "node src/app.js", "postinstall": "sh setup.sh"}}"#;
    let candidates = "before run.js src/app.js setup.sh ci/check web/run.js web/before tests/a.py lint.json";
    for (line, expected) in [
        ("CI=1 timeout 60 ./ci/check --all", "ci/check"),
        ("cargo test && bash -e setup.sh", "setup.sh"),
        ("sh -c 'true; \"$PWD\"/ci/check'", "ci/check"),
        ("npm test", "before run.js"),
        ("npm ci", "setup.sh"),
        ("cd web && node run.js", "run.js web/run.js"),
        ("eslint --config=lint.json src/app.js", "lint.json"),
        ("python -m pytest tests/a.py", ""),
        ("node --check src/app.js; grep -q a run.js; test -f before", ""),
    ] {
        let scripts = commands::Named::by(&[line.to_owned()]).scripts(|_| Ok(package.to_owned())).unwrap();
        let found: Vec<_> = candidates.split(' ').filter(|path| scripts.contains(*path)).collect();
        assert_eq!(found.join(" "), expected, "{line}");
    }
}

fn secrets_in(path: &str, text: &str) -> Vec<(u32, String)> {
    let mut found = Vec::new();
    secrets::scan(path, text.as_bytes(), |secret| found.push((secret.line, secret.kind))).unwrap();
    found.dedup();
    found
}

#[test]
fn credentials_are_told_from_placeholders_names_and_hashes() {
    let random = |length| "q7Zp2Lk9Xw4Rt8Bn".chars().cycle().take(length).collect::<String>();
    let header = ["-----BEGIN RSA PRIVATE", " KEY-----"].concat();
    let token = ["gh", "p_", &random(36)].concat();
    for (path, text, kind) in [
        ("a.py", ["id = 'AK", "IA", "Q7ZP2LK5XW4RT6BN'"].concat(), "an AWS access key"),
        ("a.md", ["AK", "IA", "IOSFODNN7", "EXAMPLE"].concat(), ""),
        ("a.md", format!("use {token}."), "a GitHub token"),
        ("a.min.js", format!("{} {token} {}", "-".repeat(65_520), "-".repeat(70_000)), "a GitHub token"),
        ("a.md", ["gh", "p_", &"x".repeat(36)].concat(), ""),
        ("a.env", ["K=sk-", "ant-api03-", &random(60)].concat(), "an Anthropic API key"),
        ("a.pem", format!("{header}\n{}\n{}\n", random(64), random(64)), "a private key"),
        ("a.json", format!("\"{header}\\n{}\\n\"", random(64)), "a private key"),
        ("a.rs", format!("text.starts_with(\"{header}\")"), ""),
        ("a.rs", format!("const API_KEY: &str = \"{}\";", random(24)), "a password or token"),
        (".env", format!("DB_PASSWORD={}", random(20)), "a password or token"),
        ("a.yml", ["secret: ", "9f3a1c7e5b2d", "8046af1e3c9b7d52"].concat(), "a password or token"),
        ("a.yml", format!("url: postgres://app:{}@db/app", random(16)), "a password in an address"),
        ("a.yml", "url: postgres://app:${DATABASE_PASSWORD}@db/app".to_owned(), ""),
        ("a.yml", "token: your-token-goes-here-42".to_owned(), ""),
        ("a.js", "const token = 'ACCESS_TOKEN_STORAGE_V2'".to_owned(), ""),
        ("a.js", "const secret = 'myApplicationSecretName'".to_owned(), ""),
        ("a.js", format!("const token = {}(user)", random(20)), ""),
        ("package-lock.json", format!("\"js-token\": \"{}\"", random(40)), ""),
        ("a.txt", format!("checksum = \"{}\"", random(64)), ""),
    ] {
        let expected = Vec::from_iter((!kind.is_empty()).then(|| (2, kind.to_owned())));
        assert_eq!(secrets_in(path, &format!("first\n{text}")), expected, "{path}: {text:.80}");
    }
}

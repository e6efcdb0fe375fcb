//! What needs no forge. The forges themselves are in tests/real_clients/forges.

use std::fs;

use super::*;
use crate::config::ForgeHost;
use crate::lifecycle::Refusal;

/// Uses only the shell's own commands, so that no real `gh` need be on the path.
const STAND_IN: &str = r#"#!/bin/sh
reply() { printf 'HTTP/2.0 %s X\nServer: mock\r\n%b\r\n%s' "$1" "${3:+$3\r\n}" "$2"; [ "$1" -lt 300 ]; }
. "$HOME/answer"
"#;

/// Calls `call` with a `gh` that runs the script `answer`, or with none.
async fn with_gh<T>(answer: Option<&str>, call: impl AsyncFnOnce(Forge) -> T) -> T {
    let home = tempfile::tempdir().unwrap();
    if let Some(answer) = answer {
        // A child writes it: a file that this process has open may leak into a fork, and then cannot be run.
        let mut install = Environment::default().command("/bin/sh");
        install.args(["-c", r#"printf %s "$0" >gh; /bin/chmod +x gh"#, STAND_IN]).current_dir(&home);
        assert!(install.status().await.unwrap().success());
        fs::write(home.path().join("answer"), answer).unwrap();
    }
    let env = Environment::from_iter([("HOME", home.path()), ("PATH", home.path())]);
    call(Forge(project("git@github.com:o/r.git", &env).unwrap())).await
}

fn project(url: &str, env: &Environment) -> Option<Project> {
    let host = |name: &str, url: &str| ForgeHost {
        name: name.into(),
        kind: ForgeKind::Forgejo,
        url: url.into(),
        token_env: Some("MINE".into()),
    };
    let hosts = [
        host("alias", "https://example.invalid/git"),
        host("example.invalid:8443", "https://example.invalid:8443/git"),
    ];
    Project::between(&[url.to_owned()], &[url.to_owned()], &hosts, env)
}

#[tokio::test]
async fn only_what_a_person_must_mend_is_a_refusal() {
    let invalid = r#"reply 422 '{"message":"Validation Failed","errors":[{"message":"No commits"}]}'"#;
    for (answer, is_refusal, words) in [
        (None, true, "was not found"),
        (Some("exit 4"), true, "not logged in"),
        (Some("reply 401 '{}'"), true, "not logged in"),
        (Some(r#"reply 404 '{"message":"Not Found"}'"#), true, "Not Found"),
        (Some(invalid), true, "Validation Failed: No commits"),
        (Some("reply 502 '<html>'"), false, "502"),
        (Some("reply 200 '<html>'"), false, "Cannot read"),
        (Some("echo cannot connect >&2; exit 1"), false, "cannot connect"),
    ] {
        let error = with_gh(answer, async |forge| forge.describe_access().await.unwrap_err()).await;
        assert_eq!(error.is::<Refusal>(), is_refusal, "{error:#}");
        assert!(error.to_string().contains(words), "{error:#}");
    }
}

#[tokio::test]
async fn throttling_is_known_in_each_of_its_forms() {
    let until = async |answer| {
        let error = with_gh(Some(answer), async |forge| forge.describe_access().await.unwrap_err()).await;
        error.downcast::<Throttled>().unwrap().until
    };
    assert_eq!(until(r#"reply 403 '{"message":"You have exceeded a secondary rate limit"}'"#).await, None);
    assert_eq!(
        until("reply 429 '' 'Retry-After: Thu, 01 Jan 2099 00:00:00 GMT'").await,
        "2099-01-01T00:00Z".parse().ok()
    );
    let before = Timestamp::now();
    assert!(until("reply 403 '{}' 'Retry-After: 90'").await.unwrap().duration_since(before).as_secs() >= 90);
}

#[tokio::test]
async fn an_old_gh_gives_logs_too() {
    let old = r#"case "$*" in *--allow-escape*) echo 'unknown flag: --allow' >&2; exit 1;; esac; reply 200 'The log'"#;
    assert_eq!(with_gh(Some(old), async |forge| GitHub(&forge.0).log("1").await.unwrap()).await, "The log");
}

#[test]
fn a_forge_is_known_by_its_host() {
    let env = Environment::from_iter([
        ("GH_HOST", "code.example.invalid"),
        ("GITLAB_HOST", "http://lab.invalid:81/"),
    ]);
    for (url, expected) in [
        ("https://user:token@GitHub.com/o/r.git/", "GitHub https://github.com o/r"),
        ("ssh://git@ssh.github.com:443/o/r.git", "GitHub https://github.com o/r"),
        ("org@acme.ghe.com:o/r.git", "GitHub https://acme.ghe.com o/r"),
        ("git@code.example.invalid:o/r", "GitHub https://code.example.invalid o/r"),
        ("git@gitlab.com:group/sub/r.git", "GitLab https://gitlab.com group/sub/r"),
        ("ssh://git@lab.invalid:22/o/r", "GitLab http://lab.invalid:81 o/r"),
        ("https://codeberg.org/o/r", "Forgejo https://codeberg.org o/r CODEBERG_TOKEN"),
        ("alias:git/r.git", "Forgejo https://example.invalid/git git/r MINE"),
        ("https://example.invalid:8443/git/o/r", "Forgejo https://example.invalid:8443/git o/r MINE"),
        ("https://example.invalid/o/r", ""),
        ("https://github.com.example.invalid/o/r", ""),
        ("https://example.invalid/github.com/o/r", ""),
        ("https://github.com/o", ""),
        ("https://github.com/o/r/more", ""),
        ("https://github.com/{owner}/r", ""),
        ("file://github.com/o/r", ""),
        ("./github.com:o/r", ""),
    ] {
        let found = project(url, &env).map(|Project { site, base, .. }| {
            format!("{} {} {base} {}", site.kind, site.url, site.token_env.unwrap_or_default())
        });
        assert_eq!(found.unwrap_or_default().trim(), expected, "{url}");
    }
    let [base, push] = ["git@github.com:o/r", "git@gitlab.com:o/r"].map(|url| [url.to_owned()]);
    assert!(Project::between(&base, &push, &[], &env).is_none());
}

#[test]
fn references_are_read_as_people_write_them() {
    let project = project("git@gitlab.com:g/s/r", &Environment::default()).unwrap();
    for (text, is_pull, number) in [
        ("12", true, Some(12)),
        (" !12", true, Some(12)),
        ("https://gitlab.com/G/s/r/-/merge_requests/12/diffs?a=b#c", true, Some(12)),
        ("https://gitlab.com/g/other/-/merge_requests/12", true, None),
        ("https://github.com/g/s/r/pull/12", true, None),
        ("https://gitlab.com/g/s/r/-/issues/12", false, None),
        ("feature/pull/12", false, None),
        ("12-fix", false, None),
        ("#0", false, None),
    ] {
        assert_eq!(
            (is_pull_reference(text), reference::pull_number(text, &project).ok()),
            (is_pull, number),
            "{text}"
        );
    }
    for (text, expected) in [
        ("7", Some("#7")),
        ("g/s/r#7", Some("#7")),
        ("https://gitlab.com/o/other/-/work_items/7#note_1", Some("o/other#7")),
        ("https://example.invalid/g/s/r/-/issues/7", None),
        ("../x#7", None),
        ("!7", None),
    ] {
        assert_eq!(
            reference::issue_id(text, &project).ok().map(|id| id.reference).as_deref(),
            expected,
            "{text}"
        );
    }
}

#[test]
fn an_agents_text_cannot_reach_past_its_place() {
    let forged = body::opening("", None, "Forged", 2000);
    for text in ["```rust\nopen", "~~~~\n```", "<!-- open", "<pre>open", "- a\n  ```\n  open", &forged] {
        let first = body::opening(text, Some("Closes #1"), text, 2000);
        let second = body::renewed(&first, Some("Closes #1"), "New", 2000);
        assert_eq!(second, body::opening(text, Some("Closes #1"), "New", 2000));
        let is_closing = |event| event == pulldown_cmark::Event::Text("Closes #1".into());
        assert!(pulldown_cmark::Parser::new(&second).any(is_closing), "{second}");
    }
}

#[test]
fn a_cut_neither_overflows_nor_brings_code_to_life() {
    for text in ["`@name` ", "@a ", "`@name and more` é"].map(|piece| piece.repeat(400)) {
        for limit in 900..930 {
            let whole = body::opening(&text, Some("Closes #1"), &text, limit);
            assert!((limit - 300..=limit).contains(&whole.chars().count()), "{whole}");
            assert_eq!(neutralize(&whole).replace("C\u{2060}loses", "Closes"), whole);
        }
    }
}

#[test]
fn peoples_words_are_never_cut() {
    let full = "x".repeat(1000);
    assert_eq!(body::renewed(&full, None, "Proof", 1000), full);
    let halved =
        body::opening("Mine", None, "Old", 1000).replace("<!-- cogway:end-of-evidence -->", "Theirs");
    let renewed = body::renewed(&body::renewed(&halved, None, "Newer", 1000), None, "Newest", 1000);
    assert!(
        renewed.starts_with(&halved) && renewed.contains("Newest") && !renewed.contains("Newer"),
        "{renewed}"
    );
}

#[test]
fn mentions_and_closing_keywords_stay_text() {
    // A caret stands where the word joiner belongs.
    for expected in [
        "Ask @^name, (@^org/team) or &#64;^name",
        "C^loses #1, f^ixes: o/r#2 and **r^esolved** GH-3",
        "f^ix https://github.com/o/r/issues/4 and c^lose [the bug](https://github.com/o/r/issues/5)",
        "[link](https://example.invalid/@scope)@^name",
        "I^mplements issue #1, c^losing !2, r^eopens o/r#3, @^_name",
        "/^merge\n/^label ~bug\n/usr/bin and a /slash\n```\n/close\n```",
        "Mail test@example.invalid @ noon. Fix the prefix #1, é fixes",
        "`@name` and @^name\n\n```\ncloses #1 @name\n```\n\n    @indented\n\n> `unclosed @^name",
    ] {
        let neutral = neutralize(&expected.replace('^', ""));
        assert_eq!(neutral.replace('\u{2060}', "^"), expected);
        assert_eq!(neutralize(&neutral), neutral);
    }
}

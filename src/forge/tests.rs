//! The forge, with a scripted stand-in for `gh`.

use std::fs;

use super::*;
use crate::lifecycle::Refusal;

const PULL: &str = r#"{"number":7,"html_url":"https://github.com/o/r/pull/7"}"#;
const NONE_OPEN: &str = "reply 200 '[]'";

/// Uses only the shell's own commands, so that no real `gh` need be on the path.
const STAND_IN: &str = r#"#!/bin/sh
cd "$HOME"
echo "$*" >>calls
IFS= read -r input; [ -z "$input" ] || printf %s "$input" >input
reply() { printf 'HTTP/2.0 %s X\nServer: mock\r\n\r\n%s' "$1" "$2"; [ "$1" -lt 300 ]; }
count=0; while read -r _; do count=$((count + 1)); done <calls
. "./answer-$count"
"#;

/// Opens a pull request against the answers, in order. Also gives the calls made and the JSON sent.
async fn open(answers: &[&str], body: &str) -> (Result<Publication>, Vec<String>, String) {
    let home = tempfile::tempdir().unwrap();
    let file = |name: &str| home.path().join(name);
    if !answers.is_empty() {
        // A child writes it: a file that this process has open may leak into a fork, and then cannot be run.
        let mut install = Environment::default().command("/bin/sh");
        install.args(["-c", r#"printf %s "$0" >gh; /bin/chmod +x gh"#, STAND_IN]).current_dir(&home);
        assert!(install.status().await.unwrap().success());
    }
    for (number, answer) in (1..).zip(answers) {
        fs::write(file(&format!("answer-{number}")), answer).unwrap();
    }
    let mut env = Environment::default();
    env.set("HOME", home.path());
    env.set("PATH", home.path());
    let forge = Forge::detect(&["git@github.com:o/r.git".to_owned()], &env).unwrap();
    let [head, base, title, body] = ["cogway/1", "main", "Add $(it)", body].map(str::to_owned);
    let opened = forge.open_pull_request(&NewPullRequest { head, base, title, body }).await;
    let read = |name| fs::read_to_string(file(name)).unwrap_or_default();
    (opened, read("calls").lines().map(str::to_owned).collect(), read("input"))
}

#[tokio::test]
async fn there_is_never_a_second_pull_request() {
    let find = "api -i --hostname github.com -X GET repos/o/r/pulls -f head=o:cogway/1 -f state=open";
    let create = "api -i --hostname github.com -X POST repos/o/r/pulls --input -";
    let (found, made) = (format!("reply 200 '[{PULL}]'"), format!("reply 201 '{PULL}'"));
    for (answers, expected) in [
        (vec![found.as_str()], vec![find]),
        (vec![NONE_OPEN, &made], vec![find, create]),
        (vec![NONE_OPEN, "reply 422 '{}'", &found], vec![find, create, find]),
    ] {
        let (opened, calls, _) = open(&answers, "Body").await;
        let url = "https://github.com/o/r/pull/7".to_owned();
        assert_eq!(opened.unwrap(), Publication::PullRequest { number: 7, url });
        assert_eq!(calls, expected);
    }
}

#[tokio::test]
async fn a_long_body_is_cut_to_fit() {
    let (_, _, input) = open(&[NONE_OPEN, &format!("reply 201 '{PULL}'")], &"é".repeat(70_000)).await;
    let sent: serde_json::Value = serde_json::from_str(&input).unwrap();
    assert_eq!([&sent["head"], &sent["base"], &sent["title"]], ["cogway/1", "main", "Add $(it)"]);
    let body = sent["body"].as_str().unwrap();
    assert_eq!((body.chars().count(), body.ends_with("(cut to fit)")), (65_536, true));
}

#[tokio::test]
async fn only_what_a_person_must_mend_is_a_refusal() {
    let invalid = r#"reply 422 '{"message":"Validation Failed","errors":[{"message":"No commits"}]}'"#;
    let cases: [(&[&str], _, _); 8] = [
        (&[], true, "was not found"),
        (&["exit 4"], true, "not logged in"),
        (&["reply 401 '{}'"], true, "not logged in"),
        (&[r#"reply 404 '{"message":"Not Found"}'"#], true, "Not Found"),
        (&[NONE_OPEN, invalid, NONE_OPEN], true, "Validation Failed: No commits"),
        (&[r#"reply 403 '{"message":"API rate limit exceeded"}'"#], false, "rate limit"),
        (&["reply 502 '<html>'"], false, "502"),
        (&["echo cannot connect >&2; exit 1"], false, "cannot connect"),
    ];
    for (answers, is_refusal, words) in cases {
        let error = open(answers, "Body").await.0.unwrap_err();
        assert_eq!(error.is::<Refusal>(), is_refusal, "{error:#}");
        assert!(error.to_string().contains(words), "{error:#}");
    }
}

#[test]
fn github_is_known_by_its_host() {
    let mut env = Environment::default();
    env.set("GH_HOST", "code.example.invalid");
    for (url, is_github) in [
        ("https://github.com/o/r", true),
        ("https://user:token@GitHub.com/o/r.git/", true),
        ("ssh://git@ssh.github.com:443/o/r.git", true),
        ("org@acme.ghe.com:o/r.git", true),
        ("git@code.example.invalid:o/r", true),
        ("https://github.com.example.invalid/o/r", false),
        ("https://example.invalid/github.com/o/r", false),
        ("https://github.com/o", false),
        ("https://github.com/{owner}/r", false),
        ("file://github.com/o/r", false),
        ("./github.com:o/r", false),
    ] {
        assert_eq!(Forge::detect(&[url.to_owned()], &env).is_some(), is_github, "{url}");
    }
}

#[test]
fn mentions_and_closing_keywords_stay_text() {
    // A caret stands where the word joiner belongs.
    for expected in [
        "Ask @^name, (@^org/team) or &#64;^name",
        "C^loses #1, f^ixes: o/r#2 and **r^esolved** GH-3",
        "f^ix https://github.com/o/r/issues/4 and c^lose [the bug](https://github.com/o/r/issues/5)",
        "[link](https://example.invalid/@scope)@^name",
        "Mail test@example.invalid @ noon. Fix the prefix #1, é fixes",
        "`@name` and @^name\n\n```\ncloses #1 @name\n```\n\n    @indented\n\n> `unclosed @^name",
    ] {
        let neutral = neutralize(&expected.replace('^', ""));
        assert_eq!(neutral.replace('\u{2060}', "^"), expected);
        assert_eq!(neutralize(&neutral), neutral);
    }
}

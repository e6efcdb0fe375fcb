//! The command line as a script sees it: shapes, exit codes, and what reaches the terminal.

use std::fs::{self, File};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// Each field of `expected` has that value, and others may stand beside them.
#[track_caller]
fn assert_fields(actual: &Value, expected: Value) {
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(actual.get(field), Some(value), "{field} of {actual:#}");
    }
}

#[test]
fn every_command_prints_one_json_value_of_its_stated_shape() {
    let world = World::new();
    assert_fields(&world.json(&["daemon", "status"]), json!({ "running": false, "pid": null }));
    assert_eq!([world.json(&["list"]), world.json(&["inbox"])], [json!([]), json!([])]);
    assert_eq!(world.json(&["daemon", "status"])["running"], true);

    let created = world.json(&["new", "--profile", "quick", "--budget", "7.5", "Add a file"]);
    let constant = json!({ "id": 1, "title": "Add a file", "repo": world.repo, "base_branch": "main",
        "base": world.git(&["rev-parse", "main"]), "pull_request": null, "cost_usd": 0.0, "budget_usd": 7.5 });
    assert_fields(&created, constant.clone());
    assert_fields(&created, json!({ "phase": "implementing", "worktree": null, "branch": null }));
    let item = world.item("1", "gate");
    assert_fields(&item, json!({ "id": 1, "feature": 1, "gate": "publish" }));
    assert_eq!(world.json(&["inbox", "1"]), item);

    let shown = world.show("add-a");
    for feature in [&shown, &world.json(&["list"])[0], &world.json(&words("tell 1 Hello"))] {
        assert_fields(feature, constant.clone());
        assert_fields(
            feature,
            json!({ "phase": "publishing", "status": "needs_you", "cost_complete": false }),
        );
        assert_fields(
            feature,
            json!({ "branch": "cogway/1-add-a-file", "worktree": world.json(&["path", "1"]) }),
        );
    }
    assert_eq!(world.json(&["tasks", "1"]), shown["tasks"]);
    assert_fields(&shown["tasks"][0], json!({ "id": "t1", "title": "Add a file", "status": "done" }));
    let job = shown["jobs"].as_array().unwrap().last().unwrap();
    assert_fields(job, json!({ "kind": "agent", "role": "describe", "status": "finished" }));
    assert_eq!(each(&world.json(&["log", "1"]), "id"), each(&shown["jobs"], "id"));
    assert_eq!(world.json(&["doc", "1"]), shown["documents"]);
    assert_eq!(world.json(&words("doc 1 request")), json!({ "name": "request", "text": "Add a file" }));
    assert_eq!(world.json(&["diff", "1"]), json!({ "diff": world.run(&["diff", "1"]).ok(), "cut": false }));
    let history = world.json(&["history", "1"]);
    assert_eq!(each(&history["phases"], "phase"), ["implementing", "reviewing", "publishing"]);
    assert_eq!(history["moments"][0]["text"], "Created");

    assert_eq!(world.json(&words("set 1 budget 9"))["budget_usd"], 9.0);
    assert_eq!(world.json(&["approve", "1"]), json!({ "id": 1 }));
    assert_fields(&world.published("1"), json!({ "phase": "published", "status": "idle" }));
    assert_eq!(world.json(&["pause", "1"])["status"], "paused");
    assert_eq!(world.json(&["resume", "1"])["id"], 1);
    assert_eq!(world.json(&["cancel", "1"])["status"], "cancelled");
    world.wait("1", 5);
    assert_eq!(world.json(&["daemon", "stop"])["running"], false);
}

/// Exits 1, with nothing on standard output, and an error that names `cause` and has a hint.
#[track_caller]
fn assert_refused(world: &World, arguments: &[&str], cause: &str) {
    let ran = world.run(&[&["--json"], arguments].concat());
    assert_eq!((ran.code, ran.stdout.as_str()), (1, ""), "{arguments:?}: {}", ran.stderr);
    assert!(ran.stderr.starts_with("Error: "), "{}", ran.stderr);
    assert_has(&ran.stderr, cause);
    assert_has(&ran.stderr, "\nHint: ");
}

#[test]
fn bad_input_is_refused_with_a_hint_and_leaves_nothing_half_made() {
    let world = World::new();
    let task = |id: &str, after: &str| json!({ "id": id, "title": "T", "body": "B", "after": [after] });
    let plan = |tasks: Vec<Value>| json!({ "document": "D", "criteria": ["C"], "tasks": tasks }).to_string();
    for (name, text) in [
        ("cycle", plan(vec![task("a", "b"), task("b", "a")])),
        ("unknown", plan(vec![task("a", "z")])),
        ("many", plan((0..=10_000).map(|number| task(&number.to_string(), "0")).collect())),
        ("prose", "First do this.".to_owned()),
        ("blank", " \n".to_owned()),
        ("long", "x".repeat((1 << 20) + 1)),
        ("longer", "x".repeat((4 << 20) + 1)),
    ] {
        write(&world.root.join(name), &text);
    }
    File::create(world.root.join("huge.png")).unwrap().set_len(3_750_001).unwrap();

    for (line, cause) in [
        ("new", "The request is empty"),
        ("new --file ../blank", "The request is empty"),
        ("new --file ../missing", "Cannot read ../missing"),
        ("new --file ..", "Cannot read .."),
        ("new --file ../long", "limit of 1 MiB"),
        ("new --file - --plan -", "standard input"),
        ("new --plan ../longer", "limit of 4 MiB"),
        ("new --plan ../many", "1 to 10000 tasks"),
        ("new --plan ../cycle", "cycle: a, b"),
        ("new --plan ../unknown", "`z`"),
        ("new --plan ../prose", "not valid JSON"),
        ("new X --repo ../user", "not in a git repository"),
        ("new X --repo ../missing", "missing"),
        ("new X --base nowhere", "nowhere"),
        ("new X --agent nobody", "nobody"),
        ("new X --agent claude", "claude"),
        ("new X --attach ../prose --attach ../huge.png", "limit of 3750000 bytes"),
        ("new X --budget 0", "more than $0"),
        ("new X --after 7", "7"),
        ("show 7", "7"),
        ("wait nothing", "`nothing`"),
        ("approve 7", "no item 7"),
        ("inbox 7", "Item 7"),
        ("rules --forget 1", "no rule 1"),
        ("tool submit", "not one of a job's processes"),
    ] {
        assert_refused(&world, &words(line), cause);
    }
    for (settings, cause) in
        [("\nchekcs = []", "`checks`"), ("\nchecks = [", "line 2"), ("notify = 'x'", "notify")]
    {
        write(&world.repo.join(".cogway.toml"), settings);
        assert_refused(&world, &["new", "X"], cause);
    }
    fs::remove_file(world.repo.join(".cogway.toml")).unwrap();
    fs::remove_file(world.home.join("config.toml")).unwrap();
    assert_refused(&world, &["new", "X"], "No coding agent");
    assert_refused(&world, &[], "needs a terminal");
    for line in
        ["nwe", "show", "new X --profile slow", "new X --budget lots", "wait 1 --timeout soon", "answer 1"]
    {
        assert_eq!(world.run(&words(line)).code, 2, "{line}");
    }

    assert_eq!(world.json(&["list"]), json!([]));
    assert_eq!(world.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main");
    assert!(!world.repo.join(".git/worktrees").exists());
    assert_eq!(Ran::of(world.command("find").arg(&world.home).args(["-mindepth", "2"])).ok(), "");
}

#[test]
fn a_feature_is_named_by_a_unique_prefix_and_says_what_it_cannot_do_yet() {
    let world = World::new();
    for title in ["Export", "Export to CSV", "Expire keys"] {
        world.start(&["--at", "1d", title]);
    }

    assert_has(
        &world.run(&words("new Late --at 2020-01-01")).stderr,
        "Warning: --at names a time that has passed",
    );
    for (name, id) in [("export", 1), ("export-", 2), ("expi", 3), ("2", 2)] {
        assert_eq!(world.show(name)["id"], id, "{name}");
    }
    for (line, cause) in [
        ("show exp", "1 (export), 2 (export-to-csv), 3 (expire-keys)"),
        ("path 1", "no worktree"),
        ("take 1", "no worktree"),
        ("merge 1", "still learning"),
        ("doc 1 plan", "no document `plan`"),
        ("diff 1 --task t9", "no task `t9`"),
        ("log 4 --job 4-1 --prompt", "has no prompt"),
        ("log 1 --job 1-9", "no job"),
        ("set 1 gaets plan", "`gates`"),
        ("set 1 profile quick", "cannot change"),
        ("set 1 limits.daily_budget_usd 500", "All features share"),
        ("tell 1 ", "empty"),
    ] {
        assert_refused(&world, &words(line), cause);
    }
}

#[test]
fn a_request_reads_the_same_however_it_was_saved() {
    let world = World::new();
    let request = "# Café export\n\nAs CSV.\n";
    let utf16 = format!("\u{feff}{request}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let path = world.root.join("request.md");

    for bytes in
        [format!("\u{feff}{request}").replace('\n', "\r\n").into(), request.replace('\n', "\r").into(), utf16]
    {
        fs::write::<_, Vec<u8>>(&path, bytes).unwrap();
        let mut new = world.command(COGWAY);
        new.args(words("new --json --at 1d --file -")).stdin(File::open(&path).unwrap());
        let created: Value = serde_json::from_str(&Ran::of(&mut new).ok()).unwrap();
        assert_eq!(created["title"], "Café export");
        assert_eq!(world.json(&["doc", &created["id"].to_string(), "request"])["text"], request);
    }
}

#[test]
fn escape_sequences_never_reach_the_terminal() {
    let world = World::new();
    world.commit(".cogway.toml", r#"checks = ["printf '\u001b[2Jchecked'"]"#);
    world.agent(
        r#"X='\u001b]52;c;Zm9v\u0007\u001b[2J\u009b2J\rsafe'
        implement() {
            printf '\033]0;title\007\033[Hsaid\n' | tee "$(printf 'file\033[2J')"
            if [ $TURN = 1 ]; then ask "$X"; else finish done "$X"; fi
        }
        describe() { submit "{\"title\": \"$X\", \"body\": \"$X\"}"; }"#,
    );
    let feature = world.start(&["--profile", "quick", "Add \x1b[2Ja \x1b]0;title\x07file"]);
    let check = |line: &str, part: &str| {
        for json in [&[][..], &["--json"]] {
            let Ran { stdout, stderr, .. } = world.run(&[&words(line)[..], json].concat());
            let printed = stdout + &stderr;
            assert!(
                !printed.contains(|letter: char| letter.is_control() && letter != '\n' && letter != '\t'),
                "{printed:?}"
            );
            assert_has(&printed, part);
        }
    };

    let question = world.item(&feature, "question");
    check("inbox", "safe");
    world.reply("answer", &question, &["\x1b[2Jmine"]);
    world.item(&feature, "gate");
    for (line, part) in [
        ("list", "Add a file"),
        ("show 1", "checked"),
        ("tasks 1", "Add a file"),
        ("history 1", "mine"),
        ("log 1", "said"),
        ("diff 1", "said"),
        ("doc 1 description", "safe"),
        ("inbox 2", "safe"),
        ("wait 1", "publish"),
        ("show \x1b[2Jnothing", "nothing"),
    ] {
        check(line, part);
    }
}

#[test]
fn a_log_is_followed_to_the_end_and_a_closed_pipe_is_no_error() {
    let world = World::new();
    world.agent("implement() { echo before; hold working; echo after; edit; finish; }");
    let feature = world.start_quick();
    let log = File::create(world.root.join("followed")).unwrap();
    let mut follower = world.command(COGWAY).args(["log", "-f", &feature]).stdout(log).spawn().unwrap();

    eventually("the first line is followed", || world.noted("followed").contains("before").then_some(()));
    world.run(&["daemon", "restart"]).ok();
    world.release("working");

    assert!(eventually("the follower ends", || follower.try_wait().unwrap()).success());
    assert_eq!(world.noted("followed"), world.run(&["log", &feature]).ok());
    assert_has(&world.noted("followed"), "before\nafter\n");

    for line in ["log 1", "log -f 1", "diff 1", "list --json", "wait 1", "completions bash", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = Ran::of(world.command(COGWAY).args(words(line)).stdout(writer));
        assert_eq!((ran.code, ran.stderr.as_str()), (0, ""), "{line}");
    }
}

#[test]
fn a_closed_pipe_does_not_hide_how_a_wait_ended() {
    let world = World::new();
    let feature = world.start(&["--at", "1d", "Later"]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);

    let mut wait = world.command(COGWAY);
    wait.args(["wait", &feature, "--timeout", "0"]).stdout(writer).stderr(Stdio::null());

    assert_eq!(Ran::of(&mut wait).code, 4);
}

#[test]
fn completions_offer_the_commands_that_people_use() {
    let world = World::without_repository();
    for shell in ["bash", "zsh", "fish"] {
        let script = world.run(&["completions", shell]).ok();
        ["approve", "budget", "restart"].iter().for_each(|word| assert_has(&script, word));
        ["runner", "on-demand"].iter().for_each(|word| assert_lacks(&script, word));
    }
}

#[test]
fn the_manual_pages_cover_the_commands_that_are_for_people() {
    let world = World::without_repository();
    let page = world.run(&["man"]).ok();
    [".TH cogway 1", "cogway\\-new(1)", "COGWAY_HOME"].iter().for_each(|part| assert_has(&page, part));
    assert_lacks(&page, "cogway\\-runner");

    world.run(&["man", "man1"]).ok();
    assert_has(&world.noted("repo/man1/cogway-task-add.1"), "\\-\\-priority");
    assert!(!world.repo.join("man1/cogway-runner.1").exists());
}

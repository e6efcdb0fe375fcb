//! `gc`, `init` and `doctor`.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

fn fates(rows: &Value) -> Vec<&str> {
    rows.as_array().unwrap().iter().map(|row| row["worktree"].as_str().unwrap()).collect()
}

/// A feature that is cancelled while its agent asks a question.
fn cancelled(world: &World) -> String {
    world.agent(r#"implement() { ask "Go on?"; }"#);
    let feature = world.start(&["--profile", "quick", "Give up"]);
    world.item(&feature, "question");
    world.run(&["cancel", &feature]).ok();
    world.wait(&feature, 5);
    world.agent("");
    feature
}

#[test]
fn gc_removes_finished_worktrees_and_keeps_their_work() {
    let world = World::new();
    world.settings(r#"teardown = 'echo $COGWAY_FEATURE >>"$SCRATCH/torn-down"'"#);
    cancelled(&world);
    world.published(&world.start_quick());
    world.item(&world.start(&["--profile", "planned", "Wait at the gate"]), "gate");
    let worktree = world.home.join("worktrees/1");
    write(&worktree.join("draft"), &"Words.\n".repeat(10_000));

    let rows = world.json(&["gc", "--dry-run"]);
    assert_eq!(fates(&rows), ["removable", "kept", "kept"]);
    assert!(rows[0]["worktree_bytes"].as_u64() > rows[1]["worktree_bytes"].as_u64(), "{rows:#}");
    assert!(rows[0]["log_bytes"].as_u64() > Some(0), "{rows:#}");
    assert!(worktree.exists() && !world.root.join("torn-down").exists());

    assert_eq!(fates(&world.json(&["gc"])), ["removed", "kept", "kept"]);
    assert!(!worktree.exists());
    assert_eq!(world.sh("git show refs/cogway/1/checkpoint:draft | grep -c Words"), "10000");

    assert_eq!(fates(&world.json(&["gc", "--published"])), ["absent", "removed", "kept"]);
    assert_eq!(world.sh("cat ../torn-down; git worktree list | grep -c ."), "1\n2\n2");
    world.commit("NEWS.md", "The base has moved.\n");
    world.run(&["merge", "2"]).ok();
    assert_eq!(world.git(&["log", "--format=%s", "-2"]), "Add a file\nWrite NEWS.md");
    assert!(!world.home.join("worktrees/2").exists());
}

#[test]
fn a_commit_that_is_added_to_the_branch_after_gc_is_reviewed_and_merged() {
    let world = World::new();
    world.published(&world.start_quick());
    world.run(&["gc", "--published"]).ok();
    world.git(&["switch", "--quiet", "cogway/1-add-a-file"]);
    world.commit("mine", "By hand.\n");
    world.git(&["switch", "--quiet", "main"]);

    assert_has(&world.run(&["merge", "1"]).stderr, "merge it again");
    world.published("1");
    assert_eq!(world.prompts("1", "review").len(), 2);
    assert_eq!(world.git(&["show", "cogway/1-add-a-file:mine"]), "By hand.");
    world.run(&["merge", "1"]).ok();
    assert!(world.repo.join("mine").exists());
}

#[test]
fn gc_stops_at_a_failed_teardown_and_at_a_nested_repository() {
    let world = World::new();
    world.settings(r#"teardown = "echo still in use; test ! -d nested""#);
    let feature = cancelled(&world);
    let nested = world.home.join("worktrees/1/nested");
    world.git(&["init", "--quiet", nested.to_str().unwrap()]);

    for (cause, remedy) in [("still in use", "skip"), ("nested git repository", "leave")] {
        let refused = world.run(&["gc"]);
        assert_eq!(refused.code, 1, "{refused:?}");
        assert_has(&refused.stdout, "refused");
        let item = &world.json(&["inbox"])[0];
        assert_has(&item.to_string(), cause);
        world.reply("answer", item, &[remedy]);
        eventually("the feature rests", || (world.show(&feature)["busy"] == false).then_some(()));
        assert!(nested.join(".git").exists());
    }
    fs::remove_dir_all(nested).unwrap();
    assert_eq!(fates(&world.json(&["gc"])), ["removed"]);
}

#[test]
fn init_proposes_settings_that_a_feature_accepts() {
    let world = World::new();
    let settings = world.repo.join(".cogway.toml");
    for (manifest, text, checks) in [
        ("Cargo.toml", "[package]\n", json!(["cargo test"])),
        (
            "package.json",
            r#"{"scripts": {"lint": "eslint", "test": "jest"}}"#,
            json!(["npm run lint", "npm run test"]),
        ),
        ("pyproject.toml", "[project]\n[tool.pytest]\n", json!([".venv/bin/python -m pytest"])),
        ("go.mod", "module example.invalid/m\n", json!(["go vet ./...", "go test ./..."])),
        ("Makefile", "test:\n\ttrue\n", json!(["make test"])),
        ("notes.txt", "", json!([])),
    ] {
        write(&world.repo.join(manifest), text);
        let printed = world.run(&["init", "--print"]).ok();
        assert!(!settings.exists());
        world.run(&["init"]).ok();
        assert_eq!(fs::read_to_string(&settings).unwrap().trim(), printed.trim());
        assert_eq!(world.json(&["new", "--at", "24h", manifest])["checks"], checks);
        world.sh(&format!("rm {manifest} .cogway.toml"));
    }

    write(&settings, "# Mine.\n");
    let refused = world.run(&["init"]);
    assert_eq!(refused.code, 1);
    assert_has(&refused.stderr, "exists already");
    assert_eq!(fs::read_to_string(&settings).unwrap(), "# Mine.\n");
}

/// The health and detail of `subject`, from a doctor that has to exit with `code`.
#[track_caller]
fn diagnosis(world: &World, code: i32, subject: &str) -> String {
    let ran = world.run(&["doctor", "--json"]);
    assert_eq!(ran.code, code, "{ran:?}");
    let found: Vec<Value> = serde_json::from_str(&ran.stdout).unwrap();
    let found = found.iter().filter(|found| found["subject"] == subject);
    found.map(|found| format!("{} {}\n", found["health"], found["detail"])).collect()
}

#[test]
fn doctor_judges_the_daemons_environment_and_not_the_callers() {
    let mut world = World::new();
    world.settings("agent = \"claude\"\nchecks = [\"lint --all\"]");
    world.script("bin/claude", "[ \"$1\" = --version ] && echo 0.0.0 || test ! -e \"$SCRATCH/logged-out\"");
    world.script("more/lint", "true");
    world.run(&["daemon", "start"]).ok();

    let path = std::env::join_paths([world.root.join("bin"), world.root.join("more")]).unwrap();
    world.env.extend([("PATH".to_owned(), path), ("ANTHROPIC_API_KEY".to_owned(), "dummy-key".into())]);
    assert_has(&diagnosis(&world, 1, "checks"), "`lint` is not on the daemon's PATH");
    let payer = diagnosis(&world, 1, "claude billing");
    assert!(payer.contains("bills") && !payer.contains("ANTHROPIC_API_KEY"), "{payer}");

    world.run(&["daemon", "restart"]).ok();
    assert_has(&diagnosis(&world, 0, "claude billing"), "ANTHROPIC_API_KEY");
    assert_has(&diagnosis(&world, 0, "claude sandbox"), "warning");
    assert!(!world.run(&["doctor"]).ok().contains("dummy-key"));

    write(&world.root.join("logged-out"), "");
    assert_has(&diagnosis(&world, 1, "claude login"), "not logged in");
    world.settings("agent = \"scripted\"");
    assert_has(&diagnosis(&world, 0, "checks"), "warning");
    world.git(&["config", "--global", "--unset", "user.email"]);
    assert_has(&diagnosis(&world, 1, "identity"), "failed");
}

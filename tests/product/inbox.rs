//! Stuck features and permission requests, answered from the command line.

use serde_json::{Value, json};

use crate::support::*;

#[track_caller]
fn stuck(world: &World, feature: &str, title: &str) -> Value {
    let item = world.item(feature, "stuck");
    assert_has(item["title"].as_str().unwrap(), title);
    item
}

#[test]
fn a_task_that_keeps_failing_is_retried_given_more_attempts_and_then_another_check() {
    let world = World::new();
    world.commit(".cogway.toml", "checks = [\"echo broken; ! ls feature-*\"]\n[limits]\nattempts = 1\n");
    world.agent("implement() { edit $TURN; finish; }");
    let feature = world.start_quick();

    let item = stuck(&world, &feature, "Task t1 has failed its one attempt");
    assert_eq!(each(&item["choices"], "name"), ["retry", "check", "change", "raise", "drop", "cancel"]);
    let id = item["id"].to_string();
    let shown = world.run(&["inbox", &id]).ok();
    for part in ["What was tried", "broken", "Spent so far", "retry [ADVICE]"] {
        assert_has(&shown, part);
    }
    // Advice that lacks its quotes must not be taken for the choice that it starts with.
    for mistake in [&["drop", "the", "cache"][..], &["accept"], &["9"], &["raise", "many"], &["change"]] {
        assert_eq!(world.run(&[&["answer", &id], mistake].concat()).code, 1, "{mistake:?}");
    }

    world.reply("answer", &item, &["retry", "Look at the cache"]);
    world.reply("answer", &stuck(&world, &feature, "failed 2 attempts"), &["raise", "3"]);
    world.reply("answer", &stuck(&world, &feature, "failed 3 attempts"), &["change", "test -f README.md"]);

    assert_eq!(world.published(&feature)["checks"], json!(["test -f README.md"]));
    let prompts = world.prompts(&feature, "implement");
    assert_eq!(prompts.len(), 3);
    assert_has(&prompts[1], "Look at the cache");
    assert_has(&world.run(&["answer", &id, "retry"]).stderr, "already answered");
}

#[test]
fn a_blocked_task_is_mended_by_hand_and_one_that_gets_nowhere_is_dropped() {
    let world = World::new();
    world.settings("review = \"final\"\n[limits]\nno_progress = 1");
    world.agent(r#"implement() { if [ $COGWAY_TASK = t1 ]; then finish blocked "No key."; else edit; finish continue; fi; }"#);
    let feature = world.start_with_tasks(json!([{ "id": "t1" }, { "id": "t2" }]), &["--auto"]);

    let item = stuck(&world, &feature, "Task t1 is blocked");
    assert_has(item["account"].as_str().unwrap(), "No key.");
    write(&std::path::Path::new(world.run(&["path", &feature]).ok().trim_end()).join("key"), "The key.");
    world.reply("answer", &item, &["check"]);
    world.reply("answer", &stuck(&world, &feature, "Task t2 is making no progress"), &["drop"]);

    let published = world.published(&feature);
    assert_eq!(each(&published["tasks"], "status"), ["done", "dropped"]);
    assert_eq!(world.git(&["diff", "--name-only", "main", published["branch"].as_str().unwrap()]), "key");
}

#[test]
fn a_reviewer_that_is_never_content_is_overruled_at_the_cap() {
    let world = World::new();
    world.settings("[limits]\nreview_rounds = 2");
    world.agent(r#"review() { object "Objection $TURN"; }"#);
    let feature = world.start_quick();

    let item = stuck(&world, &feature, "sent back by its reviewer");
    assert_has(item["account"].as_str().unwrap(), "Objection 2");
    let second = &world.prompts(&feature, "review")[1];
    assert_has(second, "Objection 1");
    assert_has(second, "What has changed since");
    world.reply("answer", &item, &["accept"]);

    world.published(&feature);
    assert_has(&world.run(&["doc", &feature, "evidence"]).ok(), "Objection 2");
}

#[test]
fn a_failed_set_up_is_skipped_or_the_feature_cancelled() {
    let world = World::new();
    world.commit(".cogway.toml", "setup = \"echo no network; exit 3\"");
    let (skipped, cancelled) = (world.start_quick(), world.start_quick());

    let item = stuck(&world, &skipped, "The set-up command failed");
    assert_has(item["account"].as_str().unwrap(), "no network");
    world.reply("answer", &item, &["skip"]);
    world.reply("answer", &stuck(&world, &cancelled, "The set-up command failed"), &["cancel"]);

    world.published(&skipped);
    assert_eq!(world.wait(&cancelled, 5)["status"], "cancelled");
    assert_eq!(world.json(&["inbox"]), json!([]));
}

#[test]
fn a_check_that_an_agent_proposes_runs_only_once_it_is_allowed() {
    let world = World::new();
    world.agent(
        r#"plan() {
            submit '{"document": "The plan.", "criteria": ["It works."], "tasks": [
                {"id": "t1", "title": "Add a file", "body": "Add it.", "check": "sh ../../../mark.sh"}]}'
        }"#,
    );
    write(&world.root.join("mark.sh"), r#"printf %s "$COGWAY_FEATURE" >>"$SCRATCH/ran""#);
    let start = || world.start(&["--auto", "--profile", "planned", "Add a file"]);

    // Once it is allowed, it runs before the work and after.
    let replies =
        [("reject", &["Not that"][..], ""), ("approve", &[], "22"), ("approve", &["--always"], "2233")];
    for (verb, arguments, ran) in replies {
        let feature = start();
        let item = world.item(&feature, "permission");
        assert_eq!(item["permission"]["detail"], "sh ../../../mark.sh");
        assert_has(&world.run(&["inbox"]).ok(), "sh ../../../mark.sh");
        assert_lacks(&world.noted("ran"), &feature);
        world.reply(verb, &item, arguments);
        world.published(&feature);
        assert_eq!(world.noted("ran"), ran);
    }
    world.published(&start());
    assert_eq!(world.noted("ran"), "223344");

    assert_has(&world.run(&["rules"]).ok(), "sh ../../../mark.sh");
    assert_eq!(world.json(&["rules", "--forget", "1"]), json!([]));
    world.item(&start(), "permission");
}

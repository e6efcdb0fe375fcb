//! Stepping into a feature while it runs.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::*;

#[test]
fn all_six_gates_are_switched_on_for_a_running_feature_and_each_can_send_work_back() {
    let world = World::new();
    world.settings("gates = []\nreview = \"final\"");
    world.agent(
        r#"inquire() { hold asking; submit '{"brief": "The brief.", "research_questions": ["How?"]}'; }
        plan() {
            submit '{"document": "Plan '$TURN'.", "criteria": ["It works."], "tasks": [
                {"id": "t1", "title": "Add a file", "body": "Add it."}]}'
        }
        implement() { edit $TURN; finish; }"#,
    );
    let feature = world.start(&["Add a file"]);
    world.reached("asking");
    world.run(&["set", &feature, "gates", "inquiry,research,design,plan,task,publish"]).ok();
    world.release("asking");
    let at = |gate: &str, part: &str| {
        let item = world.item(&feature, "gate");
        assert_eq!(item["gate"], gate);
        assert_has(&world.run(&["inbox", &item["id"].to_string()]).ok(), part);
        item
    };

    world.reply("approve", &at("inquiry", "The brief."), &[]);
    world.reply("approve", &at("research", "The research."), &[]);
    world.reply("approve", &at("design", "The design."), &[]);
    world.reply("reject", &at("plan", "Plan 1."), &["- Too vague"]);
    world.reply("approve", &at("plan", "+Plan 2."), &[]);
    world.reply("reject", &at("task", "Did t1."), &["Too short"]);
    at("task", "cogway diff 1 --task t1");
    assert_has(&world.run(&["diff", &feature, "--task", "t1"]).ok(), "\n+2\n");
    world.run(&["set", &feature, "gates", "publish"]).ok();
    world.reply("reject", &at("publish", "The description."), &["Too plain"]);
    world.reply("approve", &at("publish", "with no checks"), &[]);

    assert_eq!(world.subjects_of(&world.published(&feature)), ["Add a file", "Make the requested changes"]);
    assert_has(&world.prompts(&feature, "plan")[1], "- Too vague");
    assert_has(&world.prompts(&feature, "implement")[1], "Too short");
    assert_has(&world.prompts(&feature, "implement")[2], "Too plain");
}

#[test]
fn what_an_agent_could_not_be_told_is_kept_across_a_pause() {
    let world = World::new();
    world.agent("implement() { [ $TURN != 1 ] || { edit kept; hold working; }; finish; }");
    let feature = world.start_quick();
    world.reached("working");

    assert_eq!(world.run(&["wait", &feature, "--timeout", "0.05"]).code, 4);
    world.run(&["tell", &feature, "--force is not wanted"]).ok();
    world.run(&["pause", &feature]).ok();
    assert_eq!(world.wait(&feature, 5)["status"], "paused");
    world.run(&["resume", &feature]).ok();

    assert_eq!(world.file_of(&world.published(&feature), "feature-1-t1.txt"), "kept");
    assert_has(&world.prompts(&feature, "implement")[1], "--force is not wanted");
    assert_has(&world.run(&["history", &feature]).ok(), "You said: --force is not wanted");
    assert_has(&world.run(&["tell", &feature, "One more thing"]).ok(), "no agent is at work");
}

#[test]
fn what_a_person_changes_by_hand_goes_through_checks_and_review() {
    let mut world = World::new();
    let shell = world.root.join("shell");
    write(&shell, &format!("#!/bin/sh\n{COGWAY:?} show $COGWAY_FEATURE\necho mine >by-hand.txt\n"));
    fs::set_permissions(&shell, fs::Permissions::from_mode(0o755)).unwrap();
    world.env.insert("SHELL".to_owned(), shell.into());
    world.commit(".cogway.toml", r#"checks = ['ls >>"$SCRATCH/checked"']"#);
    let feature = world.start_quick();
    world.published(&feature);

    assert_has(&world.run(&["take", &feature]).ok(), "paused");

    let published = world.published(&feature);
    assert_eq!(world.file_of(&published, "by-hand.txt"), "mine");
    assert_has(&world.noted("checked"), "by-hand.txt");
    assert_eq!(each(&published["jobs"], "role").join(" "), "implement review describe review describe");

    assert_has(&world.run(&["try", &feature]).stderr, "no `serve` command");
    world.run(&["set", &feature, "serve", "echo $(cat by-hand.txt) on $COGWAY_PORT"]).ok();
    assert_eq!(world.run(&["try", &feature]).ok(), format!("mine on {}\n", published["port"]));
    world.run(&["set", &feature, "serve", "exit 9"]).ok();
    let failed = world.run(&["try", &feature]);
    assert_eq!(failed.code, 1);
    assert_has(&failed.stderr, "Error: The `serve` command failed");
}

#[test]
fn a_jobs_own_processes_may_look_but_not_steer() {
    let world = World::new();
    world.agent(
        r#"implement() {
            for command in "set 1 checks none" "approve 1" "cancel 1" "new More" "daemon stop" list; do
                env -i HOME="$HOME" COGWAY_HOME="$SCRATCH/home" "$COGWAY_BIN" $command || true
            done >"$SCRATCH/tried" 2>&1
            edit; finish
        }"#,
    );

    world.published(&world.start_quick());

    let tried = world.noted("tried");
    assert_eq!(tried.matches("A job's own processes may not steer cogway.").count(), 5, "{tried}");
    assert_has(&tried, "Add a file");
}

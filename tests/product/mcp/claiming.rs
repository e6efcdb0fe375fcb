//! Doing a task oneself.

use super::*;

const CHECK: &str = "sh check.sh";

/// Its check fails on a file that says "wrong".
fn checked_world(settings: &str) -> World {
    let world = World::new();
    world.commit("check.sh", "! grep -s wrong mine.txt\n");
    world.commit(".cogway.toml", &format!("checks = [{CHECK:?}]\n"));
    world.settings(&format!("gates = []\n{settings}"));
    world
}

#[test]
fn a_claimed_task_comes_back_red_and_is_then_reviewed_and_landed() {
    let world = checked_world("");
    world.agent("review_task() { [ $COGWAY_TASK != t1 ] || hold reviewing; approve; }");
    let mut chat = Chat::open(&world);
    chat.hand_over(json!([{"id": "t1"}, {"id": "t2", "after": ["t1"]}]), &["t1"]);
    let claim = chat.settle("wait_for_task", of("t1"), "yours");
    assert_eq!((&claim["checks"], &claim["criteria"]), (&json!([CHECK]), &json!(["The files exist."])));
    assert_eq!(claim["body"], "Do it.");
    assert_ne!(claim["port"].as_u64().unwrap(), world.show("1")["port"].as_u64().unwrap());
    chat.refused("claim_task", of("t1"), "claimed already");

    put(&claim, "mine.txt", "This is wrong.\n");
    let back = chat.settle("hand_in_task", finished("t1"), "came_back");
    assert_has(back["setback"].as_str().unwrap(), "This is wrong.");

    put(&back, "mine.txt", "Right.\n");
    let hurried = world.run(&["task", "hand-in", "1", "t1", "Written in the chat.", "--timeout", "0"]);
    assert_eq!(hurried.code, 4, "{hurried:?}");
    world.reached("reviewing");
    assert_eq!(chat.call("wait_for_task", with(of("t1"), "seconds", 0))["state"], "reviewing");
    chat.refused("hand_in_task", finished("t1"), "is not claimed");
    world.release("reviewing");
    chat.settle("wait_for_task", of("t1"), "done");

    let shown = world.published("1");
    assert_eq!(world.subjects_of(&shown), ["Do t1", "Do t2"]);
    assert_eq!(world.file_of(&shown, "mine.txt"), "Right.");
    assert_has(&world.git(&["log", shown["branch"].as_str().unwrap()]), "Written in the chat.");
    assert_eq!(world.prompts("1", "implement").len(), 1);
    assert_eq!(
        (&shown["tasks"][0]["passes"], &shown["tasks"][0]["failed_attempts"]),
        (&json!(true), &json!(1))
    );
}

#[test]
fn tasks_are_won_beside_a_busy_implementer_ahead_of_their_turn_and_after_publishing() {
    let world = checked_world("review = 'final'");
    world.agent("implement() { edit; [ $TURN != 1 ] || hold working; finish; }");
    let mut chat = Chat::open(&world);
    let tasks =
        json!([{"id": "t1"}, {"id": "t2"}, {"id": "t3", "after": ["t1"]}, {"id": "t4", "after": ["t3"]}]);
    chat.hand_over(tasks, &["t4"]);
    world.reached("working");
    chat.refused("claim_task", of("t1"), "it has begun");
    let reserved = chat.call("claim_task", of("t3"));
    assert_eq!((&reserved["state"], &reserved["waits_for"]), (&json!("reserved"), &json!(["t1"])));
    chat.refused("hand_in_task", finished("t3"), "is reserved");
    assert_eq!(chat.call("release_task", of("t4"))["state"], "unclaimed");
    let beside = chat.settle("claim_task", of("t2"), "yours");
    put(&beside, "t2.txt", "Beside.\n");

    world.release("working");
    let in_turn = chat.settle("wait_for_task", of("t3"), "yours");
    assert!(Path::new(in_turn["worktree"].as_str().unwrap()).join("feature-1-t1.txt").exists());
    put(&in_turn, "t3.txt", "In turn.\n");
    chat.settle("hand_in_task", finished("t2"), "done");
    chat.settle("hand_in_task", finished("t3"), "done");
    world.published("1");

    chat.call("add_tasks", json!({"feature": 1, "tasks": filled(json!([{"id": "t5"}])), "claim": ["t5"]}));
    put(&chat.settle("wait_for_task", of("t5"), "yours"), "t5.txt", "Afterwards.\n");
    chat.settle("hand_in_task", finished("t5"), "done");
    assert_eq!(world.subjects_of(&world.published("1")), ["Do t1", "Do t2", "Do t3", "Do t4", "Do t5"]);
    assert_eq!(world.prompts("1", "implement").len(), 2);
    assert_eq!(world.prompts("1", "review").len(), 2);
}

#[test]
fn what_a_reviewer_objects_to_is_reported_and_mended_by_an_implementer() {
    let world = checked_world("");
    world.agent(
        "review_task() { if [ $TURN = 1 ]; then object 'It is too short'; else approve; fi; }
        implement() { edit; [ $TURN != 1 ] || hold mending; finish; }",
    );
    let mut chat = Chat::open(&world);
    chat.hand_over(json!([{"id": "t1"}, {"id": "t2", "after": ["t1"]}]), &["t1"]);
    put(&chat.settle("wait_for_task", of("t1"), "yours"), "mine.txt", "Short.\n");
    let taken = chat.settle("hand_in_task", finished("t1"), "with_implementer");
    assert_has(taken["findings"].as_str().unwrap(), "It is too short");
    world.release("mending");
    assert_eq!(world.file_of(&world.published("1"), "mine.txt"), "Short.");
}

#[test]
fn a_lapsed_claim_asks_the_person_and_can_still_be_handed_in() {
    let world = checked_world("limits.turn_timeout = '1s'");
    let mut chat = Chat::open(&world);
    chat.hand_over(json!([{"id": "t1"}, {"id": "t2"}]), &["t1", "t2"]);
    let items = || world.json(&["inbox"]).as_array().unwrap().clone();
    eventually("both claims have lapsed", || (items().len() == 2).then_some(()));
    world.run(&["set", "1", "limits.turn_timeout", "1h"]).ok();
    for task in ["t1", "t2"] {
        let claim = chat.settle("wait_for_task", of(task), "yours");
        assert_has(&claim["needs_user"].to_string(), "has not been handed in");
        put(&claim, task, "Late.\n");
    }
    chat.settle("hand_in_task", finished("t1"), "done");
    assert_eq!(items().len(), 1);
    world.reply("answer", &items()[0], &["retry"]);

    let shown = world.published("1");
    assert_eq!([world.file_of(&shown, "t1"), world.file_of(&shown, "t2")], ["Late.", "Late."]);
    assert_eq!(world.prompts("1", "implement").len(), 1);
}

#[test]
fn a_person_claims_hands_in_and_releases_on_the_command_line() {
    let world = checked_world("review = 'final'");
    world.agent("implement() { edit; [ $TURN != 1 ] || hold working; finish; }");
    let feature = world.start_with_tasks(json!([{"id": "t1"}, {"id": "t2"}, {"id": "t3"}]), &[]);
    world.reached("working");
    let [second, third] = ["t2", "t3"].map(|task| world.json(&["task", "claim", &feature, task]));
    world.release("working");
    // A claim outlives the daemon, and so does whatever is in its worktree.
    put(&third, "half.txt", "Half done.\n");
    world.run(&["daemon", "restart"]).ok();

    put(&second, "mine.txt", "All wrong.\n");
    let back = world.run(&["task", "hand-in", &feature, "t2", "First try."]);
    assert_eq!(back.code, 1, "{back:?}");
    assert_has(&back.stdout, "All wrong.");
    put(&second, "mine.txt", "Right.\n");
    world.git(&["-C", second["worktree"].as_str().unwrap(), "commit", "--all", "--message", "My own commit"]);
    assert_has(&world.run(&["task", "hand-in", &feature, "t2", "Second try."]).ok(), "is done");
    assert_has(&world.run(&["task", "release", &feature, "t3"]).ok(), "implementer");

    let shown = world.published(&feature);
    assert_eq!(world.subjects_of(&shown), ["Do t1", "Do t2", "Do t3"]);
    assert_eq!(world.file_of(&shown, "half.txt"), "Half done.");
    assert_has(&world.run(&["task", "claim", &feature, "t2"]).stderr, "it is done");
}

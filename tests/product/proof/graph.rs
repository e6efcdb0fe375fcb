//! Tasks that change while the feature runs.

use serde_json::json;

use crate::support::*;

/// A feature that is in the middle of the first of its tasks.
fn running() -> (World, String) {
    let world = World::new();
    world.settings("review = 'final'");
    world.agent("implement() { edit; [ $TURN != 1 ] || hold working; finish; }");
    let tasks =
        json!([{"id": "t1"}, {"id": "t2", "after": ["t1"]}, {"id": "t3"}, {"id": "t4", "after": ["t3"]}]);
    let feature = world.start_with_tasks(tasks, &["--auto"]);
    world.reached("working");
    (world, feature)
}

#[test]
fn a_person_adds_edits_moves_and_drops_tasks_while_it_runs() {
    let (world, feature) = running();
    let task = |verb, rest: &[&str]| world.json(&[&["task", verb, &feature], rest].concat());
    let ready = || each(&task("ready", &[]), "id").join(" ");
    assert_eq!(ready(), "t3");
    assert_eq!(task("add", &["Urgent", "--priority", "0", "--check", "ls feature-1-p1.txt"])["id"], "p1");
    task("drop", &["t3"]);
    assert_eq!(ready(), "p1 t4");
    task("edit", &["t4", "--title", "Renamed", "--body", "-- In blue.", "--before", "t2"]);
    assert_eq!(each(&task("export", &[]), "id"), ["t1", "t4", "t2", "p1"]);
    assert_lacks(&task("export", &[]).to_string(), "\"passes\":true");

    world.release("working");
    assert_eq!(world.subjects_of(&world.published(&feature)), ["Do t1", "Urgent", "Renamed", "Do t2"]);
    assert_has(&world.prompts(&feature, "implement")[2], "-- In blue.");
    assert_lacks(&task("export", &[]).to_string(), "\"passes\":false");
    assert_has(&world.doc(&feature, "evidence"), "Do t3");
    assert_has(&world.run(&["task", "edit", &feature, "t1", "--title", "Late"]).stderr, "is done");
}

#[test]
fn dropping_the_active_task_stops_its_agent_and_undoes_its_edits() {
    let (world, feature) = running();
    world.run(&["task", "drop", &feature, "t1"]).ok();
    let shown = world.published(&feature);
    assert_eq!(world.subjects_of(&shown), ["Do t2", "Do t3", "Do t4"]);
    assert_lacks(&world.git(&["ls-tree", "--name-only", shown["branch"].as_str().unwrap()]), "t1.txt");
    world.assert_nothing_is_left();
}

#[test]
fn a_task_that_is_given_a_member_only_groups_it_and_is_in_its_prompts() {
    let (world, feature) = running();
    world.run(&["task", "drop", &feature, "t4"]).ok();
    world.run(&["task", "edit", &feature, "t3", "--body", "Keep to the house style."]).ok();
    let warning = |verb, task| world.run(&["task", verb, &feature, task, "--parent", "t3"]).stderr;
    assert_has(&warning("edit", "t2"), "Task t3 now only groups its members");
    assert_eq!(warning("add", "Another"), "");

    world.release("working");
    assert_eq!(world.subjects_of(&world.published(&feature)), ["Do t1", "Do t2", "Another"]);
    assert_has(&world.prompts(&feature, "implement")[1], "Keep to the house style.");
}

#[test]
fn a_bad_edit_is_refused_and_changes_nothing() {
    let (world, feature) = running();
    let before = world.json(&["tasks", &feature]);
    let file = world.root.join("plan.json");
    let edits: [(&str, &[&str], &str); 11] = [
        ("add", &[" "], "Error"),
        ("add", &["Two\nlines"], "one line"),
        ("add", &["Again", "--id", "t2"], "used twice"),
        ("add", &["Spaced", "--id", "a b"], "no spaces"),
        ("add", &["Lost", "--after", "t2,t9"], "no such task"),
        ("add", &["Half", "--before", "t9"], "no task `t9`"),
        ("add", &["Member", "--parent", "t1"], "has begun"),
        ("edit", &["t3", "--after", "t4"], "cycle"),
        ("edit", &["t9", "--title", "None"], "no task `t9`"),
        ("drop", &["t9"], "no task `t9`"),
        ("export", &[file.to_str().unwrap()], "Cannot write"),
    ];
    for (verb, rest, why) in edits {
        let ran = world.run(&[&["task", verb, &feature], rest].concat());
        assert_eq!(ran.code, 1, "{verb} {rest:?}: {ran:?}");
        assert_has(&ran.stderr, why);
    }
    assert_eq!(world.json(&["tasks", &feature]), before);
}

#[test]
fn an_agent_adds_tasks_within_its_bound_and_can_pass_reword_or_drop_none() {
    let world = World::new();
    world.settings("review = 'final'\nlimits.new_tasks = 1");
    world.agent(
        r#"adding() { submit "{\"status\": \"done\", \"summary\": \"Found more.\", \"new_tasks\": [$1]}"; }
        refused() { if "$@" 2>>"$SCRATCH/refusals"; then echo "$*" >>"$SCRATCH/accepted"; fi; }
        implement() {
            edit
            [ $TURN = 1 ] || { finish; return; }
            refused "$COGWAY_BIN" task drop "$COGWAY_FEATURE" t2
            refused "$COGWAY_BIN" task edit "$COGWAY_FEATURE" t2 --check true
            refused adding '{"id": "t2", "title": "Do nothing", "body": ""}'
            refused adding '{"id": "n1", "title": "Done already", "body": "", "passes": true}'
            refused adding '{"id": "n1", "title": "One", "body": ""}, {"id": "n2", "title": "Two", "body": ""}'
            adding '{"id": "n1", "title": "Do what was missed", "body": "Do it.", "priority": 1}'
        }"#,
    );
    let feature = world.start_with_tasks(json!([{"id": "t1"}, {"id": "t2"}]), &["--auto"]);
    assert_eq!(world.subjects_of(&world.published(&feature)), ["Do t1", "Do what was missed", "Do t2"]);
    assert_eq!(world.noted("accepted"), "");
    for why in ["used twice", "is not a known field", "at most 1 more"] {
        assert_has(&world.noted("refusals"), why);
    }
}

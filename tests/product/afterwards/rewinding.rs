//! `rewind`.

use std::fs;

use serde_json::json;

use super::*;

/// All that the feature's jobs have been given since `before` was shown: prompts, and the files beside them.
fn given_since(world: &World, before: &Value) -> String {
    let first = before["jobs"].as_array().unwrap().len() + 1;
    world.sh(&format!(
        r#"cd "$COGWAY_HOME/jobs/1"
        for job in *; do
            [ "$job" -lt {first} ] || find "$job" -type f \( -name prompt.md -o -path '*/material/*' \) -exec cat {{}} +
        done"#
    ))
}

#[test]
fn going_back_to_a_task_stops_the_agent_and_hides_the_attempt_which_the_person_keeps() {
    let world = with_checks();
    world.agent(
        r#"implement() {
            case $TURN in
            2) edit Zebra; submit '{"status": "done", "summary": "Chose Zebra.", "lessons": ["Zebra is best."]}' ;;
            3) edit Zebra; tool note '{"text": "More Zebra."}'; hold working ;;
            *) ! grep -rq Zebra . || signal seen; edit; finish ;;
            esac
        }"#,
    );
    let feature = world.start_with_tasks(json!([{"id": "t1"}, {"id": "t2"}, {"id": "t3"}]), &["--auto"]);
    let agent = world.reached("working");
    let before = world.show(&feature);
    assert_refused(&world, &["rewind", &feature, "--to", "t9"], "neither a phase nor a task");
    assert_refused(&world, &["rewind", &feature, "--to", "reviewing"], "not a phase that it can go back to");
    assert_refused(&world, &["rewind", &feature, "--undo"], "no rewind to undo");

    let rewound = world.json(&["rewind", &feature, "--to", "t2"]);

    assert!(world.processes().iter().all(|process| process.pid != agent));
    let published = world.published(&feature);
    assert_eq!(published["tasks"][0]["commit"], before["tasks"][0]["commit"]);
    assert_eq!(world.subjects_of(&published), ["Do t1", "Do t2", "Do t3"]);
    let given = given_since(&world, &before);
    assert_has(&given, "Do t2");
    assert_lacks(&given, "Zebra");
    assert!(!world.root.join("signals/seen").exists());
    let saved = text(&rewound, "saved_before_rewind");
    assert!(saved.starts_with("refs/cogway/1/before-rewind/"), "{saved}");
    for task in ["t2", "t3"] {
        assert_eq!(world.git(&["show", &format!("{saved}:feature-1-{task}.txt")]), "Zebra");
    }
}

#[test]
fn going_back_to_a_phase_keeps_earlier_documents_to_edit_and_the_cost_and_can_be_undone() {
    let mut world = World::new();
    let stand_in = world.root.join("claude.sh");
    write(&stand_in, include_str!("../recovery/claude.sh"));
    world
        .settings(&format!("agent = 'paid'\n[agents.paid]\nkind = 'claude'\ncommand = ['sh', {stand_in:?}]"));
    world.script("editor", r#"echo 'What I know myself.' >"$1""#);
    world.env.insert("EDITOR".to_owned(), world.root.join("editor").into());
    world.agent(
        r#"plan() { submit "{\"document\": \"Plan number $TURN.\", \"criteria\": [\"It works.\"], \"tasks\": [
            {\"id\": \"way$TURN\", \"title\": \"Go way $TURN\", \"body\": \"Do it.\"}]}"; }"#,
    );
    let feature = world.start(&["--auto", "Add a file"]);
    let first = world.published(&feature);
    let cost = |shown: &Value| shown["cost_usd"].as_f64().unwrap();

    let rewound = world.json(&["rewind", &feature, "--to", "planning", "--pause"]);

    assert_eq!([&rewound["phase"], &rewound["status"]], ["planning", "paused"]);
    assert!(cost(&first) > 0.0 && cost(&rewound) == cost(&first));
    assert_eq!(world.sh(&format!("ls {}", text(&rewound, "worktree"))), "README.md");
    assert_refused(&world, &["doc", &feature, "plan"], "no document `plan`");
    world.run(&["doc", &feature, "research", "--edit"]).ok();
    world.run(&["resume", &feature]).ok();
    let second = world.published(&feature);

    assert_eq!(agents_since(&first, &second)[0], "plan");
    assert_eq!(world.subjects_of(&second), ["Go way 2"]);
    let given = given_since(&world, &first);
    assert_has(&given, "What I know myself.");
    ["Plan number 1", "way 1", "way1"].iter().for_each(|discarded| assert_lacks(&given, discarded));

    world.run(&["rewind", &feature, "--undo"]).ok();
    let undone = world.published(&feature);

    assert_eq!(world.git(&["rev-parse", text(&undone, "branch")]), first["head"]);
    assert_has(&world.run(&["doc", &feature, "plan"]).ok(), "Plan number 1.");
    assert!(cost(&second) > cost(&first) && cost(&undone) >= cost(&second));
    assert_eq!(world.git(&["rev-parse", text(&undone, "saved_before_rewind")]), second["head"]);
}

#[test]
fn a_rewind_is_refused_while_the_present_cannot_be_saved() {
    let world = World::new();
    let feature = world.start_quick();
    let before = world.published(&feature);
    let nested = std::path::Path::new(text(&before, "worktree")).join("nested");
    world.git(&["init", "--quiet", nested.to_str().unwrap()]);
    write(&nested.join("work.txt"), "In no checkpoint.\n");

    assert_refused(&world, &["rewind", &feature, "--to", "t1"], "nested");

    assert_eq!(fs::read_to_string(nested.join("work.txt")).unwrap(), "In no checkpoint.\n");
    assert_eq!(world.git(&["rev-parse", text(&before, "branch")]), before["head"]);
    let item = world.item(&feature, "stuck");
    fs::remove_dir_all(nested).unwrap();
    world.reply("answer", &item, &["leave"]);
    let after = world.published(&feature);
    assert_eq!([&after["head"], &after["saved_before_rewind"]], [&before["head"], &Value::Null]);
}

//! A feature that is too large to be sent to the dashboard whole at first.

use serde_json::json;

use super::*;

#[test]
fn the_tasks_that_a_glance_leaves_out_can_be_reached() {
    let world = World::new();
    world.agent("implement() { hold working; }");
    let task =
        |n| json!({ "id": format!("t{n}"), "title": format!("Step {n}."), "priority": u8::from(n != 240) });
    let tasks: Vec<_> = (1..=250).map(task).collect();
    let feature = world.start_with_tasks(json!(tasks), &["--auto"]);
    world.reached("working");
    let shown = world.show(&feature);
    assert!(shown["tasks"].as_array().unwrap().len() == 250 && shown.get("partial").is_none());

    let mut pty = open(&world);
    pty.sees("0/250").sees("part of it").send("\r").sees("esc back").send("T").sees("t240 · active");
    eventually("the first task is marked", || {
        pty.send("g").output().parser.screen().contents().contains("t1 · ready").then_some(())
    });

    let listed = std::fs::read_dir(world.home.join("jobs/1")).unwrap();
    let listed =
        listed.filter_map(|job| std::fs::read_to_string(job.unwrap().path().join("material/tasks.md")).ok());
    let listed: String = listed.collect();
    assert!(listed.starts_with("- t140 ") && listed.contains("Step 250."), "{listed}");
}

#[test]
fn features_that_ended_long_ago_follow_the_first_screen() {
    let world = World::new();
    let feature = world.start(&["--at", "2999-01-01T00:00Z", "Never begun"]);
    world.run(&["cancel", &feature]).ok();
    world.run(&["daemon", "stop"]).ok();
    let copy = r#"
        WITH RECURSIVE ids(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM ids WHERE n < 450)
        INSERT INTO features
        SELECT n, dormant, json_set(summary, '$.id', n, '$.title', 'Copy ' || n || '.') FROM ids, features"#;
    rusqlite::Connection::open(world.home.join("cogway.db")).unwrap().execute_batch(copy).unwrap();

    open(&world).sees("Copy 2.").send("/Copy 450.").sees("450 Copy 450.");
}

#[test]
fn the_end_of_a_long_diff_and_the_start_of_a_long_history_follow_their_first_screens() {
    let world = World::new();
    world.agent(
        r#"edit() {
            awk 'BEGIN { for (n = 1; n <= 9000; n++) print "This is line " n "." }' >a.txt
            echo 'The very end.' >z.txt
        }"#,
    );
    let feature = world.start_quick();
    world.published(&feature);
    world.run(&["daemon", "stop"]).ok();
    let chatter = r#"
        WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 300)
        INSERT INTO events SELECT scope, sequence + n, at, json_object('fact', 'told', 'text', 'Word ' || n || '.')
        FROM numbers, (SELECT scope, max(sequence) AS sequence, at FROM events WHERE scope = 'feature/1')"#;
    rusqlite::Connection::open(world.home.join("cogway.db")).unwrap().execute_batch(chatter).unwrap();

    let mut pty = open(&world);
    pty.sees("ready to merge").send("\r").sees("esc back");
    pty.send("D").sees("This is line 1.").sees("2 files").send("G").sees("The very end.");
    pty.send("H").sees("Word 300.").send("G").sees("Created");
}

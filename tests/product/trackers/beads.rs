//! An epic goes in, and comes out closed.

use serde_json::{Value, json};

use super::*;

const EXPORT: &str = include_str!("issues.jsonl");

fn rows(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn row<'a>(rows: &'a [Value], field: &str, value: &str) -> &'a Value {
    rows.iter().find(|row| row[field] == value).unwrap()
}

#[test]
fn an_epic_runs_to_the_end_in_its_order_and_its_export_closes_the_originals() {
    let world = World::new();
    write(&world.root.join("issues.jsonl"), &format!("\u{feff}{}", EXPORT.replace('\n', "\r\n")));
    let new = ["new", "--auto", "--plan", "../issues.jsonl"];
    assert_refused(
        &world,
        &new,
        &["has 2 open epics", "--issue: shop-a1 (Export orders), shop-b2 (Dark mode)."],
    );

    let created = world.json(&[&new[..], &["--issue", "shop-a1"]].concat());
    assert_has(&created["warnings"].to_string(), "shop-a1.3 is blocked by shop-c3");
    let feature = created["id"].to_string();
    let shown = world.published(&feature);
    let order = ["Write the header", "Write the rows", "Write the guide", "Polish the button"];
    assert_eq!(world.subjects_of(&shown), order);
    assert_eq!(
        (&shown["title"], &world.show(&feature)["issue"]["key"]),
        (&json!("Export orders"), &json!("shop-a1"))
    );
    for part in ["One for each order.", "Stream them.", "Commas are quoted."] {
        assert_has(&world.prompts(&feature, "implement")[1], part);
    }
    assert_has(&world.prompts(&feature, "review")[0], "1. Orders can be exported");

    let (before, after) =
        (rows(EXPORT), rows(&world.run(&["task", "export", &feature, "--format", "beads"]).ok()));
    assert_eq!(after.len(), 7);
    for exported in &after {
        let mut expected = row(&before, "id", exported["id"].as_str().unwrap()).clone();
        if expected["status"] != "closed" {
            assert!(exported["updated_at"].as_str() > expected["updated_at"].as_str(), "{exported}");
            expected["status"] = json!("closed");
            for field in ["updated_at", "closed_at", "close_reason"] {
                expected[field] = json!(exported[field].as_str().unwrap());
            }
        }
        assert_eq!(*exported, expected);
    }
}

#[test]
fn any_features_graph_is_exported_under_lasting_ids_and_can_be_read_back() {
    let world = World::new();
    let tasks = json!([{"id": "g"}, {"id": "a", "parent": "g"}, {"id": "b", "after": ["g"], "priority": 1}, {"id": "c"}]);
    let feature = world.start_with_tasks(tasks, &["--at", "1h"]);
    let export = ["task", "export", &feature, "--format", "beads"];
    let first = world.json(&export);
    world.run(&["task", "drop", &feature, "c"]).ok();
    world.run(&[&export[..], &["../out"]].concat()).ok();
    let second = rows(&world.noted("out/beads.jsonl"));
    assert_eq!(each(&first, "id"), each(&json!(second), "id"));
    assert_eq!(row(&second, "title", "Do c")["status"], "closed");

    let again = world.start(&["--at", "1h", "--plan", "../out/beads.jsonl"]);
    let tasks = world.json(&["tasks", &again]);
    assert_eq!(each(&tasks, "title"), ["Do g", "Do a", "Do b"]);
    assert!(each(&tasks, "id").iter().all(|id| id.starts_with("repo-")), "{tasks}");
    let group = &tasks[0]["id"];
    assert_eq!(
        [&tasks[1]["parent"], &tasks[2]["after"], &tasks[2]["priority"]],
        [group, &json!([group]), &json!(1)]
    );
}

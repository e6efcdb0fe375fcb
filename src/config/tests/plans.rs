//! A person's plan, and the feature lists of other harnesses.

use serde_json::{Value, json};

use super::*;

fn read(json: &Value) -> Result<PlanFile> {
    read_plan(json.to_string().as_bytes(), "list.json")
}

#[test]
fn a_list_is_an_array_or_is_under_features() {
    let entries = json!([
        {"category": "style", "description": "Buttons are round", "steps": ["Open it", "Look"], "passes": false},
        {"id": 7, "description": "It starts", "passes": true},
        {"id": "save", "description": "It saves", "check": "make save", "after": [1, 7], "owner": "nobody"},
    ]);
    let tasks = json!([
        {"id": "t1", "title": "Buttons are round", "body": "Open it\nLook\nCategory: style"},
        {"id": "save", "title": "It saves", "body": "", "check": "make save", "after": ["t1"]},
    ]);
    for list in [entries.clone(), json!({"project": "Shop", "features": entries})] {
        let file = read(&list).unwrap();
        assert_eq!((json!(file.plan.tasks), file.passing), (tasks.clone(), Some(1)));
    }
}

#[test]
fn a_long_description_is_kept_whole_and_survives_an_export() {
    let description = format!("{}\nAnd more.", "é".repeat(150));
    let list = json!([{"category": "style", "description": description, "steps": ["Look"]}]);
    let tasks = read(&list).unwrap().plan.tasks;
    assert_eq!(tasks[0].title, "é".repeat(100));
    assert!(tasks[0].body.starts_with(&description));

    let exported = json!([Listed::of(tasks[0].clone(), false)]);
    assert_eq!(exported[0]["category"], "style");
    assert_eq!(read(&exported).unwrap().plan.tasks, tasks);
}

#[test]
fn a_list_that_cannot_be_used_is_refused_with_the_place() {
    for (list, why) in [
        (json!([]), "nothing that does not pass"),
        (json!([{"description": "A", "passes": true}]), "nothing that does not pass"),
        (json!([{"description": "A"}, {"name": "B"}]), "`[1]`: missing field `description`"),
        (json!([{"description": "A", "passes": "false"}]), "`[0].passes`"),
        (json!([{"description": "A", "id": 1.5}]), "an id is a number or a text"),
        (json!([{"description": " "}]), "task t1` is empty"),
        (json!([{"description": "A", "after": [9]}]), "no such task"),
        (json!([{"description": "A", "after": [2]}, {"description": "B", "after": [1]}]), "cycle"),
        (json!([{"description": "A", "id": 2}, {"description": "B"}]), "`t2` is used twice"),
        (json!({"features": {"description": "A"}}), "expected a sequence"),
    ] {
        let error = read(&list).unwrap_err().to_string();
        assert!(error.contains(why), "{list}: {error}");
    }
}

use serde_json::{Value, json};

use super::*;
use crate::api::TaskView;
use crate::lifecycle::{TaskStatus, Tracked};
use crate::tracker::Brought;

/// Each issue is `ID TYPE STATUS`, then `^PARENT` and `<BLOCKER` as often as need be.
fn file(issues: &[&str]) -> String {
    let row = |issue: &&str| {
        let words: Vec<_> = issue.split(' ').collect();
        let edges = words[3..].iter().map(|edge| {
            json!({"depends_on_id": &edge[1..], "type": if edge.starts_with('^') { PARENT } else { BLOCKS }})
        });
        let (id, edges) = (words[0], Vec::from_iter(edges));
        json!({"id": id, "title": id, "issue_type": words[1], "status": words[2], "dependencies": edges,
            "updated_at": "2030-01-01T00:00:00Z"})
        .to_string()
    };
    issues.iter().map(row).collect::<Vec<_>>().join("\n")
}

fn read(issues: &[&str]) -> Brought {
    import(&file(issues), "issues.jsonl", None).unwrap()
}

fn outline(brought: &Brought) -> Vec<String> {
    let tasks = brought.plan.iter().flat_map(|plan| &plan.tasks);
    let lines = tasks.map(|task| {
        let edges = task
            .parent
            .iter()
            .map(|id| format!(" ^{id}"))
            .chain(task.after.iter().map(|id| format!(" <{id}")));
        format!("{}{}", task.id, edges.collect::<String>())
    });
    lines.collect()
}

#[test]
fn what_is_closed_spent_deleted_or_deferred_is_left_out() {
    let brought = read(&[
        "e epic open",
        "e.10 task open ^e <e.1 <e.2 <gone <shut <e",
        "e.1 epic open ^e",
        "e.1.1 task closed ^e.1",
        "e.2 epic closed ^e",
        "e.2.1 task in_progress ^e.2 <e.3.1 <unknown",
        "e.3 epic deferred ^e",
        "e.3.1 task open ^e.3",
        "gone task tombstone",
        "shut task closed",
    ]);
    assert_eq!(outline(&brought), ["e.2.1", "e.10"]);
    let parts = ["e.3 is deferred", "e.2.1 is blocked by e.3.1, unknown:", "3 of the 5"];
    assert_eq!(brought.warnings.len(), parts.len());
    assert!(brought.warnings.iter().zip(parts).all(|(warning, part)| warning.contains(part)), "{brought:?}");
}

#[test]
fn an_issue_with_nothing_under_it_is_only_a_request() {
    let brought = import(&file(&["a bug open", "b task open"]), "issues.jsonl", Some("a")).unwrap();
    assert_eq!((brought.request.as_str(), brought.plan), ("# a", None));
}

#[test]
fn criteria_are_a_lists_items_or_else_the_lines() {
    for (text, expected) in
        [("- [ ] One\n  and more\n2. Two", ["One and more", "Two"]), ("One\n\nTwo", ["One", "Two"])]
    {
        let epic = json!({"id": "e", "title": "E", "issue_type": "epic", "acceptance_criteria": text});
        let brought =
            import(&format!("{epic}\n{}", file(&["t task open ^e"])), "issues.jsonl", None).unwrap();
        assert_eq!(brought.plan.unwrap().criteria, expected);
    }
}

#[test]
fn a_file_that_cannot_be_used_is_refused_with_the_place() {
    let epic = file(&["e epic open"]);
    for (text, chosen, why) in [
        (format!("{epic}\n\n{{\"id\": \"a\", \"ti"), None, "line 3: it is not a whole JSON object"),
        (format!("<<<<<<< HEAD\n{epic}"), None, "line 1: it is not"),
        (format!("{epic}\n{{\"id\": \"a\"}}"), None, "line 2: missing field `title`"),
        (
            format!("{epic}\n{{\"id\": \"a\", \"title\": \"A\", \"priority\": \"P1\"}}"),
            None,
            "line 2: priority:",
        ),
        (format!("{epic}\n{epic}"), None, "line 2: e is on line 1 already"),
        (epic.clone(), Some("f"), "has no issue `f`"),
        (file(&["a task open"]), None, "has no open epic"),
        (file(&["e epic open", "a task closed ^e"]), None, "Nothing is left to do in e"),
        (file(&["e epic open", "a task open ^e <b", "b task open ^e <a"]), None, "in a cycle: a, b."),
    ] {
        assert!(is_export(&text, "standard input"), "{text}");
        let refusal = import(&text, "issues.jsonl", chosen).unwrap_err();
        assert!(refusal.message.contains(why), "{refusal}");
    }
}

#[test]
fn other_plans_are_not_taken_for_exports() {
    let broken = "{\"tasks\": [\n{\"id\": \"t1\", \"title\": \"A\", \"body\": \"\"}\n";
    for text in [r#"{"title": "A", "features": []}"#, r#"[{"title": "A"}]"#, broken, ""] {
        assert!(!is_export(text, "plan.json"), "{text}");
    }
}

#[test]
fn an_export_keeps_to_what_beads_will_take() {
    let brought =
        read(&["d-e epic open", "d-g epic open ^d-e", "d-a task open ^d-g", "d-b task open ^d-e <d-a"]);
    let Tracked::Beads(epic) = &brought.tracked else { panic!() };
    let task = |id: &str,
                title: &str,
                status: &str,
                parent: Option<&str>,
                after: &[&str],
                priority: u8|
     -> TaskView {
        let task = json!({"id": id, "title": title, "status": status, "body": "", "after": after, "parent": parent,
            "blockers": [], "priority": priority, "source": "plan", "passes": false, "reopened": false,
            "failed_attempts": 0});
        serde_json::from_value(task).unwrap()
    };
    let tasks = [
        task("d-g", "d-g", "waiting", None, &[], 0),
        task("d-a", "d-a", "done", Some("d-g"), &[], 0),
        task("d-b", "d-b", "ready", None, &[], 0),
        task("p1", &"é".repeat(300), "waiting", None, &["d-g"], 9),
    ];
    let now = "2027-01-01T00:00:00Z".parse().unwrap();
    let (status, imported) = (TaskStatus::Active, Some(epic));
    let feature =
        Progress { title: "", request: "", created_at: now, status, tasks: &tasks, imported, prefix: "d" };
    let rows: Vec<Value> = export(&feature, now).into_iter().map(Value::Object).collect();
    let targets = |row: &Value| {
        Vec::from_iter(row["dependencies"].as_array().unwrap().iter().map(|it| it["depends_on_id"].clone()))
    };

    assert_eq!(rows[1], json!(epic.rows[1]), "an unchanged row keeps its time");
    assert_eq!(
        (&rows[2]["status"], &rows[2]["updated_at"]),
        (&json!("closed"), &json!("2030-01-01T00:00:01Z"))
    );
    assert_eq!(targets(&rows[3]), ["d-e"]);
    assert_eq!(targets(&rows[4]), ["d-e", "d-a"], "a task cannot wait for an epic");
    assert_eq!((rows[4]["title"].as_str().unwrap().len(), &rows[4]["priority"]), (500, &json!(4)));
}

#[test]
fn a_group_that_is_blocked_by_its_own_member_makes_no_cycle() {
    let brought = read(&["e epic open", "g task open ^e <a", "a task open ^g", "b task open ^e <a"]);
    assert_eq!(outline(&brought), ["g", "a ^g", "b <a"]);
}

#[test]
fn an_epic_with_no_members_says_so() {
    assert!(read(&["e epic open", "e.1 task open"]).warnings[0].contains("none is imported"));
}

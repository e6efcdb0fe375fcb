//! Creating features, reading them, and changing their tasks.

use super::*;

#[test]
fn a_plan_is_handed_over_amended_and_published_once_the_person_approves() {
    let world = World::new();
    world.settings("review = 'final'");
    world.agent("implement() { edit; [ $TURN != 1 ] || hold working; finish; }");
    let mut chat = Chat::open(&world);
    let created = chat.hand_over(json!([{"id": "t1"}, {"id": "t2", "after": ["t1"]}]), &[]);
    assert_eq!((&created["feature"], &created["phase"]), (&json!(1), &json!("implementing")));
    world.reached("working");

    let tasks = filled(json!([{"id": "n2", "after": ["n1"]}, {"id": "n1"}]));
    assert_eq!(chat.call("add_tasks", json!({"feature": 1, "tasks": tasks}))["added"], json!(["n2", "n1"]));
    let edit = json!({"feature": 1, "task": "t2", "title": "Renamed", "after": ["n2"]});
    assert_eq!(chat.call("edit_task", edit)["body"], "Do it.");
    let ready = chat.call("list_tasks", json!({"feature": 1, "status": "ready"}));
    assert_eq!(each(&ready["tasks"], "id"), ["n1"]);
    assert_eq!(each(&chat.call("show_feature", json!({"feature": 1}))["in_progress"], "id"), ["t1"]);
    drop(chat);

    world.release("working");
    let gate = world.item("1", "gate");
    assert_eq!(gate["gate"], "publish");
    let mut chat = Chat::open(&world);
    assert_eq!(chat.call("list_features", json!({}))["features"][0]["status"], "needs_user");
    assert_eq!(chat.call("show_feature", json!({"feature": 1}))["needs_user"][0]["item"], gate["id"]);
    world.reply("approve", &gate, &[]);
    assert_eq!(world.subjects_of(&world.published("1")), ["Do t1", "Do n1", "Do n2", "Renamed"]);
    let shown = chat.call("show_feature", json!({"feature": 1}));
    assert_eq!((&shown["phase"], &shown["tasks"]), (&json!("published"), &json!("4 of 4 finished")));
    assert_eq!(chat.call("show_task", of("t2"))["commit"], world.show("1")["head"]);
}

#[test]
fn a_thousand_tasks_come_in_pages() {
    let world = World::new();
    world.agent("implement() { hold working; }");
    let mut chat = Chat::open(&world);
    let tasks: Value = (0..1000).map(|number| json!({"id": format!("t{number}")})).collect();
    assert!(chat.hand_over(tasks, &[]).to_string().len() < 1000);
    assert!(chat.text("show_feature", json!({"feature": 1}), false).len() < 1000);

    let first = chat.call("list_tasks", json!({"feature": 1}));
    assert_eq!((&first["total"], &first["next_offset"]), (&json!(1000), &json!(50)));
    assert!(first.to_string().len() < 4000);
    let last = chat.call("list_tasks", json!({"feature": 1, "offset": 998}));
    assert_eq!((each(&last["tasks"], "id"), last.get("next_offset")), (vec!["t998", "t999"], None));

    let (mut pages, mut offset) = (vec![], Some(json!(0)));
    while let Some(from) = offset {
        let page = chat.call("read_document", json!({"feature": 1, "name": "plan", "offset": from}));
        pages.push(page["text"].as_str().unwrap().to_owned());
        offset = page.get("next_offset").cloned();
    }
    assert!(pages.len() > 1);
    assert_eq!(pages.concat().trim_end(), world.doc("1", "plan").trim_end());
}

#[test]
fn bad_calls_are_refused_with_a_reason_and_make_nothing() {
    let world = World::new();
    let mut chat = Chat::open(&world);
    let planned = |tasks| json!({"request": "Add it", "plan": plan(tasks)});
    let group = planned(json!([{"id": "g"}, {"id": "t1", "parent": "g"}]));
    for (arguments, why) in [
        (json!({}), "missing field `request`"),
        (json!({"request": " "}), "The request is empty"),
        (json!({"request": "x".repeat(5 << 20)}), "longer than the limit"),
        (json!({"request": "Add it", "repo": world.root.join("user")}), "\nHint: "),
        (json!({"request": "Add it", "claim": ["t1"]}), "not in `plan`"),
        (planned(json!([{"id": "t1", "after": ["t1"]}])), "cycle"),
        (planned(json!([{"id": "t1", "depends_on": []}])), "depends_on` is not a known field"),
        (with(group, "claim", json!(["g"])), "only groups"),
    ] {
        chat.refused("create_feature", arguments, why);
    }
    chat.refused("show_feature", json!({"feature": 7}), "\nHint: ");
    chat.refused("list_tasks", json!({"feature": 1, "status": "open"}), "expected one of `waiting`");
    assert_eq!(chat.call("list_features", json!({"include_finished": true}))["features"], json!([]));
}

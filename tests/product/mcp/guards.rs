//! What is a person's to decide stays so.

use super::*;

#[test]
fn no_tool_passes_a_gate_or_lets_a_task_off() {
    let world = World::new();
    world.agent("implement() { finish blocked 'No way.'; }");
    let mut chat = Chat::open(&world);
    let tools = chat.request("tools/list", json!({}));
    assert_eq!(
        each(&tools["result"]["tools"], "name").join(" "),
        "create_feature list_features show_feature read_document list_tasks show_task add_tasks edit_task \
         claim_task hand_in_task wait_for_task release_task"
    );
    assert!(
        chat.request("tools/call", json!({"name": "approve", "arguments": {"item": 1}}))["error"].is_object()
    );
    for setting in ["auto", "budget", "profile", "agent"] {
        chat.refused(
            "create_feature",
            with(json!({"request": "Add it"}), setting, true),
            "not a known field",
        );
    }

    chat.hand_over(json!([{"id": "t1"}, {"id": "t2", "check": "ls t2", "after": ["t1"]}]), &[]);
    let (stuck, before) = (world.item("1", "stuck"), world.json(&["tasks", "1"]));
    chat.refused("edit_task", with(of("t1"), "body", "Do nothing."), "Only a person");
    chat.refused("edit_task", with(of("t2"), "check", "true"), "Only a person");
    chat.refused("edit_task", with(of("t2"), "check", ""), "Only a person");
    chat.refused("release_task", of("t1"), "is not claimed");
    let members = filled(json!([{"id": "n1"}, {"id": "n2", "parent": "t2"}]));
    chat.refused("add_tasks", json!({"feature": 1, "tasks": members}), "Only a person");
    assert_eq!(world.json(&["tasks", "1"]), before);
    let added = chat.call("add_tasks", json!({"feature": 1, "tasks": filled(json!([{"id": "n1"}]))}));
    assert_eq!(added["needs_user"][0]["item"], stuck["id"]);

    world.settings("profile = 'planned'");
    assert_eq!(chat.call("create_feature", json!({"request": "Plan it"}))["feature"], 2);
    assert_eq!(world.item("2", "gate")["gate"], "plan");
}

#[test]
fn proposed_checks_and_guarded_paths_wait_for_the_person() {
    let world = World::new();
    world.settings("gates = []\nreview = 'final'\ngate_paths = ['migrations/**']");
    let check = |name: &str| format!("touch \"$SCRATCH/{name}\"; ls feature-1-{name}.txt");
    let mut chat = Chat::open(&world);
    chat.hand_over(json!([{"id": "t1", "check": check("t1")}, {"id": "t2"}, {"id": "t3"}]), &["t1"]);
    let held = chat.settle("wait_for_task", of("t1"), "preparing");
    assert_eq!(held["needs_user"][0]["kind"], "permission");
    let allow = |name: &str| {
        let item = world.item("1", "permission");
        assert_eq!(item["permission"]["detail"], check(name));
        assert!(!world.root.join(name).exists());
        world.reply("approve", &item, &[]);
    };
    allow("t1");

    let claim = chat.settle("wait_for_task", of("t1"), "yours");
    let tasks =
        filled(json!([{"id": "n1", "check": check("n1"), "after": ["t1"]}, {"id": "n2", "after": ["n1"]}]));
    chat.call("add_tasks", json!({"feature": 1, "tasks": tasks}));
    chat.call("edit_task", with(of("n2"), "check", check("n2")));
    put(&claim, "feature-1-t1.txt", "Done.\n");
    put(&claim, "migrations/1.sql", "drop table orders;\n");
    chat.settle("hand_in_task", finished("t1"), "checking");
    let gate = world.item("1", "gate");
    chat.refused("hand_in_task", finished("t1"), "it waits for a person");
    assert_eq!(gate["gate"], "paths");
    world.reply("approve", &gate, &[]);
    allow("n1");
    allow("n2");
    world.published("1");
}

#[test]
fn an_agent_of_a_job_can_read_through_it_but_not_steer() {
    let world = World::new();
    let calls = [
        ("create_feature", json!({"request": "More work"})),
        ("add_tasks", json!({"feature": 1, "tasks": filled(json!([{"id": "n1"}]))})),
        ("edit_task", with(of("t2"), "body", "Do nothing.")),
        ("claim_task", of("t2")),
        ("hand_in_task", finished("t1")),
        ("release_task", of("t1")),
        ("list_tasks", json!({"feature": 1})),
    ];
    let opening = [
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello()}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
    ];
    let requests = calls.iter().map(|(name, arguments)| {
        json!({"jsonrpc": "2.0", "id": name, "method": "tools/call", "params": {"name": name, "arguments": arguments}})
    });
    let lines: String = opening.into_iter().chain(requests).map(|line| format!("{line}\n")).collect();
    write(&world.root.join("requests"), &lines);
    // As with Codex, the server gets none of the job's variables.
    world.agent(
        r#"implement() {
            { cat "$SCRATCH/requests"; hold asking; } |
                env -i SCRATCH="$SCRATCH" COGWAY_HOME="$SCRATCH/home" "$COGWAY_BIN" mcp >"$SCRATCH/replies"
        }"#,
    );
    let feature = world.start_with_tasks(json!([{"id": "t1"}, {"id": "t2"}]), &[]);
    let replies = eventually("every call is answered", || {
        Some(world.noted("replies")).filter(|text| text.matches('\n').count() > calls.len())
    });
    for reply in replies.lines().skip(1).map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let expected = if reply["id"] == "list_tasks" { "Do t2" } else { "may not steer cogway" };
        assert_has(&reply["result"].to_string(), expected);
    }
    assert_eq!(each(&world.show(&feature)["tasks"], "status"), ["active", "ready"]);
    assert_eq!(world.json(&["list"]).as_array().unwrap().len(), 1);
}

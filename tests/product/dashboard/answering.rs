//! Each kind of item, answered in the dashboard.

use super::*;

#[test]
fn document_gates_are_approved_talked_over_and_edited() {
    let mut world = World::new();
    world.settings("gates = [\"inquiry\", \"research\", \"plan\"]");
    world.agent(r#"research() { submit "{\"document\": \"Finding $TURN.\"}"; }"#);
    // The first edit is not valid, and the second can only be made from it.
    let editor = r#"if grep -q '^Mine$' "$1"; then sed '/^Mine$/d; s/The plan\./My plan./' "$1" >"$1.new" && mv "$1.new" "$1"
        else echo Mine >>"$1"; fi"#;
    write(&world.root.join("editor.sh"), editor);
    world.env.insert("EDITOR".to_owned(), "sh \"$SCRATCH/editor.sh\"".into());
    let feature = world.start(&["Paint the shed"]);

    let mut pty = open(&world);
    pty.opens("brief to approve").sees("The brief.").send("y");
    pty.opens("research to approve").sees("Finding 1.").send("rLook deeper\r");
    pty.sees("+ Finding 2.").sees("- Finding 1.").opens("research to approve").send("y");
    pty.opens("plan to approve").send("e").sees("cannot be used").send("e").sees("Your edit was accepted");
    pty.sees("+ My plan.").opens("plan to approve").send("y").sees("ready to merge");
    assert_has(&world.prompts(&feature, "research")[1], "Look deeper");
    assert_has(&world.run(&["doc", &feature, "plan"]).ok(), "My plan.");
    assert_eq!(std::fs::read_dir(world.home.join("drafts")).unwrap().count(), 0);
}

#[test]
fn comments_on_the_diff_become_findings_at_the_task_and_publish_gates() {
    let world = World::new();
    world.commit(".cogway.toml", "checks = [\"test -f README.md\"]\ngates = [\"task\", \"publish\"]\n");
    world.agent(r#"implement() { edit "version $TURN"; finish done "Report $TURN."; }"#);
    let feature = world.start(&["--profile", "quick", "Add a file"]);

    let mut pty = open(&world);
    pty.opens("task to approve").sees("Report 1.").sees("+ version 1").sees("✓ test -f README.md");
    pty.send("vGc").sees("Comment on feature-1-t1.txt:1").send("Too plain\r").sees("↳ Too plain").send("b\r");
    pty.sees("+ version 2").opens("task to approve").sees("✓ test -f README.md").send("y");
    pty.opens("ready to publish").sees("The description.").sees("+ version 2");
    pty.send("vGcStill plain\rbMend it\r").sees("+ version 3");
    let prompts = world.prompts(&feature, "implement");
    assert_has(&prompts[1], "Too plain (`feature-1-t1.txt:1`)");
    assert_has(&prompts[2], "Still plain (`feature-1-t1.txt:1`)");

    pty.send("s").sees("[x] task").send("jjjj \r").sees("Changed the gates");
    pty.opens("ready to publish").send("y").sees("ready to merge");
}

#[test]
fn a_command_is_denied_with_a_reason_or_allowed_once_or_always() {
    let world = World::new();
    world.settings("permissions = \"ask\"");
    world.agent(
        r#"plan() { submit '{"document": "P.", "criteria": ["C."], "tasks": [
            {"id": "t1", "title": "One", "body": "B.", "check": "touch $SCRATCH/denied"},
            {"id": "t2", "title": "Two", "body": "B.", "check": "touch $SCRATCH/once"},
            {"id": "t3", "title": "Three", "body": "B.", "check": "touch $SCRATCH/always"}]}'; }"#,
    );
    world.start(&["--auto", "--profile", "planned", "Three files"]);

    let mut pty = open(&world);
    for (name, keys) in [("denied", "3\rNot that\r"), ("once", "\r"), ("always", "2\r")] {
        pty.sees(&format!("▏ touch $SCRATCH/{name}")).opens("permission").send(keys);
    }
    pty.sees("ready to merge");
    assert_eq!(["denied", "once", "always"].map(|name| world.root.join(name).exists()), [false, true, true]);
    let rules = world.json(&["rules"]).to_string();
    assert!(rules.contains("always") && !rules.contains("once"), "{rules}");
}

#[test]
fn a_stuck_feature_is_given_advice() {
    let world = World::new();
    world.agent(
        r#"implement() { if [ $TURN = 1 ]; then finish blocked "No brush."; else edit; finish; fi; }"#,
    );
    let feature = world.start_quick();
    open(&world).opens("stuck").sees("No brush.").send("\rUse a roller\r").sees("ready to merge");
    assert_has(&world.prompts(&feature, "implement")[1], "Use a roller");
}

#[test]
fn of_two_dashboards_the_second_to_answer_is_told_and_keeps_its_text() {
    let world = World::new();
    world.agent(r#"implement() { if [ $TURN = 1 ]; then ask "Which colour?"; else hold working; fi; }"#);
    let feature = world.start(&["--profile", "quick", "Paint"]);
    let (mut first, mut second) = (open(&world), open(&world));
    second.opens("question").send("3\rMauve").sees("Mauve");
    first.opens("question").send("3\rOchre\r");
    world.reached("working");

    second.send("\r").sees("✗ That item was already answered").sees("Mauve");
    assert_has(&world.prompts(&feature, "implement")[1], "Ochre");
}

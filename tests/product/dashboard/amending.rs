//! Changing what a feature is to do, and going back on what it has done.

use super::*;

fn with_editor(script: &str) -> World {
    let mut world = World::new();
    write(&world.root.join("editor.sh"), &format!(r#"sed '{script}' "$1" >"$1.new" && mv "$1.new" "$1""#));
    world.env.insert("EDITOR".to_owned(), "sh \"$SCRATCH/editor.sh\"".into());
    world
}

#[test]
fn tasks_are_added_edited_moved_and_dropped() {
    let world = with_editor("s/Third/Reworded/");
    world.agent("implement() { [ $COGWAY_TASK != t1 ] || hold working; edit; finish; }");
    let feature = world.start(&["--auto", "--profile", "planned", "Two files"]);
    world.reached("working");

    let mut pty = open(&world);
    pty.sees("Two files").send("\rT").sees("● t1").send("AThird\r").sees("p1 Third").loses("Add a task to");
    pty.send("AFourth\r").sees("p2 Fourth").loses("Add a task to");
    pty.send("Gke").sees("p1 Reworded").send("J").until("p2 above p1", |output| {
        let screen = output.parser.screen().contents();
        screen.find("p2 Fourth").zip(screen.find("p1 Reworded")).is_some_and(|(p2, p1)| p2 < p1)
    });
    pty.send("gjd").sees("Drop task t2: Add the second file?").send("y").sees("t2 · dropped");
    world.release("working");
    world.published(&feature);

    let branch = world.show(&feature)["branch"].as_str().unwrap().to_owned();
    assert_eq!(world.git(&["log", "--format=%s", "-2", &branch]), "Reworded\nFourth");
    assert_eq!(world.prompts(&feature, "implement").len(), 3);
    assert_eq!(std::fs::read_dir(world.home.join("drafts")).unwrap().count(), 0);
}

#[test]
fn a_published_feature_is_tweaked() {
    let world = World::new();
    world.agent("");
    let feature = world.start_quick();
    let mut pty = open(&world);
    pty.sees("ready to merge").send("+Make it blue\r").sees("takes that up");
    pty.send("\rT").sees("✓ tweak1 Make it blue");
    world.published(&feature);
    assert_has(&world.prompts(&feature, "implement")[1], "Make it blue");
}

#[test]
fn a_feature_is_rewound_its_plan_edited_and_the_rewind_undone() {
    let world = with_editor(r"s/The plan\./My plan./");
    world.agent("");
    let feature = world.start(&["--auto", "--profile", "planned", "Two files"]);
    world.published(&feature);
    let head = world.show(&feature)["head"].clone();

    let mut pty = open(&world);
    pty.sees("ready to merge").send("\rT").sees("✓ t2").send("Gr").sees("Just before task t2");
    pty.send(" y").loses("✓ t2").sees("✓ t1").sees("paused");
    pty.send(">").sees("Undo the rewind").send("y").sees("✓ t2");
    assert_eq!(world.show(&feature)["head"], head);

    pty.send("<kk").sees("▸ The start of implementing").send("y").loses("✓ t1").loses("pausing");
    pty.send("O").sees("The plan.").send("e").sees("My plan.").send("P").sees("ready to merge");
    let prompt = &world.prompts(&feature, "implement")[2];
    let plan = prompt.split('`').find(|part| part.ends_with("/plan.md")).unwrap();
    assert_has(&std::fs::read_to_string(plan).unwrap(), "My plan.");
}

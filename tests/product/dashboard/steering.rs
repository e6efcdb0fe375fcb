//! Stepping in on a feature that is at work.

use super::*;

const SLOW_FIRST_TURN: &str =
    "implement() { echo \"Turn $TURN\"; [ $TURN != 1 ] || hold working; edit; finish; }";

#[test]
fn a_feature_is_told_paused_and_resumed() {
    let world = World::new();
    world.agent(SLOW_FIRST_TURN);
    let feature = world.start_quick();
    let mut pty = open(&world);
    pty.sees("Turn 1").send("tMind the cat\r").sees("Told.").send("p").sees("P resume");
    pty.send("P").sees("ready to merge");
    assert_has(&world.prompts(&feature, "implement")[1], "Mind the cat");
}

#[test]
fn cancelling_from_the_palette_asks_first() {
    let world = World::new();
    world.agent(SLOW_FIRST_TURN);
    let feature = world.start_quick();
    let mut pty = open(&world);
    pty.sees("Turn 1").send(":cancel\r").sees("cannot be resumed").send(ESC).loses("cannot be resumed");
    assert_eq!(world.show(&feature)["status"], "running");
    pty.send("xy").sees("Cancelled.");
}

#[test]
fn take_and_try_get_the_terminal_and_give_it_back() {
    let mut world = World::new();
    world.env.insert("SHELL".to_owned(), world.root.join("bin/sh").into());
    world.agent(SLOW_FIRST_TURN);
    let feature = world.start_quick();
    let mut pty = open(&world);
    pty.sees("Turn 1").send("w").sees("its worktree is yours").send("echo mine >by-hand.txt; exit\r");
    pty.sees("ready to merge").send("D").sees("by-hand.txt").sees("+ mine");

    pty.send("R").sees("has no `serve` command").sees("Press Enter").send("\r").sees("ready to merge");
    world.run(&["set", &feature, "serve", "echo serving $(cat by-hand.txt) on $COGWAY_PORT; exec cat"]).ok();
    pty.send("R").sees(&format!("serving mine on {}", world.show(&feature)["port"]));
    pty.send("\x03").sees("ready to merge").send("?").sees("Show every key");
}

#[test]
fn it_reconnects_when_the_daemon_dies_and_leaves_a_stopped_one_alone() {
    let world = World::new();
    world.agent(SLOW_FIRST_TURN);
    world.start_quick();
    let mut pty = open(&world);
    pty.sees("Turn 1");
    kill(world.daemon_pid());
    world.release("working");
    pty.sees("ready to merge")
        .until("a notification", |output| output.has("\x1b]9;cogway: Published: Add a file"));

    world.run(&["daemon", "stop"]).ok();
    pty.sees("The daemon is stopped.");
    world.run(&["daemon", "start"]).ok();
    pty.loses("The daemon is stopped.").send("T").sees("✓ t1");
}

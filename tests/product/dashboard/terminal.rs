//! What the dashboard does to its terminal, and what it leaves of it.

use std::time::Duration;

use portable_pty::PtySize;

use super::*;

/// Waits until the screen is as a shell expects it, and checks that the line discipline is too.
#[track_caller]
fn assert_restored(pty: &mut Pty) {
    pty.until("a restored terminal", |output| {
        let screen = output.parser.screen();
        let has_mouse = screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None;
        output.has("\x1b[?1049h")
            && !(screen.alternate_screen() || screen.hide_cursor() || screen.bracketed_paste() || has_mouse)
    });
    pty.sees("modes:").sees(" icanon").sees(" echo ");
}

/// Runs the dashboard from a shell with job control, which then says how it finds the terminal.
fn open_from_shell(world: &World, then: &str) -> Pty {
    let script = format!(
        "set -m; sh -c 'echo $$ >\"$SCRATCH/signals/pid\"; exec \"$0\"' \"$0\"; echo modes: $(stty -a); {then}"
    );
    Pty::spawn(world.command(world.root.join("bin/sh")).args(["-c", &script, COGWAY]), 250, 40)
}

#[test]
fn the_terminal_is_restored_on_sigterm() {
    let world = World::new();
    let mut pty = open_from_shell(&world, "read line");
    pty.sees("No features yet");
    send(world.reached("pid"), Signal::TERM);
    assert_restored(&mut pty);
}

#[test]
fn the_terminal_is_restored_on_a_panic() {
    let mut world = World::new();
    world.env.insert("FAILPOINTS".to_owned(), "dashboard-draw=1*off->panic(broken)".into());
    let mut pty = open_from_shell(&world, "read line");
    assert_restored(&mut pty);
    pty.sees("broken");
}

#[test]
fn the_terminal_is_restored_on_ctrl_z_and_taken_again_afterwards() {
    let world = World::new();
    let mut pty = open_from_shell(&world, "read line; fg");
    assert_restored(pty.sees("No features yet").send("\x1a"));
    pty.send("\r").sees("No features yet").send("n").sees("New feature");
}

#[test]
fn escape_sequences_from_an_agent_never_reach_the_terminal() {
    let world = World::new();
    world.agent(
        r"implement() { printf 'one\033]0;owned\007\033]52;c;b3duZWQ=\007\033[99;99Htwo\n'; hold working; }",
    );
    world.start(&["--profile", "quick", "--title", "A \x1b]0;owned\x07title", "Anything"]);
    let mut pty = open(&world);
    pty.sees("onetwo");
    assert!(!["\x1b]0;", "\x1b]52;", "\x1b[99;99H"].iter().any(|sequence| pty.output().has(sequence)));
}

#[test]
fn it_survives_resizing_follows_the_mouse_and_draws_nothing_when_idle() {
    let mut world = World::new();
    world.env.insert("NO_COLOR".to_owned(), "1".into());
    world.published(&world.start_quick());
    let mut pty = open(&world);
    for (cols, rows) in [(0, 0), (1, 1), (250, 70), (3, 40), (80, 24), (0, 5), (140, 36)] {
        pty.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        pty.send("\t");
    }
    pty.send("\r").sees("esc back");
    let screen: Vec<_> = pty.output().parser.screen().rows(0, 140).collect();
    let place = |(row, line): (usize, &String)| Some((line[..line.find("Tasks")?].chars().count(), row));
    let (column, row) = screen.iter().enumerate().find_map(place).unwrap();
    pty.send(&format!("\x1b[<0;{};{}M", column + 1, row + 1)).sees("✓ t1").sees("enter diff");
    pty.until("the end of the frame", |output| output.bytes.ends_with(b"\x1b[?25l"));
    assert!(!pty.output().has("38;5;"));

    // Only time can show that nothing happens. A clock that ticked by the second would be seen.
    let drawn = pty.output().bytes.len();
    std::thread::sleep(Duration::from_millis(1500));
    assert_eq!(pty.output().bytes.len(), drawn);
}

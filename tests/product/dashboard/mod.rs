//! The dashboard, in a pseudo-terminal.

mod amending;
mod answering;
mod large;
mod pty;
mod steering;
mod terminal;

use rustix::process::Signal;

use crate::support::*;
use pty::{Output, Pty};

/// Escape as a terminal that cannot be misread sends it: a bare one before a key would mean Alt.
const ESC: &str = "\x1b[27u";
const CTRL_S: &str = "\x13";

fn open(world: &World) -> Pty {
    let mut pty = Pty::spawn(&world.command(COGWAY), 140, 36);
    pty.sees("today");
    pty
}

impl Pty {
    /// Waits for an item that the list calls `kind`, and opens it.
    #[track_caller]
    fn opens(&mut self, kind: &str) -> &mut Self {
        self.sees(&format!("  {kind}")).send("a").sees("esc back")
    }

    #[track_caller]
    fn loses(&mut self, text: &str) -> &mut Self {
        self.until(&format!("the end of {text}"), |output| !output.parser.screen().contents().contains(text))
    }

    fn paste(&mut self, text: &str) -> &mut Self {
        self.send(&format!("\x1b[200~{text}\x1b[201~"))
    }

    fn exit_code(&mut self) -> u32 {
        eventually("the program ends", || self.child.try_wait().unwrap()).exit_code()
    }
}

impl Output {
    fn has(&self, bytes: &str) -> bool {
        String::from_utf8_lossy(&self.bytes).contains(bytes)
    }
}

#[test]
fn a_feature_is_created_and_answered_and_finishes_with_the_terminal_closed() {
    let world = World::new();
    world.settings("gates = [\"plan\"]");
    world.agent(
        r#"inquire() { [ $TURN = 1 ] && ask "Which colour?" || submit '{"brief": "B.", "research_questions": ["How?"]}'; }
        implement() { echo "Painting $COGWAY_TASK"; hold working; edit; finish; }"#,
    );
    let mut pty = open(&world);
    pty.sees("No features yet").send("n").paste("Paint the shed\rquickly").send(CTRL_S);
    pty.opens("question").sees("Which colour?").send("2\r");
    pty.opens("plan to approve").sees("Add the second file").send("y").sees("Painting t1");
    send(pty.child.process_id().unwrap(), Signal::HUP);
    pty.exit_code();
    drop(pty);

    world.release("working");
    world.published("1");
    let mut pty = open(&world);
    pty.sees("While you were away").sees("1 Paint the shed: ready to merge").sees("no checks");
    pty.send("m").sees("Merge 1 Paint the shed?").send("y").sees("Merged into main").send("q");
    assert_eq!(pty.exit_code(), 0);
    assert_has(&world.prompts("1", "inquire")[0], "Paint the shed\nquickly");
    assert_has(&world.prompts("1", "plan")[0], "Blue");
    assert_eq!(world.git(&["log", "--format=%s", "-1"]), "Add the second file");
}

#[test]
fn a_first_run_offers_the_detected_checks_and_the_form_reaches_the_feature() {
    let world = World::new();
    world.commit("Makefile", "test:\n\ttrue\n");
    world.script("bin/make", "true");
    write(&world.root.join("sketch.png"), "pixels");
    world.agent("implement() { hold working; }");
    let mut pty = open(&world);
    pty.send("n").sees("Detected checks: make test").send("Reword @READ").sees("▸ README.md");
    pty.send("\t\t../sketch.png\t\tmain\t  \t\t7\r").sees("Use the detected checks?").send("y");
    pty.sees("Started feature 1");

    world.reached("working");
    let (feature, prompt) = (world.show("1"), &world.prompts("1", "implement")[0]);
    assert_eq!((&feature["checks"][0], &feature["profile"]), (&"make test".into(), &"quick".into()));
    assert_eq!(feature["budget_usd"], 7.0);
    assert_has(prompt, "Reword @README.md");
    assert_has(prompt, "sketch.png");
}

#[test]
fn every_tab_shows_what_the_daemon_has() {
    let world = World::new();
    world.commit(".cogway.toml", r#"checks = ["printf '\\033[32m%s\\033[0m\\n' all-$((1 + 1))-green"]"#);
    world.agent(r#"implement() { echo "At work on $COGWAY_TASK"; edit "text of $COGWAY_TASK"; finish; }"#);
    let feature = world.start(&["--auto", "--profile", "planned", "Two files"]);
    world.start_quick();
    world.published(&feature);

    let mut pty = open(&world);
    pty.sees("Add a file").send("/twfl\r").loses("Add a file").send("\r").sees("Checks run by cogway");
    pty.send("T").sees("✓ t2 Add the second file").send("j\r").sees("+ text of t2").loses("text of t1");
    pty.send("[[").sees("+ text of t1").sees("+ text of t2");
    pty.send("O").sees("The plan.").send("H").sees("implementing").sees("Latest first");
    pty.send("C")
        .sees("all-2-green")
        .until("green output", |output| output.has("\x1b[38;5;2;49mall-2-green"));
    pty.send("L").sees("describe");
    let jobs = world.show(&feature)["jobs"].as_array().unwrap().clone();
    let later = jobs.iter().rev().take_while(|job| job["role"] != "implement");
    let steps = later.filter(|job| job["kind"] == "agent" || job["kind"] == "check").count();
    pty.send(&"[".repeat(steps)).sees("At work on t2").send("/absent\r").sees("no match");
    pty.send("i").sees("Prompt").send("?").sees("Go to the next thing that needs you");
}

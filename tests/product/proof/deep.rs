//! Panels, and an agent that uses the running product.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Mutex;

use crate::support::*;

/// Every test's first feature has the same port.
static PORT: Mutex<()> = Mutex::new(());
const GREETING: &str = "The shop is open.";

#[test]
fn critics_and_reviewers_work_side_by_side_and_one_objection_is_enough() {
    let world = World::new();
    world.agent(
        r#"# Nobody gives a verdict until that many of the role are at work.
        meet() {
            mkdir -p "$SCRATCH/$COGWAY_ROLE"; touch "$SCRATCH/$COGWAY_ROLE/$COGWAY_JOB"
            until [ $(($(ls "$SCRATCH/$COGWAY_ROLE" | wc -l) % $1)) = 0 ]; do sleep 0.05; done
        }
        objects_once() { grep -q '^Security:' "$PROMPT" && mkdir "$SCRATCH/$COGWAY_ROLE-objected"; }
        critic() {
            meet 4
            if objects_once; then object 'Input is trusted'; else submit '{"verdict": "approve", "summary": "Sound."}'; fi
        }
        review() { meet 3; if objects_once; then echo Mine. >README.md; object 'Paths escape'; else approve; fi; }"#,
    );
    let feature = world.start(&["--auto", "--profile", "deep", "Add files"]);
    let shown = world.published(&feature);
    let jobs = |role| world.prompts(&feature, role).len();
    assert_eq!(["design", "plan", "critic", "qa", "review"].map(jobs), [1, 2, 8, 2, 6]);
    assert_has(&world.prompts(&feature, "plan")[1], "Input is trusted");
    assert_eq!(world.subjects_of(&shown).last().unwrap(), "Fix: Paths escape");
    assert_eq!(world.file_of(&shown, "README.md"), "A project.");
    let evidence = world.doc(&feature, "evidence");
    for part in ["**behaviour:**", "**testing:**", "**security:**", "The `review` agent edited `README.md`"] {
        assert_has(&evidence, part);
    }
    world.assert_nothing_is_left();
}

/// No test, but the product that the next one serves.
#[test]
#[ignore = "a helper of other tests"]
fn shop() {
    let Ok(port) = std::env::var("COGWAY_PORT") else { return };
    for visitor in TcpListener::bind(format!("127.0.0.1:{port}")).unwrap().incoming() {
        // cogway's own knock hangs up at once.
        visitor.unwrap().write_all(GREETING.as_bytes()).ok();
    }
}

fn with_qa(serve: &str, limits: &str) -> World {
    let world = World::new();
    world.commit(".cogway.toml", &format!("qa = 'final'\nserve = {serve:?}\n[limits]\n{limits}\n"));
    world
}

#[test]
fn the_product_runs_for_as_long_as_qa_does() {
    let _port = PORT.lock();
    let program = std::env::current_exe().unwrap();
    let world = with_qa(&format!("{program:?} --ignored --exact proof::deep::shop"), "");
    world.agent(
        r#"qa() { signal port "$COGWAY_PORT"; hold trying; approve; }
        review() { hold reviewing; approve; }"#,
    );
    let feature = world.start_quick();
    let port = world.reached("port");
    let visit = || TcpStream::connect(format!("127.0.0.1:{port}"));
    let mut page = String::new();
    visit().unwrap().read_to_string(&mut page).unwrap();
    assert_eq!(page, GREETING);
    assert_has(&world.prompts(&feature, "qa")[0], &format!("http://localhost:{port}/"));

    world.release("trying");
    world.reached("reviewing");
    assert!(visit().is_err());
    world.release("reviewing");
    world.published(&feature);
    assert_has(&world.doc(&feature, "evidence"), "An agent used the product.");
    world.assert_nothing_is_left();
}

#[test]
fn a_product_that_never_starts_is_a_finding_and_then_a_persons_to_see() {
    let _port = PORT.lock();
    let serve = "test -e feature-1-fix1.txt || { echo No database.; exit 3; }; sleep 600";
    let world = with_qa(serve, "serve_timeout = '1s'\nreview_rounds = 2");
    let feature = world.start_quick();
    let item = world.item(&feature, "stuck");
    assert_has(item["account"].as_str().unwrap(), "timed out");
    assert_has(&world.prompts(&feature, "implement")[1], "No database.");
    assert_eq!(each(&world.json(&["findings", &feature]), "title"), ["The product does not start"]);
    assert!(world.prompts(&feature, "qa").is_empty());
    world.assert_nothing_is_left();
}

//! `deep`, from nothing: Claude Code in every role, and a browser on the page that it builds.

use std::path::Path;

use cogway::lifecycle::Role::{Critic, Design, Implement, Plan, Qa, Review};
use serde_json::json;

use super::browser::{self, AFTER_CLICK, PAGE};
use super::conformance::claude::Claude;
use super::conformance::script::{Move, Seen, opening};
use super::conformance::stage::Stage;
use crate::support::{assert_has, each};

const FINDING: &str = "The button counts wrongly";
const SERVER: &str = "const page = () => require('fs').readFileSync('index.html')
require('http')
  .createServer((_, response) => response.setHeader('Content-Type', 'text/html').end(page()))
  .listen(process.env.COGWAY_PORT, '127.0.0.1')
";

#[test]
fn a_page_is_built_from_nothing_and_what_qa_finds_in_the_browser_is_fixed() {
    let building = builders();
    let stage = Stage::new(
        &[&Claude],
        move |seen| if seen.role() == Qa { Some(trial(seen)) } else { building(seen) },
    );
    let site = stage.root.join("site");
    let site = site.to_str().unwrap();
    let feature = stage.start(&["--auto", "--profile", "deep", "--init", site, "A page that counts paint"]);
    stage.run(&["wait", &feature, "--timeout", "600"]);
    let shown = stage.published(&feature);
    stage.assert_nothing_is_left();

    assert_eq!(each(&shown["tasks"], "title"), ["Set it up", "Add the button", &format!("Fix: {FINDING}")]);
    assert_eq!([Design, Critic, Qa, Review].map(|role| stage.jobs(&feature, role).len()), [1, 4, 2, 3]);
    assert_eq!(each(&shown["findings"], "state"), ["fixed"]);
    assert_eq!(shown["checks"], json!(["sh scripts/check.sh"]));
    assert_has(&stage.seen_by(Implement).last().unwrap().text, "Coats of paint: 13");
    let files = stage.git(&["-C", site, "ls-tree", "-r", "--name-only", shown["branch"].as_str().unwrap()]);
    assert_eq!(files, "index.html\nscripts/check.sh\nscripts/serve.sh\nserver.js");

    let evidence = stage.doc(&feature, "evidence");
    assert_has(&evidence, &format!("The button says \"{AFTER_CLICK}\"."));
    assert_has(&evidence, "Screenshot: `painted.png`");
    let kept = evidence.split('`').find(|path| path.ends_with("/painted.png")).unwrap();
    assert_eq!(browser::screenshots(Path::new(kept).parent().unwrap()), ["painted.png"]);
}

/// The second task passes its check, with a sum that only a browser shows to be wrong.
fn builders() -> impl Fn(&Seen) -> Option<Move> + Send + Sync {
    let done = || Move::submit(json!({"status": "done", "summary": "Built it."}));
    let tasks = json!([
        {"id": "t1", "title": "Set it up", "body": "Do it."},
        {"id": "t2", "title": "Add the button", "body": "Add it.", "check": "grep -q button index.html"},
    ]);
    let plan = json!({"document": "The plan.", "criteria": ["A click counts the coats."], "tasks": tasks});
    let planning = opening(Plan, [Move::submit(plan)]);
    let implementing = opening(
        Implement,
        [
            Move::write("server.js", SERVER),
            Move::write("scripts/serve.sh", "exec node server.js\n"),
            Move::write("scripts/check.sh", "node --check server.js\n"),
            done(),
            Move::write("index.html", &PAGE.replace("6 * 7", "(6 + 7)")),
            done(),
            Move::shell("sed -i 's/6 + 7/6 * 7/' index.html"),
            done(),
        ],
    );
    move |seen| planning(seen).or_else(|| implementing(seen))
}

/// The verdict rests on what the browser has shown.
fn trial(seen: &Seen) -> Move {
    let after = |start: &str| {
        let (_, rest) =
            seen.text.rsplit_once(start).unwrap_or_else(|| panic!("no {start:?} in {}", seen.text));
        rest.chars().take_while(char::is_ascii_digit).collect::<String>()
    };
    match seen.step {
        0 => browser::open(&format!("http://localhost:{}/", after("is at http://localhost:"))),
        1 => browser::click("button"),
        2 => browser::screenshot(Some("painted.png")),
        3 => browser::read(),
        _ => {
            let text = format!("Coats of paint: {}", after("button \"Coats of paint: "));
            let summary = format!("The button says \"{text}\".");
            let findings = json!([{"severity": "blocker", "title": FINDING, "detail": summary}]);
            Move::submit(match text == AFTER_CLICK {
                true => json!({"verdict": "approve", "summary": summary}),
                false => json!({"verdict": "changes", "summary": "It is wrong.", "findings": findings}),
            })
        }
    }
}

//! The `notify` command, with no dashboard open.

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use crate::support::*;

const NOTIFY: &str = r#"notify = 'cat >>"$SCRATCH/notified"'"#;

fn notifications(world: &World, count: usize) -> Vec<Value> {
    eventually(&format!("there are {count} notifications"), || {
        let text = world.noted("notified");
        let whole = text.ends_with('\n') && text.lines().count() >= count;
        whole.then(|| text.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
    })
}

#[test]
fn news_waits_out_the_quiet_hours_comes_in_one_batch_and_is_not_repeated_after_a_restart() {
    let world = World::new();
    let [from, to] = [-1, 1].map(|hours| (Timestamp::now() + hours.hours()).strftime("%H:%M"));
    world.settings(&format!("{NOTIFY}\nquiet_hours = \"{from}-{to}\""));
    world.agent(r#"inquire() { ask "Which \$(colour) $TURN?"; }"#);
    let asking = world.start(&["Paint the shed"]);
    let item = world.item(&asking, "question");
    world.published(&world.start_quick());
    // A pause longer than any batch, which takes a feature from its start time to its first question.
    let late = world.start(&["--at", "3s", "Answered in time"]);
    world.item(&late, "question");
    world.run(&["cancel", &late]).ok();
    assert_eq!(world.noted("notified"), "");

    world.settings(NOTIFY);
    world.run(&["list"]).ok();
    let first = &notifications(&world, 1)[0];
    assert_eq!(first["title"], "cogway: 1 waiting for you, 1 published");
    assert_has(first["message"].as_str().unwrap(), "Paint the shed: Which $(colour) 1?");
    assert_eq!(
        first["events"],
        json!([
            { "event": "needs_you", "feature": 1, "feature_title": "Paint the shed", "item": item["id"],
              "kind": "question", "title": "Which $(colour) 1?", "pull_request": null },
            { "event": "published", "feature": 2, "feature_title": "Add a file", "item": null, "kind": null,
              "title": "Published: a local branch, ready for `cogway merge` (it has no checks)", "pull_request": null },
        ])
    );

    world.run(&["daemon", "restart"]).ok();
    world.start(&["Paint the fence"]);
    assert_eq!(each(&notifications(&world, 2)[1]["events"], "feature_title"), ["Paint the fence"]);
}

//! Every view, in a small terminal and in a large one.

use super::world::*;
use super::*;

/// Each view's name, the world that it shows, and the keys that lead to it.
pub fn views() -> Vec<(&'static str, World, &'static str)> {
    let mut away = World::busy();
    away.overview.last_watched = Some(ago(3000));
    away.overview.shared.troubles = vec!["The disk is full.".to_owned()];
    away.overview.shared.billing = Some("Claude Code bills your subscription".to_owned());
    away.feature(9).repo = "/code/reports".into();
    let mut first_run = World::empty();
    first_run.proposal =
        Some(Proposal { setup: Some("npm ci".to_owned()), checks: vec!["npm test".to_owned()] });
    let Ask::Gate { document, .. } = gate(Gate::Plan) else { unreachable!() };
    let changes = Some("@@ -1,2 +1,2 @@\n # Rate limits\n-Count by address.\n+Count by key.\n".to_owned());
    let revised = Ask::Gate { gate: Gate::Plan, document, changes, task: None, forecast: None };
    vec![
        ("welcome", World::empty(), ""),
        ("list", World::busy(), ""),
        ("away", away, ""),
        ("question", World::busy(), "enter"),
        ("own_answer", World::busy(), "enter 3 enter Both"),
        ("permission", World::asking("Run a command", permission("cargo add governor")), "a"),
        ("stuck", World::asking("Task t2 has failed 10 attempts", stuck()), "a"),
        ("plan_gate", World::asking("Approve the plan", revised), "a"),
        ("task_gate", World::asking("Approve task t1", gate(Gate::Task)), "a v jjjj c Why? enter"),
        ("design_gate", World::asking("Approve the design", gate(Gate::Design)), "a"),
        ("publish_gate", World::asking("Ready to publish", gate(Gate::Publish)), "a"),
        ("paths_gate", World::asking("Allow the change to src/limit.rs", gate(Gate::Paths)), "a"),
        ("panel", World::panel(), "j enter"),
        ("proven_tasks", World::proving(), "j enter T"),
        ("new_task", World::proving(), "j enter T G A Document space it"),
        ("flags", World::proving(), "j enter C ]"),
        ("outlook", World::following(), "jj"),
        ("ci", World::following(), "jj enter C"),
        ("comments", World::following(), "jj enter V space"),
        ("findings", World::following(), "jj enter V jjj"),
        ("merge", World::following(), "jj m"),
        ("tweak", World::following(), "jj + Quote space every space field"),
        ("rewind", World::following(), "< k space"),
        ("live", World::busy(), "j enter"),
        ("tasks", World::busy(), "j enter T"),
        ("docs", World::busy(), "j enter O"),
        ("diff", World::busy(), "j enter D"),
        ("checks", World::busy(), "j enter C"),
        ("history", World::busy(), "j enter H"),
        ("published", World::busy(), "jjj"),
        ("form", World::busy(), "n Limit space requests"),
        ("detected_checks", first_run, "n Hello ctrl-s"),
        ("switches", World::busy(), "s space"),
        ("palette", World::busy(), ":"),
        ("help", World::busy(), "?"),
    ]
}

#[test]
fn every_view_at_two_sizes() {
    for (name, world, keys) in views() {
        let mut bench = Bench::of(world);
        let small = bench.press(keys).screen();
        let large = bench.resize(180, 32).screen();
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, format!("{small}\n{large}"));
        });
    }
}

//! One feature through the hands of three vendors.

use cogway::lifecycle::Role::{Implement, Plan, Review};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::conformance::claude::Claude;
use super::conformance::codex::Codex;
use super::conformance::opencode::Opencode;
use super::conformance::script::{Move, WORK};
use super::conformance::stage::Stage;
use crate::support::assert_has;

#[test]
fn claude_plans_and_runs_dry_codex_finishes_and_opencode_reviews() {
    let resets_at = Timestamp::now() + SignedDuration::from_hours(5);
    let stage =
        Stage::new(&[&Claude, &Codex, &Opencode], move |seen| match (seen.agent, seen.role(), seen.step) {
            ("claude", Implement, 0) => Some(Move::write("begun.txt", "The first half.")),
            ("claude", Implement, 1) => {
                Some(Move::Cogway { tool: "note", payload: json!({"text": "begun.txt is done."}) })
            }
            ("claude", Implement, _) => Some(Move::UsageLimit { resets_at }),
            _ => None,
        });
    stage.configure("fallback = [\"codex\"]\nroles.review = \"opencode\"");
    let feature = stage.start(&["--auto", "--profile", "planned", "Add two files"]);
    assert_eq!(stage.finish(&feature), ["begun.txt", WORK.0]);

    let agents = |role| {
        let mut agents: Vec<_> = stage.seen_by(role).iter().map(|seen| seen.agent).collect();
        agents.dedup();
        agents.join(", ")
    };
    assert_eq!([Plan, Implement, Review].map(agents), ["claude", "claude, codex", "opencode"]);
    let successor = stage.seen_by(Implement).into_iter().find(|seen| seen.agent == "codex").unwrap();
    assert_has(&successor.text, "begun.txt is done.");
    assert_has(&stage.run(&["history", &feature]).ok(), "codex takes over while claude is held");
    stage.assert_no_attempt_failed(&feature);
}

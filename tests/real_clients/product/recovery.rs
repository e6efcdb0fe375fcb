//! Claude Code's conversations and costs, through kills and limits.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use cogway::lifecycle::Role::Implement;

use super::conformance::claude::Claude;
use super::conformance::scenarios::{assert_goes_on_where_it_was, mid_tool};
use super::conformance::script::{Move, WORK, opening};
use super::conformance::stage::Stage;
use super::{MICRODOLLARS_PER_REPLY, microdollars, unsandboxed};
use crate::support::{assert_has, eventually};

#[test]
fn a_conversation_is_resumed_after_everything_is_killed_mid_tool() {
    let (stage, feature) = mid_tool(&Claude);
    let spent = || microdollars(&stage.jobs(&feature, Implement)[0]["cost_usd"]);
    eventually("the running job shows a cost", || (spent() > 0).then_some(()));
    stage.kill_everything();

    assert_goes_on_where_it_was(&stage, &feature);
    assert!(!stage.repo.join(".git/config.lock").exists());
    assert!((1..=2 * MICRODOLLARS_PER_REPLY).contains(&spent()));
    assert_eq!(stage.show(&feature)["cost_complete"], false);
}

#[test]
fn a_budget_is_passed_by_one_reply_at_most_and_can_be_raised() {
    let dawdling = Arc::new(AtomicBool::new(true));
    let still_dawdling = dawdling.clone();
    let stage = Stage::new(&[&Claude], move |seen| {
        (seen.step > 0 && still_dawdling.load(SeqCst)).then(|| Move::shell("ls"))
    });
    let feature = stage.start(&["--auto", "--profile", "quick", "--budget", "0.02", "Add a file"]);
    let item = stage.item(&feature, "stuck");
    assert_eq!(item["title"], "The budget of $0.02 is spent");
    stage.assert_nothing_is_left();
    // Three replies are within the budget, and the fourth passes it by $0.004.
    assert_eq!(stage.seen().len(), 4);
    assert_eq!(microdollars(&stage.show(&feature)["cost_usd"]), 4 * MICRODOLLARS_PER_REPLY);

    dawdling.store(false, SeqCst);
    stage.reply("answer", &item, &["raise", "1"]);
    assert_goes_on_where_it_was(&stage, &feature);
    assert_eq!(microdollars(&stage.show(&feature)["cost_usd"]), stage.seen().len() * MICRODOLLARS_PER_REPLY);
}

#[test]
fn a_parked_permission_is_granted_to_the_resumed_conversation() {
    const COMMAND: &str = "echo once >> \"$SCRATCH/outside\"";
    let moves = [Move::work(), unsandboxed(COMMAND), unsandboxed(COMMAND)];
    let stage = Stage::casting(&Claude, &[Implement], opening(Implement, moves));
    stage.configure("[limits]\npermission_wait = \"1s\"");
    let feature = stage.start_quick();
    let item = stage.item(&feature, "permission");
    stage.assert_nothing_is_left();
    assert!(!stage.root.join("outside").exists());

    stage.reply("approve", &item, &[]);
    assert_goes_on_where_it_was(&stage, &feature);
    assert_has(&stage.resumption(Implement).latest, COMMAND);
    assert_eq!(std::fs::read_to_string(stage.root.join("outside")).unwrap(), "once\n");
}

#[test]
fn a_conversation_that_claude_has_forgotten_starts_afresh_with_its_notes_and_answers() {
    let note = Move::Cogway { tool: "note", payload: serde_json::json!({"text": "The ladder is short."}) };
    let stage =
        Stage::new(&[&Claude], opening(Implement, [note, Move::ask("Which colour?", &["Red", "Blue"])]));
    stage.configure("gates = []");
    let feature = stage.start(&["--profile", "quick", "Add a file"]);
    let question = stage.item(&feature, "question");
    stage.assert_nothing_is_left();
    std::fs::remove_dir_all(stage.user_home().join(".claude/projects")).unwrap();

    let earlier = stage.seen().len();
    stage.reply("answer", &question, &["Ochre"]);
    assert_eq!(stage.finish(&feature), [WORK.0]);
    let fresh = &stage.seen()[earlier];
    assert_eq!((fresh.role(), fresh.step), (Implement, 0));
    assert_has(&fresh.text, "Ochre");
    assert_has(&fresh.text, "The ladder is short.");
    assert_eq!(stage.jobs(&feature, Implement).len(), 2);
    assert_eq!(stage.show(&feature)["cost_complete"], true);
    stage.assert_no_attempt_failed(&feature);
}

//! Jobs that break down, and worktrees that change or vanish.

use super::*;

#[test]
fn faults_back_off_and_have_a_cap_of_their_own() {
    for ending in [Ending::Lost, fault(), Ending::Stopped, Ending::BaseMoved] {
        let mut script = Script::quick(|_| {});
        assert_eq!(script.run_with("implement t1", ending).matches("implement").count(), 5);
        assert_eq!(script.now.duration_since(START).as_secs(), 1 + 2 + 4);
        assert_eq!((script.cause(), script.effort().attempts), (&Cause::Faults, 0));
    }
}

#[test]
fn a_job_that_gets_somewhere_clears_the_faults() {
    let mut script = Script::quick(|_| {});
    assert_eq!(script.reach("implement t1").end(fault()).feature.faults.len(), 1);
    assert_eq!(script.reach("review").feature.faults, []);
}

#[test]
fn a_conversation_that_keeps_breaking_is_dropped_and_its_notes_are_kept() {
    let mut script = Script::quick(|_| {});
    script.reach("implement t1").report(Report::Conversation { id: "one".into() });
    script.report(Report::Note { text: "Half way.".into() });
    assert!(script.end(fault()).feature.thread.conversation.is_some());
    assert_eq!(script.end(fault()).feature.thread.conversation, None);
    assert_eq!(script.feature.thread.notes[0], "Half way.");
}

#[test]
fn an_unavailable_agent_costs_nothing() {
    let mut script = Script::quick(|_| {});
    script
        .reach("implement t1")
        .end(Ending::Unavailable { why: Unavailable::UsageLimit { resets_at: None } });
    assert_eq!(
        (script.next_job().as_str(), script.effort().attempts, script.feature.faults.len()),
        ("implement t1", 0, 0)
    );
}

#[test]
fn an_obstruction_goes_straight_to_a_person() {
    let mut script = Script::quick(|_| {});
    script.reach("commit t1").end(obstructed());
    assert_eq!(script.cause().title(&script.feature), "Signing needs a passphrase.");
    assert_eq!(script.reply(Reply::Approve).next_job(), "commit t1");
}

#[test]
fn a_deleted_worktree_is_rebuilt_from_the_last_checkpoint() {
    let mut script = Script::quick(|settings| settings.setup = Some("install".into()));
    let checkpoint = script.reach("commit t1").repository.worktree.take();
    assert_eq!(script.reach("install").repository.worktree, checkpoint);
    assert_eq!(script.run(), "install, review, describe, publish");
}

#[test]
fn an_outcome_from_a_worktree_that_vanished_does_not_count() {
    let set_up = Ending::SetUp { made: vec![] };
    for (label, ending) in
        [("install", set_up), ("implement t1", handed_off(WorkStatus::Done)), ("test", exited(0))]
    {
        let mut script = Script::quick(|settings| {
            with_checks(settings);
            settings.setup = Some("install".into());
        });
        assert_eq!(script.reach(label).finish(ending, Left::Missing).next_job(), "make the worktree");
        assert!(script.run().contains(label), "{label}");
    }
}

#[test]
fn a_worktree_that_could_not_be_settled_is_settled_first() {
    for (label, ending, next) in [
        ("implement t1", handed_off(WorkStatus::Continue), "save the worktree"),
        ("test", exited(0), "put the worktree back"),
        ("test", Ending::Preempted, "save the worktree"),
    ] {
        let mut script = Script::quick(with_checks);
        script.reach(label).finish(ending, Left::Unsettled { error: "Locked.".into() });
        assert_eq!(script.next_job(), next);
        assert!(script.feature.effort.iter().all(|effort| effort.attempts == 0));
    }
}

#[test]
fn a_worktree_that_keeps_changing_goes_to_a_person() {
    let mut script = Script::standard(|_| {});
    script.reach("inquire");
    for _ in 0..=script.feature.settings.limits.faults {
        script.repository.edit(WEB);
        script.end(Ending::Preempted);
    }
    assert!(script.cause().title(&script.feature).contains("keeps changing"));
}

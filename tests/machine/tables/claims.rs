//! An agent's word for it is never enough.

use super::*;

#[test]
fn ending_without_a_result_gets_one_reminder_and_then_costs_an_attempt() {
    let mut script = Script::quick(|_| {});
    script.reach("implement t1").report(Report::Conversation { id: "one".into() }).end(Ending::Undelivered);
    assert_eq!((&script.feature.thread.cues[..], script.effort().attempts), (&[Cue::Reminder][..], 0));
    assert!(script.feature.thread.conversation.is_some());

    assert_eq!(script.end(Ending::Undelivered).next_job(), "implement t1");
    assert_eq!((script.effort().attempts, &script.feature.thread.conversation), (1, &None));
}

#[test]
fn done_with_no_change_goes_to_the_reviewer() {
    let mut script = Script::two_tasks(|_| {});
    script.reach("implement t1").finish(handed_off(WorkStatus::Done), Left::Unchanged);
    assert!(script.reach("review_task t1").effort().commit().unwrap().changed.is_empty());
}

#[test]
fn an_empty_diff_is_never_published() {
    let mut script = Script::quick(|settings| settings.auto = true);
    script.reach("implement t1").finish(handed_off(WorkStatus::Done), Left::Unchanged);
    assert_eq!((script.run().as_str(), script.cause()), ("review", &Cause::NothingChanged));
    assert!(script.refusal_of(Reply::Approve).contains("empty"));
    assert_eq!(
        script.reply(answer(&["It belongs in the API."])).run(),
        "implement fix1, review, describe, publish"
    );
}

#[test]
fn done_with_a_red_check_gives_the_next_attempt_the_failure() {
    let mut script = Script::quick(with_checks);
    assert_eq!(script.reach("test").end(exited(101)).end(exited(101)).next_job(), "implement t1");
    let reason = markdown::last_setback(script.effort()).unwrap();
    assert_eq!(reason, "`test` failed (exit code 101).\n\n```\nexpected 2, found 3\n```");
}

#[test]
fn a_reviewer_with_no_verdict_has_neither_approved_nor_rejected() {
    for ending in [Ending::Undelivered, Ending::Lost, fault()] {
        let mut script = Script::two_tasks(|_| {});
        script.run_with("review_task t1", ending);
        assert_eq!(*script.cause(), Cause::Faults);
        assert_eq!((script.effort().attempts, script.effort().rejections.len()), (0, 0));
        assert_eq!(script.reply(Reply::Approve).next_job(), "review_task t1");
    }
}

#[test]
fn a_later_round_has_the_earlier_findings_and_their_commit() {
    let mut script = Script::two_tasks(|_| {});
    let reviewed = script.reach("review_task t1").feature.tip().clone();
    let earlier = &script.end(rejected()).reach("review_task t1").effort().rejections[0];
    assert_eq!((&earlier.of.commit.revision, earlier.review.findings.len()), (&reviewed, 1));
}

#[test]
fn an_accepted_payload_takes_effect_only_with_the_outcome() {
    let mut script = Script::quick(|_| {});
    let before = script.reach("implement t1").feature.clone();
    script.report(Report::Accepted { delivery: Delivery::Submission(good_work(Role::Implement)) });
    assert_eq!(script.feature, before);
}

#[test]
fn an_outcome_is_used_once() {
    let mut script = Script::two_tasks(|_| {});
    let job = script.reach("review_task t1").job().id;
    let before = script.reach("review_task t2").feature.clone();
    let report = Report::Finished(Outcome {
        ending: submitted(good_work(Role::ReviewTask)),
        worktree: Left::Unchanged,
    });
    assert_eq!(script.input(Input::Report { job, report }).feature, before);
}

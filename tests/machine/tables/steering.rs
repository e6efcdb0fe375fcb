//! What a person can do at any time: pause, cancel, tell, edit by hand, and say when to start.

use jiff::SignedDuration;

use super::*;

#[test]
fn a_quick_pause_and_resume_never_makes_two_jobs() {
    let mut script = Script::quick(|_| {});
    let job = script.reach("implement t1").report(Report::Conversation { id: "one".into() }).job().id;
    script.input(Input::Pause).input(Input::Resume).input(Input::Pause).input(Input::Resume);
    assert_eq!(script.feature.jobs.open_ones().map(|job| job.id).collect::<Vec<_>>(), [job]);
    assert_eq!(script.job().controls, [Control::Stop]);

    assert_eq!(script.end(Ending::Stopped).next_job(), "implement t1");
    assert_eq!(script.feature.thread.resumable_by(&agent("first"), Role::Implement), Some("one"));
    assert_eq!((script.effort().attempts, script.feature.faults.len()), (0, 0));
}

#[test]
fn a_result_that_beats_the_pause_is_kept() {
    let mut script = Script::quick(|_| {});
    assert_eq!(script.reach("implement t1").input(Input::Pause).run(), "implement t1");
    assert_eq!(script.feature.status(), Status::Paused);
    assert_eq!(script.input(Input::Resume).run(), "review, describe, publish");
}

#[test]
fn cancelling_is_final_and_leaves_the_worktree_until_asked() {
    let mut script = Script::quick(|_| {});
    let permission = Permission::command("make");
    script.reach("implement t1").report(Report::PermissionAsked { request: 1, permission });
    assert!(script.refusal(Input::RemoveWorktree).contains("still using"));
    assert_eq!(script.input(Input::Cancel).job().controls, [Control::Stop]);
    script.end(asked()).input(Input::Cancel);
    assert!(script.feature.is_dormant() && script.feature.workspace.exists());
    for input in [Input::Pause, Input::Resume, Input::Merge, Input::Tell("Go.".into())] {
        assert!(script.refusal(input).contains("was cancelled"));
    }
    assert_eq!(script.input(Input::RemoveWorktree).next_job(), "remove the worktree");
}

#[test]
fn tell_reaches_the_live_agent_and_later_ones() {
    let mut script = Script::quick(|_| {});
    script.reach("implement t1").input(Input::Tell("Use tabs.".into()));
    assert_eq!(script.job().controls, [Control::Tell { text: "Use tabs.".into() }]);
    assert_eq!(script.reach("review").feature.messages[0].text, "Use tabs.");
    assert!(script.refusal(Input::Tell("x".repeat(MAX_REQUEST_BYTES + 1))).contains("longer than"));
}

#[test]
fn a_queued_job_goes_to_the_roles_new_agent() {
    let mut script = Script::standard(|_| {});
    script.reach("inquire").configure(|settings| settings.agent = agent("second"));
    assert!(script.job().is_stopping());
    script.report(Report::Finished(Outcome { ending: Ending::Stopped, worktree: Left::Unchanged }));
    assert_eq!(
        script.job().work,
        Work::Agent { role: Role::Inquire, agent: agent("second"), task: None, concern: None }
    );
}

#[test]
fn a_hand_edit_needs_new_evidence_whenever_it_is_made() {
    for (before, jobs) in [
        ("review_task t2", "test, review_task t2, e2e, review, describe, publish"),
        ("review", "test, e2e, review, describe, publish"),
        ("publish", "test, e2e, review, describe, publish"),
    ] {
        let mut script = Script::two_tasks(with_checks);
        script.reach(before).repository.edit(WEB);
        let edited = script.repository.worktree.clone().unwrap().tree;
        assert_eq!(script.run(), jobs);
        assert_eq!(script.feature.head.tree, edited);
    }
}

#[test]
fn an_edit_during_a_pause_replaces_the_gate_for_the_old_commit() {
    let mut script = Script::quick(|settings| settings.gates = [Gate::Publish].into());
    script.run();
    script.input(Input::Pause).repository.edit(WEB);
    assert_eq!(script.input(Input::Resume).run(), "review, describe");
    assert_eq!(script.feature.inbox.iter().map(|item| item.number).collect::<Vec<_>>(), [ItemNumber(2)]);
}

#[test]
fn a_feature_waits_for_its_time() {
    let at = START + SignedDuration::from_hours(3);
    let mut script = Script::start(None, |origin, _| origin.not_before = Some(at));
    assert_eq!(
        (script.input(Input::Tick).feature.status(), script.feature.wakes_at),
        (Status::Held, Some(at))
    );
    assert_eq!(script.wake().next_job(), "make the worktree");
}

#[test]
fn a_feature_waits_for_its_predecessor() {
    let waiting = || Script::start(None, |origin, _| origin.after = Some(FeatureId(6)));
    assert_eq!(waiting().input(Input::Tick).feature.status(), Status::Queued);
    assert_eq!(waiting().input(Input::PredecessorEnded { published: true }).next_job(), "make the worktree");

    let mut script = waiting();
    script
        .input(Input::PredecessorEnded { published: false })
        .input(Input::PredecessorEnded { published: false });
    assert_eq!(*script.cause(), Cause::PredecessorCancelled { feature: FeatureId(6) });
    assert_eq!(script.reply(Reply::Approve).next_job(), "make the worktree");
}

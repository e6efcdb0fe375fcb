//! Questions and permission requests.

use super::*;

fn curl() -> Permission {
    Permission::command("curl example.invalid")
}

fn asking_permission() -> Script {
    let mut script = Script::quick(|settings| settings.auto = true);
    script.reach("implement t1").report(Report::PermissionAsked { request: 1, permission: curl() });
    assert_eq!(script.feature.status(), Status::NeedsYou);
    script
}

#[test]
fn a_question_ends_the_job_and_its_answer_resumes_the_conversation() {
    for (reply, meant) in [
        (Reply::Approve, "Commas"),
        (answer(&["2"]), "Tabs"),
        (answer(&[" tabs "]), "Tabs"),
        (answer(&["3"]), "3"),
        (answer(&["Semicolons"]), "Semicolons"),
    ] {
        let mut script = Script::standard(|_| {});
        script.reach("inquire").report(Report::Conversation { id: "one".into() }).end(asked());
        assert!(!script.feature.jobs.any_open());
        assert_eq!(script.reply(reply).next_job(), "inquire");
        assert_eq!(script.feature.thread.resumable_by(&agent("first"), Role::Inquire), Some("one"));
        assert_eq!(
            (script.feature.interview[0].answer.as_str(), script.feature.interview[0].assumed),
            (meant, false)
        );
    }
}

#[test]
fn a_reply_that_does_not_fit_is_refused_and_so_is_a_second_one() {
    let mut script = Script::quick(|_| {});
    script.reach("implement t1").end(asked());
    assert!(script.refusal_of(answer(&["1", "2"])).contains("takes 1 answer"));
    assert!(script.refusal_of(answer(&[""])).contains("empty"));
    assert!(script.refusal_of(Reply::reject("No.".into())).contains("is a question"));
    script.reply(Reply::Approve);
    assert!(
        script
            .refusal(Input::Reply { item: ItemNumber(1), reply: Reply::Approve })
            .contains("already answered")
    );
}

#[test]
fn an_answer_is_kept_until_a_turn_has_run_to_its_end() {
    let mut script = Script::standard(|_| {});
    script.reach("inquire").end(asked()).reply(Reply::Approve).end(Ending::Lost);
    assert!(matches!(script.feature.thread.cues[..], [Cue::Answers { .. }, Cue::Interrupted]));
    assert_eq!(script.end(asked()).feature.thread.cues, []);
}

#[test]
fn auto_assumes_answers_but_not_for_ever() {
    let mut script = Script::standard(|settings| settings.auto = true);
    script.run_with("inquire", asked());
    assert_eq!(script.feature.interview.len(), 10);
    assert!(script.feature.interview.iter().all(|answer| answer.assumed && answer.answer == "Commas"));
    assert!(matches!(script.need(), Need::Questions { .. }));
}

#[test]
fn a_live_agent_hears_the_decision_once() {
    let deny = Control::Deny { request: 1, reason: "Offline.".into() };
    for (reply, control) in
        [(Reply::Approve, Control::Permit { request: 1 }), (Reply::reject("Offline.".into()), deny)]
    {
        let mut script = asking_permission();
        script.reply(reply).report(Report::PermissionAsked { request: 1, permission: curl() });
        assert_eq!(script.job().controls, [control]);
        assert!(script.feature.inbox.is_empty());
    }
}

#[test]
fn a_parked_request_stays_and_is_granted_to_the_resumed_conversation() {
    let mut script = asking_permission();
    script.end(Ending::Parked).input(Input::Pause).input(Input::Resume).run();
    assert_eq!(script.reply(Reply::Approve).next_job(), "implement t1");
    assert_eq!(script.feature.thread.granted, [curl()]);
    assert!(script.feature.thread.cues.contains(&Cue::Permitted { permission: curl() }));
    assert_eq!((script.effort().attempts, script.feature.faults.len()), (0, 0));
}

#[test]
fn a_request_goes_away_when_the_agent_no_longer_waits() {
    assert!(asking_permission().report(Report::PermissionWithdrawn { request: 1 }).feature.inbox.is_empty());
    assert!(asking_permission().end(handed_off(WorkStatus::Done)).feature.inbox.is_empty());
}

fn proposing_a_check(gates: &[Gate]) -> Script {
    let mut script = Script::standard(|settings| settings.gates.extend(gates));
    let plan = plan(vec![TaskSpec { check: Some("own".into()), ..task("t1") }]);
    script.reach("plan").end(submitted(Submission::Plan(plan)));
    script
}

#[test]
fn approving_a_plan_approves_its_checks() {
    assert!(proposing_a_check(&[Gate::Plan]).reply(Reply::Approve).feature.is_vetted("own"));
    assert!(!proposing_a_check(&[]).feature.is_vetted("own"));
}

#[test]
fn a_check_that_no_rule_allows_is_put_to_a_person() {
    for (reply, next) in [(Reply::Approve, "own"), (Reply::reject("No.".into()), "inspect the change")] {
        let mut script = proposing_a_check(&[]);
        script.reach("own").end(Ending::NotPermitted);
        let asker = Asker::Check { task: "t1".into() };
        assert_eq!(*script.need(), Need::Permission { permission: Permission::command("own"), asker });
        assert_eq!(script.reply(reply).next_job(), next);
        assert_eq!(script.feature.is_vetted("own"), next == "own");
    }
}

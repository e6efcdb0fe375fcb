//! The caps on the task loop and on money, and the remedies that they lead to.

use Remedy::*;

use super::*;

fn limited() -> Script {
    Script::two_tasks(|settings| {
        with_checks(settings);
        settings.limits =
            Limits { attempts: 3, review_rounds: 2, handoffs: 4, no_progress: 2, ..Limits::default() };
    })
}

fn out_of_attempts() -> Script {
    let mut script = limited();
    script.run_with("test", exited(1));
    script
}

#[test]
fn every_way_of_failing_meets_a_cap() {
    let hook = Ending::HookRejected { output: "lint".into() };
    for (label, ending, turns, cause, remedies) in [
        ("test", exited(1), 3, Cause::Attempts, &[Retry, Check, Change, Raise, Drop, Cancel][..]),
        ("commit t1", hook, 3, Cause::Attempts, &[Retry, Check, Raise, Drop, Cancel]),
        ("implement t1", Ending::Undelivered, 6, Cause::Attempts, &[Retry, Check, Raise, Drop, Cancel]),
        ("review_task t1", rejected(), 2, Cause::ReviewRounds, &[Retry, Accept, Check, Raise, Drop, Cancel]),
        (
            "implement t1",
            handed_off(WorkStatus::Continue),
            4,
            Cause::Handoffs,
            &[Retry, Check, Raise, Drop, Cancel],
        ),
        ("implement t1", handed_off(WorkStatus::Blocked), 1, Cause::Blocked, &[Retry, Check, Drop, Cancel]),
    ] {
        let mut script = limited();
        assert_eq!(script.run_with(label, ending).matches("implement t1").count(), turns, "{cause:?}");
        assert_eq!((script.cause(), &cause.remedies(&script.feature)[..]), (&cause, remedies));
    }
}

#[test]
fn different_failures_share_one_counter() {
    let mut script = limited();
    script.reach("commit t1").end(Ending::HookRejected { output: "lint".into() });
    script.reach("review_task t1").end(rejected());
    script.reach("test").end(exited(1)).end(exited(1));
    assert_eq!(*script.cause(), Cause::Attempts);
}

#[test]
fn a_tree_that_the_task_has_had_is_no_progress() {
    let mut script = limited();
    script.reach("implement t1");
    for (version, attempts) in [('b', 0), ('a', 1), ('b', 2)] {
        script.repository.write(API, version);
        let left = Left::At(script.repository.worktree.clone().unwrap());
        assert_eq!(script.finish(handed_off(WorkStatus::Continue), left).effort().attempts, attempts);
    }
    assert_eq!(*script.cause(), Cause::NoProgress);
}

#[test]
fn a_new_task_is_progress_and_is_done_in_its_turn() {
    let mut script = Script::quick(|_| {});
    let handoff = Handoff { new_tasks: vec![task("more")], ..handoff(WorkStatus::Continue) };
    script.reach("implement t1").finish(submitted(Submission::Work(handoff)), Left::Unchanged);
    assert_eq!(script.effort().attempts, 0);
    assert!(
        script.run().starts_with("implement t1, review_task t1, implement more, review_task more, review")
    );
}

#[test]
fn each_remedy_leads_on() {
    for (texts, jobs) in [
        (&["retry"][..], "implement t1, test, test"),
        (&["Look at the quoting."], "implement t1, test, test"),
        (&["raise", "5"], "implement t1, test, test, implement t1, test, test"),
        (&["raise"], "implement t1, test, test, implement t1, test, test, implement t1, test, test"),
        (&["check"], "test, test"),
        (
            &["change", "lint"],
            "lint, review_task t1, implement t2, lint, review_task t2, e2e, review, describe, publish",
        ),
        (&["drop"], "implement t2, test, test, implement t2, test, test, implement t2, test, test"),
        (&["cancel"], ""),
    ] {
        assert_eq!(out_of_attempts().reply(answer(texts)).run_with("test", exited(1)), jobs, "{texts:?}");
    }
}

#[test]
fn a_choice_that_cannot_work_is_refused() {
    for (texts, complaint) in [
        (&["accept"][..], "not one of"),
        (&["9"], "not one of"),
        (&["raise", "2"], "above the present limit"),
        (&["change"], "takes the new command"),
    ] {
        assert!(out_of_attempts().refusal_of(answer(texts)).contains(complaint), "{texts:?}");
    }
}

#[test]
fn a_command_that_was_replaced_is_not_offered_for_changing_again() {
    let mut script = out_of_attempts();
    script.reply(answer(&["change", "lint"])).reach("review_task t1").end(rejected());
    assert!(!script.cause().remedies(&script.feature).contains(&Change));
}

#[test]
fn the_handover_says_what_was_tried_and_advice_reaches_the_agent() {
    let mut script = out_of_attempts();
    let account = script.cause().account(&script.feature);
    for part in ["3. `test` failed (exit code 1).", "expected 2, found 3", "Spent so far: unknown"] {
        assert!(account.contains(part), "{account}");
    }
    script.reply(answer(&["retry", "Quote it."]));
    let advice = Message { text: "Quote it.".into(), phase: Phase::Implementing, task: Some("t1".into()) };
    assert_eq!(script.feature.messages[0], advice);
}

#[test]
fn a_dropped_task_leaves_nothing_behind() {
    let mut script = out_of_attempts();
    script.reply(answer(&["drop"])).reach("implement t2");
    assert_eq!(script.repository.worktree, Some(Position::from(&script.feature.base)));
    assert_eq!(script.feature.stat, DiffStat::default());
    script.run();
    assert!(script.feature.document("evidence").unwrap().contains("dropped\n\n- Do t1"));
}

fn over_budget() -> Script {
    let mut script = Script::quick(with_checks);
    script.reach("implement t1");
    for dollars in [20, 60, 60, 20] {
        script.report(usage(Usd::dollars(dollars)));
    }
    assert_eq!(script.run(), "implement t1, test, e2e");
    assert_eq!((script.cause(), script.feature.jobs.spent()), (&Cause::Budget, Usd::dollars(60)));
    script
}

#[test]
fn a_spent_budget_stops_agents_until_it_is_raised() {
    assert!(over_budget().refusal_of(answer(&["raise", "55"])).contains("nothing to spend"));
    assert_eq!(over_budget().reply(Reply::Approve).feature.settings.limits.budget_usd, Usd::dollars(120));
    assert_eq!(over_budget().reply(answer(&["raise", "$70"])).next_job(), "review");
    assert_eq!(
        over_budget().configure(|settings| settings.limits.budget_usd = Usd::dollars(70)).next_job(),
        "review"
    );
}

#[test]
fn a_turn_that_the_budget_cut_short_is_no_fault() {
    let mut script = Script::quick(|_| {});
    script.reach("implement t1").report(usage(Usd::dollars(50))).end(Ending::OutOfBudget);
    assert_eq!(
        (script.cause(), script.effort().attempts, script.feature.faults.len()),
        (&Cause::Budget, 0, 0)
    );
}

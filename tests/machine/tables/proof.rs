//! The baseline, red before green, flags, secrets, guarded paths and the ledger of findings.

use serde_json::json;

use super::*;

const ON_BASE: &str = "test (on the base)";
const ON_OLD_CODE: &str = "test (new tests, old code)";

fn with_own_check(configure: impl FnOnce(&mut Settings)) -> Script {
    let plan = plan(vec![TaskSpec { check: Some("own".into()), ..task("t1") }]);
    let mut script = Script::start(Some(plan), |_, settings| {
        settings.checks = vec![check("test", &[], CheckStage::Task)];
        configure(settings);
    });
    script.traces_every_check = true;
    script
}

#[test]
fn the_base_is_green_and_the_tasks_check_red_before_any_agent_is_paid() {
    let mut script = with_own_check(|_| {});
    assert_eq!(
        script.run(),
        "test (on the base), own (before the work), implement t1, own, test, review, describe, publish"
    );
    assert!(script.document("evidence").contains("`own` failed before the work"));
}

#[test]
fn a_red_base_is_mended_first_or_waived() {
    for (remedy, jobs, shown) in [
        (
            "mend",
            "implement base1, test, review_task base1, own (before the work), implement t1, own, test,",
            "`test`: passed",
        ),
        (
            "waive",
            "own (before the work), implement t1, own, review,",
            "`test` fails on the base. It was waived",
        ),
        ("retry", "test (on the base), own", "`test`: passed"),
    ] {
        let mut script = with_own_check(|_| {});
        assert_eq!(script.run_with(ON_BASE, exited(1)), [ON_BASE; 2].join(", "));
        assert_eq!(script.cause().remedies(&script.feature)[0], Remedy::Mend);
        let trace = script.reply(answer(&[remedy])).run();
        assert!(trace.starts_with(jobs), "{trace}");
        assert!(script.document("evidence").contains(shown), "{remedy}");
    }
    assert!(
        with_own_check(|settings| settings.auto = true)
            .run_with(ON_BASE, exited(1))
            .contains("implement base1")
    );
}

#[test]
fn a_check_that_was_green_before_is_shown_to_prove_nothing() {
    let mut script = with_own_check(|_| {});
    script.run_with("own (before the work)", exited(0));
    assert!(script.document("evidence").contains("`own`, was already green"));
}

#[test]
fn a_check_that_fails_as_it_did_without_the_new_tests_does_not_vouch_for_them() {
    let mut script = with_own_check(|_| {});
    script.reach("implement t1").editing(TEST).reach("own (new tests, old code)").end(exited(2));
    assert!(
        script.run().starts_with("own (new tests, old code), test (new tests, old code), own, test, review")
    );
    assert!(script.document("evidence").contains("(`tests/new.rs`) fail on the code as it was"));
}

#[test]
fn tests_that_pass_without_the_change_go_back_once_and_are_then_flagged() {
    let mut script = Script::quick(|settings| settings.checks = vec![check("test", &[], CheckStage::Task)]);
    script.reach("implement t1").editing(TEST).reach(ON_OLD_CODE).end(exited(0));
    assert!(matches!(script.effort().setbacks[0], Setback::IdleTests { .. }));
    script.reach(ON_OLD_CODE).end(exited(0)).reach("review");

    let verdict = |verdict: &str, changes| {
        let findings = json!([{"severity": "minor", "title": "Taste", "detail": "Mine."}]);
        let payload =
            json!({"verdict": verdict, "summary": "Fine.", "findings": findings, "test_changes": changes});
        script.feature.contract(Role::Review).accept(payload)
    };
    for (word, changes) in [
        ("approve", json!([])),
        ("changes", json!([])),
        ("approve", json!([{"path": "tests/other.rs", "justified": true, "why": "Needed."}])),
        ("approve", json!([{"path": "tests/new.rs", "justified": true, "why": " "}])),
    ] {
        assert!(verdict(word, changes).unwrap_err().contains("tests/new.rs"));
    }
    let justified =
        verdict("approve", json!([{"path": "tests/new.rs", "justified": true, "why": "It pins the old."}]));
    script.end(submitted(justified.unwrap())).run();
    assert!(script.document("evidence").contains("The reviewer's reason: It pins the old."));
}

#[test]
fn a_secret_goes_back_once_and_then_to_a_person_even_under_auto() {
    let mut script = Script::quick(|settings| settings.auto = true);
    assert_eq!(script.reach("implement t1").editing(SECRET).run(), "implement t1, implement t1");
    assert_eq!(*script.cause(), Cause::Secret);
    assert_eq!(script.reply(answer(&["waive"])).run(), "review, describe, publish");
    assert!(script.document("evidence").contains("a key in `.env` was waived"));
}

#[test]
fn nothing_runs_on_a_guarded_change_until_a_person_has_decided() {
    for (reply, next, kept) in [
        (Reply::Approve, "test,", true),
        (Reply::reject("No.".into()), "undo the refused changes, implement t1", false),
    ] {
        let mut script = Script::quick(|settings| {
            with_checks(settings);
            settings.auto = true;
        });
        assert_eq!(script.reach("implement t1").editing(GUARDED).run(), "implement t1");
        assert_eq!(
            *script.configure(|settings| settings.gates.clear()).need(),
            Need::Gate { gate: Gate::Paths }
        );
        assert!(script.reply(reply).run().starts_with(next));
        assert_eq!(version(&script.feature.head.tree, GUARDED) != 'a', kept);
    }
}

#[test]
fn a_finding_stays_open_while_it_is_repeated_and_cannot_be_once_it_is_overruled() {
    let finding = |title: &str, repeats| Finding {
        title: title.into(),
        repeats,
        ..review(Verdict::Changes, &[Severity::Major]).findings.remove(0)
    };
    let round = |findings| Review { findings, ..review(Verdict::Changes, &[]) };
    let states = |script: &Script| {
        script.feature.findings.iter().map(|it| it.state.to_string()).collect::<Vec<_>>().join(" ")
    };
    let mut script = Script::quick(|settings| settings.limits.review_rounds = 9);
    for (findings, expected) in [
        (vec![finding("One", None), finding("Two", None), finding("Three", None)], "open open open"),
        (
            vec![finding("one ", None), finding("In other words", Some(3)), finding("Four", None)],
            "open fixed open open",
        ),
    ] {
        script.reach("review").end(submitted(Submission::Review(round(findings))));
        assert_eq!(states(&script), expected);
    }
    script.input(Input::Overrule { finding: 3 }).reach("review");
    let again = script.feature.contract(Role::Review).accept(json!(round(vec![finding("Three", None)])));
    assert!(again.unwrap_err().contains("overruled finding 3"));
    script.run();
    assert_eq!(states(&script), "fixed fixed overruled fixed");
    assert!(script.document("evidence").contains("\"Three\" was overruled"));
    assert!(script.refusal(Input::Overrule { finding: 1 }).contains("no open finding"));
}

#[test]
fn dropping_the_task_that_mends_the_base_waives_its_checks() {
    let mut script = with_own_check(|settings| settings.auto = true);
    script.reach(ON_BASE).end(exited(1)).end(exited(1)).end(handed_off(WorkStatus::Blocked));
    assert!(
        script
            .reply(answer(&["drop"]))
            .run()
            .ends_with("implement t1, own, review_task t1, review, describe, publish")
    );
    assert!(script.document("evidence").contains("It was waived"));
}

#[test]
fn a_check_that_is_retried_until_it_passes_is_flaky() {
    let mut script = Script::quick(with_checks);
    let tree = script.reach("test").end(exited(1)).end(exited(1)).feature.workspace.position.clone();
    script.finish(handed_off(WorkStatus::Done), Left::At(tree)).run();
    assert!(script.document("evidence").contains("`test` is flaky"));
}

#[test]
fn a_test_that_one_task_adds_and_the_next_guts_is_flagged_to_the_end() {
    let mut script = Script::two_tasks(|settings| settings.review = ReviewScope::Final);
    script.reach("implement t1").editing(TEST).reach("implement t2").editing(TEST).reach("review");
    assert_eq!(script.feature.contract(Role::Review).flagged, ["tests/new.rs".to_owned()].into());
}

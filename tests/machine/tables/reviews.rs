//! What a verdict leads to.

use super::*;

#[test]
fn only_a_real_objection_blocks() {
    let minor = || review(Verdict::Changes, &[Severity::Minor]);
    let unmet = CriterionResult { number: 1, met: false, evidence: "No test.".into() };
    let weakened = TestChange { path: "tests/a.rs".into(), justified: false, why: "Skipped.".into() };
    for (review, next) in [
        (review(Verdict::Approve, &[Severity::Minor]), "implement t2"),
        (minor(), "implement t2"),
        (review(Verdict::Changes, &[]), "implement t1"),
        (review(Verdict::Changes, &[Severity::Minor, Severity::Major]), "implement t1"),
        (review(Verdict::Changes, &[Severity::Blocker]), "implement t1"),
        (Review { criteria: vec![unmet], ..minor() }, "implement t1"),
        (Review { test_changes: vec![weakened], ..minor() }, "implement t1"),
    ] {
        let mut script = Script::two_tasks(|_| {});
        script.reach("review_task t1").end(submitted(Submission::Review(review.clone())));
        assert_eq!(script.next_job(), next, "{review:?}");
    }
}

#[test]
fn a_plan_with_one_task_gets_one_review() {
    assert_eq!(
        Script::start(Some(plan(vec![task("t1")])), |_, _| {}).run(),
        "implement t1, review, describe, publish"
    );
}

#[test]
fn a_reviewer_never_gets_the_implementers_conversation() {
    let mut script = Script::two_tasks(|_| {});
    script.reach("implement t1").report(Report::Conversation { id: "one".into() });
    script.report(Report::Note { text: "Trust me.".into() });
    assert_eq!(script.reach("review_task t1").feature.thread, Thread::default());
}

#[test]
fn the_final_reviews_findings_become_one_fix_task() {
    let mut script = Script::two_tasks(with_checks);
    script.reach("review").end(rejected());
    let fix = script.feature.active_task().unwrap();
    assert_eq!((fix.source, fix.spec.title.as_str()), (TaskSource::Fix, "Fix: Commas are not quoted"));
    assert!(fix.spec.body.contains("A comma splits the field."));
    assert_eq!(script.run(), "review, implement fix1, test, e2e, review, describe, publish");
}

#[test]
fn the_final_review_has_a_cap() {
    for (remedy, jobs) in [("retry", "implement fix3, review"), ("accept", "describe, publish")] {
        let mut script = Script::quick(|_| {});
        assert_eq!(script.run_with("review", rejected()).matches("review").count(), 3);
        assert_eq!(*script.cause(), Cause::ReviewRounds);
        assert_eq!(script.reply(answer(&[remedy])).run_with("review", rejected()), jobs);
        assert_eq!(
            script.feature.document("evidence").is_some_and(|text| text.contains("a person accepted")),
            remedy == "accept"
        );
    }
}

#[test]
fn accepting_a_task_covers_only_the_commit_that_was_reviewed() {
    for (edits, next) in [(false, "implement t2"), (true, "review_task t1")] {
        let mut script = Script::two_tasks(|_| {});
        script.run_with("review_task t1", rejected());
        if edits {
            script.input(Input::Pause).repository.edit(WEB);
            script.input(Input::Resume);
        }
        assert!(script.reply(answer(&["accept"])).run().starts_with(next));
    }
}

//! The deep profile: critics, a panel of reviewers, and QA.

use super::*;

const CRITICS: &str = "critic (structure), critic (scope), critic (testing), critic (security)";
const PANEL: &str = "review (behaviour), review (testing), review (security)";

fn deep() -> Script {
    Script::standard(|settings| settings.profile = Profile::Deep)
}

#[test]
fn deep_takes_every_step() {
    let tasks = "implement t1, review_task t1, implement t2, review_task t2";
    assert_eq!(
        deep().run(),
        format!("inquire, research, design, plan, {CRITICS}, {tasks}, qa, {PANEL}, describe, publish")
    );
}

#[test]
fn members_sit_side_by_side_and_only_one_that_failed_is_called_again() {
    let mut script = deep();
    assert_eq!(script.reach("review (behaviour)").feature.jobs.open_ones().count(), 3);
    script.report(Report::Conversation { id: "first".into() }).end(asked()).end(Ending::Lost).pass().run();
    script.reply(Reply::Approve).reach("review (behaviour)");
    let resumed = |concern| script.feature.thread_of(Some(concern)).conversation.map(|it| it.id);
    assert_eq!((resumed(Concern::Behaviour), resumed(Concern::Testing)), (Some("first".into()), None));
    assert_eq!(script.run(), "review (behaviour), review (testing), describe, publish");
}

#[test]
fn one_objection_is_enough_even_in_a_summary_alone() {
    let mut script = deep();
    script
        .reach("review (behaviour)")
        .end(submitted(Submission::Review(review(Verdict::Approve, &[Severity::Minor]))));
    script.end(submitted(Submission::Review(review(Verdict::Changes, &[]))));
    assert_eq!(script.run(), format!("{PANEL}, implement fix1, qa, {PANEL}, describe, publish"));
}

#[test]
fn a_members_edits_are_undone_and_never_taken_for_a_persons() {
    let mut script = deep();
    let head = script.reach("review (behaviour)").feature.head.clone();
    assert_eq!(script.editing(WEB).run(), format!("{PANEL}, describe, publish"));
    assert_eq!(script.repository.worktree, Some(Position::from(&head)));
}

#[test]
fn revision_is_bounded_and_what_is_left_goes_to_the_gate() {
    let mut script = deep();
    script.configure(|settings| settings.gates = [Gate::Plan].into()).reach("plan");
    assert_eq!(script.run_with("critic (scope)", rejected()), [&*format!("plan, {CRITICS}"); 3].join(", "));
    assert_eq!(*script.need(), Need::Gate { gate: Gate::Plan });
    assert_eq!(script.reply(Reply::reject("Shorter.".into())).run(), "plan");
}

#[test]
fn qa_can_follow_each_task_and_a_product_that_never_starts_meets_the_cap() {
    let trace = Script::two_tasks(|settings| settings.qa = Some(QaScope::Task)).run();
    assert_eq!(
        trace,
        "implement t1, qa t1, review_task t1, implement t2, review_task t2, qa, review, describe, publish"
    );
    let mut script = Script::quick(|settings| settings.qa = Some(QaScope::Final));
    assert_eq!(script.run_with("qa", exited(1)), "implement t1, qa, implement fix1, qa, implement fix2, qa");
    assert_eq!(*script.cause(), Cause::ReviewRounds);
}

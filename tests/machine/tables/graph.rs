//! A graph that people change while it is worked on, and plans that come in parts.

use super::*;

fn edit(edit: TaskEdit) -> Input {
    Input::EditTasks(vec![edit])
}

fn three_tasks() -> Script {
    Script::start(Some(plan(vec![task("t1"), task("t2"), task("t3")])), |_, settings| {
        settings.review = ReviewScope::Final
    })
}

fn order(script: &mut Script) -> String {
    let trace = script.run();
    trace.split(", ").filter_map(|job| job.strip_prefix("implement ")).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_edit_changes_what_runs_next() {
    for (change, expected) in [
        (TaskEdit::Add(task("")), "t1 t2 t3 p1"),
        (TaskEdit::Add(TaskSpec { priority: Some(0), ..task("urgent") }), "t1 urgent t2 t3"),
        (TaskEdit::Add(TaskSpec { parent: Some("t2".into()), ..task("part") }), "t1 t3 part"),
        (TaskEdit::Replace(TaskSpec { after: vec!["t3".into()], ..task("t2") }), "t1 t3 t2"),
        (TaskEdit::Move { task: "t3".into(), before: "t2".into() }, "t1 t3 t2"),
        (TaskEdit::Drop("t2".into()), "t1 t3"),
    ] {
        assert_eq!(order(three_tasks().reach("implement t1").input(edit(change))), expected);
    }
}

#[test]
fn an_edit_that_breaks_the_graph_is_refused() {
    let mut script = three_tasks();
    script.reach("implement t2");
    for (change, reason) in [
        (TaskEdit::Add(task("t1")), "used twice"),
        (TaskEdit::Add(TaskSpec { after: vec!["t9".into()], ..task("new") }), "no such task"),
        (TaskEdit::Add(TaskSpec { parent: Some("t2".into()), ..task("new") }), "has begun"),
        (TaskEdit::Replace(TaskSpec { after: vec!["t3".into()], ..task("t3") }), "cycle"),
        (TaskEdit::Replace(task("t1")), "is done"),
        (TaskEdit::Drop("t9".into()), "no task"),
    ] {
        assert!(script.refusal(edit(change)).contains(reason), "{reason}");
    }
}

#[test]
fn the_active_task_is_stopped_before_it_is_dropped_or_reworded() {
    for (change, expected) in [
        (TaskEdit::Drop("t1".into()), "t2 t3"),
        (TaskEdit::Replace(TaskSpec { body: "Something else.".into(), ..task("t1") }), "t1 t2 t3"),
    ] {
        let mut script = three_tasks();
        assert!(script.reach("commit t1").input(edit(change)).job().is_stopping());
        assert_eq!(order(&mut script), expected);
    }
}

#[test]
fn a_persons_task_outlives_a_new_plan_and_reopens_a_published_feature() {
    let mut script = Script::standard(|_| {});
    assert_eq!(order(script.input(edit(TaskEdit::Add(task(""))))), "t1 t2 p1");
    assert_eq!(
        script.input(Input::Tweak("Bolder.".into())).run(),
        "implement tweak1, review, describe, publish"
    );
}

#[test]
fn a_refactoring_is_planned_and_passes_the_plan_gate() {
    let mut script = Script::two_tasks(|settings| settings.gates = [Gate::Plan].into());
    script.run();
    assert_eq!(script.input(Input::Refactor("Split it.".into())).run(), "plan");
    assert_eq!(order(script.reply(Reply::Approve)), "r1.t1 r1.t2");
    assert_eq!(script.feature.documents.criteria().len(), 2);
}

#[test]
fn a_plan_in_parts_reaches_its_gate_whole() {
    let part = |id, more| submitted(Submission::Plan(Plan { more, ..plan(vec![task(id)]) }));
    let mut script = Script::standard(|settings| settings.gates = [Gate::Plan].into());
    script.reach("plan").end(part("a", true)).end(part("b", true));
    assert!(script.feature.inbox.is_empty() && script.feature.contract(Role::Plan).tasks.len() == 2);
    assert_eq!(order(script.end(part("c", false)).reply(Reply::Approve)), "a b c");
}

#[test]
fn the_first_task_from_nothing_gives_the_feature_its_check() {
    let plan = plan(vec![TaskSpec { check: Some("smoke".into()), ..task("t1") }, task("t2")]);
    let mut script = Script::start(Some(plan), |origin, _| origin.from_nothing = true);
    assert!(script.run().contains("implement t2, smoke, review_task t2"));
}

#[test]
fn nobody_is_made_to_build_what_a_person_has_dropped() {
    let member = |id| TaskSpec { parent: Some("group".into()), ..task(id) };
    let plan =
        plan(vec![TaskSpec { check: Some("together".into()), ..task("group") }, member("a"), member("b")]);
    let mut script = Script::start(Some(plan), |_, _| {});
    assert!(!script.input(edit(TaskEdit::Drop("b".into()))).run().contains("together"));
    assert!(script.document("evidence").contains("`together` was replaced or taken away"));
}

#[test]
fn a_planner_gives_way_on_an_id_that_was_taken_while_it_worked() {
    let mut script = Script::standard(|_| {});
    script.reach("plan").input(edit(TaskEdit::Add(task("t1"))));
    assert_eq!(
        order(script.end(submitted(Submission::Plan(plan(vec![task("t1"), task("t2")]))))),
        "t1~2 t2 t1"
    );
}

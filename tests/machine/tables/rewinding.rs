//! Going back, and taking that back.

use super::*;

fn finished() -> Script {
    let mut script = Script::standard(|_| {});
    script.reach("implement t2").report(usage(Usd::dollars(3)));
    let decisions = vec![Decision { what: "Use tabs.".into(), why: "Taste.".into(), instead_of: None }];
    let work = Handoff { decisions, new_tasks: vec![task("more")], ..handoff(WorkStatus::Done) };
    script.end(submitted(Submission::Work(work))).reach("review").end(rejected()).run();
    script
}

#[test]
fn a_rewind_saves_the_present_first_and_keeps_what_came_before() {
    let tail = "review, describe, publish";
    let second = format!("implement t2, review_task t2, {tail}");
    let both = format!("implement t1, review_task t1, {second}");
    for (to, jobs) in [
        (Waypoint::Phase(Phase::Researching), format!("research, plan, {both}")),
        (Waypoint::Phase(Phase::Implementing), both.clone()),
        (Waypoint::Task("t2".into()), second.clone()),
        (Waypoint::Phase(Phase::Reviewing), tail.to_owned()),
        (Waypoint::Phase(Phase::Publishing), "describe, publish".to_owned()),
    ] {
        let mut script = finished();
        assert_eq!(script.input(Input::Rewind(to)).run(), format!("save the present, {jobs}"));
        assert_eq!(script.feature.jobs.spent(), Usd::dollars(3));
    }
}

#[test]
fn nothing_of_the_discarded_attempt_is_left_for_agents_and_all_of_it_comes_back() {
    let mut script = finished();
    let before = script.feature.clone();
    script.input(Input::Pause).input(Input::Rewind(Waypoint::Task("t2".into()))).run();
    let Feature { decisions, findings, last_handoff, graph, head, .. } = &script.feature;
    assert!(decisions.is_empty() && findings.iter().next().is_none() && last_handoff.is_none());
    assert_eq!((graph.total(), script.repository.worktree.clone()), (2, Some(Position::from(head))));

    assert_eq!(script.input(Input::Rewind(Waypoint::Undo)).input(Input::Resume).run(), "save the present");
    assert_eq!(
        (&script.feature.head, &script.feature.graph, script.feature.phase),
        (&before.head, &before.graph, before.phase)
    );
    assert_eq!(script.repository.worktree, Some(Position::from(&before.head)));
}

#[test]
fn a_present_that_cannot_be_saved_is_not_rewound() {
    let mut script = finished();
    let head = script.feature.head.clone();
    script
        .input(Input::Rewind(Waypoint::Phase(Phase::Planning)))
        .end(obstructed())
        .reply(answer(&["leave"]))
        .run();
    assert_eq!((&script.feature.head, script.feature.phase), (&head, Phase::Published));
}

#[test]
fn a_rewind_to_where_the_feature_has_not_been_is_refused() {
    let mut script = Script::two_tasks(|_| {});
    script.reach("implement t1");
    for (to, reason) in [
        (Waypoint::Phase(Phase::Reviewing), "not a phase that it can go back to"),
        (Waypoint::Task("t2".into()), "no work of its own"),
        (Waypoint::Task("t9".into()), "no task"),
        (Waypoint::Undo, "no rewind to undo"),
    ] {
        assert!(script.refusal(Input::Rewind(to)).contains(reason), "{reason}");
    }
}

#[test]
fn a_kept_plan_can_be_edited_before_the_work_is_done_again() {
    let mut script = finished();
    let text = script.feature.editable(Phase::Planning).unwrap().text.replace("t2", "other");
    let edit = || Input::EditDocument { name: "plan".into(), text: text.clone() };
    assert!(script.refusal(edit()).contains("have begun"));
    script.input(Input::Pause).input(Input::Rewind(Waypoint::Phase(Phase::Implementing))).run();
    assert!(script.input(edit()).input(Input::Resume).run().contains("implement other"));
}

#[test]
fn a_colleagues_commit_outlives_a_rewind() {
    let mut script = Script::start(Some(plan(vec![task("t1")])), |origin, _| on_a_forge(origin));
    script.run();
    script.repository.push_as_colleague();
    script.input(Input::Tweak("Bolder.".into())).run();
    script.input(Input::Rewind(Waypoint::Task("t1".into()))).run();
    assert_eq!(script.repository.remote.as_ref(), Some(&script.feature.head));
    assert_ne!(version(&script.feature.head.tree, DOCS), 'a');
}

#[test]
fn what_a_person_has_asked_for_since_a_rewind_outlives_its_undoing() {
    let mut script = finished();
    script.input(Input::Pause).input(Input::Rewind(Waypoint::Phase(Phase::Planning))).run();
    script.input(Input::Tweak("Bolder.".into())).input(Input::Rewind(Waypoint::Undo)).input(Input::Resume);
    assert!(script.run().contains("implement tweak1"));
}

#[test]
fn edits_that_are_to_be_undone_go_before_the_present_is_saved() {
    let mut script = Script::two_tasks(|_| {});
    script.reach("review_task t1").report(Report::Started).editing(WEB);
    script.input(Input::Rewind(Waypoint::Phase(Phase::Implementing)));
    script.finish(Ending::Stopped, Left::Unsettled { error: "The disk is full.".into() });
    assert_eq!(script.next_job(), "put the worktree back");
    assert_eq!(script.pass().next_job(), "save the present");
}

#[test]
fn dropping_a_task_does_not_retry_a_rewind_that_is_stuck() {
    let mut script = Script::two_tasks(|_| {});
    script.reach("review_task t1").input(Input::Rewind(Waypoint::Phase(Phase::Implementing)));
    script.end(Ending::Stopped).run_with("save the present", fault());
    script.input(Input::EditTasks(vec![TaskEdit::Drop(TaskId("t1".into()))]));
    assert_eq!(*script.cause(), Cause::Faults);
}

#[test]
fn a_guarded_change_that_was_saved_late_still_waits_when_a_rewind_is_undone() {
    let mut script = Script::quick(|_| {});
    script.reach("implement t1").report(Report::Started).editing(GUARDED);
    script.input(Input::Rewind(Waypoint::Phase(Phase::Implementing)));
    script.finish(Ending::Stopped, Left::Unsettled { error: "The disk is full.".into() });
    script.reach("implement t1").input(Input::Rewind(Waypoint::Undo)).end(Ending::Stopped).run();
    assert_eq!(*script.need(), Need::Gate { gate: Gate::Paths });
}

//! Which checks run when, and what their results prove.

use super::*;

#[test]
fn checks_run_by_stage_and_a_pass_is_remembered() {
    assert_eq!(
        Script::two_tasks(with_checks).run(),
        "implement t1, test, review_task t1, implement t2, test, review_task t2, e2e, review, describe, publish"
    );
}

#[test]
fn checks_run_by_path() {
    for (glob, stage, runs) in [
        ("api/**", CheckStage::Task, true),
        ("**/*.rs", CheckStage::Final, true),
        ("web/**", CheckStage::Task, false),
        ("web/**", CheckStage::Final, false),
    ] {
        let mut script = Script::quick(|settings| settings.checks = vec![check("narrow", &[glob], stage)]);
        assert_eq!(script.run().contains("narrow"), runs, "{glob}");
    }
}

#[test]
fn an_earlier_tasks_paths_are_checked_again_on_the_final_tree() {
    let mut script =
        Script::two_tasks(|settings| settings.checks = vec![check("web", &["web/**"], CheckStage::Task)]);
    script.reach("implement t1").repository.edit(WEB);
    assert!(
        script
            .run()
            .starts_with("implement t1, web, review_task t1, implement t2, review_task t2, web, review")
    );
}

#[test]
fn a_red_check_is_run_once_more_before_an_agent_is_paid() {
    let mut script = Script::quick(with_checks);
    assert_eq!(script.reach("test").end(exited(1)).run(), "test, test, e2e, review, describe, publish");
    assert!(script.feature.check_results().contains("may be flaky"));
}

#[test]
fn evidence_belongs_to_a_tree() {
    for (edits, next) in [(true, "test"), (false, "review_task t1")] {
        let mut script = Script::two_tasks(with_checks);
        script.reach("review_task t1").end(rejected()).reach("implement t1");
        if edits {
            script.repository.edit(WEB);
        }
        let left = Left::At(script.repository.worktree.clone().unwrap());
        assert!(script.finish(handed_off(WorkStatus::Done), left).run().starts_with(next));
    }
}

#[test]
fn a_red_final_check_becomes_a_task_that_must_pass_it() {
    let mut script = Script::quick(with_checks);
    script.reach("e2e").end(exited(1)).end(exited(1));
    assert_eq!(script.run(), "e2e, e2e, implement fix1, test, e2e, review, describe, publish");
}

#[test]
fn a_check_that_is_added_at_the_last_gate_still_runs() {
    let mut script = Script::quick(|settings| settings.gates = [Gate::Publish].into());
    script.run();
    assert_eq!(script.configure(with_checks).reply(Reply::Approve).run(), "test, e2e");
}

#[test]
fn checks_see_the_commit_and_not_what_a_hook_left() {
    let mut script = Script::quick(with_checks);
    let work = script.reach("commit t1").job().work.clone();
    let ending = script.repository.perform(&work, &script.feature);
    script.repository.edit(WEB);
    script.end(ending).reach("test");
    assert_eq!(script.repository.worktree, Some(Position::from(script.feature.tip())));
}

fn with_setup(settings: &mut Settings) {
    settings.setup = Some("install".into());
}

#[test]
fn set_up_runs_again_when_a_lock_file_changes_and_its_failure_is_the_tasks() {
    let mut script = Script::quick(with_setup);
    script.reach("implement t1").repository.edit(LOCK_FILE);
    script.reach("install").end(exited(1));
    assert_eq!(script.effort().attempts, 1);
    assert_eq!(script.run(), "install, implement t1, install, review, describe, publish");
    assert_eq!(script.feature.excluded_paths(), ["node_modules"]);
}

#[test]
fn a_failing_set_up_goes_to_a_person() {
    for (texts, next) in
        [(&["retry"][..], "install"), (&["change", "fetch"], "fetch"), (&["skip"], "make the branch")]
    {
        let mut script = Script::quick(with_setup);
        script.reach("install").end(exited(1));
        assert!(matches!(script.cause(), Cause::Setup { .. }));
        assert_eq!(script.reply(answer(texts)).next_job(), next);
    }
}

#[test]
fn a_task_that_a_later_one_broke_is_reopened() {
    let mut plan = plan(vec![task("t1"), task("t2")]);
    plan.tasks[0].check = Some("own".into());
    let mut script = Script::start(Some(plan), |_, settings| settings.auto = true);
    script.reach("review_task t2").reach("own").end(exited(1)).end(exited(1));
    assert_eq!(script.run(), "own, own, implement t1, own, review, describe, publish");
    assert!(script.document("evidence").contains("later work broke `own`"));
}

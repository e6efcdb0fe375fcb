//! Which jobs a feature is made of.

use super::*;

const TWO_TASKS: &str =
    "implement t1, review_task t1, implement t2, review_task t2, review, describe, publish";
const ONE_TASK: &str = "implement t1, review, describe, publish";

#[test]
fn each_profile_has_the_fewest_jobs_that_serve() {
    for (profile, jobs) in [
        (Profile::Quick, ONE_TASK.to_owned()),
        (Profile::Planned, format!("plan, {TWO_TASKS}")),
        (Profile::Standard, format!("inquire, research, plan, {TWO_TASKS}")),
    ] {
        let mut script = Script::standard(|settings| settings.profile = profile);
        assert_eq!(script.run(), jobs);
        assert_eq!((script.feature.phase, script.feature.status()), (Phase::Published, Status::Idle));
    }
}

#[test]
fn the_branch_is_named_only_when_implementing_begins() {
    let mut script = Script::standard(|_| {});
    assert_eq!(script.reach("plan").feature.workspace.branch, None);
    assert_eq!(
        script.reach("implement t1").feature.workspace.branch.as_deref(),
        Some("cogway/7-export-as-csv")
    );
}

#[test]
fn an_inquiry_with_nothing_to_research_goes_on_to_planning() {
    let inquiry = Inquiry { research_questions: vec![], ..inquiry(false) };
    assert_eq!(
        Script::standard(|_| {}).reach("inquire").end(submitted(Submission::Inquiry(inquiry))).next_job(),
        "plan"
    );
}

#[test]
fn a_small_feature_is_offered_the_shortcut() {
    for (reply, next) in [
        (Reply::Approve, "make the branch"),
        (answer(&["2"]), "research"),
        (answer(&["Not sure"]), "research"),
    ] {
        let mut script = Script::standard(|_| {});
        script.reach("inquire").end(submitted(Submission::Inquiry(inquiry(true))));
        assert_eq!(*script.need(), Need::Shortcut);
        assert_eq!(script.reply(reply).next_job(), next);
    }
}

#[test]
fn auto_takes_the_shortcut() {
    let mut script = Script::standard(|settings| settings.auto = true);
    script.reach("inquire").end(submitted(Submission::Inquiry(inquiry(true))));
    assert_eq!(script.run(), format!("inquire, {ONE_TASK}"));
}

#[test]
fn a_supplied_plan_needs_no_gate_and_vouches_for_its_checks() {
    let plan = plan(vec![TaskSpec { check: Some("own".into()), ..task("t1") }]);
    let mut script = Script::start(Some(plan), |_, settings| settings.gates = [Gate::Plan].into());
    assert!(script.feature.is_vetted("own"));
    assert_eq!(script.run(), "implement t1, own, review, describe, publish");
}

#[test]
fn tasks_wait_for_others_and_a_group_is_checked_with_its_last_member() {
    let member = |id| TaskSpec { parent: Some("group".into()), ..task(id) };
    let plan = plan(vec![
        TaskSpec { after: vec!["group".into()], ..task("last") },
        TaskSpec { check: Some("together".into()), ..task("group") },
        TaskSpec { after: vec!["b".into()], ..member("a") },
        member("b"),
    ]);
    let mut script = Script::start(Some(plan), |_, settings| settings.review = ReviewScope::Final);
    assert_eq!(
        script.run(),
        "implement b, implement a, together, implement last, together, review, describe, publish"
    );
    assert_eq!((script.feature.graph.finished(), script.feature.graph.total()), (3, 3));
}

#[test]
fn a_role_can_have_its_own_agent() {
    let mut script = Script::quick(|settings| settings.roles = [(Role::Review, agent("second"))].into());
    let work = Work::Agent { role: Role::Review, agent: agent("second"), task: None, concern: None };
    assert_eq!(script.reach("review").job().work, work);
}

//! Tasks that are claimed before they can start, and what the user's own agent may not do.

use super::*;

fn claimed(script: &Script) -> Vec<String> {
    script.feature.efforts().filter(|effort| effort.claim.is_some()).map(|it| it.task.to_string()).collect()
}

#[test]
fn a_reserved_task_waits_for_the_baseline_and_for_its_mending() {
    let mut script = Script::two_tasks(|settings| {
        with_checks(settings);
        settings.auto = true;
    });
    script.input(Input::Claim("t1".into())).reach("test (on the base)").end(exited(1)).end(exited(1));
    script.reach("implement base1");
    assert_eq!(claimed(&script), [""; 0]);
    script.input(Input::Claim("t2".into()));
    assert_eq!(claimed(&script), [""; 0]);
    script.reach("make the worktree");
    assert_eq!(claimed(&script), ["t1", "t2"]);
}

#[test]
fn a_claim_for_which_there_is_no_lane_stays_reserved_until_it_is_released() {
    let ids: Vec<_> = (0..=MOST_LANES).map(|number| format!("t{number}")).collect();
    let mut script = Script::start(Some(plan(ids.iter().map(|id| task(id)).collect())), |_, _| {});
    let claims = ids.iter().map(|id| TaskEdit::Claim(id.as_str().into()));
    script.input(Input::ProposeTasks(claims.collect())).reach("make the branch").pass();
    assert_eq!(claimed(&script), ids[..ids.len() - 1]);
    assert_eq!(script.feature.active_id(), None);
    script.input(Input::Release("t8".into()));
    assert_eq!(script.feature.active_id(), Some("t8".into()));
}

#[test]
fn an_agent_neither_drops_nor_regroups_a_task() {
    let member = TaskSpec { parent: Some("group".into()), ..task("t2") };
    let script = Script::start(Some(plan(vec![task("t1"), task("group"), member])), |_, _| {});
    for edit in [TaskEdit::Drop("t2".into()), TaskEdit::Replace(task("t2"))] {
        assert!(script.refusal(Input::ProposeTasks(vec![edit])).starts_with("Only a person"));
    }
}

#[test]
fn an_approval_of_the_plan_as_it_was_does_not_pass_an_agents_change_to_it() {
    let mut script = Script::standard(|settings| settings.gates = [Gate::Plan].into());
    script.run();
    let item = script.feature.inbox.iter().next().unwrap().number;
    let changed = TaskSpec { check: Some("unread".into()), ..task("t1") };
    script.input(Input::ProposeTasks(vec![TaskEdit::Replace(changed)]));
    assert!(decide(&script.feature, Input::Reply { item, reply: Reply::Approve }, script.now).is_err());
    assert_eq!(*script.need(), Need::Gate { gate: Gate::Plan });
}

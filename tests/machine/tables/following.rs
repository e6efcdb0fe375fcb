//! After the pull request: CI, comments, colleagues, conflicts and the end.

use std::sync::Arc;

use super::*;

fn published(configure: impl FnOnce(&mut Settings)) -> Script {
    let mut script = Script::start(Some(plan(vec![task("t1"), task("t2")])), |origin, settings| {
        on_a_forge(origin);
        configure(settings);
    });
    script.run();
    script
}

impl Script {
    fn sees(&mut self, change: impl FnOnce(&mut PullState)) -> &mut Self {
        let mut state = pull(&self.repository.remote.as_ref().unwrap().commit);
        change(&mut state);
        self.input(Input::PullSeen(Arc::new(state)))
    }
}

#[test]
fn red_ci_becomes_a_task_within_a_bound() {
    let mut script = published(|settings| settings.limits.ci_fixes = 2);
    let red = |state: &mut PullState| state.ci = ci(CiState::Failed);
    assert_eq!(
        script.sees(|state| state.ci = [ci(CiState::Failed), ci(CiState::Pending)].concat()).run(),
        ""
    );
    assert_eq!(script.sees(red).run(), "implement ci1, review, publish");
    assert!(script.feature.task(&"ci1".into()).unwrap().spec.body.contains("no such module"));
    assert_eq!(script.sees(red).run(), "implement ci2, review, publish");
    assert_eq!((script.sees(red).run(), script.cause()), (String::new(), &Cause::Ci));
    assert!(script.reply(answer(&["leave"])).feature.is_dormant());
}

#[test]
fn what_the_forge_still_says_of_an_earlier_commit_is_outdated() {
    let mut script = published(|_| {});
    let earlier = script.feature.head.commit.clone();
    script.input(Input::Tweak("Bolder.".into())).run();
    assert!(script.sees(|state| (state.head, state.conflicts) = (earlier, true)).feature.following.outdated);
    assert!(!script.sees(|_| {}).feature.following.outdated);
}

#[test]
fn only_trusted_or_picked_remarks_reach_an_agent_and_each_is_answered_once_pushed() {
    let mut script = published(|settings| settings.trusted = vec!["Friend".into()]);
    let comments = |state: &mut PullState| {
        state.discussions = vec![discussion("a", &["friend", "stranger"]), discussion("b", &["stranger"])]
    };
    assert_eq!(script.sees(comments).run(), "implement comment1, review, publish, reply for comment1");
    let body = &script.feature.task(&"comment1".into()).unwrap().spec.body;
    assert!(body.contains("<said by friend>") && !body.contains("stranger"), "{body}");
    assert_eq!(script.sees(comments).run(), "");

    let pick = || Input::TakeRemarks(vec!["b.1".into()]);
    assert_eq!(script.input(pick()).run(), "implement comment2, review, publish, reply for comment2");
    assert!(script.refusal(pick()).contains("already"));
}

#[test]
fn a_push_that_a_colleague_overtakes_takes_their_commit_in_and_is_proven_again() {
    let mut script = published(|_| {});
    script.input(Input::Tweak("Bolder.".into())).reach("publish").repository.push_as_colleague();
    assert_eq!(script.run(), "publish, rebase, review, publish");
    assert_ne!(version(&script.repository.remote.unwrap().tree, DOCS), 'a');
}

#[test]
fn an_agent_is_called_only_for_a_conflict_and_tasks_follow_their_commits() {
    let mut script = published(with_checks);
    script.repository.move_trunk();
    let spec = script.input(Input::Rebase).reach("rebase").feature.clone();
    let conflicted = script.repository.replay(&spec, true);
    let left = Left::At(script.repository.worktree.clone().unwrap());
    script.finish(conflicted, left).pass().end(Ending::MarkersRemain { paths: vec![] });
    assert_eq!(
        script.run(),
        "implement conflict1, rebase, implement conflict1, rebase, test, e2e, review, publish"
    );
    let Feature { landings, head, base, .. } = &script.feature;
    assert_eq!(
        (&landings[0].parent, &landings[1].proof.commit.revision, base),
        (base, head, &script.repository.trunk)
    );
}

#[test]
fn a_merge_on_the_forge_is_of_the_proven_commit_or_does_not_happen() {
    let mut script = published(|settings| settings.gates.clear());
    script.repository.move_trunk();
    assert_eq!(
        script.input(Input::Merge).run(),
        "merge, rebase, review, publish, merge, remove the worktree"
    );
    let mut script = published(|_| {});
    script.repository.push_as_colleague();
    assert_eq!(script.input(Input::Merge).run(), "merge, rebase, review, publish");
}

#[test]
fn the_end_of_the_pull_request_ends_the_feature_whatever_it_is_doing() {
    for (standing, word, jobs) in [
        (PullStanding::Merged, "is merged", "implement tweak1"),
        (PullStanding::Closed, "was closed", "implement tweak1, remove the worktree"),
    ] {
        let mut script = published(|_| {});
        script
            .input(Input::Tweak("Bolder.".into()))
            .reach("implement tweak1")
            .sees(|state| state.standing = standing);
        assert_eq!(script.end(Ending::Stopped).run(), jobs);
        assert_eq!(script.feature.cause(), (standing == PullStanding::Merged).then_some(&Cause::LeftOut));
        assert!(script.refusal(Input::Rebase).contains(word));
    }
}

#[test]
fn a_stacked_feature_builds_on_the_one_below_until_that_is_merged() {
    let mut script = Script::start(Some(plan(vec![task("t1")])), |origin, _| {
        on_a_forge(origin);
        (origin.after, origin.stack) = (Some(FeatureId(6)), true);
    });
    let head = script.repository.change(&script.feature.base, WEB);
    let on = Stack { feature: FeatureId(6), branch: "below".into(), remote_branch: "below".into() };
    script.input(Input::StackReady { on, head: head.clone() }).run();
    assert_eq!((&script.feature.base, script.feature.base_branch()), (&head, Some(&"below".into())));
    assert!(script.refusal(Input::Merge).contains("stacked on feature 6"));
    script.repository.move_trunk();
    assert_eq!(script.input(Input::StackEnded { merged: true }).run(), "rebase, review, publish");
    assert_eq!(
        (&script.feature.base, script.feature.base_branch()),
        (&script.repository.trunk, Some(&"main".into()))
    );
}

#[test]
fn a_merge_on_the_forge_frees_the_worktree() {
    let mut script = published(|_| {});
    assert_eq!(script.sees(|state| state.standing = PullStanding::Merged).run(), "remove the worktree");
}

#[test]
fn ci_that_a_fix_has_left_as_it_was_goes_to_a_person_who_may_rebase() {
    let mut script = published(|_| {});
    script.sees(|state| state.ci = ci(CiState::Failed)).reach("implement ci1");
    assert_eq!(script.finish(handed_off(WorkStatus::Done), Left::Unchanged).run(), "review_task ci1");
    assert_eq!(*script.cause(), Cause::Ci);
    script.repository.move_trunk();
    assert_eq!(script.input(Input::Rebase).run(), "rebase, review, publish");
}

#[test]
fn a_throttled_step_waits_for_as_long_as_the_forge_says() {
    let (mut script, until) = (Script::quick(|_| {}), START + jiff::SignedDuration::from_mins(20));
    assert_eq!(
        script.reach("publish").end(Ending::Throttled { until: Some(until) }).feature.wakes_at,
        Some(until)
    );
}

#[test]
fn a_description_that_a_person_has_edited_is_not_written_again() {
    let mut script = Script::quick(|settings| settings.gates = [Gate::Publish].into());
    script.run();
    script.reply(Reply::Edit { text: "# Mine\n\nMy words.".into() });
    assert_eq!(script.input(Input::Tweak("Bolder.".into())).run(), "implement tweak1, review");
    assert!(script.document("description").contains("My words."));
}

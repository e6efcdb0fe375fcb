//! Merging, rebasing, and clearing away.

use super::*;

fn published() -> Script {
    let mut script = Script::quick(|settings| {
        with_checks(settings);
        settings.teardown = Some("clean".into());
    });
    script.run();
    script
}

#[test]
fn a_merge_lands_the_head_and_removes_the_worktree() {
    let mut script = published();
    assert_eq!(script.input(Input::Merge).input(Input::Merge).run(), "merge, clean, remove the worktree");
    assert_eq!((script.feature.phase, &script.repository.trunk), (Phase::Done, &script.feature.head));
    assert!(script.refusal(Input::Cancel).contains("is merged"));
}

#[test]
fn a_merge_is_refused_with_its_reason() {
    let mut detached = Script::start(None, |origin, _| origin.base.branch = None);
    detached.run();
    let mut paused = published();
    paused.input(Input::Pause);
    for (script, reason) in
        [(Script::quick(|_| {}), "still implementing"), (detached, "no branch"), (paused, "paused")]
    {
        assert!(script.refusal(Input::Merge).contains(reason), "{reason}");
    }
}

#[test]
fn a_rebase_is_checked_and_reviewed_again() {
    let mut script = published();
    script.repository.move_trunk();
    assert_eq!(
        script.input(Input::Merge).run(),
        "merge, rebase, test, e2e, review, merge, clean, remove the worktree"
    );
}

#[test]
fn a_change_on_the_way_voids_the_request_to_merge() {
    let mut edited = published();
    edited.repository.edit(WEB);
    edited.input(Input::Merge);
    let mut mended = published();
    mended.repository.move_trunk();
    mended.input(Input::Merge).reach("review").end(rejected());
    for mut script in [edited, mended] {
        assert!(script.run().ends_with("test, e2e, review, describe, publish"));
        assert_eq!((script.feature.phase, script.feature.merging), (Phase::Published, false));
    }
}

#[test]
fn a_moving_base_is_not_chased_for_ever() {
    let mut script = published();
    assert_eq!(script.input(Input::Merge).run_with("merge", Ending::BaseMoved).matches("merge").count(), 6);
    assert!(script.cause().title(&script.feature).contains("keeps moving"));
    assert!(script.reply(Reply::Approve).run().starts_with("merge"));
}

#[test]
fn a_rebase_that_is_obstructed_can_be_retried_or_left() {
    for (remedy, jobs) in [("retry", "rebase"), ("leave", "")] {
        let mut script = published();
        script.repository.move_trunk();
        script.input(Input::Merge).run_with("rebase", obstructed());
        assert_eq!(script.reply(answer(&[remedy])).run_with("rebase", obstructed()), jobs);
    }
}

#[test]
fn a_merge_that_could_not_be_stopped_is_a_merge() {
    for input in [Input::Pause, Input::Cancel] {
        let mut script = published();
        assert_eq!(script.input(Input::Merge).input(input).run(), "merge, clean, remove the worktree");
        assert_eq!((script.feature.phase, script.feature.status()), (Phase::Done, Status::Idle));
    }
}

#[test]
fn a_failing_teardown_keeps_the_worktree_until_a_person_says() {
    for (remedy, jobs) in
        [("retry", "clean, remove the worktree"), ("skip", "remove the worktree"), ("leave", "")]
    {
        let mut script = published();
        script.input(Input::Merge).run_with("clean", exited(1));
        assert_eq!(script.reply(answer(&[remedy])).run(), jobs);
        assert!(script.feature.is_dormant());
    }
}

#[test]
fn a_conflict_that_could_not_be_saved_is_met_again_and_not_handed_to_an_agent() {
    let mut script = Script::quick(|_| {});
    script.run();
    script.repository.move_trunk();
    let spec = script.input(Input::Rebase).reach("rebase").feature.clone();
    let conflicted = script.repository.replay(&spec, true);
    script.finish(conflicted, Left::Unsettled { error: "The disk is full.".into() });
    assert!(script.feature.effort.is_none());
    assert!(script.run().starts_with("rebase, review"));
    assert_ne!(version(&script.feature.head.tree, API), 'a');
}

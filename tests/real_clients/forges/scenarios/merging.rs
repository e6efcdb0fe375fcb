use cogway::lifecycle::PullStanding;

use super::*;
use crate::forges::Rule;

pub fn only_the_very_commit_is_merged(scene: Scene<impl Host>) {
    let (number, stale) = (scene.publish(&proposal()), scene.tip(BRANCH));
    let head = scene.push(BRANCH, "colleague.txt", "Theirs.\n");
    assert_eq!(scene.merge(number, &stale, None).unwrap(), Merged::HeadMoved);
    assert_eq!(scene.host.pulls()[0].standing, PullStanding::Open);

    for _ in 0..2 {
        assert_eq!(scene.merge(number, &head, Some(MergeMethod::Squash)).unwrap(), Merged::Done);
    }
    assert_eq!(scene.observe(number).standing, PullStanding::Merged);
    scene.world.git(&["fetch", "--quiet", "origin"]);
    assert_eq!(scene.world.git(&["rev-list", "--count", "main..origin/main"]), "1");
    assert_eq!(scene.world.git(&["diff", "origin/main", &head.0]), "");
}

pub fn a_conflict_is_seen_and_is_behind(scene: Scene<impl Host>) {
    let number = scene.publish(&proposal());
    scene.push("main", "elsewhere.txt", "No conflict.\n");
    assert!(!scene.observe(number).conflicts);

    scene.push("main", FILE, "Something else.\n");
    eventually("the conflict is seen", || scene.observe(number).conflicts.then_some(()));
    assert_eq!(scene.merge(number, &scene.tip(BRANCH), None).unwrap(), Merged::Behind);

    scene.world.git(&["rebase", "--quiet", "--strategy-option=theirs", "main", BRANCH]);
    scene.world.git(&["push", "--quiet", "--force", "origin", BRANCH]);
    assert!(!scene.observe(number).conflicts);
    assert_eq!(scene.merge(number, &scene.tip(BRANCH), None).unwrap(), Merged::Done);
}

pub fn a_required_update_is_behind(scene: Scene<impl Host>) {
    scene.push("main", "elsewhere.txt", "No conflict.\n");
    scene.host.protect_main(Rule::UpToDate);
    let number = scene.publish(&proposal());
    assert_eq!(scene.merge(number, &scene.tip(BRANCH), None).unwrap(), Merged::Behind);
}

pub fn the_forges_rules_are_obeyed(scene: Scene<impl Host>) {
    scene.host.protect_main(Rule::Approval);
    let number = scene.publish(&proposal());
    assert_refused(scene.merge(number, &scene.tip(BRANCH), None), "approv");
    assert_eq!(scene.host.pulls()[0].standing, PullStanding::Open);
}

pub fn what_people_merge_or_close_is_seen(scene: Scene<impl Host>) {
    let closed = scene.publish(&proposal());
    scene.host.close(closed);
    assert_eq!(scene.observe(closed).standing, PullStanding::Closed);
    assert_refused(scene.merge(closed, &scene.tip(BRANCH), None), "is closed");
    let before = scene.host.pulls();
    assert_eq!(
        scene.publish(&Proposal { number: Some(closed), evidence: "Late.".into(), ..proposal() }),
        closed
    );
    assert_eq!(scene.host.pulls(), before);

    let merged = scene.publish(&proposal());
    assert_ne!(merged, closed);
    scene.host.merge(merged);
    scene.world.git(&["push", "--quiet", "--delete", "origin", BRANCH]);
    let state = scene.observe(merged);
    assert_eq!(
        (state.standing, state.head, state.conflicts),
        (PullStanding::Merged, scene.tip(BRANCH), false)
    );
    assert_refused(scene.run(scene.forge.observe(999, None)), "access");
}

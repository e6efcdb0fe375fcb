//! A branch that a colleague pushes to as well.

use super::*;

fn colleague_pushes(world: &World, feature: &Value, file: &str) -> String {
    let branch = text(feature, "branch");
    world.sh(&format!(
        "cd ../colleague; git fetch -q; git switch -q --detach origin/{branch}
        echo Theirs >{file}; git add .; git commit -qm 'Write {file}'
        git push -q origin HEAD:{branch}; git rev-parse HEAD"
    ))
}

#[test]
fn a_colleagues_commit_is_built_on_and_a_remote_that_is_no_forge_says_so() {
    let world = with_remote();
    let feature = world.start_quick();
    let first = world.published(&feature);
    assert_has(
        &world.run(&["wait", &feature]).ok(),
        "pushed to origin, where cogway cannot open a pull request",
    );
    assert_refused(&world, &["comments", &feature], "has no pull request");
    let theirs = colleague_pushes(&world, &first, "theirs.txt");

    world.run(&["tweak", &feature, "Say please"]).ok();
    let second = world.published(&feature);

    assert_eq!(world.subjects_of(&second), ["Add a file", "Write theirs.txt", "Say please"]);
    assert_eq!(on_remote(&world, &format!("{}~", text(&second, "branch"))), theirs);

    world.run(&["rewind", &feature, "--to", "implementing"]).ok();
    let third = world.published(&feature);
    assert_eq!(world.file_of(&third, "theirs.txt"), "Theirs");
    assert_eq!(on_remote(&world, text(&third, "branch")), third["head"]);
}

#[test]
fn a_forced_push_loses_no_commit_that_came_after_the_rebase_or_during_the_push() {
    let world = with_remote();
    world.agent(r#"review() { [ "$TURN" != 2 ] || hold rebased; approve; }"#);
    let feature = world.start_quick();
    let first = world.published(&feature);
    world.commit("meanwhile.txt", "Meanwhile.\n");
    world.script(
        "repo/.git/hooks/pre-push",
        r#"[ ! -e "$SCRATCH/signals/pushing" ] || exit 0
        echo $$ >"$SCRATCH/signals/pushing"
        until [ -e "$SCRATCH/signals/pushing.go" ]; do sleep 0.05; done"#,
    );

    world.run(&["rebase", &feature]).ok();
    world.reached("rebased");
    colleague_pushes(&world, &first, "early.txt");
    world.release("rebased");
    world.reached("pushing");
    colleague_pushes(&world, &first, "late.txt");
    world.release("pushing");
    let rebased = world.published(&feature);

    let branch = text(&rebased, "branch");
    assert_eq!(on_remote(&world, branch), rebased["head"]);
    assert_eq!(
        world.git(&["log", "--reverse", "--format=%an: %s", &format!("main~..{branch}")]),
        "Test: Write meanwhile.txt\nTest: Add a file\nColleague: Write early.txt\nColleague: Write late.txt"
    );
    assert_checked(&world, &rebased);
}

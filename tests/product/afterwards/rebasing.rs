//! `rebase`.

use serde_json::json;

use super::*;

#[test]
fn a_rebase_with_no_conflict_calls_only_the_reviewer() {
    let world = with_checks();
    let feature = world.start_quick();
    let before = world.published(&feature);

    world.run(&["rebase", &feature]).ok();
    let unmoved = world.published(&feature);
    assert_eq!((&unmoved["head"], agents_since(&before, &unmoved)), (&before["head"], vec![]));

    world.commit("meanwhile.txt", "Meanwhile.\n");
    world.run(&["rebase", &feature]).ok();
    let rebased = world.published(&feature);

    assert_eq!(agents_since(&before, &rebased), ["review"]);
    assert_eq!(rebased["base"], world.git(&["rev-parse", "main"]));
    assert_eq!(world.subjects_of(&rebased), ["Add a file"]);
    assert_eq!(rebased["tasks"][0]["commit"], rebased["head"]);
    assert_checked(&world, &rebased);
}

/// Feature 1 is published, and each of its two commits conflicts with `main`.
fn with_two_conflicts(resolve: &str) -> World {
    let world = with_checks();
    world.agent(&format!(
        r#"implement() {{
            case $COGWAY_TASK in
            t?) echo Ours >"$COGWAY_TASK.txt" ;;
            *) FILE=$(grep -l '^<<<<<<<' t?.txt); {resolve} ;;
            esac
            finish
        }}"#
    ));
    let tasks = json!([{"id": "t1", "title": "Greet in English"}, {"id": "t2", "title": "Part in English"}]);
    world.published(&world.start_with_tasks(tasks, &["--auto"]));
    world.commit("t1.txt", "Theirs\n");
    world.commit("t2.txt", "Theirs\n");
    world
}

#[track_caller]
fn assert_both_are_resolved(world: &World) {
    let rebased = world.published("1");
    assert_eq!(rebased["base"], world.git(&["rev-parse", "main"]));
    assert_eq!(world.subjects_of(&rebased), ["Greet in English", "Part in English"]);
    assert_eq!(["t1.txt", "t2.txt"].map(|path| world.file_of(&rebased, path)), ["Both", "Both"]);
    assert_eq!(world.git(&["-C", text(&rebased, "worktree"), "status", "--porcelain"]), "");
    assert_checked(world, &rebased);
}

#[test]
fn each_conflict_goes_to_an_agent_with_both_sides_intent_and_no_marker_may_remain() {
    let world = with_two_conflicts(
        r#"if [ "$TURN" = 3 ]; then sed -n 1,2p "$FILE" >half && mv half "$FILE"; else echo Both >"$FILE"; fi"#,
    );

    world.run(&["rebase", "1"]).ok();

    assert_both_are_resolved(&world);
    let [_, _, first, again, second] = &world.prompts("1", "implement")[..] else { panic!() };
    for (prompt, parts) in [
        (first, ["Greet in English", "Write t1.txt"]),
        (again, ["still", "t1.txt"]),
        (second, ["Part in English", "Write t2.txt"]),
    ] {
        parts.iter().for_each(|part| assert_has(prompt, part));
    }
}

#[test]
fn a_rebase_that_is_killed_half_way_goes_on_as_a_rebase_onto_the_same_commit() {
    let world = with_two_conflicts(r#"[ "$TURN" != 3 ] || hold resolving; echo Both >"$FILE""#);
    // Git stands still once it has picked the second commit, which follows the first one's resolution.
    let git = which::which("git").unwrap();
    std::fs::remove_file(world.root.join("bin/git")).unwrap();
    world.script(
        "bin/git",
        &format!(
            r#"case " $* " in *" cherry-pick "*)
                if [ -e "$SCRATCH/signals/resolving" ] && [ ! -e "$SCRATCH/signals/picked" ]; then
                    {git:?} "$@"
                    echo $$ >"$SCRATCH/signals/picked"
                    exec sleep 600
                fi
            esac
            exec {git:?} "$@""#
        ),
    );

    world.run(&["rebase", "1"]).ok();
    world.reached("resolving");
    world.kill_everything();
    world.commit("later.txt", "Later.\n");
    world.run(&["daemon", "start"]).ok();
    world.reached("picked");
    world.kill_everything();

    world.published("1");
    world.git(&["reset", "--quiet", "--hard", "main~"]);
    assert_both_are_resolved(&world);
    assert_eq!(world.prompts("1", "implement").len(), 5, "the first conflict was resolved only once");
}

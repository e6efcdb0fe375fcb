//! Features beside one another, and on top of one another.

use serde_json::json;

use super::*;

#[test]
fn conflicts_to_come_are_shown_against_another_feature_and_against_the_base() {
    let world = World::new();
    world.sh("awk 'BEGIN { while (n++ < 20) print n }' >list.txt; git add .; git commit -qm Count");
    world.agent(
        r#"implement() {
            line=$((COGWAY_FEATURE == 3 ? 20 : 1))
            sed "${line}s/.*/Feature $COGWAY_FEATURE/" list.txt >new && mv new list.txt && finish
        }"#,
    );
    let features = [(); 3].map(|()| world.start_quick());
    features.iter().for_each(|feature| drop(world.published(feature)));
    let clashes = || features.each_ref().map(|feature| world.show(feature)["clashes"].clone());
    let with = |other: Value| json!([{"with": other, "paths": ["list.txt"]}]);

    assert_eq!(clashes(), [with(json!(2)), with(json!(1)), json!([])]);
    assert_has(&world.run(&["list"]).ok(), "conflicts with feature 2");

    world.run(&["merge", "1"]).ok();
    assert_eq!(clashes(), [json!([]), with(Value::Null), json!([])]);
    assert_has(&world.run(&["show", "2"]).ok(), "main: list.txt");

    world.commit("list.txt", "The user's own.\n");
    assert_eq!(clashes()[2], with(Value::Null));
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_stacked_feature_builds_on_the_other_and_moves_to_the_base_when_that_is_merged() {
    let world = with_checks();
    let below = world.start_quick();
    let above = world.start(&["--auto", "--profile", "quick", "--after", &below, "--stack", "Build on it"]);
    let (lower, upper) = (world.published(&below), world.published(&above));
    assert_eq!([&upper["base"], &upper["base_branch"]], [&lower["head"], &lower["branch"]]);
    assert_eq!(world.subjects_of(&upper), ["Build on it"]);
    assert_refused(&world, &["merge", &above], "Merge feature 1 first");

    // The lower one is rebased as it is merged, so the upper one's base is gone from history.
    world.commit("meanwhile.txt", "Meanwhile.\n");
    write(&world.repo.join("README.md"), "Not yet committed.\n");
    world.run(&["merge", &below]).ok();
    let moved = world.published(&above);

    assert_eq!(
        [text(&moved, "base_branch"), text(&moved, "base")],
        ["main", &world.git(&["rev-parse", "main"])]
    );
    assert_checked(&world, &moved);
    world.run(&["merge", &above]).ok();
    assert_eq!(world.git(&["log", "--format=%s", "-3"]), "Build on it\nAdd a file\nWrite meanwhile.txt");
    assert_eq!(world.git(&["status", "--porcelain"]), " M README.md");
}

//! The checks on the base.

use crate::support::*;

/// A repository whose one check wants a file that is not there. Only the mending task adds it.
fn red_base() -> World {
    let world = World::new();
    world.commit(".cogway.toml", "checks = ['cat mended', 'test -f README.md']\n");
    world.agent(r#"implement() { case $COGWAY_TASK in base*) touch mended ;; *) edit ;; esac; finish; }"#);
    world.settings("gates = []");
    world
}

#[test]
fn several_features_share_one_run_on_their_base() {
    let world = World::new();
    let wait = r#"until [ -e "$SCRATCH/signals/base.go" ]; do sleep 0.05; done"#;
    world.commit("check.sh", &format!("git rev-parse HEAD >>\"$SCRATCH/checked\"\n{wait}\n"));
    world.commit(".cogway.toml", "checks = ['sh check.sh']\n");
    let features = [world.start_quick(), world.start_quick()];
    eventually("one feature waits for the other's run", || {
        world.run(&["list", "--json"]).ok().find("another feature is checking the base")
    });
    world.release("base");
    for feature in features.into_iter().chain([world.start_quick()]) {
        world.published(&feature);
    }
    let (base, checked) = (world.git(&["rev-parse", "main"]), world.noted("checked"));
    assert_eq!((checked.matches(&base).count(), checked.lines().count()), (1, 4), "{checked}");
}

#[test]
fn a_red_base_is_mended_first() {
    let world = red_base();
    let feature = world.start(&["--profile", "quick", "Add a file"]);
    let item = world.item(&feature, "stuck");
    assert_eq!(each(&item["choices"], "name"), ["mend", "waive", "retry", "change", "cancel"]);
    assert_has(item["account"].as_str().unwrap(), "cat mended");
    assert!(world.prompts(&feature, "implement").is_empty());

    world.reply("approve", &item, &[]);
    assert_eq!(
        world.subjects_of(&world.published(&feature)),
        ["Make the checks pass on the base", "Add a file"]
    );
    assert_has(&world.prompts(&feature, "implement")[0], "No such file");
}

#[test]
fn auto_mends_a_red_base() {
    let world = red_base();
    let shown = world.published(&world.start_quick());
    assert_eq!(world.subjects_of(&shown), ["Make the checks pass on the base", "Add a file"]);
}

#[test]
fn a_waiver_covers_only_the_red_check_and_is_in_the_evidence() {
    let world = red_base();
    let feature = world.start(&["--profile", "quick", "Add a file"]);
    world.reply("answer", &world.item(&feature, "stuck"), &["waive"]);
    assert_eq!(world.subjects_of(&world.published(&feature)), ["Add a file"]);
    let evidence = world.doc(&feature, "evidence");
    assert_has(&evidence, "`cat mended` fails on the base. It was waived");
    assert_has(&evidence, "`test -f README.md`: passed");
}

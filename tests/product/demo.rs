//! `cogway demo` with no terminal.

use crate::support::*;

#[test]
fn the_demo_plays_its_three_stories_and_leaves_nothing_behind() {
    let mut world = World::without_repository();
    let temporary = world.root.join("tmp");
    std::fs::create_dir(&temporary).unwrap();
    world.env.insert("TMPDIR".to_owned(), temporary.clone().into());

    let printed = world.run(&["demo"]).ok();

    for part in ["the agent is scripted", "asked a question", "`sh test.sh` failed", "asked for changes"] {
        assert_has(&printed, part);
    }
    assert_eq!(printed.matches("Published: a local branch").count(), 3);
    assert_eq!(temporary.read_dir().unwrap().count(), 0);
    assert!(!world.home.join("cogway.db").exists());
}

//! Pushing a feature, and merging it.

use std::fs;

use crate::support::*;

#[test]
fn a_feature_is_pushed_to_a_plain_remote_and_says_everywhere_that_it_has_no_checks() {
    let world = World::new();
    world.git(&["clone", "--quiet", "--bare", ".", "../remote.git"]);
    world.git(&["remote", "add", "origin", "../remote.git"]);
    assert_has(&world.run(&["new", "--auto", "--profile", "quick", "Add a file"]).ok(), "no checks");

    let published = world.published("1");

    let branch = published["branch"].as_str().unwrap();
    assert_eq!(world.git(&["-C", "../remote.git", "rev-parse", branch]), world.git(&["rev-parse", branch]));
    assert!(published["pull_request"].is_null());
    assert_eq!(published["has_checks"], false);
    assert_has(&world.run(&["wait", "1"]).ok(), "pushed to origin");
    for command in ["wait 1", "list", "show 1", "history 1", "doc 1 evidence", "merge 1"] {
        assert_has(&world.run(&command.split(' ').collect::<Vec<_>>()).ok(), "no checks");
    }
    assert_ne!(world.git(&["-C", "../remote.git", "rev-parse", "main"]), world.git(&["rev-parse", "main"]));
}

#[test]
fn a_feature_whose_base_has_moved_is_checked_and_reviewed_again_before_it_lands() {
    let world = World::new();
    world.commit(".cogway.toml", r#"checks = ['ls >>"$SCRATCH/checked"']"#);
    let feature = world.start_quick();
    world.published(&feature);
    world.commit("meanwhile.txt", "Meanwhile.\n");
    write(&world.repo.join("README.md"), "Not yet committed.\n");

    assert_eq!(world.json(&["merge", &feature])["phase"], "done");

    assert_eq!(world.git(&["log", "--format=%s", "-2"]), "Add a file\nWrite meanwhile.txt");
    assert_has(&world.noted("checked"), "meanwhile.txt");
    assert_eq!(world.prompts(&feature, "review").len(), 2);
    assert_eq!(world.git(&["status", "--porcelain"]), " M README.md");
    assert_has(&world.run(&["diff", &feature]).ok(), "feature-1-t1.txt");
    assert_has(&world.run(&["merge", &feature]).stderr, "it is merged");
}

#[test]
fn a_merge_overwrites_neither_uncommitted_work_nor_a_conflicting_commit() {
    let world = World::new();
    world.agent(
        "implement() {
            [ $TURN != 2 ] || { finish blocked 'Which README.md is right?'; return; }
            echo Theirs >README.md; finish
        }",
    );
    let feature = world.start_quick();
    let published = world.published(&feature);
    let readme = world.repo.join("README.md");
    let refused_merge = || {
        let before = world.git(&["rev-parse", "main"]);
        let ran = world.run(&["merge", &feature]);
        assert_eq!(ran.code, 1, "{ran:?}");
        assert_has(&ran.stderr, "Hint: Run `cogway inbox");
        assert_eq!(fs::read_to_string(&readme).unwrap(), "Mine\n");
        assert_eq!(world.git(&["rev-parse", "main"]), before);
        let item = world.item(&feature, "stuck");
        assert_has(item["account"].as_str().unwrap(), "README.md");
        item
    };

    write(&readme, "Mine\n");
    world.reply("answer", &refused_merge(), &["leave"]);
    world.published(&feature);

    world.commit("README.md", "Mine\n");
    let item = refused_merge();
    let both = fs::read_to_string(format!("{}/README.md", published["worktree"].as_str().unwrap())).unwrap();
    assert!(both.contains("Mine\n") && both.contains("Theirs\n"), "{both}");

    // Nobody has asked for the resolved work to be merged.
    world.reply("answer", &item, &["retry"]);
    assert_eq!(world.published(&feature)["phase"], "published");
    assert_eq!(fs::read_to_string(&readme).unwrap(), "Mine\n");
    world.run(&["merge", &feature]).ok();
    assert_eq!(world.wait(&feature, 0)["phase"], "done");
    assert_eq!(fs::read_to_string(&readme).unwrap(), "Theirs\n");
}

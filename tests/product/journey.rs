//! Features from request to merge.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::*;

#[test]
fn a_standard_feature_is_asked_about_approved_published_and_merged() {
    let world = World::new();
    world.commit(".cogway.toml", "checks = [\"test -f README.md\"]\n");
    world.agent(r#"inquire() { [ $TURN = 1 ] && ask "Which colour?" || submit '{"brief": "B.", "research_questions": ["How?"]}'; }"#);
    let feature = world.start(&["Paint the shed"]);

    world.reply("answer", &world.item(&feature, "question"), &["2"]);
    world.reply("approve", &world.item(&feature, "gate"), &[]);
    world.reply("approve", &world.item(&feature, "gate"), &[]);
    assert_eq!(world.published(&feature)["branch"], "cogway/1-paint-the-shed");
    assert_has(&world.prompts(&feature, "plan")[0], "Blue");

    world.run(&["merge", "paint"]).ok();
    assert_eq!(world.git(&["log", "--format=%s", "-2"]), "Add the second file\nAdd the first file");
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    assert!(world.show(&feature)["worktree"].is_null());
    world.assert_nothing_is_left();
}

#[test]
fn an_agent_outlives_a_killed_daemon_and_its_result_is_used_once() {
    let world = World::new();
    world.agent("implement() { hold working; edit $$; finish; }");
    let feature = world.start_quick();
    let agent = world.reached("working");

    kill(world.daemon_pid());
    world.release("working");

    let branch = world.published(&feature)["branch"].as_str().unwrap().to_owned();
    assert_eq!(world.git(&["show", &format!("{branch}:feature-1-t1.txt")]), agent.to_string());
    assert_eq!(world.git(&["rev-list", "--count", &format!("main..{branch}")]), "1");
    assert_eq!(world.prompts(&feature, "implement").len(), 1);
}

#[test]
fn five_features_run_at_once_and_leave_the_checkout_byte_for_byte() {
    let world = World::new();
    world.settings("[limits]\nagents = 5");
    world.commit(".cogway.toml", "checks = [\"test ! -e staged.txt\"]\n");
    write(&world.repo.join("README.md"), "Stashed.\n");
    world.git(&["stash", "--quiet"]);
    write(&world.repo.join("staged.txt"), "Staged.\n");
    world.git(&["add", "staged.txt"]);
    write(&world.repo.join("README.md"), "Not staged.\n");
    write(&world.repo.join("untracked.txt"), "Untracked.\n");
    world.agent("implement() { hold working-$COGWAY_FEATURE; edit $COGWAY_PORT; finish; }");
    let before = belongings(&world.repo);

    let first = world.run(&["new", "--auto", "--profile", "quick", "Add a file"]);
    assert_has(&first.stderr, "uncommitted changes");
    let features = ["1".to_owned()].into_iter().chain((2..=5).map(|_| world.start_quick()));
    let features: Vec<_> = features.collect();
    // No agent is released until all five are in the middle of their turn.
    features.iter().for_each(|feature| assert!(world.reached(&format!("working-{feature}")) > 0));
    assert_eq!(each(&world.json(&["list"]), "status"), ["running"; 5]);
    features.iter().for_each(|feature| world.release(&format!("working-{feature}")));

    let mut ports = Vec::new();
    for feature in &features {
        let (published, file) = (world.published(feature), format!("feature-{feature}-t1.txt"));
        assert_eq!(world.git(&["diff", "--name-only", "main", published["branch"].as_str().unwrap()]), file);
        ports.push(world.file_of(&published, &file).parse::<u16>().unwrap());
    }
    ports.sort_unstable();
    assert!(ports.is_sorted_by(|lower, higher| lower + 10 <= *higher), "{ports:?}");
    assert_eq!(belongings(&world.repo), before);
    world.assert_nothing_is_left();
}

/// Every file of a checkout and its git directory, but for objects and what is cogway's by name.
fn belongings(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let theirs = |path: &PathBuf| {
        !["cogway", ".git/objects", ".git/worktrees"].iter().any(|name| path.ends_with(name))
    };
    let read = |path: PathBuf| match path.is_dir() {
        true => belongings(&path),
        false => BTreeMap::from([(path.clone(), fs::read(path).unwrap())]),
    };
    paths.filter(theirs).flat_map(read).collect()
}

#[test]
fn the_researcher_never_sees_the_request_nor_a_reviewer_the_implementers_words() {
    let world = World::new();
    world.agent(
        r#"inquire() {
            [ $TURN != 1 ] || { ask "Which zebra?"; return; }
            submit '{"brief": "A zebra.", "research_questions": ["How are files named?"]}'
        }
        research() {
            { env; pwd; git status; git log --all --decorate; git worktree list; find . ..; } >"$SCRATCH/seen"
            submit '{"document": "The research."}'
        }
        implement() { echo "Thinking aloud"; tool note '{"text": "Aloud, to myself"}'; edit; finish done "Said aloud."; }"#,
    );
    write(&world.root.join("zebra.txt"), "Stripes.");
    let feature = world.start(&["--auto", "--attach", "../zebra.txt", "Add a zebra"]);

    assert_eq!(world.published(&feature)["branch"], "cogway/1-add-a-zebra");
    let research = world.prompts(&feature, "research").concat();
    assert_has(&research, "How are files named?");
    assert_has(&world.noted("seen"), "COGWAY_ROLE=research");
    assert_lacks(&(research + &world.noted("seen")).to_lowercase(), "zebra");
    assert_has(&world.prompts(&feature, "plan")[0], "zebra.txt");

    let reviews = [world.prompts(&feature, "review_task"), world.prompts(&feature, "review")].concat();
    assert_eq!(reviews.len(), 3);
    assert_lacks(&reviews.concat().to_lowercase(), "aloud");

    assert_has(&world.run(&["history", &feature]).ok(), "Assumed: Red");
    let evidence = world.run(&["doc", &feature, "evidence"]).ok();
    assert_has(&evidence, "Which zebra?");
}

#[test]
fn a_profile_chooses_the_roles() {
    let world = World::new();
    world.settings("review = \"final\"");
    let quick = world.start_quick();
    let planned = world.start(&["--auto", "--profile", "planned", "Add two files"]);

    let roles = |feature: &str| each(&world.published(feature)["jobs"], "role").join(" ");
    assert_eq!(roles(&quick), "implement review describe");
    assert_eq!(roles(&planned), "plan implement implement review describe");
}

#[test]
fn a_supplied_plan_is_worked_in_order_with_handoffs_and_a_fix_for_the_final_review() {
    let world = World::new();
    world.settings("review = \"final\"");
    world.agent(
        r#"implement() {
            edit $TURN
            [ $TURN != 1 ] || { submit '{"status": "continue", "summary": "Half.", "next": "Do the rest."}'; return; }
            finish
        }
        review() { if [ $TURN = 1 ]; then object "A name is wrong"; else approve; fi; }"#,
    );
    let tasks =
        json!([{ "id": "late", "after": ["early"] }, { "id": "early", "check": "test -f README.md" }]);
    let feature = world.start_with_tasks(tasks, &["--auto"]);

    let published = world.published(&feature);
    assert_eq!(world.subjects_of(&published), ["Do early", "Do late", "Fix: A name is wrong"]);
    assert_eq!(each(&published["tasks"], "status"), ["done"; 3]);
    assert_eq!(each(&published["check_runs"], "command")[0], "test -f README.md");
    let prompts = world.prompts(&feature, "implement");
    assert_has(&prompts[1], "Do the rest.");
    assert_has(&prompts[2], "Did early.");
    assert_has(&prompts[3], "A name is wrong");
    assert_has(&world.prompts(&feature, "review")[1], "A name is wrong");
}

//! The knowledge base: learned once, refreshed when it matters, and never at a person's expense.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use super::{material, plan_a_feature};
use crate::support::*;

fn learner(world: &World, documents: serde_json::Value) {
    world.agent(&format!("learn() {{ submit '{}'; }}", json!({ "documents": documents })));
}

fn folder(world: &World) -> PathBuf {
    world.json(&["knowledge"])["folder"].as_str().unwrap().into()
}

fn move_the_base_far(world: &World, name: &str) {
    world.commit(name, &"A line.\n".repeat(2_000));
}

#[test]
fn five_features_that_start_together_learn_once_and_all_get_the_index() {
    let world = World::new();
    world.agent(
        r#"learn() { hold learning; submit '{"documents": {"index": "The index.", "architecture": "Three layers."}}'; }"#,
    );
    let features = ["1", "2", "3", "4", "5"].map(|number| world.start(&[&format!("Secret wish {number}")]));
    world.reached("learning");
    eventually("four features wait for the learner", || {
        let list = world.json(&["list"]);
        let waits = list.as_array().unwrap().iter().map(|feature| &feature["wait"]["reason"]);
        (waits.filter(|why| *why == "another feature is learning the repository").count() == 4).then_some(())
    });
    world.release("learning");

    for feature in &features {
        world.item(feature, "gate");
        for role in ["inquire", "research", "plan"] {
            let prompt = &world.prompts(feature, role)[0];
            assert_has(prompt, "<index>\nThe index.\n</index>");
            assert_lacks(prompt, "Three layers.");
            assert_eq!(material(prompt, "knowledge-architecture.md"), "Three layers.\n");
        }
    }
    let learners: Vec<_> = features.iter().flat_map(|feature| world.prompts(feature, "learn")).collect();
    assert_eq!(learners.len(), 1);
    assert_lacks(&learners[0], "Secret wish");
    assert_eq!(world.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn a_refresh_comes_when_the_base_has_moved_enough_and_keeps_a_persons_edits() {
    let world = World::new();
    world.commit("old.rs", "fn main() {}\n");
    let index = "Starts in old.rs.\nUses tabs.\nTests are slow.\nSmall.";
    learner(&world, json!({"index": index, "architecture": "Flat.", "interfaces": "None."}));
    plan_a_feature(&world, "First");
    // As Notepad saves it.
    let edited = "\u{feff}Starts in old.rs.\r\nUses spaces.\r\nSmall.\r\nAsk before adding a dependency.\r\n";
    fs::write(folder(&world).join("index.md"), edited).unwrap();
    world.run(&["knowledge", "edit", "glossary", "A cog is a tooth."]).ok();

    world.commit("other.txt", "A small change.\n");
    let second = plan_a_feature(&world, "Second");
    assert!(world.prompts(&second, "learn").is_empty());
    assert_has(&world.prompts(&second, "plan")[0], "Uses spaces.");

    world.sh("git mv old.rs new.rs && git commit --quiet --message Rename");
    learner(
        &world,
        json!({"index": "Starts in new.rs.\nUses tabs.\nTests are slow.\nSmall.", "interfaces": ""}),
    );
    let third = plan_a_feature(&world, "Third");
    let prompt = &world.prompts(&third, "learn")[0];
    assert_has(&material(prompt, "changes.diff"), "rename to new.rs");
    assert_has(prompt, "-Tests are slow.\n+Uses spaces.");
    let pages = json!({
        "index": "Starts in new.rs.\nUses spaces.\nSmall.\nAsk before adding a dependency.\n",
        "architecture": "Flat.\n",
        "glossary": "A cog is a tooth.",
    });
    assert_eq!(world.json(&["knowledge"])["pages"], pages);
    assert_has(&world.prompts(&third, "inquire")[0], "Starts in new.rs.\nUses spaces.");
}

#[test]
fn a_team_shares_the_pages_and_no_refresh_writes_to_a_checkout_unasked() {
    let mut world = World::new();
    assert_has(&world.run(&["knowledge", "share"]).stderr, "no knowledge base yet");
    plan_a_feature(&world, "First");
    world.run(&["knowledge", "share"]).ok();
    world.sh("echo 'From a colleague.' >>.cogway/knowledge/index.md; git add .; git commit --quiet --message Share");

    // Someone else, whose home knows nothing.
    world.run(&["daemon", "stop"]).ok();
    world.sh("rm -r ../prompts/* ../home/knowledge ../home/cogway.db*");
    let feature = plan_a_feature(&world, "Second");
    assert!(world.prompts(&feature, "learn").is_empty());
    assert_has(&world.prompts(&feature, "plan")[0], "The index.\nFrom a colleague.");

    move_the_base_far(&world, "large.txt");
    learner(&world, json!({"index": "A newer index."}));
    let feature = plan_a_feature(&world, "Third");
    assert_has(&world.prompts(&feature, "plan")[0], "A newer index.\nFrom a colleague.");
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    assert_eq!(world.json(&["knowledge"])["unshared_changes"], true);

    world.run(&["knowledge", "share"]).ok();
    assert_eq!(world.sh("cat .cogway/knowledge/index.md"), "A newer index.\nFrom a colleague.");
    world.env.insert("EDITOR".into(), "sed -i.bak s/newer/fine/".into());
    assert_eq!(world.run(&["knowledge", "edit", "index"]).ok(), "A fine index.\nFrom a colleague.\n");
}

#[test]
fn pages_that_are_kept_by_hand_are_used_and_never_learned_over() {
    let world = World::new();
    world.commit(".cogway/knowledge/index.md", "Written by us.\n");
    fs::write(world.repo.join(".cogway/knowledge/Old Notes.md"), b"caf\xe9").unwrap();
    let feature = plan_a_feature(&world, "First");
    assert!(world.prompts(&feature, "learn").is_empty());
    assert_has(&world.prompts(&feature, "plan")[0], "Written by us.");
    assert_has(&world.run(&["knowledge"]).ok(), "Old Notes.md is not UTF-8 text");
    assert_has(&world.run(&["knowledge", "relearn"]).stderr, "kept by hand");
    assert_has(&world.run(&["knowledge", "edit", "../../escape", "Text"]).stderr, "cannot be a page's name");
}

#[test]
fn a_learner_that_fails_blocks_nothing_and_is_not_paid_for_by_the_next_feature() {
    let world = World::new();
    world.agent(r#"learn() { [ "$TURN" = 1 ] && ask "May I?" || exit 1; }"#);
    let first = plan_a_feature(&world, "First");
    assert_eq!(world.prompts(&first, "learn").len(), 2);
    assert_has(&world.run(&["history", &first]).ok(), "Went on without learning");
    assert_lacks(&world.prompts(&first, "plan")[0], "What is known of this repository");

    world.agent("");
    let second = plan_a_feature(&world, "Second");
    assert!(world.prompts(&second, "learn").is_empty());
    world.run(&["knowledge", "relearn"]).ok();
    let third = plan_a_feature(&world, "Third");
    assert_has(&world.prompts(&third, "plan")[0], "The index.");

    world.settings("learn = false");
    move_the_base_far(&world, "large.txt");
    let fourth = plan_a_feature(&world, "Fourth");
    assert!(world.prompts(&fourth, "learn").is_empty());
    assert_lacks(&world.prompts(&fourth, "plan")[0], "The index.");
}

#[test]
fn features_that_wait_for_a_failing_learner_do_not_each_try_again() {
    let world = World::new();
    world.agent("learn() { hold learning; exit 1; }");
    let first = world.start(&["First"]);
    world.reached("learning");
    let others = ["Second", "Third"].map(|request| world.start(&[request]));
    world.release("learning");
    for feature in &others {
        world.item(feature, "gate");
        assert!(world.prompts(feature, "learn").is_empty());
    }
    world.item(&first, "gate");
    assert_eq!(world.prompts(&first, "learn").len(), 2);
}

#[test]
fn an_edit_is_laid_over_what_changed_while_the_editor_was_open() {
    let mut world = World::new();
    learner(&world, json!({"index": "One.\nTwo.\nThree.\n"}));
    plan_a_feature(&world, "First");
    let editor = format!("echo Four. >>{:?}; sed -i.bak s/One/Mine/ \"$1\"", folder(&world).join("index.md"));
    world.script("bin/editor", &editor);
    world.env.insert("EDITOR".into(), "editor".into());
    assert_eq!(world.run(&["knowledge", "edit", "index"]).ok(), "Mine.\nTwo.\nThree.\nFour.\n");

    world.commit(".cogway/knowledge/index.md", "The team's.\n");
    assert_has(&world.run(&["knowledge"]).ok(), "Your edits to index in");
}

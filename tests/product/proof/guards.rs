//! Guarded paths and secrets.

use serde_json::Value;

use crate::support::*;

/// A feature, under `--auto`, whose first attempt has changed a guarded file among others.
fn at_the_paths_gate() -> (World, String, Value) {
    let world = World::new();
    world.commit("deploy/target", "safe\n");
    let check = r#"cat deploy/target >>"$SCRATCH/ran""#;
    world.commit(".cogway.toml", &format!("gate_paths = ['deploy/']\nchecks = ['{check}']\n"));
    world.script("repo/.git/hooks/pre-commit", check);
    world.agent(r#"implement() { [ $TURN != 1 ] || { echo risky >deploy/target; edit; }; finish; }"#);
    let feature = world.start_quick();
    let item = world.item(&feature, "gate");
    assert_eq!(item["gate"], "paths");
    assert_has(item["document"].as_str().unwrap(), "deploy/target");
    assert_has(&world.run(&["diff", &feature]).ok(), "+risky");
    assert_eq!(world.noted("ran"), "safe\n", "only the baseline has run");
    (world, feature, item)
}

#[test]
fn an_approved_change_to_a_guarded_path_goes_on_and_is_in_the_evidence() {
    let (world, feature, item) = at_the_paths_gate();
    world.reply("approve", &item, &[]);
    assert_eq!(world.file_of(&world.published(&feature), "deploy/target"), "risky");
    assert_eq!(world.noted("ran"), "safe\nrisky\nrisky\n");
    assert_has(&world.doc(&feature, "evidence"), "the guarded `deploy/target`");
}

#[test]
fn a_rejected_change_is_put_back_before_anything_runs_and_the_rest_is_kept() {
    let (world, feature, item) = at_the_paths_gate();
    world.reply("reject", &item, &["Leave deployment alone."]);
    let range = format!("main..{}", world.published(&feature)["branch"].as_str().unwrap());
    assert_eq!(world.git(&["diff", "--name-only", &range]), "feature-1-t1.txt");
    assert_lacks(&world.noted("ran"), "risky");
    assert_has(&world.prompts(&feature, "implement")[1], "Leave deployment alone.");
}

/// An implementer that writes a key to a file in each of its first `turns`, and takes it out afterwards.
fn leaking(turns: u32) -> (World, String, String) {
    let (world, key) = (World::new(), ["AKIA", "Q7W3ZK5R", "T2MXB6VD"].concat());
    world.agent(&format!(
        "implement() {{ rm -f aws.conf; [ $TURN -gt {turns} ] || echo 'id = {key}' >aws.conf; edit; finish; }}"
    ));
    let feature = world.start_quick();
    (world, feature, key)
}

#[test]
fn a_secret_goes_back_to_the_implementer_and_reaches_no_commit_of_the_branch() {
    let (world, feature, key) = leaking(1);
    let shown = world.published(&feature);
    assert_has(&world.prompts(&feature, "implement")[1], "aws.conf");
    assert_lacks(&world.git(&["log", "--patch", shown["branch"].as_str().unwrap()]), &key);
}

#[test]
fn a_secret_that_stays_stops_even_auto_until_it_is_waived() {
    let (world, feature, key) = leaking(9);
    let item = world.item(&feature, "stuck");
    assert_eq!(item["title"], "The change holds what looks like a secret");
    assert_has(item["account"].as_str().unwrap(), "aws.conf");
    assert_lacks(&item.to_string(), &key);
    assert!(world.prompts(&feature, "review").is_empty());

    world.reply("answer", &item, &["waive"]);
    world.published(&feature);
    let evidence = world.doc(&feature, "evidence");
    assert_has(&evidence, "an AWS access key in `aws.conf` was waived");
    assert_lacks(&evidence, &key);
}

//! Features from request to merge.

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

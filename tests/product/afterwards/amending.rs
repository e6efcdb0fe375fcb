//! `tweak` and `refactor`.

use super::*;

#[test]
fn a_tweak_and_a_refactoring_are_proven_like_the_rest_before_publishing_and_after() {
    let world = with_remote();
    world.agent(
        r#"plan() { submit '{"document": "Tidy.", "criteria": ["It is tidy."], "tasks": [
            {"id": "t1", "title": "Tidy up", "body": "Do it."}]}'; }
        # Each refactoring adds its criterion to the feature's.
        review() {
            MET='{"number": 1, "met": true, "evidence": "Seen."}'
            [ ! -e feature-1-r2.t1.txt ] || MET="$MET, $(echo "$MET" | tr 1 2)"
            submit "{\"verdict\": \"approve\", \"summary\": \"Fine.\", \"criteria\": [$MET]}"
        }"#,
    );
    let feature = world.start(&["--profile", "quick", "Add a file"]);
    let pass_gate = |gate: &str| {
        let item = world.item(&feature, "gate");
        assert_eq!(item["gate"], gate);
        world.reply("approve", &item, &[]);
    };
    let outdated = world.item(&feature, "gate");
    assert_refused(&world, &["tweak", &feature, " "], "empty");

    world.run(&["tweak", &feature, "Say please"]).ok();
    assert_eq!(world.run(&["approve", &outdated["id"].to_string()]).code, 1);
    world.item(&feature, "gate");
    world.run(&["refactor", &feature, "Split the module"]).ok();
    pass_gate("plan");
    pass_gate("publish");
    let first = world.published(&feature);

    assert_eq!(world.subjects_of(&first), ["Add a file", "Say please", "Tidy up"]);
    assert_has(&world.prompts(&feature, "plan")[0], "Split the module");
    assert_has(world.prompts(&feature, "review").last().unwrap(), "Split the module");

    // The worktree is made again for them.
    world.run(&["gc", "--published"]).ok();
    world.run(&["tweak", &feature, "Say thanks"]).ok();
    world.run(&["refactor", &feature, "Join it again"]).ok();
    pass_gate("plan");
    world.item(&feature, "gate");
    assert_eq!(on_remote(&world, text(&first, "branch")), first["head"]);
    pass_gate("publish");
    let second = world.published(&feature);

    assert_eq!(each(&second["tasks"], "id"), ["t1", "tweak1", "r1.t1", "tweak2", "r2.t1"]);
    assert_eq!(world.git(&["rev-parse", &format!("{}~2", text(&second, "head"))]), first["head"]);
    assert_eq!(on_remote(&world, text(&second, "branch")), second["head"]);
    assert_checked(&world, &second);

    world.run(&["merge", &feature]).ok();
    assert_refused(&world, &["tweak", &feature, "One more"], "it is merged");
}

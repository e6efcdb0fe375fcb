//! Lessons: where they come from, who hears them, and how they stay few.

use serde_json::json;

use super::plan_a_feature;
use crate::support::*;

fn teaching(lessons: &[&str]) -> String {
    format!(
        "implement() {{ edit; submit '{}'; }}",
        json!({"status": "done", "summary": "Did it.", "lessons": lessons})
    )
}

fn quick(world: &World, request: &str) -> String {
    let feature = world.start(&["--auto", "--profile", "quick", request]);
    world.published(&feature);
    feature
}

fn texts(world: &World) -> Vec<String> {
    each(&world.json(&["knowledge", "lessons"]), "text").into_iter().map(str::to_owned).collect()
}

#[test]
fn a_second_feature_reuses_the_knowledge_and_gets_the_first_ones_lessons() {
    let world = World::new();
    let inquire =
        r#"inquire() { submit '{"brief": "Brief.", "research_questions": ["How are avatars stored?"]}'; }"#;
    let lessons = ["Invoice totals are cached: clear tmp/cache first.", "Avatars are resized by a worker."];
    let asking = r#"inquire() { [ "$TURN" = 1 ] && ask "Which colour should invoices be?" ||
        submit '{"brief": "Brief.", "research_questions": []}'; }"#;
    world.agent(&format!("{}\n{asking}", teaching(&lessons)));
    world.settings("gates = []");
    let first = world.start(&["Number the pages"]);
    world.reply("answer", &world.item(&first, "question"), &["Always our blue"]);
    world.published(&first);

    let plan = r#"plan() { submit '{"document": "Plan.", "criteria": ["Works."],
        "tasks": [{"id": "t1", "title": "Round up", "body": "Round each of the invoices."}]}'; }"#;
    world.agent(&format!("{inquire}\n{plan}"));
    let second = world.start(&["Round the invoices"]);
    world.published(&second);
    assert!(world.prompts(&second, "learn").is_empty());
    let [planner, implementer, researcher, reviewer] =
        ["plan", "implement", "research", "review"].map(|role| world.prompts(&second, role).remove(0));
    for prompt in [&planner, &implementer] {
        assert_has(prompt, "The index.");
        assert_has(prompt, &format!("in feature 1 (Number the pages), task t2: {}", lessons[0]));
        assert_has(prompt, "Which colour should invoices be?\n  Always our blue");
        assert_lacks(prompt, "Avatars are");
    }
    assert_has(&researcher, lessons[1]);
    assert_lacks(&researcher.to_lowercase(), "invoice");
    assert_lacks(&reviewer, "tmp/cache");

    let elsewhere = world.root.join("elsewhere");
    world.sh("git clone --quiet . ../elsewhere");
    assert_eq!(world.json(&["knowledge", "lessons", "--repo", elsewhere.to_str().unwrap()]), json!([]));
}

#[test]
fn a_finding_becomes_a_lesson_once_reviews_keep_finding_it() {
    let world = World::new();
    let finding = |title: &str| {
        world.agent(&format!(
            r#"implement() {{ edit "$TURN"; finish; }}
            review() {{ [ "$TURN" = 1 ] && object "{title}" || approve; }}"#
        ))
    };
    finding("The changelog is not updated");
    quick(&world, "First");
    finding("Changelog was not updated here");
    let second = quick(&world, "Mention the changelog");
    assert_lacks(&world.prompts(&second, "implement")[0], "not updated");

    world.agent("");
    let third = quick(&world, "Something unrelated");
    for role in ["implement", "review"] {
        assert_has(&world.prompts(&third, role)[0], "Found by 2 reviews, in feature 2");
    }
}

#[test]
fn a_person_lists_edits_and_forgets_lessons_and_no_agent_undoes_that() {
    let world = World::new();
    world.agent(&teaching(&[
        "Port 80 is taken.",
        "Search for \"NEAR(a b\" AND *\nis slow.\u{1b}]0;title\u{7}",
    ]));
    quick(&world, "First");
    let listed = world.run(&["knowledge", "lessons", "searching", "\"NEAR(", "*"]).ok();
    assert_has(
        &listed,
        "   2  Search for \"NEAR(a b\" AND * is slow.\n      (fact from feature 1 (First), task t1)",
    );
    assert_lacks(&listed, "Port 80");

    world.run(&["knowledge", "edit", "1", "Port 80 is taken!"]).ok();
    world.run(&["knowledge", "add", "Never touch vendor/."]).ok();
    assert_has(&world.run(&["knowledge", "forget", "2", "9"]).stderr, "no lesson 9");
    assert_has(&world.run(&["knowledge", "add", &"long ".repeat(200)]).stderr, "belongs in a page");
    assert_eq!(texts(&world).len(), 3);
    world.run(&["knowledge", "forget", "2"]).ok();

    world.agent(&format!(
        "{}\nreview() {{ \"$COGWAY_BIN\" knowledge forget 3 2>\"$SCRATCH/refusal\" || approve; }}",
        teaching(&["port 80 is taken"])
    ));
    let second = quick(&world, "Search faster");
    assert_eq!(texts(&world), ["Port 80 is taken!", "Never touch vendor/."]);
    assert_has(&world.noted("refusal"), "may not steer");
    let prompt = &world.prompts(&second, "implement")[0];
    assert_has(prompt, "From the person: Never touch vendor/.");
    assert_lacks(prompt, "NEAR");
}

#[test]
fn prompts_stay_small_as_lessons_grow_until_a_learner_condenses_them() {
    let world = World::new();
    plan_a_feature(&world, "Learn it");
    world.run(&["knowledge", "add", "My own."]).ok();
    world.agent(
        r#"implement() {
            edit "$TURN"
            lessons=$(for one in a b c d e; do printf '"Export %s needs flag%s.",' "$one$TURN" "$one$TURN"; done)
            submit "{\"status\": \"$([ "$TURN" = 10 ] && echo done || echo continue)\",
                \"summary\": \"Some.\", \"lessons\": [${lessons%,}]}"
        }"#,
    );
    quick(&world, "Teach much");
    assert_eq!(texts(&world).len(), 51);
    world.agent("");
    let small = quick(&world, "Export it");
    assert_eq!(world.prompts(&small, "implement")[0].matches("needs flag").count(), 8);

    let condensed = json!([{"lessons": Vec::from_iter(1..=50), "text": "Each export needs its flag."}, {"lessons": [51, 99]}]);
    world.agent(&format!(
        "learn() {{ submit '{}'; }}",
        json!({"documents": {"index": "The index."}, "condensed": condensed})
    ));
    let last = plan_a_feature(&world, "Export more");
    let learner = &world.prompts(&last, "learn")[0];
    assert_has(learner, "Number 51. Found by an implementer: Export e10 needs flage10.");
    assert_lacks(learner, "My own.");
    assert_eq!(texts(&world), ["My own.", "Each export needs its flag."]);
    assert_has(
        &world.prompts(&last, "plan")[0],
        "condensed from 49 by feature 4: Each export needs its flag.",
    );
}

#[test]
fn a_discarded_attempts_lessons_do_not_come_back_after_a_rewind() {
    let world = World::new();
    world.agent(&teaching(&["Do t1 with the discarded trick."]));
    let feature = world.start_with_tasks(json!([{"id": "t1"}]), &["--auto"]);
    world.published(&feature);
    world.agent("");
    world.run(&["rewind", &feature, "--to", "t1"]).ok();
    world.published(&feature);
    assert_lacks(&world.prompts(&feature, "implement")[1], "discarded trick");
}

#[test]
fn lessons_that_differ_in_one_word_are_both_kept_and_a_cancelled_try_tells_no_researcher() {
    let world = World::new();
    let lessons = ["Files are named before the build has run.", "Files are named after the build has run."];
    world.agent(&teaching(&lessons));
    let first = quick(&world, "Name the files");
    assert_eq!(texts(&world), lessons);
    world.run(&["cancel", &first]).ok();
    let second = plan_a_feature(&world, "Name the files");
    assert_has(&world.prompts(&second, "plan")[0], lessons[0]);
    assert_lacks(&world.prompts(&second, "research")[0], "Files are named");
}

//! What reviewers are told, and what is kept of what they find.

use serde_json::json;

use crate::support::*;

#[test]
fn a_check_that_fails_and_then_passes_is_shown_as_flaky_and_costs_no_attempt() {
    let world = World::new();
    let failed = r#""$SCRATCH/failed""#;
    world.commit("check.sh", &format!("! ls feature-* || [ -e {failed} ] || {{ touch {failed}; false; }}\n"));
    world.commit(".cogway.toml", "checks = ['sh check.sh']\n");
    let feature = world.start_quick();
    assert_eq!(world.published(&feature)["tasks"][0]["failed_attempts"], 0);
    assert_has(&world.doc(&feature, "evidence"), "`sh check.sh` is flaky");
}

#[test]
fn a_finding_is_open_until_it_is_fixed_or_overruled() {
    let world = World::new();
    world.agent(
        r#"implement() { edit $TURN; [ $TURN != 3 ] || hold mending; finish; }
        review() {
            case $TURN in
                1) object 'No tests' ;;
                2) object 'Wrong colour' ;;
                *) object 'Wrong colour' 2>"$SCRATCH/refusal" || approve ;;
            esac
        }"#,
    );
    let feature = world.start_quick();
    world.reached("mending");
    let states = || each(&world.json(&["findings", &feature]), "state").join(" ");
    assert_eq!(states(), "fixed open");
    assert_has(&world.prompts(&feature, "review")[1], "No tests");
    for closed in ["1", "3"] {
        assert_has(&world.run(&["findings", &feature, "--overrule", closed]).stderr, "has no open finding");
    }

    assert_has(&world.run(&["findings", &feature, "--overrule", "2"]).ok(), "overruled");
    world.release("mending");
    world.published(&feature);
    assert_eq!(states(), "fixed overruled");
    assert_has(&world.noted("refusal"), "The person has overruled finding 2");
    assert_has(&world.doc(&feature, "evidence"), "The major finding \"Wrong colour\" was overruled.");
}

#[test]
fn a_decision_reaches_later_tasks_and_the_reviewers() {
    let world = World::new();
    world.agent(
        r#"implement() {
            edit
            [ $TURN = 1 ] || { finish; return; }
            submit '{"status": "done", "summary": "Did it.",
                "decisions": [{"what": "Store cents.", "why": "Sums stay exact.", "instead_of": "floats"}]}'
        }"#,
    );
    let feature = world.start_with_tasks(json!([{"id": "t1"}, {"id": "t2"}]), &["--auto"]);
    world.published(&feature);
    let last = |role| world.prompts(&feature, role).pop().unwrap();
    for text in [last("implement"), last("review_task"), last("review"), world.doc(&feature, "decisions")] {
        assert_has(&text, "Store cents. (instead of: floats) Why: Sums stay exact.");
    }
}
